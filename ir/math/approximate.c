/* The approximate functions: rsqrt, and from minimax fits lg2, sin, cos and tanh of an f32. */
#include "ir/math/internal.h"

/* lg2(1 + f) / f, for 1 + f between the roots of 1/2 and 2. */
static const float logarithm[] = {0x1.715476p+0F,  -0x1.715472p-1F, 0x1.ec7366p-2F,
                                  -0x1.715b7ep-2F, 0x1.26dd46p-2F,  -0x1.e9809ap-3F,
                                  0x1.b94e34p-3F,  -0x1.a78076p-3F, 0x1.01b9d4p-3F};
/* sin(r) / r and cos(r) in powers of r^2, for |r| up to pi / 2. */
static const float sine[] = {1, -0x1.55554cp-3F, 0x1.110edap-7F, -0x1.9f70f0p-13F, 0x1.5dc904p-19F};
static const float cosine[] = {1, -0x1.ffffd2p-2F, 0x1.554facp-5F, -0x1.6b3866p-10F,
                               0x1.8511fep-16F};
/* tanh(x) / x as a quotient in powers of x^2, for |x| up to TANH_LIMIT, where it has passed 1. */
static const float tanh_numerator[] = {1, 0x1.f3e5e6p-4F, 0x1.1ec150p-9F, 0x1.d6db1ap-19F};
static const float tanh_denominator[] = {1, 0x1.d24b84p-2F, 0x1.52808ep-6F, 0x1.161c40p-13F};
#define TANH_LIMIT 8

/* Both parts are positive, which keeps the sign of a zero. */
#define PI_FIRST 0x1.921fb4p1
#define PI_REST 0x1.4442d2p-23

static struct ir_value *unless(struct ir_builder *b, struct ir_value *condition, double special,
                               struct ir_value *otherwise) {
    return ir_select(b, condition, ir_float(b, I32, special), otherwise);
}

/* Dividing by the root rounds twice, which an f32's bound allows, and leaves the FMA units free. An
 * f64 must be within 1 ulp, so it takes a step of Newton's method. */
struct ir_value *math_rsqrt(struct ir_builder *b, struct ir_value *x) {
    struct ir_value *one = ir_float(b, x->type, 1);
    struct ir_value *guess = ir_binary(b, OP_FDIV, one, ir_unary(b, OP_FSQRT, x));
    if (x->type == I32)
        return guess;
    struct ir_value *root = product(b, x, guess);
    struct ir_value *overshoot = ir_fma(b, negated(b, x), guess, root);
    struct ir_value *residual =
        ir_fma(b, overshoot, guess, ir_fma(b, negated(b, root), guess, one));
    struct ir_value *refined = ir_fma(b, times(b, guess, 0.5), residual, guess);
    return ir_select(b, ir_is_nan(b, refined), guess, refined); /* as for 0 and infinity */
}

struct ir_value *math_lg2(struct ir_builder *b, struct ir_value *x, bool flushes) {
    struct ir_value *normal = x, *is_subnormal = NULL;
    if (!flushes && !math_is_never_subnormal(x)) {
        is_subnormal = stands(b, x, FLOAT_LESS, FLT_MIN);
        normal = ir_select(b, is_subnormal, times(b, x, 0x1p23), x);
    }
    struct ir_value *offset = ir_binary(b, OP_SUB, normal, ir_float(b, I32, M_SQRT1_2));
    struct ir_value *exponent = ir_binary_constant(b, OP_ASHR, offset, F32_FRACTION_BITS);
    struct ir_value *power = ir_binary_constant(b, OP_SHL, exponent, F32_FRACTION_BITS);
    struct ir_value *f = plus(b, ir_binary(b, OP_SUB, normal, power), -1);
    struct ir_value *n = ir_convert(b, OP_S_TO_FLOAT, I32, exponent);
    if (is_subnormal != NULL)
        n = sum(b, n, unless(b, is_subnormal, -23, ir_float(b, I32, 0)));
    struct ir_value *result =
        ir_fma(b, f, math_polynomial(b, f, logarithm, COUNT_OF(logarithm)), n);

    result = ir_select(b, stands(b, x, FLOAT_LESS, INFINITY), result, x);
    result = unless(b, stands(b, normal, FLOAT_LESS, FLT_MIN), -INFINITY, result);
    if (math_is_never_below_zero(x))
        return result;
    return unless(b, stands(b, normal, FLOAT_LESS | FLOAT_EQUAL, -FLT_MIN), NAN, result);
}

/* An angle as r + k * pi. */
struct angle {
    struct ir_value *r, *square;
    struct ir_value *sign; /* the sign bit if k is odd */
};

static struct angle reduce(struct ir_builder *b, struct ir_value *x) {
    struct ir_value *shift = ir_float(b, I32, ROUNDING_SHIFT);
    struct ir_value *shifted = times_plus(b, x, M_1_PI, shift);
    struct ir_value *k = difference(b, shifted, shift);
    struct ir_value *r = times_plus(b, k, -PI_REST, times_plus(b, k, -PI_FIRST, x));
    struct ir_value *square = product(b, r, r);
    return (struct angle){r, square, ir_binary_constant(b, OP_SHL, shifted, 31)};
}

/* The clamp also serves angles in the millions, which are too large to reduce. */
static struct ir_value *unreduce(struct ir_builder *b, struct angle angle, struct ir_value *x) {
    return ir_binary(b, OP_XOR, within(b, x, 1), angle.sign);
}

struct ir_value *math_sin(struct ir_builder *b, struct ir_value *x) {
    struct angle angle = reduce(b, x);
    struct ir_value *ratio = math_polynomial(b, angle.square, sine, COUNT_OF(sine));
    return unreduce(b, angle, product(b, angle.r, ratio));
}

struct ir_value *math_cos(struct ir_builder *b, struct ir_value *x) {
    struct angle angle = reduce(b, x);
    return unreduce(b, angle, math_polynomial(b, angle.square, cosine, COUNT_OF(cosine)));
}

struct ir_value *math_tanh(struct ir_builder *b, struct ir_value *x) {
    x = within(b, x, TANH_LIMIT);
    struct ir_value *square = product(b, x, x);
    struct ir_value *above = math_polynomial(b, square, tanh_numerator, COUNT_OF(tanh_numerator));
    struct ir_value *below =
        math_polynomial(b, square, tanh_denominator, COUNT_OF(tanh_denominator));
    return within(b, ir_binary(b, OP_FDIV, product(b, x, above), below), 1);
}
