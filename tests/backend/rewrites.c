/* Kernels at the edges of the rules that copy code, keep loads or leave work out. */
#include <stdbool.h>
#include <string.h>

#include "tests/common/driver.h"

enum { THREADS = 128 };

static CUfunction build_kernel(const char *body) {
    start_driver_in_form(FORM_WIDE);
    const char *text = format_text(
        ".version 8.0\n.target sm_86\n.address_size 64\n"
        ".entry k(.param .u64 first, .param .u64 second, .param .u64 third) {\n"
        ".reg .pred p; .reg .b16 h; .reg .b32 t, i, n, x, y; .reg .b64 in, out, other, a, b;"
        ".shared .b32 tile[128]; ld.param.u64 in, [first]; ld.param.u64 out, [second];"
        "ld.param.u64 other, [third]; mov.u32 t, %%tid.x; mov.u32 i, %%ctaid.x;"
        "mad.lo.u32 i, i, 128, t; mov.u32 x, t;\n%s\n"
        "mad.wide.u32 a, i, 4, out; st.global.u32 [a], x; }",
        body);
    return find_kernel(load_ptx(text), "k");
}

static const uint32_t *run_blocks(const char *body, uint32_t blocks, void *input, void *other) {
    CUfunction kernel = build_kernel(body);
    size_t size = (size_t)blocks * THREADS * sizeof(uint32_t);
    CUdeviceptr output = device_buffer(NULL, size);
    LAUNCH(kernel, LINEAR_SHAPE(blocks, THREADS), (void *)&input, &output, (void *)&other);
    return read_device(output, size);
}

static const uint32_t bounds[] = {1, 4, 8, 12, 33, 36, 40, 44, 56, 72, 100, 127};

/* Four threads share a record of 18 halves, and no memory follows the last record that is read. */
START_TEST(a_warp_that_a_bound_cuts_reads_only_its_own_records) {
    enum { RECORD = 18 };
    uint32_t bound = bounds[_i / 2], count = (bound + 3) / 4 * RECORD;
    bool is_below = _i % 2 == 0;
    uint16_t halves[THREADS / 4 * RECORD];
    for (uint32_t i = 0; i < count; i++)
        halves[i] = (uint16_t)(i * 40503U);
    const char *body = format_text(
        "%s setp.ge.u32 p, n, %u; @p bra past; shr.u32 y, n, 2; mad.wide.u32 a, y, 36, in;"
        "ld.global.u16 h, [a]; cvt.u32.u16 y, h; add.u32 x, x, y; and.b32 y, n, 3;"
        "mad.wide.u32 b, y, 8, a; ld.global.u32 y, [b+4]; mad.lo.u32 x, x, 7, y;"
        "ld.global.u32 y, [b+8]; mad.lo.u32 x, x, 7, y; past:",
        is_below ? "mov.u32 n, t;" : "sub.u32 n, 127, t;", bound);
    const uint32_t *found =
        run_blocks(body, 1, buffer_before_guard(halves, count * sizeof *halves), NULL);
    for (uint32_t t = 0; t < THREADS; t++) {
        size_t n = is_below ? t : THREADS - 1 - t;
        uint32_t expected = t;
        if (n < bound) {
            const uint16_t *record = &halves[n / 4 * RECORD], *own = record + 2 + n % 4 * 4;
            expected = ((t + record[0]) * 7 + (own[0] | (uint32_t)own[1] << 16)) * 7 +
                       (own[2] | (uint32_t)own[3] << 16);
        }
        ck_assert_uint_eq(found[t], expected);
    }
}
END_TEST

