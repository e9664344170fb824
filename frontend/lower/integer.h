/* Pieces that the integer families share. */
#ifndef HEDDLE_FRONTEND_LOWER_INTEGER_H
#define HEDDLE_FRONTEND_LOWER_INTEGER_H

#include "frontend/lower/lowering.h"

#define INTEGER_TYPES "u16|u32|u64|s16|s32|s64"
#define BIT_TYPES "b16|b32|b64"
#define SCALAR_TYPES BIT_TYPES "|" INTEGER_TYPES "|f32|f64"

/* `count` bits of x from `first`, extended to the type of x. */
struct ir_value *ptx_field(struct ir_builder *b, struct ir_value *x, unsigned first, unsigned count,
                           bool is_signed);
/* x, held to the range of an integer of `bits` bits. */
struct ir_value *ptx_saturate(struct ir_builder *b, struct ir_value *x, bool is_signed,
                              unsigned bits, bool to_signed);
/* The comparison that the instruction's modifier names. */
struct ir_value *ptx_compare_integers(struct lowering *l, struct ir_value *x, struct ir_value *y,
                                      bool is_signed);
/* d = a `variant` b, where the variant is an ir_op. */
void ptx_lower_binary(struct lowering *l);

#endif
