#ifndef HEDDLE_FRONTEND_LOWER_HALF_H
#define HEDDLE_FRONTEND_LOWER_HALF_H

#include "frontend/lower/lowering.h"

/* What atom and red compute on f16, bf16 or a pair: MOD_ADD, MOD_MIN or MOD_MAX, with no flush. */
struct ir_value *ptx_half_atomic(struct ir_builder *b, enum ptx_type type,
                                 enum ptx_modifier operation, struct ir_value *x,
                                 struct ir_value *y);

#endif
