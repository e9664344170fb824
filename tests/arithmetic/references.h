/* Functions that MPFR lacks, with the arguments of its own. They are good to about 100 bits, and
 * return nothing of use. */
#ifndef HEDDLE_TESTS_ARITHMETIC_REFERENCES_H
#define HEDDLE_TESTS_ARITHMETIC_REFERENCES_H

#include "tests/arithmetic/numbers.h"

typedef int unary_reference(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
typedef int ternary_reference(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr z,
                              mpfr_rnd_t rounding);

unary_reference log_gamma, reciprocal_root, reciprocal_cube_root, scaled_erfc, normal_cdf,
    inverse_erf, inverse_erfc, inverse_normal_cdf, bessel_i0, bessel_i1;
int reciprocal_hypot(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
ternary_reference length, reciprocal_length;

#endif
