#include "tests/arithmetic/numbers.h"

#include <math.h>

static const struct number_type types[] = {
    {"f64", 64, 11, 52, 1}, {"f32", 32, 8, 23, 1},   {"f32x2", 32, 8, 23, 2},
    {"tf32", 32, 8, 10, 1}, {"f16", 16, 5, 10, 1},   {"f16x2", 16, 5, 10, 2},
    {"bf16", 16, 8, 7, 1},  {"bf16x2", 16, 8, 7, 2}, {"e5m2x2", 8, 5, 2, 2},
    {"e4m3x2", 8, 4, 3, 2}, {"pred", 1, 0, 0, 1},    {"u2", 2, 0, 0, 1},
    {"s2", 2, 0, 0, 1},     {"u4", 4, 0, 0, 1},      {"s4", 4, 0, 0, 1},
    {"u8", 8, 0, 0, 1},     {"s8", 8, 0, 0, 1},      {"u16", 16, 0, 0, 1},
    {"s16", 16, 0, 0, 1},   {"b16", 16, 0, 0, 1},    {"u32", 32, 0, 0, 1},
    {"s32", 32, 0, 0, 1},   {"b32", 32, 0, 0, 1},    {"u64", 64, 0, 0, 1},
    {"s64", 64, 0, 0, 1},   {"b64", 64, 0, 0, 1},
};

const struct number_type *find_type(const char *name) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

static int bias_of(const struct number_type *type) {
    return (1 << (type->exponent_bits - 1)) - 1;
}

static int padding_of(const struct number_type *type) {
    return type->bits - 1 - type->exponent_bits - type->fraction_bits;
}

/* An e4m3 spends its top exponent on numbers, and has one NaN of each sign. */
static bool has_infinity(const struct number_type *type) {
    return type->exponent_bits != 4;
}

double least_normal(const struct number_type *type) {
    return ldexp(1, 1 - bias_of(type));
}

double largest_finite(const struct number_type *type) {
    return has_infinity(type) ? ldexp(2 - ldexp(1, -type->fraction_bits), bias_of(type)) : 448;
}

long double decode(const struct number_type *type, uint64_t element) {
    bool is_negative = element >> (type->bits - 1);
    if (!is_float(type))
        return is_signed(type) && is_negative
                   ? (long double)(int64_t)(element | ~low_mask(type->bits))
                   : element;
    uint64_t fields = (element & low_mask(type->bits - 1)) >> padding_of(type);
    uint64_t fraction = fields & low_mask(type->fraction_bits);
    int exponent = (int)(fields >> type->fraction_bits);
    double size;
    if (has_infinity(type) ? exponent == 2 * bias_of(type) + 1 : fields == low_mask(7))
        size = fraction == 0 ? INFINITY : NAN;
    else
        size = ldexp((double)(fraction | (uint64_t)(exponent != 0) << type->fraction_bits),
                     MAX_OF(exponent, 1) - bias_of(type) - type->fraction_bits);
    return is_negative ? -size : size;
}

uint64_t encode(const struct number_type *type, double number) {
    uint64_t fields = low_mask(type->exponent_bits) << type->fraction_bits;
    double size = fabs(number);
    if (isnan(number)) {
        fields |= low_mask(type->fraction_bits);
    } else if (size <= largest_finite(type)) {
        int exponent = ilogb(fmax(size, least_normal(type)));
        fields = ((uint64_t)(exponent + bias_of(type) - 1) << type->fraction_bits) +
                 (uint64_t)ldexp(size, type->fraction_bits - exponent);
    }
    return (uint64_t)(signbit(number) != 0) << (type->bits - 1) | fields << padding_of(type);
}

double round_to_type(const struct number_type *type, mpfr_t number, mpfr_rnd_t rounding) {
    mpfr_exp_t least = mpfr_get_emin(), greatest = mpfr_get_emax();
    mpfr_t rounded;
    mpfr_init2(rounded, type->fraction_bits + 1);
    int side = mpfr_set(rounded, number, rounding);
    mpfr_set_emin(2 - bias_of(type) - type->fraction_bits);
    mpfr_set_emax(bias_of(type) + (has_infinity(type) ? 1 : 2));
    mpfr_subnormalize(rounded, mpfr_check_range(rounded, side, rounding), rounding);
    mpfr_set_emin(least);
    mpfr_set_emax(greatest);
    double result = mpfr_get_d(rounded, MPFR_RNDN);
    mpfr_clear(rounded);
    return result;
}

