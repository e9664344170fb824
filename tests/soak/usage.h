/* What the process holds of the system's resources. */
#ifndef HEDDLE_TESTS_SOAK_USAGE_H
#define HEDDLE_TESTS_SOAK_USAGE_H

#include <stdbool.h>

#include "support/sanitizers.h"

/* A sanitizer reserves terabytes, and holds freed memory back. */
enum { IS_SANITIZED = UNDER_ASAN || UNDER_TSAN };

struct usage {
    long resident_kib, address_space_kib, data_kib, heap_kib, mappings, descriptors, threads;
};

struct usage measure_usage(void);

/* Leaves the process only the CPU that it is running on. */
void keep_one_processor(void);

#endif
