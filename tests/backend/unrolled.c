/* Unrolled loops that a solo runs as one (ir/passes/reroll.c), and pairs of loops that only look
 * like them. Whatever the pair, the result is that of running both as they are written. */
#include <stdbool.h>
#include <string.h>

#include "tests/common/driver.h"

enum { BLOCKS = 4, THREADS = 64, ROWS = BLOCKS * THREADS, LONGEST_ROW = 23, WORDS = 8192 };

/* What comes after both loops, for a row that is not empty. */
enum ending { NO_ENDING, ADDS_ONE, ADDS_MIDDLE /* the sum as it was between the loops */ };

static const struct pair {
    uint32_t remainder_mask, least_for_main;
    uint32_t skew;                      /* of the second loop's pointer, in words */
    uint32_t third_place, third_factor; /* of the main loop's third load and product */
    enum ending ending;
    bool is_rerolled;
} pairs[] = {
    {3, 4, 0, 2, 3, NO_ENDING, true},  {15, 4, 0, 2, 3, NO_ENDING, true},
    {3, 9, 0, 2, 3, NO_ENDING, true},  {3, 1, 0, 2, 3, NO_ENDING, true},
    {7, 4, 0, 2, 3, NO_ENDING, true},  {3, 4, 1, 2, 3, NO_ENDING, true},
    {3, 4, 0, 1, 3, NO_ENDING, false}, {3, 4, 0, 2, 5, NO_ENDING, false},
    {3, 4, 0, 2, 3, ADDS_ONE, true},   {3, 4, 0, 2, 3, ADDS_MIDDLE, false},
};

#define STEP(place, factor)                                                              \
    "ld.global.u32 x, [p+" place "]; mad.wide.u32 a, x, 4, words; ld.global.u32 x, [a];" \
    "mad.lo.u32 sum, sum, " factor ", x;"

static char *remainder_text(uint32_t skew) {
    return format_text(
        "setp.eq.u32 q, r, 0; @q bra past_rest; add.u32 x, j, %u;"
        "mad.wide.s32 p, x, 4, words; mov.u32 k, r; rest:" STEP(
            "0", "3") "add.u64 p, p, 4; add.u32 j, j, 1; sub.u32 k, k, 1; setp.ne.u32 q, k, 0;"
                      "@q bra rest; past_rest:",
        skew);
}

static char *main_text(const struct pair *pair, uint32_t skew, const char *bound) {
    return format_text(
        "setp.lt.u32 q, n, %u; @q bra past_main; add.u32 x, j, %u;"
        "mad.wide.s32 p, x, 4, words; main:" STEP("0", "3") STEP("4", "3") STEP("%u", "%u")
            STEP("12", "3") "add.u64 p, p, 16; add.u32 j, j, 4; setp.lt.s32 q, j, %s; @q bra main;"
                            "past_main:",
        pair->least_for_main, skew, 4 * pair->third_place, pair->third_factor, bound);
}

static char *module_text(const struct pair *pair, bool rest_is_first) {
    return format_text(
        ".version 8.0\n.target sm_86\n.address_size 64\n"
        ".entry k(.param .u64 s, .param .u64 w, .param .u64 o) {\n"
        ".reg .pred q; .reg .b32 t, j, k, n, r, x, end, stop, sum, middle; .reg .b64 a, p, words;\n"
        "mov.u32 t, %%tid.x; mov.u32 x, %%ctaid.x; mad.lo.u32 t, x, 64, t; ld.param.u64 a, [s];"
        "ld.param.u64 words, [w]; mad.wide.u32 a, t, 4, a; ld.global.u32 j, [a];"
        "ld.global.u32 end, [a+4]; mov.u32 sum, t; setp.le.s32 q, end, j; @q bra done;\n"
        "sub.u32 n, end, j; and.b32 r, n, %u; sub.u32 stop, end, r;\n%s\nmov.u32 middle, "
        "sum;\n%s\n%s\n"
        "done: ld.param.u64 a, [o]; mad.wide.u32 a, t, 8, a; st.global.v2.u32 [a], {sum, j}; }",
        pair->remainder_mask, rest_is_first ? remainder_text(0) : main_text(pair, 0, "stop"),
        rest_is_first ? main_text(pair, pair->skew, "end") : remainder_text(pair->skew),
        (const char *[]){"", "add.u32 sum, sum, 1;", "add.u32 sum, sum, middle;"}[pair->ending]);
}

struct row {
    uint32_t sum, next;
};

static uint32_t words[WORDS];

static void run_remainder(uint32_t count, uint32_t skew, struct row *row) {
    for (uint32_t i = 0; i < count; i++, row->next++)
        row->sum = row->sum * 3 + words[words[row->next + skew]];
}

static void run_main(const struct pair *pair, uint32_t skew, uint32_t bound, struct row *row) {
    do {
        for (uint32_t i = 0; i < 4; i++)
            row->sum = row->sum * (i == 2 ? pair->third_factor : 3) +
                       words[words[row->next + skew + (i == 2 ? pair->third_place : i)]];
        row->next += 4;
    } while (row->next < bound);
}

static struct row run_row(const struct pair *pair, bool rest_is_first, struct row row,
                          uint32_t end) {
    uint32_t length = end - row.next, rest = length & pair->remainder_mask;
    if (length == 0)
        return row;
    if (rest_is_first)
        run_remainder(rest, 0, &row);
    uint32_t middle = row.sum;
    if (length >= pair->least_for_main)
        run_main(pair, rest_is_first ? pair->skew : 0, rest_is_first ? end : end - rest, &row);
    if (!rest_is_first) {
        middle = row.sum;
        run_remainder(rest, pair->skew, &row);
    }
    row.sum += pair->ending == ADDS_MIDDLE ? middle : pair->ending == ADDS_ONE;
    return row;
}

/* A worker's first warps all take the solo. */
START_TEST(both_loops_give_what_they_say) {
    const struct pair *pair = &pairs[_i / 2];
    bool rest_is_first = _i % 2 == 0;
    uint32_t starts[ROWS + 1] = {0};
    for (uint32_t i = 0; i < ROWS; i++)
        starts[i + 1] = starts[i] + i * 7 % (LONGEST_ROW + 1);
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i * 2654435761U >> 19;

    const char *text = module_text(pair, rest_is_first);
    enter_scratch_folder();
    write_text("k.ptx", text);
    const char *listing = COMMAND_OUTPUT(HEDDLE_COMMAND, "ir", "k.ptx", "--raw", "--block", "64");
    ck_assert_int_eq(strstr(listing, "special.alone") != NULL, pair->is_rerolled);
    ASSERT_CONTAINS(listing, "each lane may run alone");

    start_driver_in_form(FORM_WIDE);
    CUdeviceptr s = device_buffer(starts, sizeof starts), w = device_buffer(words, sizeof words);
    CUdeviceptr output = device_buffer(NULL, ROWS * sizeof(struct row));
    LAUNCH(find_kernel(load_ptx(text), "k"), LINEAR_SHAPE(BLOCKS, THREADS), &s, &w, &output);
    const struct row *found = read_device(output, ROWS * sizeof(struct row));
    for (uint32_t i = 0; i < ROWS; i++) {
        struct row expected =
            run_row(pair, rest_is_first, (struct row){i, starts[i]}, starts[i + 1]);
        ck_assert_uint_eq(found[i].sum, expected.sum);
        ck_assert_uint_eq(found[i].next, expected.next);
    }
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, both_loops_give_what_they_say, 2 * COUNT_OF(pairs));
}
