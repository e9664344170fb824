/* Where element `i` of a lane's fragment lies in its matrix: the formulas of the PTX manual's
 * sections "Matrix Fragments for mma", case by case. They share nothing with heddle's tiles. */
#ifndef HEDDLE_TESTS_MATRIX_LAYOUTS_H
#define HEDDLE_TESTS_MATRIX_LAYOUTS_H

#include <stdbool.h>

struct shape {
    unsigned m, n, k;
};

struct place {
    unsigned row, column;
};

struct place place_in_a(struct shape shape, unsigned bits, unsigned lane, unsigned i);
struct place place_in_b(struct shape shape, unsigned bits, unsigned lane, unsigned i);
struct place place_in_c(unsigned lane, unsigned i);

/* Of m8n8k4 with f16, where a warp computes four products. */
unsigned quad_of(unsigned lane);
struct place place_in_quad_a(bool by_rows, unsigned lane, unsigned i);
struct place place_in_quad_b(bool by_rows, unsigned lane, unsigned i);
struct place place_in_quad_c(unsigned bits, unsigned lane, unsigned i);

#endif