static long double rank_of(const struct number_type *type, double x) {
    return copysignl(encode(type, fabs(x)), x);
}

double ulps_apart(const struct number_type *type, double x, double y) {
    if (isnan(x) || isnan(y))
        return isnan(x) && isnan(y) ? 0 : INFINITY;
    return (double)fabsl(rank_of(type, x) - rank_of(type, y));
}

bool is_same_number(long double x, long double y) {
    return isnan(x) ? isnan(y) : x == y && signbit(x) == signbit(y);
}

/* The limits of the integer types and of the shorter floats, and ties for rounding to them. */
static const double landmarks[] = {
    1.5,
    0.5,
    2.5,
    3,
    127.5,
    128,
    255.5,
    448,
    464,
    32768,
    57344,
    65504,
    65520,
    65536,
    0x1p23,
    0x1p24,
    0x1p31,
    0x1p32,
    0x1p52,
    0x1p53,
    0x1p63,
    0x1p64,
    0x1p126,
    0x1.fep127,
    0x1.ffp127,
    0x1.fffffep127,
    0x1.ffffffp127,
    0x1p-6,
    0x1p-10,
    0x1p-14,
    0x1p-17,
    0x1p-24,
    0x1p-25,
    0x1p-70,
    0x1p-99,
    0x1p-102,
    0x1p-126,
    0x1p-134,
    0x1p-150,
};
enum { OWN_EDGE_COUNT = 10 };

size_t edge_count(const struct number_type *type) {
    return 2 * (is_float(type) ? OWN_EDGE_COUNT + 3 * COUNT_OF(landmarks) : 3 * (size_t)type->bits);
}

/* Each comes with both signs, and a landmark or a power of two with both its neighbours. */
uint64_t edge_element(const struct number_type *type, size_t index) {
    bool is_negative = index % 2;
    index /= 2;
    if (!is_float(type)) {
        uint64_t size = (UINT64_C(1) << (type->bits - 1 - index / 3)) + index % 3 - 1;
        return (is_negative ? -size : size) & low_mask(type->bits);
    }
    uint64_t one = encode(type, 1), normal = encode(type, least_normal(type));
    uint64_t infinity = encode(type, INFINITY);
    uint64_t own[OWN_EDGE_COUNT] = {0,       one,         infinity,     encode(type, NAN),
                                    1,       normal,      infinity - 1, normal - 1,
                                    one - 1, infinity + 1};
    size_t rest = index - OWN_EDGE_COUNT;
    uint64_t size =
        index < OWN_EDGE_COUNT ? own[index] : encode(type, landmarks[rest / 3]) + rest % 3 - 1;
    return (size & low_mask(type->bits - 1)) | (uint64_t)is_negative << (type->bits - 1);
}

static uint64_t random_digits(int bits, uint64_t *state) {
    uint64_t choice = next_random(state), digits = next_random(state);
    if (choice % 4 != 0)
        digits = choice % 4 == 1 ? digits & ~low_mask((int)(choice >> 8 & 0xff) % bits) : 0;
    for (int run = 0; run < 4; run++)
        if (choice >> (2 + run) & 1)
            digits ^= low_mask((int)(choice >> (16 + 8 * run) & 0xff) % (bits + 1));
    return digits & low_mask(bits);
}

uint64_t random_element(const struct number_type *type, uint64_t *state) {
    uint64_t choice = next_random(state), spread = choice >> 32;
    if (choice % 16 == 0)
        return edge_element(type, spread % edge_count(type));
    if (!is_float(type))
        return random_digits(type->bits, state) >> (choice & 16 ? spread % type->bits : 0);
    uint64_t bias = bias_of(type);
    uint64_t exponents[] = {spread,
                            spread,
                            bias + spread % 8 - 3,
                            bias + spread % 64 - 30,
                            bias + spread % 300 - 160,
                            spread % 4,
                            bias / 2 + spread % 32 - 28,
                            bias * 2 - spread % 3};
    uint64_t exponent = exponents[choice >> 4 & 7] & low_mask(type->exponent_bits);
    return (choice >> 8 & 1) << (type->bits - 1) | exponent << type->fraction_bits |
           random_digits(type->fraction_bits, state);
}
