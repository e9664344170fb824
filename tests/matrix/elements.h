/* The element types of matrices, decoded from their definitions. */
#ifndef HEDDLE_TESTS_MATRIX_ELEMENTS_H
#define HEDDLE_TESTS_MATRIX_ELEMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct element {
    const char *name;
    unsigned bits;
    unsigned exponent_bits; /* 0 for an integer */
    unsigned ignored_bits;  /* at the low end */
    bool is_signed;
};

const struct element *find_element(const char *name);
double element_value(const struct element *type, uint64_t code);
/* For a float: a code for 0.5 to 1.75 in steps of 1/8 or 1/4, of either sign. */
uint64_t short_code(const struct element *type, uint64_t random);

/* Element `index` of a packed array. */
uint64_t get_code(const void *array, unsigned bits, size_t index);
void set_code(void *array, unsigned bits, size_t index, uint64_t code);

#endif
