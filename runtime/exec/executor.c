#include "runtime/exec/executor.h"

#include "runtime/exec/builtins.h"
#include "runtime/exec/clusters.h"
#include "runtime/exec/coroutines.h"
#include "runtime/exec/reports.h"
#include "runtime/exec/runner.h"
#include "runtime/exec/signals.h"
#include "runtime/exec/stalls.h"

enum status status_of_execution(enum execution_error error) {
    static const enum status statuses[] = {
        [EXECUTION_OK] = STATUS_OK,
        [EXECUTION_ILLEGAL_ADDRESS] = STATUS_ILLEGAL_ADDRESS,
        [EXECUTION_MISALIGNED_ADDRESS] = STATUS_MISALIGNED_ADDRESS,
        [EXECUTION_ILLEGAL_INSTRUCTION] = STATUS_ILLEGAL_INSTRUCTION,
        [EXECUTION_INVALID_PC] = STATUS_INVALID_PC,
        [EXECUTION_STACK_OVERFLOW] = STATUS_HARDWARE_STACK_ERROR,
        [EXECUTION_ASSERT] = STATUS_ASSERT,
        [EXECUTION_FAILED] = STATUS_LAUNCH_FAILED,
        [EXECUTION_OUT_OF_MEMORY] = STATUS_OUT_OF_MEMORY,
        [EXECUTION_TIMEOUT] = STATUS_LAUNCH_TIMEOUT,
    };
    return statuses[error];
}

void prepare_execution(struct execution *execution) {
    bool is_wide = execution->kernel->width == WARP_SIZE;
    execution->state.services = is_wide ? &wide_form_services : &thread_form_services;
    atomic_init(&execution->error, EXECUTION_OK);
    atomic_init(&execution->blocks_under_way, 0);
    atomic_init(&execution->stalled_blocks, 0);
    atomic_init(&execution->has_told_of_stall, false);
    execution->start_time = execution->time_limit != 0 ? read_clock() : 0;
    keep_fault_handler();
}

void executor_host_synchronised(void) {
    flush_device_output();
    suspect_fault_handler();
}

static bool has_failed(struct execution *execution) {
    return atomic_load_explicit(&execution->error, memory_order_relaxed) != EXECUTION_OK;
}

static bool start_units(struct workspace *workspace, struct execution *execution,
                        const struct compiled_kernel *kernel) {
    if (execution->cluster_blocks > 1)
        return start_clusters(workspace, execution, kernel);
    if (!workspace_fit(workspace, execution, kernel, run_coroutine))
        return false;
    set_block_index(&workspace->first_gang, workspace->end_block - workspace->blocks_left);
    start_block(workspace);
    return true;
}

static struct workspace *start_range(struct runner *runner, struct block_range *range,
                                     uint32_t processor) {
    struct workspace *workspace = runner->idle != NULL ? runner->idle : workspace_acquire();
    runner->idle = NULL;
    if (workspace == NULL)
        return NULL;
    const struct compiled_kernel *kernel =
        range->kernel != NULL ? range->kernel : range->execution->kernel;
    workspace->first_gang.processor = processor;
    workspace->blocks_left = range->end - range->next;
    workspace->end_block = range->end;
    workspace->has_float_state = false;
    if (!start_units(workspace, range->execution, kernel)) {
        workspace_destroy(workspace);
        return NULL;
    }
    if (kernel->waits_on_memory)
        start_watching(workspace, range);
    return workspace;
}

static void take_turn(struct runner *runner, struct workspace *workspace) {
    uint64_t float_state = enter_default_float_state();
    if (workspace->has_float_state)
        restore_float_state(workspace->float_state);
    if (workspace->execution->cluster_blocks > 1) {
        run_cluster_turn(runner, workspace);
    } else {
        runner->running = workspace;
        run_turn(workspace);
        runner->running = NULL;
    }
    workspace->has_float_state = workspace->blocks_left != 0;
    if (workspace->has_float_state)
        workspace->float_state = enter_default_float_state();
    restore_float_state(float_state);
}

/* The block's gangs are stopped halfway, so their stacks can't serve again. */
static bool drop_range(struct block_range *range) {
    if (range->suspended != NULL)
        workspace_destroy(range->suspended);
    range->suspended = NULL;
    return true;
}

bool run_block_range(struct block_range *range, uint32_t processor) {
    struct execution *execution = range->execution;
    if (has_failed(execution) || range->next == range->end)
        return drop_range(range);
    struct runner *runner = current_runner();
    if (runner != NULL && range->suspended == NULL)
        range->suspended = start_range(runner, range, processor);
    struct workspace *workspace = range->suspended;
    if (runner == NULL || workspace == NULL) {
        report_no_storage(execution);
        return drop_range(range);
    }

    take_turn(runner, workspace);
    if (workspace->kernel->waits_on_memory)
        watch_turn(workspace);
    range->next = range->end - workspace->blocks_left;
    if (workspace->blocks_left != 0)
        return has_failed(execution) && drop_range(range);
    range->suspended = NULL;
    if (runner->idle != NULL)
        workspace_release(runner->idle);
    runner->idle = workspace;
    return true;
}
