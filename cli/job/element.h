/* The types of a buffer's elements. A value travels as its bits, in the low end of a uint64_t. */
#ifndef HEDDLE_CLI_JOB_ELEMENT_H
#define HEDDLE_CLI_JOB_ELEMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum element_kind { ELEMENT_UNSIGNED, ELEMENT_SIGNED, ELEMENT_FLOAT };

struct element_type {
    const char *name;
    const char *numpy_name; /* without the byte order */
    enum element_kind kind;
    size_t size;
    int fraction_bits;
};

#define ELEMENT_TYPE_NAMES "u8, u16, u32, u64, s8, s16, s32, s64, f16, bf16, f32 and f64"

/* NULL if there is none. */
const struct element_type *element_type_named(const char *name);
const struct element_type *element_type_of_numpy(const char *numpy_name);

uint64_t load_element(const struct element_type *type, const void *elements, size_t index);
void store_element(const struct element_type *type, void *elements, size_t index, uint64_t bits);

/* A long double holds every value of every type exactly. */
long double element_value(const struct element_type *type, uint64_t bits);
/* Rounds to the nearest float. False if the type has no such value: it is out of range or, for an
 * integer type, not whole. */
bool element_from_value(const struct element_type *type, long double value, uint64_t *bits);

/* Reads a decimal number, inf or nan, in C's spelling or YAML's. */
bool parse_number(const char *text, long double *value);
/* Reads a number or a bit pattern (0x3c00). Returns NULL, or what is wrong with the text. */
const char *parse_element(const struct element_type *type, const char *text, uint64_t *bits);

struct element_text {
    char text[40];
};
/* Text that parse_element reads back as the same value; in decimal, with the fewest digits. */
struct element_text format_element(const struct element_type *type, uint64_t bits, bool in_hex);

/* A value may be off by absolute + relative * |expected|, or by `steps` values of its type. */
struct tolerance {
    long double absolute, relative;
    uint64_t steps;
};

/* With no tolerance the bits must be equal. Any NaN matches any other. */
bool elements_match(const struct element_type *type, uint64_t actual, uint64_t expected,
                    struct tolerance tolerance);

#endif
