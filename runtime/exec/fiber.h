/* A stack that can be suspended and resumed, with the notices that ASan and TSan need. */
#ifndef HEDDLE_RUNTIME_EXEC_FIBER_H
#define HEDDLE_RUNTIME_EXEC_FIBER_H

#include <stddef.h>

#include "runtime/exec/machine.h"
#include "support/sanitizers.h"

#if UNDER_ASAN
#include <sanitizer/asan_interface.h>
#endif
#if UNDER_TSAN
#include <sanitizer/tsan_interface.h>
#endif

struct fiber {
    void *stack_pointer;
    uint8_t *top;
#if UNDER_ASAN
    const void *bottom;
    size_t size;
    void *fake_stack;
    struct fiber *resumed_by;
#endif
#if UNDER_TSAN
    void *identity;
#endif
};

/* `entry` starts with a call to fiber_resumed, and never returns. */
static inline void fiber_create(struct fiber *fiber, uint8_t *bottom, size_t size,
                                stack_entry *entry, void *argument) {
    *fiber = (struct fiber){.top = bottom + size};
    fiber->stack_pointer = prepare_stack(fiber->top, entry, argument);
#if UNDER_ASAN
    fiber->bottom = bottom;
    fiber->size = size;
#endif
#if UNDER_TSAN
    fiber->identity = __tsan_create_fiber(0);
#endif
}

/* The frames that are left on its stack never return. */
static inline void fiber_destroy(struct fiber *fiber) {
    (void)fiber;
#if UNDER_ASAN
    size_t used = (size_t)(fiber->top - (uint8_t *)fiber->stack_pointer);
    __asan_unpoison_memory_region(fiber->stack_pointer, used);
#endif
#if UNDER_TSAN
    __tsan_destroy_fiber(fiber->identity);
#endif
}

static inline void fiber_resumed(struct fiber *fiber) {
    (void)fiber;
#if UNDER_ASAN
    struct fiber *previous = fiber->resumed_by;
    __sanitizer_finish_switch_fiber(fiber->fake_stack, &previous->bottom, &previous->size);
#endif
}

/* `from` is the running stack: a fiber, or a zeroed one that stands for the thread's own. */
static inline uint32_t fiber_switch(struct fiber *from, struct fiber *to, uint32_t value) {
#if UNDER_ASAN
    to->resumed_by = from;
    __sanitizer_start_switch_fiber(&from->fake_stack, to->bottom, to->size);
#endif
#if UNDER_TSAN
    from->identity = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->identity, 0);
#endif
    value = switch_stack(&from->stack_pointer, to->stack_pointer, value);
    fiber_resumed(from);
    return value;
}

#endif
