/* Shuffles, votes and the like in the thread form, where each lane asks on its own. */
#ifndef HEDDLE_RUNTIME_EXEC_COLLECTIVES_H
#define HEDDLE_RUNTIME_EXEC_COLLECTIVES_H

#include "runtime/exec/workspace.h"

/* For a warp with no ready lane. Gives their results to the lanes that can have them, and makes
 * those ready. False if there are none. */
bool complete_collectives(struct warp *warp);

#endif
