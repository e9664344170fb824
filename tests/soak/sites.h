/* Whose code an address is in, from the symbol tables of the process's libraries. */
#ifndef HEDDLE_TESTS_SOAK_SITES_H
#define HEDDLE_TESTS_SOAK_SITES_H

#include <stdint.h>

/* The small libraries that heddle calls report their failures, and so count as heddle. */
enum author { BY_OTHERS, BY_HEDDLE, BY_LLVM };

void read_symbols(void);

/* Neither allocates. */
enum author author_of(uintptr_t address);
const char *function_at(uintptr_t address);

#endif