/* Each block takes a column, which the blocks before it have loaded along with their own. */
START_TEST(a_kept_column_gives_way_to_the_threads_own_store) {
    enum { WIDTH = 256, COUNT = THREADS * WIDTH };
    static uint32_t words[COUNT + 3];
    for (uint32_t i = 0; i < COUNT_OF(words); i++)
        words[i] = 3 * i;
    uint32_t *matrix = (uint32_t *)buffer_before_guard(words, (COUNT + _i) * sizeof *words);
    const uint32_t *found = run_blocks(
        "mov.u32 n, %ctaid.x; mad.lo.u32 n, t, 256, n; mad.wide.u32 a, n, 4, in;"
        "mad.wide.u32 b, n, 4, other; ld.global.u32 y, [a]; add.u32 y, y, 1; st.global.u32 [b], y;"
        "ld.global.u32 x, [a];",
        WIDTH, matrix, matrix);
    for (uint32_t i = 0; i < COUNT; i++)
        ck_assert_uint_eq(found[i], words[i % THREADS * WIDTH + i / THREADS] + 1);
}
END_TEST

#define THROUGH_SHARED                                                                           \
    "mov.u32 n, tile; mad.lo.u32 n, t, 4, n; st.shared.u32 [n], y; bar.sync 0; xor.b32 n, n, 4;" \
    "ld.shared.u32 x, [n];"
#define ODD_NAN "or.b32 y, t, 0xffc00000; add.f32 y, y, y;"
#define TINY "or.b32 y, t, 0x00800000; mul.ftz.f32 y, y, 0f3E800000;"

static const struct float_case {
    const char *body;
    uint32_t bits;
} float_cases[] = {
    {ODD_NAN THROUGH_SHARED, 0x7fffffff},
    {ODD_NAN THROUGH_SHARED "add.f32 x, x, x;", 0x7fffffff},
    {ODD_NAN THROUGH_SHARED "shr.u32 x, x, 1;", 0x3fffffff},
    {ODD_NAN THROUGH_SHARED "ld.shared.u16 h, [n+2]; cvt.u32.u16 x, h;", 0x7fff},
    {ODD_NAN THROUGH_SHARED "atom.shared.or.b32 x, [n], 0;", 0x7fffffff},
    {ODD_NAN THROUGH_SHARED "shfl.sync.bfly.b32 x, x, 1, 31, -1;", 0x7fffffff},
    /* Rounding by hand adds to the bits of what is finite, or else to those of the NaN. */
    {ODD_NAN
     "abs.f32 n, y; setp.equ.f32 p, n, 0f7F800000; add.u32 x, y, 4096; selp.b32 x, y, x, p;",
     0x7fffffff},
    {ODD_NAN "abs.f32 n, y; setp.eq.f32 p, n, 0f7F800000; add.u32 x, y, 4096; selp.b32 x, y, x, p;",
     0x80000fff},
    {TINY THROUGH_SHARED, 0},
    {TINY THROUGH_SHARED "mul.ftz.f32 x, x, 0f7E000000;", 0},
    {TINY THROUGH_SHARED "mul.f32 x, x, 0f7E000000;", 0},
    {TINY THROUGH_SHARED "max.ftz.f32 x, x, 0f00000000;", 0},
};

START_TEST(a_float_has_the_gpus_bits_wherever_they_show) {
    const uint32_t *found = run_blocks(float_cases[_i].body, 1, NULL, NULL);
    for (uint32_t t = 0; t < THREADS; t++)
        ck_assert_uint_eq(found[t], float_cases[_i].bits);
}
END_TEST

/* The two sums swap in each turn, and the result is one from before the last. */
START_TEST(a_loop_of_shuffles_takes_each_of_its_turns) {
    uint32_t turns = 1 + _i, x[THREADS], y[THREADS], before[THREADS];
    const uint32_t *found = run_blocks(
        format_text(
            "{ .reg .b32 old, far; mov.u32 y, 5; mov.u32 n, %u; again: mov.u32 old, x;"
            "shfl.sync.bfly.b32 far, x, n, 31, -1; mad.lo.u32 x, y, 3, far; mov.u32 y, old;"
            "sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra again; mad.lo.u32 x, x, 7, old; }",
            turns),
        1, NULL, NULL);
    for (uint32_t t = 0; t < THREADS; t++) {
        x[t] = t;
        y[t] = 5;
    }
    for (uint32_t n = turns; n > 0; n--) {
        memcpy(before, x, sizeof x);
        for (uint32_t t = 0; t < THREADS; t++) {
            x[t] = y[t] * 3 + before[t ^ n];
            y[t] = before[t];
        }
    }
    for (uint32_t t = 0; t < THREADS; t++)
        ck_assert_uint_eq(found[t], x[t] * 7 + y[t]);
}
END_TEST

