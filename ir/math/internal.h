/* What the files of this folder share: short ways to write float code, and the expansions. */
#ifndef HEDDLE_IR_MATH_INTERNAL_H
#define HEDDLE_IR_MATH_INTERNAL_H

#include <float.h>
#include <math.h>

#include "ir/math/math.h"
#include "ir/program.h"
#include "support/macros.h"

enum { F32_FRACTION_BITS = 23, F32_BIAS = 127, F32_EXPONENT_MASK = 0x7f800000 };
#define F64_EXPONENT_MASK UINT64_C(0x7ff0000000000000)

/* Adding this to an f32 below 2^22 rounds it to a whole number, found in the sum's low bits. */
#define ROUNDING_SHIFT 0x1.8p23

static inline struct ir_value *sum(struct ir_builder *b, struct ir_value *x, struct ir_value *y) {
    return ir_binary(b, OP_FADD, x, y);
}

static inline struct ir_value *difference(struct ir_builder *b, struct ir_value *x,
                                          struct ir_value *y) {
    return ir_binary(b, OP_FSUB, x, y);
}

static inline struct ir_value *product(struct ir_builder *b, struct ir_value *x,
                                       struct ir_value *y) {
    return ir_binary(b, OP_FMUL, x, y);
}

static inline struct ir_value *negated(struct ir_builder *b, struct ir_value *x) {
    return ir_unary(b, OP_FNEG, x);
}

static inline struct ir_value *magnitude_of(struct ir_builder *b, struct ir_value *x) {
    return ir_unary(b, OP_FABS, x);
}

static inline struct ir_value *plus(struct ir_builder *b, struct ir_value *x, double y) {
    return sum(b, x, ir_float(b, x->type, y));
}

static inline struct ir_value *times(struct ir_builder *b, struct ir_value *x, double y) {
    return product(b, x, ir_float(b, x->type, y));
}

/* x * y + z, fused. */
static inline struct ir_value *times_plus(struct ir_builder *b, struct ir_value *x, double y,
                                          struct ir_value *z) {
    return ir_fma(b, x, ir_float(b, x->type, y), z);
}

static inline struct ir_value *stands(struct ir_builder *b, struct ir_value *x, unsigned relations,
                                      double y) {
    return ir_fcompare(b, relations, x, ir_float(b, x->type, y));
}

static inline struct ir_value *as_f64(struct ir_builder *b, struct ir_value *x) {
    return x->type == I64 ? x : ir_convert(b, OP_FCONVERT, I64, x);
}

static inline struct ir_value *whole(struct ir_builder *b, enum ir_rounding rounding,
                                     struct ir_value *x) {
    return IR_EMIT(b, .op = OP_FROUND, .type = x->type, .mode = rounding, IR_OPERANDS(x));
}

/* x if it stands in `relation` to y, and else y. With FLOAT_LESS or FLOAT_GREATER alone this is one
 * instruction on x86, whose minimum and maximum give y for a tie or a NaN. */
static inline struct ir_value *first_if(struct ir_builder *b, unsigned relation, struct ir_value *x,
                                        struct ir_value *y) {
    return ir_select(b, ir_fcompare(b, relation, x, y), x, y);
}

/* These three keep a NaN. */
static inline struct ir_value *at_least(struct ir_builder *b, struct ir_value *x, double low) {
    return first_if(b, FLOAT_GREATER, ir_float(b, x->type, low), x);
}

static inline struct ir_value *at_most(struct ir_builder *b, struct ir_value *x, double high) {
    return first_if(b, FLOAT_LESS, ir_float(b, x->type, high), x);
}

static inline struct ir_value *within(struct ir_builder *b, struct ir_value *x, double limit) {
    return at_most(b, at_least(b, x, -limit), limit);
}

/* Horner's rule. The coefficients start with the constant term. */
struct ir_value *math_polynomial(struct ir_builder *b, struct ir_value *x,
                                 const float *coefficients, size_t count);

static inline bool is_math(const struct ir_value *value, enum ir_math operation) {
    return value->op == OP_MATH && value->mode == operation;
}

/* facts.c. What an operand's definition tells; false also means "don't know". */

/* The f32 or f64 that a constant is, and NaN for any other value. */
double math_constant(const struct ir_value *x);
bool math_is_never_subnormal(const struct ir_value *x);
/* It may still be -0 or a NaN. */
bool math_is_never_below_zero(const struct ir_value *x);
/* Whether the result is the same for a subnormal in that operand as for a zero. */
bool math_ignores_subnormal(const struct ir_value *value, uint32_t index);
/* Makes `value` read an operand from before its flush, where the flush can't change the result. */
void math_skip_needless_flushes(struct ir_builder *b, struct ir_value *value);

/* flush_mode.c */
void math_leave_flushes_to_cpu(const struct ir_routine *routine);

/* shared_floats.c: whether it stores to shared memory, which nothing reads but its loads of words
 */
bool math_sees_all_shared_words(const struct ir_routine *routine);

static inline bool is_shared_store(const struct ir_value *value) {
    return value->op == OP_STORE && value->space == SPACE_SHARED;
}

static inline bool is_shared_word(const struct ir_value *value) {
    const struct ir_value *load = value->op == OP_RESULT ? value->operands[0] : value;
    return load->op == OP_LOAD && load->space == SPACE_SHARED &&
           (load != value || load->count == 1);
}

/* rounding.c. An exact number, as the float nearest to it and the side on which it lies. */
struct inexact {
    struct ir_value *nearest;
    struct ir_value *excess; /* a float with the sign of exact - nearest; 0 or NaN if none */
};

struct inexact math_exact_sum(struct ir_builder *b, struct ir_value *x, struct ir_value *y);
struct inexact math_exact_f32(struct ir_builder *b, struct ir_value *f64);
/* `nearest` may have any IEEE format that fills its type. */
struct ir_value *math_round(struct ir_builder *b, enum ir_rounding rounding, struct inexact x);
/* Truncates, and sets the last bit if that lost anything. Rounding the result to a format at least
 * two bits shorter is then the same as rounding the exact number. */
struct ir_value *math_round_to_odd(struct ir_builder *b, struct inexact x);
struct ir_value *math_directed(struct ir_builder *b, enum ir_math operation,
                               enum ir_rounding rounding, struct ir_value *const *operands);
struct ir_value *math_half_fma(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                               struct ir_value *z);

/* exponential.c */
struct ir_value *math_ex2(struct ir_builder *b, struct ir_value *x, bool flushes);
/* A shorter way to `value` if it ends the sequence that CUDA's expf inlines, or NULL. */
struct ir_value *math_shorten_expf(struct ir_builder *b, const struct ir_value *value);

/* approximate.c */
struct ir_value *math_rsqrt(struct ir_builder *b, struct ir_value *x);
struct ir_value *math_lg2(struct ir_builder *b, struct ir_value *x, bool flushes);
struct ir_value *math_sin(struct ir_builder *b, struct ir_value *x);
struct ir_value *math_cos(struct ir_builder *b, struct ir_value *x);
struct ir_value *math_tanh(struct ir_builder *b, struct ir_value *x);

#endif
