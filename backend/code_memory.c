#include "backend/code_memory.h"

#include <errno.h>
#include <llvm-c/OrcEE.h>
#include <string.h>
#include <sys/mman.h>

#include "support/macros.h"

enum { LARGEST_PAGE = 64 << 10 };

/* Loading adds stubs and a table of addresses, which take less than the relocations behind them. */
bool reserve_code_memory(struct code_memory *memory, size_t object_size) {
    size_t half_size = ROUND_UP(2 * object_size, LARGEST_PAGE);
    void *start = mmap(NULL, 2 * half_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *memory = (struct code_memory){start != MAP_FAILED ? start : NULL, .half_size = half_size};
    return memory->start != NULL;
}

void release_code_memory(struct code_memory *memory) {
    if (memory->start != NULL)
        munmap(memory->start, 2 * memory->half_size);
}

static uint8_t *take(uint8_t *half, size_t half_size, size_t *used, size_t size, size_t alignment) {
    size_t offset = ROUND_UP(*used, MAX_OF(alignment, 16));
    if (offset + size > half_size)
        return NULL;
    *used = offset + size;
    return half + offset;
}

static uint8_t *allocate_code(void *context, uintptr_t size, unsigned alignment, unsigned id,
                              const char *name) {
    (void)id, (void)name;
    struct code_memory *memory = context;
    return take(memory->start, memory->half_size, &memory->code_size, size, alignment);
}

static uint8_t *allocate_data(void *context, uintptr_t size, unsigned alignment, unsigned id,
                              const char *name, LLVMBool is_read_only) {
    (void)id, (void)name, (void)is_read_only;
    struct code_memory *memory = context;
    return take(memory->start + memory->half_size, memory->half_size, &memory->data_size, size,
                alignment);
}

/* Compiled code has no variables of its own, so its data is all read-only. Returns whether it
 * failed. */
static LLVMBool protect(void *context, char **error) {
    struct code_memory *memory = context;
    __builtin___clear_cache((char *)memory->start, (char *)memory->start + memory->code_size);
    if (mprotect(memory->start, memory->half_size, PROT_READ | PROT_EXEC) == 0 &&
        mprotect(memory->start + memory->half_size, memory->half_size, PROT_READ) == 0)
        return false;
    memory->has_run_out = errno == ENOMEM;
    *error = strdup(memory->has_run_out ? "no memory for a kernel's code"
                                        : "the system does not let compiled code run");
    return true;
}

static void *same_context(void *context) {
    return context;
}

static void do_nothing(void *context) {
    (void)context;
}

LLVMOrcObjectLayerRef create_layer_in(struct code_memory *memory,
                                      LLVMOrcExecutionSessionRef session) {
    return LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(
        session, memory, same_context, do_nothing, allocate_code, allocate_data, protect,
        do_nothing);
}
