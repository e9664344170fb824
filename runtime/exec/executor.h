/* Runs a compiled kernel's blocks on the calling thread, on stacks and storage of heddle's own.
 * Any thread may call, however small its stack. Only a thread's first call, or one that needs more
 * storage than any before, makes a system call. */
#ifndef HEDDLE_RUNTIME_EXEC_EXECUTOR_H
#define HEDDLE_RUNTIME_EXEC_EXECUTOR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "backend/compiler.h"
#include "runtime/base/observer.h"
#include "runtime/base/status.h"
#include "runtime/exec/device_heap.h"
#include "runtime/exec/device_output.h"
#include "runtime/exec/reach.h"

enum execution_error {
    EXECUTION_OK,
    EXECUTION_ILLEGAL_ADDRESS,
    EXECUTION_MISALIGNED_ADDRESS,
    EXECUTION_ILLEGAL_INSTRUCTION, /* a bad tensor map or bulk copy */
    EXECUTION_INVALID_PC,          /* a call or an indexed branch to nowhere */
    EXECUTION_STACK_OVERFLOW,
    EXECUTION_ASSERT,
    EXECUTION_FAILED, /* a trap, a deadlock, a bad barrier, a bad free */
    EXECUTION_OUT_OF_MEMORY,
    EXECUTION_TIMEOUT,
};

enum status status_of_execution(enum execution_error error);

struct coroutine;

/* One launch, shared by all the threads that run its blocks. */
struct execution {
    struct launch_state state; /* prepare_execution sets `services` */
    const struct compiled_kernel *kernel;
    const struct ir_module *module;
    const struct ir_symbol *symbol;
    struct device_heap *heap;
    bool (*set_condition)(uint64_t handle, uint32_t value); /* of a graph; false if it is none */
    const struct texture *(*find_texture)(uint64_t handle, bool is_surface, const char **problem);
    void (*describe_nearest_allocation)(uintptr_t address, char *text, size_t size);
    /* For launches from kernels: see runtime/code/children. A host's launch starts with no family.
     */
    uint64_t (*call_device_runtime)(struct coroutine *coroutine, uint32_t lane,
                                    const uint64_t *operands);
    struct module *instance; /* of `module`, in the launch's context */
    struct family *_Atomic family;
    struct reach reach;
    struct address_range grid_workspace;        /* of a cooperative launch */
    uint32_t shared_unit, reserved_shared_size; /* the device's, in bytes */
    struct observed_work *observed;             /* NULL if nothing observes the process */
    uint32_t stack_size;                        /* the context's limit */
    bool is_cooperative;
    uint32_t cluster_blocks; /* if more than 1, the units of its ranges are clusters */
    uint32_t resident_limit; /* as in struct dispatch_shape */
    uint64_t time_limit;     /* in nanoseconds; not 0 if the kernel was compiled to check it */
    uint64_t start_time;     /* prepare_execution sets it */

    /* The first error, which has been described on stderr. Once it is set, no block starts, and
     * those that wait are dropped. */
    _Atomic enum execution_error error;

    /* For runtime/exec/stalls.c */
    _Atomic uint32_t blocks_under_way, stalled_blocks;
    atomic_bool has_told_of_stall;
};

/* Call once for each launch, with the fields above filled in, before any block runs. */
void prepare_execution(struct execution *execution);

/* Blocks `next` up to `end` of a launch, numbered with x fastest. */
struct block_range {
    struct execution *execution;
    uint64_t next, end;
    /* NULL, or a version of the same form in place of the launch's. It is read as the range starts.
     */
    const struct compiled_kernel *kernel;
    struct workspace *suspended; /* NULL at first; holds a block that waits */
    bool is_under_way;           /* it counts among the execution's `blocks_under_way` */
};

/* For a range of a kernel that waits on memory, once no other block follows the one that has ended.
 * Until then it stays in the count, which saves each block two contended updates. */
static inline void vacate_block_range(struct block_range *range) {
    if (range->is_under_way)
        range->execution->blocks_under_way--;
    range->is_under_way = false;
}

/* Returns true when the range is done with: its blocks have ended, or the launch has an error.
 *
 * Returns false, only if `kernel->waits_on_memory`, when a block has waited on memory for a while.
 * The caller then gives other work a turn (other waiting ranges, other streams, and further blocks
 * of this launch, up to as many at once as the device reports that it holds), and calls again with
 * this range, on any thread, until it is done. The block may only be busy, so the caller may yield
 * the CPU between calls, but should not sleep long. `processor` is the kernel's %smid. */
bool run_block_range(struct block_range *range, uint32_t processor);

/* Call when a host thread has waited for the device. It writes out what kernels have printed, and
 * has the next launch check that the host has not replaced the fault handler. It is cheap. */
void executor_host_synchronised(void);

#endif
