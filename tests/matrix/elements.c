#include "tests/matrix/elements.h"

#include <math.h>

#include "tests/common/suite.h"

static const struct element elements[] = {
    {"f16", 16, 5, 0, true}, {"bf16", 16, 8, 0, true}, {"tf32", 32, 8, 13, true},
    {"f32", 32, 8, 0, true}, {"f64", 64, 11, 0, true}, {"e4m3", 8, 4, 0, true},
    {"e5m2", 8, 5, 0, true}, {"s32", 32, 0, 0, true},  {"s8", 8, 0, 0, true},
    {"u8", 8, 0, 0, false},  {"s4", 4, 0, 0, true},    {"u4", 4, 0, 0, false},
    {"b1", 1, 0, 0, false},
};

const struct element *find_element(const char *name) {
    const struct element *type = elements;
    while (strcmp(type->name, name) != 0)
        type++;
    return type;
}

static uint64_t low_bits(uint64_t code, unsigned count) {
    return count == 64 ? code : code & (((uint64_t)1 << count) - 1);
}

double element_value(const struct element *type, uint64_t code) {
    bool is_negative = type->is_signed && (code >> (type->bits - 1) & 1) != 0;
    if (type->exponent_bits == 0)
        return (double)low_bits(code, type->bits) - (is_negative ? ldexp(1, (int)type->bits) : 0);
    unsigned fraction_bits = type->bits - 1 - type->exponent_bits - type->ignored_bits;
    code >>= type->ignored_bits;
    double fraction = ldexp((double)low_bits(code, fraction_bits), -(int)fraction_bits);
    int exponent = (int)low_bits(code >> fraction_bits, type->exponent_bits);
    int top = (1 << type->exponent_bits) - 1, bias = top / 2;
    double value = exponent == 0 ? ldexp(fraction, 1 - bias) : ldexp(1 + fraction, exponent - bias);
    if (exponent == top && type->exponent_bits == 4) /* e4m3 has no infinity, and one NaN */
        value = fraction == 0.875 ? NAN : value;
    else if (exponent == top)
        value = fraction == 0 ? INFINITY : NAN;
    return is_negative ? -value : value;
}

uint64_t short_code(const struct element *type, uint64_t random) {
    uint64_t bias = ((uint64_t)1 << (type->exponent_bits - 1)) - 1;
    uint64_t top = ((random >> 3 & 1) << type->exponent_bits | (bias - (random >> 2 & 1))) << 2;
    return (top | (random & 3)) << (type->bits - type->exponent_bits - 3);
}

uint64_t get_code(const void *array, unsigned bits, size_t index) {
    uint64_t code = 0;
    memcpy(&code, (const uint8_t *)array + index * bits / 8, (bits + 7) / 8);
    return low_bits(code >> (index * bits % 8), bits);
}

void set_code(void *array, unsigned bits, size_t index, uint64_t code) {
    uint8_t *start = (uint8_t *)array + index * bits / 8;
    if (bits >= 8)
        memcpy(start, &code, bits / 8);
    else
        *start ^= (get_code(array, bits, index) ^ low_bits(code, bits)) << (index * bits % 8);
}
