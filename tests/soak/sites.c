#include "tests/soak/sites.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/common/process.h"

struct range {
    uintptr_t start, end;
    const char *name;
};

static struct range libraries[16], functions[1 << 14], core;
static size_t library_count, function_count;

/* The core also holds LLVM and the C++ runtime, whose names tell them from heddle's. */
static void read_functions(const struct dl_phdr_info *library) {
    int file = open(library->dlpi_name, O_RDONLY | O_CLOEXEC);
    const char *bytes = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    ck_assert(bytes != MAP_FAILED);
    close(file);
    const ElfW(Ehdr) *header = (const void *)bytes;
    const ElfW(Shdr) *sections = (const void *)(bytes + header->e_shoff), *table = sections;
    while (table < sections + header->e_shnum && table->sh_type != SHT_SYMTAB)
        table++;
    ck_assert_msg(table < sections + header->e_shnum, "%s is stripped", library->dlpi_name);
    const ElfW(Sym) *symbols = (const void *)(bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        const char *name = bytes + sections[table->sh_link].sh_offset + symbols[i].st_name;
        uintptr_t start = library->dlpi_addr + symbols[i].st_value;
        if (ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC || symbols[i].st_size == 0 ||
            (name[0] == '_' && strncmp(name, "__cuda", 6) != 0) || strncmp(name, "LLVM", 4) == 0)
            continue;
        if (function_count == COUNT_OF(functions))
            ck_abort_msg("heddle has too many functions");
        functions[function_count++] = (struct range){start, start + symbols[i].st_size, name};
    }
}

static int read_library(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *name = basename(library->dlpi_name);
    bool is_own = strncmp(name, "libheddle", 9) == 0 || strncmp(name, "libcu", 5) == 0;
    if (!is_own && strncmp(name, "libyaml", 7) != 0)
        return 0;
    struct range extent = {library->dlpi_addr, 0, name};
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        extent.end = MAX_OF(extent.end, extent.start + library->dlpi_phdr[i].p_vaddr +
                                            library->dlpi_phdr[i].p_memsz);
    if (strcmp(name, "libheddle-core.so") == 0)
        core = extent;
    else
        libraries[library_count++] = extent;
    if (is_own)
        read_functions(library);
    return library_count == COUNT_OF(libraries);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

void read_symbols(void) {
    dl_iterate_phdr(read_library, NULL);
    qsort(functions, function_count, sizeof *functions, compare_ranges);
}

const char *function_at(uintptr_t address) {
    struct range key = {address, address + 1, NULL};
    const struct range *found =
        bsearch(&key, functions, function_count, sizeof key, compare_ranges);
    for (size_t i = 0; found == NULL && i < library_count; i++)
        found = compare_ranges(&key, &libraries[i]) == 0 ? &libraries[i] : NULL;
    return found != NULL ? found->name : NULL;
}

enum author author_of(uintptr_t address) {
    const char *function = function_at(address);
    if (function != NULL) /* LLVM's names for the host come from a tail call to strdup */
        return strcmp(function, "choose_target") == 0 ? BY_LLVM : BY_HEDDLE;
    return address >= core.start && address < core.end ? BY_LLVM : BY_OTHERS;
}
