/* Directed rounding on a CPU that stays in round-to-nearest: take the nearest float, find on which
 * side of it the exact result lies, and step to the neighbour if the mode asks. An infinite or NaN
 * operand makes the excess a NaN, so nothing steps; an overflow makes it point back toward zero. */
#include "ir/math/internal.h"

enum { F64_BIAS = 1023, F64_FRACTION_BITS = 52, F64_HIGH_FRACTION_BITS = 20 };

/* Below this, the remainder of an f64 operation may underflow, so its terms are scaled up. */
#define TINY 0x1p-900

static struct ir_value *sign_of(struct ir_builder *b, struct ir_value *x) {
    return ir_binary_constant(b, OP_AND, x, ir_sign_bit(x->type));
}

static struct ir_value *is_negative(struct ir_builder *b, struct ir_value *bits) {
    return ir_compare_constant(b, CMP_SLT, bits, 0);
}

static struct ir_value *is_nonzero(struct ir_builder *b, struct ir_value *x) {
    return stands(b, x, FLOAT_LESS | FLOAT_GREATER, 0);
}

static struct ir_value *truncated(struct ir_builder *b, struct inexact x) {
    enum ir_type type = x.nearest->type;
    struct ir_value *sign = sign_of(b, ir_resize(b, x.nearest, x.excess->type, true));
    struct ir_value *overshoots = stands(b, ir_binary(b, OP_XOR, x.excess, sign), FLOAT_LESS, 0);
    return ir_binary(b, OP_ADD, x.nearest, ir_resize(b, overshoots, type, true));
}

struct ir_value *math_round(struct ir_builder *b, enum ir_rounding rounding, struct inexact x) {
    if (rounding == ROUND_NEAREST)
        return x.nearest;
    if (rounding == ROUND_ZERO)
        return truncated(b, x);
    bool is_upward = rounding == ROUND_UPWARD;
    struct ir_value *signs = ir_resize(b, is_negative(b, x.nearest), x.nearest->type, true);
    struct ir_value *step_up = ir_binary_constant(b, OP_OR, signs, 1);
    struct ir_value *neighbour = ir_binary(b, is_upward ? OP_ADD : OP_SUB, x.nearest, step_up);
    struct ir_value *steps = stands(b, x.excess, is_upward ? FLOAT_GREATER : FLOAT_LESS, 0);
    return ir_select(b, steps, neighbour, x.nearest);
}

struct ir_value *math_round_to_odd(struct ir_builder *b, struct inexact x) {
    struct ir_value *odd = ir_binary_constant(b, OP_OR, truncated(b, x), 1);
    return ir_select(b, is_nonzero(b, x.excess), odd, x.nearest);
}

static struct ir_value *dominates(struct ir_builder *b, struct ir_value *x, struct ir_value *y) {
    struct ir_value *size = magnitude_of(b, x);
    return ir_fcompare(b, FLOAT_GREATER, size, magnitude_of(b, y));
}

/* Dekker's sum, whose excess is the exact error. Unlike Knuth's, it can't overflow on its own. */
struct inexact math_exact_sum(struct ir_builder *b, struct ir_value *x, struct ir_value *y) {
    struct ir_value *is_ordered = dominates(b, x, y), *nearest = sum(b, x, y);
    struct ir_value *large = ir_select(b, is_ordered, x, y),
                    *small = ir_select(b, is_ordered, y, x);
    return (struct inexact){nearest, difference(b, small, difference(b, nearest, large))};
}

struct inexact math_exact_f32(struct ir_builder *b, struct ir_value *f64) {
    struct ir_value *nearest = ir_convert(b, OP_FCONVERT, I32, f64);
    return (struct inexact){nearest, difference(b, f64, as_f64(b, nearest))};
}

/* `factor` if x is tiny, and else 1. */
static struct ir_value *scale_for(struct ir_builder *b, struct ir_value *x, double factor) {
    struct ir_value *is_tiny = stands(b, magnitude_of(b, x), FLOAT_LESS, TINY);
    return ir_select(b, is_tiny, ir_float(b, I64, factor), ir_float(b, I64, 1));
}

static struct inexact exact_product(struct ir_builder *b, struct ir_value *x, struct ir_value *y) {
    if (x->type == I32)
        return math_exact_f32(b, product(b, as_f64(b, x), as_f64(b, y)));
    struct ir_value *nearest = product(b, x, y), *scale = scale_for(b, nearest, 0x1p600);
    struct ir_value *scaled = product(b, product(b, nearest, scale), scale);
    x = product(b, x, scale);
    y = product(b, y, scale);
    return (struct inexact){nearest, ir_fma(b, x, y, negated(b, scaled))};
}

