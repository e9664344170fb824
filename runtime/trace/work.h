/* What streams run, on the timeline and in the totals at exit. */
#ifndef HEDDLE_RUNTIME_TRACE_WORK_H
#define HEDDLE_RUNTIME_TRACE_WORK_H

#include "runtime/trace/trace.h"

struct stream;

struct work_label {
    const char *category, *name; /* the name may be mangled */
    char arguments[160];         /* the members of a JSON object */
};

trace_time admit_to_trace(void);

/* Now, or 0 if work that is queued now is not to be traced. */
static inline trace_time trace_submission(void) {
    return __builtin_expect(heddle_is_tracing, 0) ? admit_to_trace() : 0;
}

/* The stream's first command ends now. */
void trace_work(const struct stream *stream, const struct work_label *label, trace_time start);

/* These need the timeline's lock. */
void forget_traced_work(void);
void report_traced_work(void);

#endif
