/* printf in a kernel. Both functions are called with `in_library` set, and read the kernel's memory
 * in such a way that a bad address is the launch's error. */
#ifndef HEDDLE_RUNTIME_EXEC_DEVICE_PRINTF_H
#define HEDDLE_RUNTIME_EXEC_DEVICE_PRINTF_H

#include "runtime/exec/workspace.h"

/* As CUDA's: returns the number of arguments used, -1 for a null format, or -2 for an internal
 * error. `arguments` holds each promoted argument at its natural alignment. */
int32_t device_printf(struct workspace *workspace, uint64_t format, uint64_t arguments);

/* The string at `address`, once it is known to be readable up to its end or to `limit` bytes. */
const char *checked_string(struct workspace *workspace, uint64_t address, size_t limit);

#endif
