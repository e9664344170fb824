/* A key is a digest of everything that a compiled object depends on. */
#include <elf.h>
#include <link.h>
#include <llvm-c/blake3.h>
#include <pthread.h>
#include <string.h>

#include "backend/cache.h"
#include "backend/cache_folder.h"

struct bytes {
    const void *start;
    size_t size;
};

static struct bytes build_id;

static void search_notes(const char *notes, size_t size, size_t alignment) {
    while (size >= sizeof(ElfW(Nhdr))) {
        const ElfW(Nhdr) *note = (const void *)notes;
        size_t header = ROUND_UP(sizeof *note + note->n_namesz, alignment);
        size_t whole = ROUND_UP(header + note->n_descsz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID)
            build_id = (struct bytes){notes + header, note->n_descsz};
        notes += whole;
        size -= MIN_OF(whole, size);
    }
}

static int search_own_file(struct dl_phdr_info *file, size_t size, void *own_address) {
    (void)size;
    bool is_own = false;
    for (size_t i = 0; i < file->dlpi_phnum; i++)
        is_own |= (uintptr_t)own_address - (file->dlpi_addr + file->dlpi_phdr[i].p_vaddr) <
                  file->dlpi_phdr[i].p_memsz;
    for (size_t i = 0; is_own && i < file->dlpi_phnum; i++)
        if (file->dlpi_phdr[i].p_type == PT_NOTE)
            search_notes((const char *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr),
                         file->dlpi_phdr[i].p_memsz, MAX_OF(file->dlpi_phdr[i].p_align, 4));
    return is_own;
}

/* The linker's digest of this library covers heddle's version and LLVM's, and unreleased edits. */
static void find_build_id(void) {
    dl_iterate_phdr(search_own_file, &build_id);
}

static void add_bytes(llvm_blake3_hasher *hasher, const void *bytes, size_t size) {
    llvm_blake3_hasher_update(hasher, &size, sizeof size);
    llvm_blake3_hasher_update(hasher, bytes, size);
}

static void add_text(llvm_blake3_hasher *hasher, const char *text) {
    add_bytes(hasher, text, strlen(text));
}

static void add_module(llvm_blake3_hasher *hasher, const struct ir_module *module) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct ir_digest *digest = module->digest;
    pthread_mutex_lock(&lock);
    if (!digest->is_known) {
        llvm_blake3_hasher whole;
        llvm_blake3_hasher_init(&whole);
        for (uint32_t i = 0; i < module->text_count; i++)
            add_bytes(&whole, module->texts[i].bytes, module->texts[i].size);
        for (uint32_t i = 0; i < module->file_count; i++)
            add_text(&whole, module->files[i]);
        llvm_blake3_hasher_finalize(&whole, digest->bytes, sizeof digest->bytes);
        digest->is_known = true;
    }
    pthread_mutex_unlock(&lock);
    add_bytes(hasher, digest->bytes, sizeof digest->bytes);
}

bool find_cache_key(const struct ir_module *module, const struct ir_symbol *kernel,
                    const struct specialisation *specialisation, const struct target *target,
                    struct cache_key *key) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_build_id);
    if (build_id.size == 0 || cache_folder()->size_limit == 0)
        return false;
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    add_bytes(&hasher, build_id.start, build_id.size);
    add_text(&hasher, target->triple);
    add_text(&hasher, target->cpu);
    add_text(&hasher, target->features);
    add_module(&hasher, module);
    add_bytes(&hasher, &kernel->index, sizeof kernel->index);
    add_bytes(&hasher, specialisation, sizeof *specialisation);
    llvm_blake3_hasher_finalize(&hasher, key->bytes, sizeof key->bytes);
    return true;
}