/* The f64 quotient or root of f32s is an f32 only if it is exact, so those can go through f64. */
static struct inexact exact_quotient(struct ir_builder *b, struct ir_value *x, struct ir_value *y) {
    if (x->type == I32)
        return math_exact_f32(b, ir_binary(b, OP_FDIV, as_f64(b, x), as_f64(b, y)));
    struct ir_value *nearest = ir_binary(b, OP_FDIV, x, y), *scale = scale_for(b, x, 0x1p200);
    struct ir_value *scaled = negated(b, product(b, nearest, scale));
    struct ir_value *remainder = ir_fma(b, scaled, y, product(b, x, scale));
    return (struct inexact){nearest, ir_binary(b, OP_XOR, remainder, sign_of(b, y))};
}

static struct inexact exact_root(struct ir_builder *b, struct ir_value *x) {
    if (x->type == I32)
        return math_exact_f32(b, ir_unary(b, OP_FSQRT, as_f64(b, x)));
    struct ir_value *nearest = ir_unary(b, OP_FSQRT, x), *scale = scale_for(b, x, 0x1p100);
    struct ir_value *scaled = product(b, nearest, scale);
    x = product(b, product(b, x, scale), scale);
    return (struct inexact){nearest, ir_fma(b, negated(b, scaled), scaled, x)};
}

static struct inexact exact_f32_fma(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                    struct ir_value *z) {
    struct ir_value *exact = product(b, as_f64(b, x), as_f64(b, y));
    struct inexact wide = math_exact_sum(b, exact, as_f64(b, z));
    struct inexact narrow = math_exact_f32(b, wide.nearest);
    return (struct inexact){narrow.nearest, sum(b, narrow.excess, wide.excess)};
}

/* A finite f64 as significand * 2^exponent, with a significand of magnitude 0 or in [1, 2). */
struct unpacked {
    struct ir_value *significand, *exponent;
};

static struct unpacked unpack(struct ir_builder *b, struct ir_value *x) {
    struct ir_value *is_tiny = stands(b, magnitude_of(b, x), FLOAT_LESS, TINY);
    struct ir_value *normal = ir_select(b, is_tiny, times(b, x, 0x1p64), x);
    struct ir_value *field =
        ir_binary_constant(b, OP_AND, ir_high(b, normal), F64_EXPONENT_MASK >> 32);
    struct ir_value *biased = ir_binary_constant(b, OP_LSHR, field, F64_HIGH_FRACTION_BITS);
    struct ir_value *bias =
        ir_select(b, is_tiny, ir_constant(b, I32, F64_BIAS + 64), ir_constant(b, I32, F64_BIAS));
    struct ir_value *fraction = ir_binary_constant(b, OP_AND, normal, ~F64_EXPONENT_MASK);
    struct ir_value *significand = ir_binary(b, OP_OR, fraction, ir_float(b, I64, 1));
    return (struct unpacked){ir_select(b, is_nonzero(b, x), significand, x),
                             ir_binary(b, OP_SUB, biased, bias)};
}

/* x / 2^exponent, but no further than 2^200 from 1: past that, only its sign matters. */
static struct ir_value *relative_to(struct ir_builder *b, struct ir_value *x,
                                    struct ir_value *exponent) {
    const int reach = 200;
    struct unpacked parts = unpack(b, x);
    struct ir_value *shift = ir_binary(b, OP_SUB, parts.exponent, exponent);
    shift = ir_binary_constant(b, OP_SMAX, ir_binary_constant(b, OP_SMIN, shift, reach), -reach);
    struct ir_value *biased =
        ir_resize(b, ir_binary_constant(b, OP_ADD, shift, F64_BIAS), I64, false);
    return product(b, parts.significand, ir_binary_constant(b, OP_SHL, biased, F64_FRACTION_BITS));
}

/* A float with the sign of the exact sum. The terms are made into ones that don't overlap, rising
 * in size (Shewchuk's Grow-Expansion), so the last that isn't zero has it. The first two are so. */
static struct ir_value *sign_of_sum(struct ir_builder *b, struct ir_value **terms, size_t count) {
    for (size_t added = 2; added < count; added++) {
        for (size_t i = 0; i < added; i++) {
            struct inexact partial = math_exact_sum(b, terms[added], terms[i]);
            terms[i] = partial.excess;
            terms[added] = partial.nearest;
        }
    }
    struct ir_value *leader = terms[0];
    for (size_t i = 1; i < count; i++)
        leader = ir_select(b, is_nonzero(b, terms[i]), terms[i], leader);
    return leader;
}

static struct ir_value *is_finite(struct ir_builder *b, struct ir_value *x) {
    return stands(b, magnitude_of(b, x), FLOAT_LESS, INFINITY);
}

