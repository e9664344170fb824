/* The fronts are compiled with -finstrument-functions, and with this file before each source, so
 * that every entry point is traced and none has to say so. With no trace, a hook is one test. */
#ifndef HEDDLE_RUNTIME_TRACE_INSTRUMENT_H
#define HEDDLE_RUNTIME_TRACE_INSTRUMENT_H

#include "runtime/trace/trace.h"

#ifdef __clang__ /* it adds the calls too late to inline them */
#define TRACE_HOOK __attribute__((no_instrument_function, weak, visibility("hidden")))
#else
#define TRACE_HOOK __attribute__((no_instrument_function, always_inline, gnu_inline)) extern inline
#endif

TRACE_HOOK void __cyg_profile_func_enter(void *function, void *caller);
TRACE_HOOK void __cyg_profile_func_exit(void *function, void *caller);

TRACE_HOOK void __cyg_profile_func_enter(void *function, void *caller) {
    (void)function, (void)caller;
    if (__builtin_expect(heddle_is_tracing, 0))
        heddle_trace_enter();
}

TRACE_HOOK void __cyg_profile_func_exit(void *function, void *caller) {
    (void)caller;
    if (__builtin_expect(heddle_is_tracing, 0))
        heddle_trace_leave(function);
}

#endif
