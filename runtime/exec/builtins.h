/* The services that stand for a GPU's system calls: printf, malloc, free, assert and the clock. */
#ifndef HEDDLE_RUNTIME_EXEC_BUILTINS_H
#define HEDDLE_RUNTIME_EXEC_BUILTINS_H

#include "backend/kernel_abi.h"

uint64_t call_builtin(struct gang *gang, enum ir_builtin builtin, uint32_t lane,
                      const uint64_t *arguments, struct ir_location location);
uint64_t read_clock(void);

#endif
