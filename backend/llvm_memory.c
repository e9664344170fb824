#include "backend/llvm_memory.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>

/* LLVM's C API lacks these two. The C++ runtime is heddle's own copy, so the second changes nothing
 * for the program. */
void install_bad_alloc_error_handler(
    void (*handler)(void *, const char *, bool),
    void *data) __asm__("_ZN4llvm31install_bad_alloc_error_handlerEPFvPvPKcbES0_");
void set_new_handler(void (*handler)(void)) __asm__("_ZSt15set_new_handlerPFvvE");

static atomic_bool is_abandoned;
static _Thread_local jmp_buf *escape;

static _Noreturn void abandon(void) {
    if (escape == NULL) /* as LLVM would; only a test calls it directly */
        abort();
    is_abandoned = true;
    longjmp(*escape, 1);
}

static void handle_bad_allocation(void *data, const char *reason, bool wants_diagnostics) {
    (void)data, (void)reason, (void)wants_diagnostics;
    abandon();
}

static void install_handlers(void) {
    install_bad_alloc_error_handler(handle_bad_allocation, NULL);
    set_new_handler(abandon);
}

static bool try_work(void (*work)(void *), void *argument, jmp_buf *resume) {
    if (setjmp(*resume) != 0)
        return false;
    work(argument);
    return true;
}

bool use_llvm(void (*work)(void *), void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    jmp_buf resume, *outer = escape;
    escape = &resume;
    bool has_finished = !is_abandoned && try_work(work, argument, &resume);
    escape = outer;
    return has_finished;
}

void *llvm_allocated(void *result) {
    if (result == NULL)
        abandon();
    return result;
}

/* LLVM copies each object for the debugger, and uses the copy without a test. The linker sends that
 * use, MemoryBuffer::getMemBufferRef, here. */
struct buffer_reference {
    const void *words[4];
};
struct buffer_reference
refer_unchecked(void *buffer) __asm__("__real__ZNK4llvm12MemoryBuffer15getMemBufferRefEv");
struct buffer_reference
refer_to_buffer(void *buffer) __asm__("__wrap__ZNK4llvm12MemoryBuffer15getMemBufferRefEv");

struct buffer_reference refer_to_buffer(void *buffer) {
    return refer_unchecked(llvm_allocated(buffer));
}
