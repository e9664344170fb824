#include "cli/job/element.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/macros.h"

/* NumPy has no bf16, so it is saved as its bits. */
static const struct element_type types[] = {
    {"u8", "u1", ELEMENT_UNSIGNED, 1, 0},  {"u16", "u2", ELEMENT_UNSIGNED, 2, 0},
    {"u32", "u4", ELEMENT_UNSIGNED, 4, 0}, {"u64", "u8", ELEMENT_UNSIGNED, 8, 0},
    {"s8", "i1", ELEMENT_SIGNED, 1, 0},    {"s16", "i2", ELEMENT_SIGNED, 2, 0},
    {"s32", "i4", ELEMENT_SIGNED, 4, 0},   {"s64", "i8", ELEMENT_SIGNED, 8, 0},
    {"f16", "f2", ELEMENT_FLOAT, 2, 10},   {"bf16", "u2", ELEMENT_FLOAT, 2, 7},
    {"f32", "f4", ELEMENT_FLOAT, 4, 23},   {"f64", "f8", ELEMENT_FLOAT, 8, 52},
};

const struct element_type *element_type_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

const struct element_type *element_type_of_numpy(const char *numpy_name) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].numpy_name, numpy_name) == 0)
            return &types[i];
    if (strcmp(numpy_name, "V2") == 0) /* how ml_dtypes saves it */
        return element_type_named("bf16");
    return strcmp(numpy_name, "b1") == 0 ? element_type_named("u8") : NULL;
}

uint64_t load_element(const struct element_type *type, const void *elements, size_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)elements + index * type->size, type->size);
    return bits;
}

void store_element(const struct element_type *type, void *elements, size_t index, uint64_t bits) {
    memcpy((char *)elements + index * type->size, &bits, type->size);
}

static uint64_t sign_bit(const struct element_type *type) {
    return (uint64_t)1 << (8 * type->size - 1);
}

static uint64_t all_bits(const struct element_type *type) {
    return sign_bit(type) * 2 - 1;
}

static uint64_t infinity_bits(const struct element_type *type) {
    return sign_bit(type) - ((uint64_t)1 << type->fraction_bits);
}

/* The smallest subnormal is 2 to this power. */
static int least_exponent(const struct element_type *type) {
    int bias = (int)(infinity_bits(type) >> type->fraction_bits) / 2;
    return 1 - bias - type->fraction_bits;
}

static long double float_magnitude(const struct element_type *type, uint64_t bits) {
    if (bits >= infinity_bits(type))
        return bits == infinity_bits(type) ? INFINITY : NAN;
    uint64_t doublings = MAX_OF(bits >> type->fraction_bits, 1) - 1;
    return ldexpl((long double)(bits - (doublings << type->fraction_bits)),
                  least_exponent(type) + (int)doublings);
}

/* The inverse. A significand that rounds up carries into the exponent by itself. */
static uint64_t float_bits(const struct element_type *type, long double magnitude) {
    if (magnitude == 0)
        return 0;
    int exponent = MAX_OF(ilogbl(magnitude) - type->fraction_bits, least_exponent(type));
    uint64_t doublings = (uint64_t)(exponent - least_exponent(type));
    if (doublings >= infinity_bits(type) >> type->fraction_bits)
        return infinity_bits(type);
    return (doublings << type->fraction_bits) + (uint64_t)rintl(ldexpl(magnitude, -exponent));
}

long double element_value(const struct element_type *type, uint64_t bits) {
    if (type->kind == ELEMENT_UNSIGNED || (bits & sign_bit(type)) == 0)
        return type->kind == ELEMENT_FLOAT ? float_magnitude(type, bits) : (long double)bits;
    if (type->kind == ELEMENT_SIGNED)
        return -(long double)(-bits & all_bits(type));
    return -float_magnitude(type, bits ^ sign_bit(type));
}