/* The loop may end early, and what it has computed last is used after it. */
START_TEST(a_tree_of_sums_takes_each_of_its_turns) {
    uint32_t last = 1U << _i, sums[THREADS], *limit = buffer_before_guard(&last, sizeof last);
    const uint32_t *found =
        run_blocks("{ .reg .b32 own, far, last; ld.global.u32 last, [in]; mov.u32 own, tile;"
                   "mad.lo.u32 own, t, 4, own; st.shared.u32 [own], t; mov.u32 n, %ntid.x;"
                   "again: bar.sync 0; shr.u32 n, n, 1; setp.ge.u32 p, t, n; @p bra idle;"
                   "mad.lo.u32 far, n, 4, own; ld.shared.u32 y, [far]; mad.lo.u32 x, x, 3, y;"
                   "st.shared.u32 [own], x; idle: setp.eq.u32 p, n, last; @p bra end;"
                   "setp.gt.u32 p, n, 1; @p bra again; end: mad.lo.u32 x, n, 1000, x; }",
                   1, limit, NULL);
    for (uint32_t t = 0; t < THREADS; t++)
        sums[t] = t;
    uint32_t n = THREADS;
    do {
        n /= 2;
        for (uint32_t t = 0; t < n; t++)
            sums[t] = sums[t] * 3 + sums[t + n];
    } while (n != last && n > 1);
    for (uint32_t t = 0; t < THREADS; t++)
        ck_assert_uint_eq(found[t], sums[t] + n * 1000);
}
END_TEST

/* Lane l reads the word at (l % 4) * across + (l / 4) * along, as for a tensor core's fragment. */
static const struct fragment_case {
    uint32_t across, along;
} fragment_cases[] = {{32, 1}, {33, 1}, {40, 1}, {36, 2}, {9, 1}, {1, 4}};

START_TEST(scattered_words_of_shared_memory_reach_their_lanes) {
    struct fragment_case c = fragment_cases[_i];
    const uint32_t *found = run_blocks(
        format_text(
            "mov.u32 n, tile; mad.lo.u32 y, t, 4, n; mul.lo.u32 x, t, t; st.shared.u32 [y], x;"
            "bar.sync 0; and.b32 y, t, 3; mad.lo.u32 n, y, %u, n; bfe.u32 y, t, 2, 3;"
            "mad.lo.u32 n, y, %u, n; ld.shared.u32 x, [n];",
            4 * c.across, 4 * c.along),
        1, NULL, NULL);
    for (uint32_t t = 0; t < THREADS; t++) {
        uint32_t place = t % 4 * c.across + t % 32 / 4 * c.along;
        ck_assert_uint_eq(found[t], (uint32_t)(place * place));
    }
}
END_TEST

/* In words. Each two lanes read two words each from a record, and nothing follows the last. */
static const uint32_t record_sizes[] = {4, 5, 6, 9, 10, 40, 84, 90};

START_TEST(pairs_of_lanes_read_their_records) {
    static uint32_t words[THREADS / 2 * 90];
    uint32_t size = record_sizes[_i], count = (THREADS / 2 - 1) * size + 4;
    for (uint32_t i = 0; i < count; i++)
        words[i] = i * 2654435761U;
    const uint32_t *found = run_blocks(
        format_text(
            "shr.u32 n, t, 1; mad.wide.u32 a, n, %u, in; and.b32 n, t, 1; mad.wide.u32 a, n, 8, a;"
            "ld.global.u32 x, [a]; ld.global.u32 y, [a+4]; mad.lo.u32 x, x, 3, y;",
            4 * size),
        1, buffer_before_guard(words, count * sizeof *words), NULL);
    for (size_t t = 0; t < THREADS; t++) {
        const uint32_t *own = &words[t / 2 * size + t % 2 * 2];
        ck_assert_uint_eq(found[t], own[0] * 3 + own[1]);
    }
}
END_TEST

