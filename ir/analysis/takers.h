/* The lanes that take a branch which depends on nothing but the thread's index. */
#ifndef HEDDLE_IR_ANALYSIS_TAKERS_H
#define HEDDLE_IR_ANALYSIS_TAKERS_H

#include "ir/ir.h"

/* Those of that warp which would go from `block` to its successor `side`. False if more than the
 * thread's index decides that. */
bool ir_find_takers(const struct ir_block *block, uint32_t side, uint32_t warp, uint32_t *lanes);

#endif
