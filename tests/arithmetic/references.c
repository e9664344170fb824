#include "tests/arithmetic/references.h"

#include <math.h>

enum { PRECISION = 128 };

static int invert(mpfr_ptr x, mpfr_rnd_t rounding) {
    return mpfr_ui_div(x, 1, x, rounding);
}

int log_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    int sign;
    return mpfr_lgamma(result, &sign, x, rounding);
}

int reciprocal_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_sqrt(result, x, rounding);
    return invert(result, rounding);
}

int reciprocal_cube_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_cbrt(result, x, rounding);
    return invert(result, rounding);
}

int reciprocal_hypot(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    mpfr_hypot(result, x, y, rounding);
    return invert(result, rounding);
}

int length(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr z, mpfr_rnd_t rounding) {
    mpfr_hypot(result, x, y, rounding);
    return mpfr_hypot(result, result, z, rounding);
}

int reciprocal_length(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr z,
                      mpfr_rnd_t rounding) {
    length(result, x, y, z, rounding);
    return invert(result, rounding);
}

int scaled_erfc(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    MPFR_DECL_INIT(scale, PRECISION);
    mpfr_sqr(scale, x, rounding);
    mpfr_exp(scale, scale, rounding);
    mpfr_erfc(result, x, rounding);
    return mpfr_mul(result, result, scale, rounding);
}

int normal_cdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_sqrt_ui(result, 2, rounding);
    mpfr_div(result, x, result, rounding);
    mpfr_neg(result, result, rounding);
    mpfr_erfc(result, result, rounding);
    return mpfr_div_ui(result, result, 2, rounding);
}

/* Solves erf(result) = y, or erfc: bisection in long double, then Newton's method. */
static int solve(mpfr_ptr result, mpfr_srcptr y, bool is_complement, mpfr_rnd_t rounding) {
    long double target = mpfr_get_ld(y, rounding), guess = 0;
    bool is_near_zero = fabsl(target - is_complement) < 1e-3L;
    for (int halvings = 0; halvings < 60 && !is_near_zero; halvings++) {
        bool is_low = is_complement ? erfcl(guess) > target : erfl(guess) < target;
        guess += ldexpl(is_low ? 16 : -16, -halvings);
    }
    mpfr_set_ld(result, guess, rounding);
    MPFR_DECL_INIT(step, PRECISION);
    for (int i = 0; i < 4; i++) {
        guess = mpfr_get_ld(result, rounding);
        (is_complement ? mpfr_erfc : mpfr_erf)(step, result, rounding);
        mpfr_sub(step, step, y, rounding);
        mpfr_div_d(step, step, (double)(M_2_SQRTPI * expl(-guess * guess)), rounding);
        (is_complement ? mpfr_add : mpfr_sub)(result, result, step, rounding);
    }
    return 0;
}

int inverse_erf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return solve(result, x, false, rounding);
}

int inverse_erfc(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return solve(result, x, true, rounding);
}

int inverse_normal_cdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    MPFR_DECL_INIT(factor, PRECISION);
    mpfr_mul_ui(factor, x, 2, rounding);
    inverse_erfc(result, factor, rounding);
    mpfr_sqrt_ui(factor, 2, rounding);
    mpfr_mul(result, result, factor, rounding);
    return mpfr_neg(result, result, rounding);
}

/* The sum over k of (x/2)^(2k + order) / (k! (k + order)!), for |x| up to 100. */
static int bessel_i(mpfr_ptr result, mpfr_srcptr x, unsigned order, mpfr_rnd_t rounding) {
    MPFR_DECL_INIT(term, PRECISION);
    mpfr_div_ui(term, x, 2, rounding);
    mpfr_pow_ui(term, term, order, rounding);
    mpfr_set(result, term, rounding);
    for (unsigned long k = 1; k < 150; k++) {
        mpfr_mul(term, term, x, rounding);
        mpfr_mul(term, term, x, rounding);
        mpfr_div_ui(term, term, 4 * k * (k + order), rounding);
        mpfr_add(result, result, term, rounding);
    }
    return 0;
}

int bessel_i0(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return bessel_i(result, x, 0, rounding);
}

int bessel_i1(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return bessel_i(result, x, 1, rounding);
}
