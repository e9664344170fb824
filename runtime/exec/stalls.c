#include "runtime/exec/stalls.h"

#include "runtime/exec/builtins.h"
#include "runtime/exec/reports.h"

enum {
    STALL_SECONDS = 5,
    LEAST_STALLED_TURNS = 16, /* so that a process which was stopped meanwhile isn't blamed */
};

void start_watching(struct workspace *workspace, struct block_range *range) {
    workspace->idle_turns = 0;
    workspace->is_stalled = false;
    if (!range->is_under_way)
        workspace->execution->blocks_under_way++;
    range->is_under_way = true;
}

void watch_turn(struct workspace *workspace) {
    struct execution *execution = workspace->execution;
    bool has_ended = workspace->blocks_left == 0;
    if (has_ended || workspace->has_progressed) {
        if (workspace->is_stalled)
            execution->stalled_blocks--;
        workspace->has_progressed = workspace->is_stalled = false;
        workspace->idle_turns = 0;
        return;
    }
    if (workspace->idle_turns++ == 0)
        workspace->idle_since = read_clock();
    if (!workspace->is_stalled && workspace->idle_turns > LEAST_STALLED_TURNS &&
        read_clock() - workspace->idle_since > STALL_SECONDS * UINT64_C(1000000000)) {
        workspace->is_stalled = true;
        execution->stalled_blocks++;
    }
    if (workspace->is_stalled && execution->stalled_blocks == execution->blocks_under_way &&
        execution->error == EXECUTION_OK && !atomic_exchange(&execution->has_told_of_stall, true))
        report_stall(workspace->last_paused, STALL_SECONDS);
}