/* With the factors scaled into [1, 2), nothing overflows or underflows on the way. */
static struct inexact exact_f64_fma(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                    struct ir_value *z) {
    struct ir_value *nearest = ir_fma(b, x, y, z);
    struct unpacked left = unpack(b, x), right = unpack(b, y);
    struct ir_value *exponent = ir_binary(b, OP_ADD, left.exponent, right.exponent);
    struct ir_value *terms[4];
    terms[1] = product(b, left.significand, right.significand);
    terms[0] = ir_fma(b, left.significand, right.significand, negated(b, terms[1]));
    terms[2] = relative_to(b, z, exponent);
    terms[3] = negated(b, relative_to(b, nearest, exponent));
    struct ir_value *excess = sign_of_sum(b, terms, COUNT_OF(terms));
    excess = ir_select(b, is_finite(b, nearest), excess, negated(b, nearest));

    struct ir_value *factors_are_finite = ir_binary(b, OP_AND, is_finite(b, x), is_finite(b, y));
    struct ir_value *all_are_finite = ir_binary(b, OP_AND, factors_are_finite, is_finite(b, z));
    return (struct inexact){nearest, ir_select(b, all_are_finite, excess, ir_float(b, I64, 0))};
}

/* Whether x is in [0, 1], y a whole number and z a far larger one, as when expf takes a floor. */
static bool is_floor_of_fraction(struct ir_value *const *operands) {
    double factor = math_constant(operands[1]), addend = math_constant(operands[2]);
    return operands[0]->type == I32 && is_math(operands[0], MATH_SATURATE) && factor >= 1 &&
           factor == floor(factor) && addend >= 0x1p23 && addend + factor < 0x1p24;
}

/* There z - nearest is exact, and the excess is never -0 or lost to underflow. */
static struct ir_value *floor_of_fraction(struct ir_builder *b, struct ir_value *x,
                                          struct ir_value *y, struct ir_value *z) {
    struct ir_value *nearest = ir_fma(b, x, y, z);
    struct ir_value *excess = ir_fma(b, x, y, difference(b, z, nearest));
    return ir_binary(b, OP_ADD, nearest, ir_binary_constant(b, OP_ASHR, excess, 31));
}

static struct inexact exact_result(struct ir_builder *b, enum ir_math operation,
                                   struct ir_value *const *operands) {
    struct ir_value *x = operands[0];
    switch (operation) {
    case MATH_ADD:
        return math_exact_sum(b, x, operands[1]);
    case MATH_MUL:
        return exact_product(b, x, operands[1]);
    case MATH_DIV:
        return exact_quotient(b, x, operands[1]);
    case MATH_SQRT:
        return exact_root(b, x);
    default:
        return (x->type == I32 ? exact_f32_fma : exact_f64_fma)(b, x, operands[1], operands[2]);
    }
}

struct ir_value *math_directed(struct ir_builder *b, enum ir_math operation,
                               enum ir_rounding rounding, struct ir_value *const *operands) {
    if (rounding != ROUND_DOWN || (operation != MATH_ADD && operation != MATH_FMA))
        return math_round(b, rounding, exact_result(b, operation, operands));
    if (operation == MATH_FMA && is_floor_of_fraction(operands))
        return floor_of_fraction(b, operands[0], operands[1], operands[2]);

    /* Terms that cancel give -0 in this mode alone. Rounding the negation upward does that. */
    size_t last = operation == MATH_FMA ? 2 : 1;
    struct ir_value *mirrored[3] = {negated(b, operands[0]), operands[1]};
    mirrored[last] = negated(b, operands[last]);
    return negated(b, math_round(b, ROUND_UPWARD, exact_result(b, operation, mirrored)));
}

/* An f32 has over twice a half's digits, so a sum or a product may be rounded twice; before sm_90,
 * CUDA writes those of bf16 as an fma. A true fma may not be, and rounds to odd. Its product fits
 * in an f32's digits, so Knuth's two-sum finds the error. */
struct ir_value *math_half_fma(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                               struct ir_value *z) {
    struct ir_value *nearest = ir_fma(b, x, y, z);
    if (fabs(math_constant(x)) == 1 || fabs(math_constant(y)) == 1 || math_constant(z) == 0)
        return nearest;
    struct ir_value *addend_part = ir_fma(b, negated(b, x), y, nearest);
    struct ir_value *product_error = ir_fma(b, x, y, difference(b, addend_part, nearest));
    struct ir_value *excess = sum(b, product_error, difference(b, z, addend_part));
    /* A bf16 product past the f32 range gives an exact sum but an infinite excess: make that NaN.
     */
    if (x->op != OP_HALF_TO_F32)
        excess = times_plus(b, excess, 0, excess);
    return math_round_to_odd(b, (struct inexact){nearest, excess});
}
