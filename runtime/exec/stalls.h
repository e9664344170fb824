/* Says once for each launch where it waits, if all its blocks that are under way have polled for
 * some seconds and found nothing new. The launch goes on, as the host may yet write. */
#ifndef HEDDLE_RUNTIME_EXEC_STALLS_H
#define HEDDLE_RUNTIME_EXEC_STALLS_H

#include "runtime/exec/workspace.h"

/* For a gang that pauses. */
static inline void note_pause(struct coroutine *coroutine) {
    coroutine->workspace->last_paused = coroutine;
    if (coroutine->gang.polled == 0) /* it only sleeps or yields */
        return;
    coroutine->workspace->has_progressed |= coroutine->gang.polled != coroutine->last_polled;
    coroutine->last_polled = coroutine->gang.polled;
    coroutine->gang.polled = 0;
}

/* For a kernel that waits on memory: before a range's first turn, and after each. */
void start_watching(struct workspace *workspace, struct block_range *range);
void watch_turn(struct workspace *workspace);

#endif
