/* PTX's number types as the manual lays them out, and values to test them on. */
#ifndef HEDDLE_TESTS_ARITHMETIC_NUMBERS_H
#define HEDDLE_TESTS_ARITHMETIC_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

#include "tests/common/suite.h"

#include <mpfr.h>

/* A float is a sign, an exponent, a fraction and then zeros. An integer has no exponent. */
struct number_type {
    const char *name;
    int bits; /* of one element */
    int exponent_bits, fraction_bits;
    int elements;
};

/* NULL for a word that names no type. */
const struct number_type *find_type(const char *name);

static inline bool is_float(const struct number_type *type) {
    return type->exponent_bits != 0;
}

static inline bool is_signed(const struct number_type *type) {
    return type->name[0] == 's';
}

static inline uint64_t low_mask(int bits) {
    return bits == 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline uint64_t element_of(const struct number_type *type, uint64_t bits, int index) {
    return bits >> (index * type->bits) & low_mask(type->bits);
}

double least_normal(const struct number_type *type);
double largest_finite(const struct number_type *type);
/* Exact for every type: a long double holds any 64-bit integer. */
long double decode(const struct number_type *type, uint64_t element);
/* A float's bits, rounded toward zero. */
uint64_t encode(const struct number_type *type, double number);

/* Rounds a number to a float type, with its subnormals and its overflow. */
double round_to_type(const struct number_type *type, mpfr_t number, mpfr_rnd_t rounding);
/* How many floats apart two numbers of a float type are. An infinity follows the largest. */
double ulps_apart(const struct number_type *type, double x, double y);
/* True for two NaNs, and false for zeros of opposite signs. */
bool is_same_number(long double x, long double y);

/* Values at which a type or a conversion changes its behaviour, the most telling first. */
size_t edge_count(const struct number_type *type);
uint64_t edge_element(const struct number_type *type, size_t index);
/* Often with long runs of equal bits, so that ties and near-ties are common. */
uint64_t random_element(const struct number_type *type, uint64_t *state);

#endif
