/* Numbers in job files. The bit patterns follow from IEEE 754's layouts. */
#include <inttypes.h>

#include "cli/job/element.h"
#include "tests/common/suite.h"

static const struct spelling {
    const char *type, *text;
    uint64_t bits;
} spellings[] = {
    {"u8", "255", 0xff},
    {"u8", "010", 10},
    {"s8", "-128", 0x80},
    {"s8", "0xff", 0xff},
    {"s32", "+7", 7},
    {"u32", "1e3", 1000},
    {"s64", "-9223372036854775808", 0x8000000000000000},
    {"u64", "18446744073709551615", 0xffffffffffffffff},
    {"f16", "1", 0x3c00},
    {"f16", "65519.9", 0x7bff},
    {"f16", "2049", 0x6800}, /* ties go to even */
    {"f16", "2051", 0x6802},
    {"f16", "2047.5", 0x6800},
    {"f16", "6e-8", 0x0001},
    {"f16", "-2e-8", 0x8000},
    {"bf16", "3.140625", 0x4049},
    {"bf16", "-.inf", 0xff80},
    {"f32", "-0", 0x80000000},
    {"f32", ".5", 0x3f000000},
    {"f32", ".NaN", 0x7fc00000},
    {"f32", "0x7fa00001", 0x7fa00001},
    {"f32", "1e-45", 0x00000001},
    {"f32", "3.4028235e38", 0x7f7fffff},
    {"f32", "16777217.000000000000000000000001", 0x4b800001}, /* just past a tie */
    {"f64", "0.1", 0x3fb999999999999a},
    {"f64", "inf", 0x7ff0000000000000},
};

START_TEST(numbers_become_their_bits) {
    const struct spelling *spelling = &spellings[_i];
    uint64_t bits;
    ck_assert_pstr_eq(parse_element(element_type_named(spelling->type), spelling->text, &bits),
                      NULL);
    ck_assert_msg(bits == spelling->bits, "%s as %s: %#" PRIx64, spelling->text, spelling->type,
                  bits);
}
END_TEST

static const char *const refusals[][2] = {
    {"u8", "256"},
    {"u8", "-1"},
    {"u8", "0x100"},
    {"s8", "128"},
    {"s32", "1.5"},
    {"s32", "nan"},
    {"s32", "-0x1"},
    {"s32", "--1"},
    {"u32", "1_000"},
    {"u32", "0x"},
    {"f16", "65520"},
    {"bf16", "1e39"},
    {"f32", "3.5e38"},
    {"f32", "1,5"},
    {"f32", "1.0f"},
    {"f32", "0x1.8p3"},
    {"f64", "1e9999"},
    {"f64", "-"},
    {"u64", "18446744073709551616"},
};

START_TEST(what_a_type_cannot_hold_is_refused) {
    uint64_t bits;
    ck_assert_msg(parse_element(element_type_named(refusals[_i][0]), refusals[_i][1], &bits) !=
                      NULL,
                  "%s passed as %s", refusals[_i][1], refusals[_i][0]);
}
END_TEST

static const char *const type_names[] = {"s8", "s64", "u64", "f16", "bf16", "f32", "f64"};

START_TEST(printed_values_read_back_the_same) {
    const struct element_type *type = element_type_named(type_names[_i]);
    uint64_t state = 1;
    for (int i = 0; i < 2000; i++) {
        uint64_t bits = next_random(&state) >> (64 - 8 * type->size), again;
        struct element_text printed = format_element(type, bits, i % 8 == 0);
        if (parse_element(type, printed.text, &again) != NULL ||
            !elements_match(type, again, bits, (struct tolerance){0}))
            ck_abort_msg("%s %#" PRIx64 " printed as %s", type->name, bits, printed.text);
    }
}
END_TEST

static const struct comparison {
    const char *type;
    uint64_t actual, expected;
    struct tolerance tolerance;
    bool matches;
} comparisons[] = {
    {"f32", 0x80000000, 0x00000000, {.steps = 0}, false},
    {"f32", 0x7fffffff, 0xffc00000, {.steps = 0}, true},
    {"f32", 0x7fc00000, 0x3f800000, {.absolute = 1e30L}, false},
    {"f32", 0x7f800000, 0x7f7fffff, {.steps = 1}, false},
    {"f32", 0x80000001, 0x00000001, {.steps = 2}, true},
    {"f32", 0x80000001, 0x00000001, {.steps = 1}, false},
    {"f16", 0x3e00, 0x4000, {.relative = 0.25L}, true}, /* 1.5 for 2 */
    {"f16", 0x4000, 0x3e00, {.relative = 0.25L}, false},
    {"s8", 0xff, 0x01, {.absolute = 2}, true},
    {"u8", 0xff, 0x01, {.steps = 2}, false},
    {"u64", 0xfffffffffffffffd, 0xffffffffffffffff, {.absolute = 1}, false},
};

START_TEST(tolerances_hold_at_the_edges) {
    const struct comparison *row = &comparisons[_i];
    ck_assert(elements_match(element_type_named(row->type), row->actual, row->expected,
                             row->tolerance) == row->matches);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TABLE_TEST(suite, numbers_become_their_bits, spellings);
    ADD_TABLE_TEST(suite, what_a_type_cannot_hold_is_refused, refusals);
    ADD_TABLE_TEST(suite, printed_values_read_back_the_same, type_names);
    ADD_TABLE_TEST(suite, tolerances_hold_at_the_edges, comparisons);
}