bool element_from_value(const struct element_type *type, long double value, uint64_t *bits) {
    if (type->kind != ELEMENT_FLOAT) {
        long double low = type->kind == ELEMENT_SIGNED ? -(long double)sign_bit(type) : 0;
        if (!(value >= low && value <= low + (long double)all_bits(type) && value == rintl(value)))
            return false;
        *bits = (value < 0 ? -(uint64_t)-value : (uint64_t)value) & all_bits(type);
        return true;
    }
    uint64_t magnitude = infinity_bits(type);
    if (isnan(value))
        magnitude |= (uint64_t)1 << (type->fraction_bits - 1);
    else if (isfinite(value) && (magnitude = float_bits(type, fabsl(value))) >= infinity_bits(type))
        return false;
    *bits = magnitude | (signbit(value) ? sign_bit(type) : 0);
    return true;
}

bool parse_number(const char *text, long double *value) {
    const char *digits = text + (*text == '-' || *text == '+');
    if (strcasecmp(digits, ".inf") == 0 || strcasecmp(digits, ".nan") == 0)
        digits++;
    if (strpbrk(digits, "xX( \t\n") != NULL || *digits == '-' || *digits == '+')
        return false;
    char *end;
    errno = 0;
    *value = strtold(digits, &end);
    if (*text == '-')
        *value = -*value;
    return end != digits && *end == '\0' && !(errno == ERANGE && isinf(*value));
}

const char *parse_element(const struct element_type *type, const char *text, uint64_t *bits) {
    if (strncasecmp(text, "0x", 2) == 0) {
        char *end;
        errno = 0;
        *bits = strtoull(text, &end, 16);
        if (*end != '\0')
            return "is not a bit pattern of";
        return errno == ERANGE || *bits > all_bits(type) ? "has too many bits for" : NULL;
    }
    long double value;
    if (!parse_number(text, &value))
        return "is not a number of type";
    /* Rounding to a long double first could break a tie the wrong way. */
    if (type->kind == ELEMENT_FLOAT && type->size >= 4 && isfinite(value)) {
        value = type->size == 4 ? strtof(text, NULL) : strtod(text, NULL);
        if (isinf(value))
            return "does not fit";
    }
    return element_from_value(type, value, bits) ? NULL : "does not fit";
}

struct element_text format_element(const struct element_type *type, uint64_t bits, bool in_hex) {
    struct element_text result;
    long double value = element_value(type, bits);
    if (in_hex) {
        snprintf(result.text, sizeof result.text, "0x%0*" PRIx64, 2 * (int)type->size, bits);
    } else if (type->kind != ELEMENT_FLOAT || !isfinite(value) ||
               (value == rintl(value) && fabsl(value) < 1e9L)) {
        snprintf(result.text, sizeof result.text, "%.0Lf", value);
    } else {
        uint64_t again = ~bits;
        for (int digits = 1; digits <= 17 && again != bits; digits++) {
            snprintf(result.text, sizeof result.text, "%.*g", digits, (double)value);
            if (parse_element(type, result.text, &again) != NULL)
                again = ~bits;
        }
    }
    return result;
}

/* Numbers the type's values in their order. Both zeros of a float have one place. */
static uint64_t place_in_order(const struct element_type *type, uint64_t bits) {
    if (type->kind == ELEMENT_FLOAT && (bits & sign_bit(type)) != 0)
        return sign_bit(type) - (bits ^ sign_bit(type));
    return type->kind == ELEMENT_UNSIGNED ? bits : bits ^ sign_bit(type);
}

bool elements_match(const struct element_type *type, uint64_t actual, uint64_t expected,
                    struct tolerance tolerance) {
    if (actual == expected)
        return true;
    long double value = element_value(type, actual), wanted = element_value(type, expected);
    if (!isfinite(value) || !isfinite(wanted))
        return isnan(value) && isnan(wanted);
    if (tolerance.absolute == 0 && tolerance.relative == 0 && tolerance.steps == 0)
        return false;
    uint64_t place = place_in_order(type, actual), other = place_in_order(type, expected);
    return MAX_OF(place, other) - MIN_OF(place, other) <= tolerance.steps ||
           fabsl(value - wanted) <= tolerance.absolute + tolerance.relative * fabsl(wanted);
}
