/* LLVM cannot recover from a failed allocation, and would end the process. heddle jumps out of it
 * instead. That may leave any of its locks held and any of its objects half made, so LLVM is never
 * called again, and what it holds is lost. Code that is already loaded goes on working. */
#ifndef HEDDLE_BACKEND_LLVM_MEMORY_H
#define HEDDLE_BACKEND_LLVM_MEMORY_H

#include <stdbool.h>

/* Every use of LLVM goes through this. False if LLVM ran out of memory, now or earlier. */
bool use_llvm(void (*work)(void *), void *argument);

/* For the results that LLVM's C API leaves NULL when memory is short. */
__attribute__((returns_nonnull)) void *llvm_allocated(void *result);

#endif