/* Warps take turns only after several iterations of a loop that carries much. */
START_TEST(a_strided_sum_of_records_keeps_each_part) {
    enum { BLOCKS = 3, STRIDE = BLOCKS * THREADS, COUNT = 9 * STRIDE + 77 };
    static uint32_t records[COUNT][4];
    for (uint32_t i = 0; i < 4 * COUNT; i++)
        records[i / 4][i % 4] = i * 2654435761U;
    const uint32_t *found = run_blocks(
        format_text(
            "{ .reg .b32 s<4>, v<4>; mov.u32 s0, 0; mov.u32 s1, 0; mov.u32 s2, 0;"
            "mov.u32 s3, 0; mov.u32 n, i; mov.u32 y, %%nctaid.x; again:"
            "mad.wide.u32 a, n, 16, in; ld.global.v4.u32 {v0, v1, v2, v3}, [a];"
            "xor.b32 s0, s1, v0; xor.b32 s1, s2, v1; xor.b32 s2, s3, v2; add.u32 s3, s0, v3;"
            "mad.lo.u32 n, y, 128, n; setp.lt.u32 p, n, %u; @p bra again;"
            "mad.lo.u32 x, s0, 3, s1; mad.lo.u32 x, x, 3, s2; mad.lo.u32 x, x, 3, s3; }",
            COUNT),
        BLOCKS, buffer_before_guard(records, sizeof records), NULL);
    for (uint32_t i = 0; i < STRIDE; i++) {
        uint32_t s[4] = {0};
        for (uint32_t n = i; n < COUNT; n += STRIDE) {
            for (uint32_t part = 0; part < 3; part++)
                s[part] = s[part + 1] ^ records[n][part];
            s[3] = s[0] + records[n][3];
        }
        ck_assert_uint_eq(found[i], ((s[0] * 3 + s[1]) * 3 + s[2]) * 3 + s[3]);
    }
}
END_TEST

/* The first warp replaces x, and those below a bound read it, at once or in a loop's next turn. */
START_TEST(a_value_lasts_for_each_warp_that_reads_it) {
    static const uint32_t readers[] = {1, 32, 33, 64, 128};
    uint32_t bound = readers[_i / 2], turns = 1 + _i % 2;
    const uint32_t *found = run_blocks(
        format_text(
            "mul.lo.u32 y, t, t; mov.u32 x, 0; mov.u32 n, %%nctaid.x; mul.lo.u32 n, n, %u;"
            "again: add.u32 y, y, n; bar.sync 0; setp.ge.u32 p, t, 32; @p bra join;"
            "shfl.sync.bfly.b32 y, t, 1, 31, -1; join: setp.ge.u32 p, t, %u; @p bra next;"
            "mad.wide.u32 a, i, 4, out; st.global.u32 [a], y; ld.volatile.global.u32 x, [a];"
            "next: %s",
            turns, bound, turns == 1 ? "" : "sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra again;"),
        1, NULL, NULL);
    for (uint32_t t = 0; t < THREADS; t++)
        ck_assert_uint_eq(found[t], t >= bound ? 0 : t < 32 ? t ^ 1 : t * t + 2 * turns - 1);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, a_warp_that_a_bound_cuts_reads_only_its_own_records, 2 * COUNT_OF(bounds));
    add_loop_test(suite, a_kept_column_gives_way_to_the_threads_own_store, 4);
    ADD_TABLE_TEST(suite, a_float_has_the_gpus_bits_wherever_they_show, float_cases);
    add_loop_test(suite, a_loop_of_shuffles_takes_each_of_its_turns, 10);
    add_loop_test(suite, a_tree_of_sums_takes_each_of_its_turns, 8);
    ADD_TABLE_TEST(suite, scattered_words_of_shared_memory_reach_their_lanes, fragment_cases);
    ADD_TABLE_TEST(suite, pairs_of_lanes_read_their_records, record_sizes);
    ADD_TEST(suite, a_strided_sum_of_records_keeps_each_part);
    add_loop_test(suite, a_value_lasts_for_each_warp_that_reads_it, 10);
}
