/* What the lowerings of float instructions share. They compute in f32 or f64, one element of a pair
 * at a time, and these functions go between that and a register's bits. */
#ifndef HEDDLE_FRONTEND_LOWER_FLOAT_H
#define HEDDLE_FRONTEND_LOWER_FLOAT_H

#include "frontend/lower/lowering.h"
#include "ir/math/math.h"

#define ROUNDING "rn|rz|rm|rp"

/* Of a float type's elements. */
enum ir_format ptx_format(enum ptx_type type);
/* 2 for a pair, and else 1. */
uint32_t ptx_element_count(enum ptx_type type);
/* The bits of an element; 0 is the low one. */
struct ir_value *ptx_element(struct ir_builder *b, enum ptx_type type, struct ir_value *bits,
                             uint32_t index);
struct ir_value *ptx_join_elements(struct ir_builder *b, enum ptx_type type,
                                   struct ir_value *const *elements);

/* .rn to .rp, or .rni to .rpi; to nearest if there is none. */
enum ir_rounding ptx_rounding(const struct lowering *l);
bool ptx_flushes(const struct lowering *l, enum ptx_type type);
/* Applies .ftz, if the instruction has it, to an element or a pair of halves. */
struct ir_value *ptx_flush(struct lowering *l, enum ptx_type type, struct ir_value *bits);

/* An element of a source as an f32 or f64, after .ftz. */
struct ir_value *ptx_read_number(struct lowering *l, uint32_t operand, enum ptx_type type,
                                 uint32_t index);
/* An f32 or f64 as an element of `type`, after .sat, .relu and .satfinite, but not .ftz. */
struct ir_value *ptx_limit_and_round(struct lowering *l, enum ptx_type type,
                                     enum ir_rounding rounding, struct ir_value *number);

/* What atom and red compute on f16, bf16 or a pair: MOD_ADD, MOD_MIN or MOD_MAX, with no flush. */
struct ir_value *ptx_half_atomic(struct ir_builder *b, enum ptx_type type,
                                 enum ptx_modifier operation, struct ir_value *x,
                                 struct ir_value *y);

#endif
