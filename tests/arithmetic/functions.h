/* The functions of CUDA's math library, for the kernels and for the test that checks them.
 *
 * The errors, in ulps of float and of double, are those of the CUDA C++ Programming Guide 13.0,
 * "Mathematical Functions". They hold from `low` to `high`, for the first argument. */
#ifndef HEDDLE_TESTS_ARITHMETIC_FUNCTIONS_H
#define HEDDLE_TESTS_ARITHMETIC_FUNCTIONS_H

#define ANY -INFINITY, INFINITY

/* clang-format off */
/*    name           arguments, reference,       errors, low and high */
#define CORE_FUNCTIONS(X)                                           \
    X(exp,           1, mpfr_exp,                2, 1,  ANY)        \
    X(log,           1, mpfr_log,                1, 1,  ANY)        \
    X(sin,           1, mpfr_sin,                2, 2,  ANY)        \
    X(tanh,          1, mpfr_tanh,               2, 1,  ANY)        \
    X(pow,           2, mpfr_pow,                4, 2,  ANY)        \
    X(erf,           1, mpfr_erf,                2, 2,  ANY)        \
    X(lgamma,        1, log_gamma,               6, 4,  -2.26, INFINITY) \
    X(rsqrt,         1, reciprocal_root,         2, 1,  ANY)

#define OTHER_FUNCTIONS(X)                                          \
    X(sqrt,          1, mpfr_sqrt,               0, 0,  ANY)        \
    X(cbrt,          1, mpfr_cbrt,               1, 1,  ANY)        \
    X(rcbrt,         1, reciprocal_cube_root,    1, 1,  ANY)        \
    X(hypot,         2, mpfr_hypot,              3, 2,  ANY)        \
    X(rhypot,        2, reciprocal_hypot,        2, 1,  ANY)        \
    X(norm3d,        3, length,                  3, 2,  ANY)        \
    X(rnorm3d,       3, reciprocal_length,       2, 1,  ANY)        \
    X(exp2,          1, mpfr_exp2,               2, 1,  ANY)        \
    X(exp10,         1, mpfr_exp10,              2, 1,  ANY)        \
    X(expm1,         1, mpfr_expm1,              1, 1,  ANY)        \
    X(log2,          1, mpfr_log2,               1, 1,  ANY)        \
    X(log10,         1, mpfr_log10,              2, 1,  ANY)        \
    X(log1p,         1, mpfr_log1p,              1, 1,  ANY)        \
    X(cos,           1, mpfr_cos,                2, 2,  ANY)        \
    X(tan,           1, mpfr_tan,                4, 2,  ANY)        \
    X(sinpi,         1, mpfr_sinpi,              1, 2,  ANY)        \
    X(cospi,         1, mpfr_cospi,              1, 2,  ANY)        \
    X(asin,          1, mpfr_asin,               2, 2,  ANY)        \
    X(acos,          1, mpfr_acos,               2, 2,  ANY)        \
    X(atan,          1, mpfr_atan,               2, 2,  ANY)        \
    X(atan2,         2, mpfr_atan2,              3, 2,  ANY)        \
    X(sinh,          1, mpfr_sinh,               3, 2,  ANY)        \
    X(cosh,          1, mpfr_cosh,               2, 1,  ANY)        \
    X(asinh,         1, mpfr_asinh,              3, 3,  ANY)        \
    X(acosh,         1, mpfr_acosh,              4, 3,  ANY)        \
    X(atanh,         1, mpfr_atanh,              3, 2,  ANY)        \
    X(erfc,          1, mpfr_erfc,               4, 5,  ANY)        \
    X(erfinv,        1, inverse_erf,             2, 5,  -0.9999, 0.9999) \
    X(erfcinv,       1, inverse_erfc,            4, 6,  1e-30, 1.9999)   \
    X(erfcx,         1, scaled_erfc,             4, 4,  -30, 1000)       \
    X(normcdf,       1, normal_cdf,              5, 5,  ANY)             \
    X(normcdfinv,    1, inverse_normal_cdf,      5, 8,  1e-30, 0.9999)   \
    X(tgamma,        1, mpfr_gamma,              5, 10, ANY)        \
    X(j0,            1, mpfr_j0,                 9, 7,  -7.99, 7.99)     \
    X(j1,            1, mpfr_j1,                 9, 7,  -7.99, 7.99)     \
    X(y0,            1, mpfr_y0,                 9, 7,  -7.99, 7.99)     \
    X(y1,            1, mpfr_y1,                 9, 7,  -7.99, 7.99)     \
    X(cyl_bessel_i0, 1, bessel_i0,               6, 6,  -100, 100)       \
    X(cyl_bessel_i1, 1, bessel_i1,               6, 6,  -100, 100)       \
    X(fma,           3, mpfr_fma,                0, 0,  ANY)        \
    X(fmod,          2, mpfr_fmod,               0, 0,  ANY)        \
    X(remainder,     2, mpfr_remainder,          0, 0,  ANY)        \
    X(fdim,          2, mpfr_dim,                0, 0,  ANY)        \
    X(trunc,         1, mpfr_rint_trunc,         0, 0,  ANY)        \
    X(round,         1, mpfr_rint_round,         0, 0,  ANY)        \
    X(rint,          1, mpfr_rint,               0, 0,  ANY)        \
    X(ceil,          1, mpfr_rint_ceil,          0, 0,  ANY)        \
    X(floor,         1, mpfr_rint_floor,         0, 0,  ANY)
/* clang-format on */

#ifdef THOROUGH
#define FUNCTIONS(X) CORE_FUNCTIONS(X) OTHER_FUNCTIONS(X)
#else
#define FUNCTIONS(X) CORE_FUNCTIONS(X)
#endif

#endif
