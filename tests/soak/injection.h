/* Makes the C library refuse memory, mappings, files and threads to heddle, by standing in front of
 * it. heddle has no hook for this. */
#ifndef HEDDLE_TESTS_SOAK_INJECTION_H
#define HEDDLE_TESTS_SOAK_INJECTION_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { SITE_DEPTH = 4, MOST_SITES = 4096 };

/* A place that asks for something, and its nearest callers. All of LLVM is the zeroed site. */
struct site {
    uintptr_t frames[SITE_DEPTH];
};

/* What one run asked for. */
struct survey {
    struct site sites[MOST_SITES];
    unsigned counts[MOST_SITES], site_count;
};

struct fault {
    struct site site;
    unsigned skipped; /* requests from the site that succeed first */
    bool is_lasting;  /* every later request of heddle's fails too */
};

/* `depth` frames tell one site from another. */
void prepare_injection(unsigned depth);

void start_survey(struct survey *survey);
void start_fault(struct fault fault);
/* Ends either. Returns whether a request was refused. */
bool stop_injection(void);

bool is_same_site(const struct site *a, const struct site *b);

#endif
