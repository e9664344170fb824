/* The ways to spell a wait, on one core, where a loop that lets nobody run never ends; and loops
 * that only look like one. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/execution/cases.h"

enum { BLOCKS = 3, THREADS = 64, PARKED_PLACES = 2100 };

/* `words` is zeroed global memory, `own` the block's word there, and `news` a zeroed shared word.
 * Each thread that gets past `body` counts itself in the first of the words. */
static CUfunction build_kernel(const char *body) {
    const char *head =
        ".version 8.0\n.target sm_86\n.address_size 64\n"
        ".func descend(.reg .b64 lock, .reg .b32 n) { .reg .pred p; .reg .b32 r;"
        "  setp.eq.u32 p, n, 0; @p bra take; sub.u32 r, n, 1; call descend, (lock, r); ret;"
        "  take: atom.exch.b32 r, [lock], 1; setp.ne.u32 p, r, 0; @p bra take; }\n"
        ".entry waits(.param .u64 argument) {\n"
        ".reg .b32 t, b, r, s, i; .reg .b64 words, own, d; .reg .pred p, q, first, last;"
        ".shared .b32 news;\n"
        "ld.param.u64 words, [argument]; mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; mov.u32 i, 0;"
        "mad.wide.u32 own, b, 4, words; setp.eq.u32 first, t, 0; setp.eq.u32 last, b, 2;"
        "@first st.shared.u32 [news], 0; bar.sync 0;\n";
    return find_kernel(load_ptx(format_text("%s%s red.global.add.u32 [words], 1; }", head, body)),
                       "waits");
}

#define LAST_BLOCK_SIGNALS "@last st.global.u32 [words+4], 1;"
#define UNTIL_SET "setp.eq.u32 p, r, 0; @p bra again;"

static const char *const waits[] = {
    /* A lock bit, in the usual loop of retries */
    "mov.u32 r, 0; again: mov.u32 s, r; or.b32 i, s, 1; atom.global.cas.b32 r, [words+4], s, i;"
    "setp.ne.u32 p, r, s; and.b32 i, r, 1; setp.ne.or.u32 p, i, 0, p; @p bra again;"
    "atom.global.and.b32 r, [words+4], -2;",
    /* A semaphore of two, whose retries lie within its wait */
    "mov.u32 r, 0; again: mov.u32 s, r; setp.lt.u32 q, s, 2; add.u32 i, s, 1; selp.u32 i, i, s, q;"
    "atom.global.cas.b32 r, [words+4], s, i; setp.ne.u32 p, r, s; @p bra again;"
    "@q bra taken; st.volatile.shared.u32 [news], t; bra again;"
    "taken: red.global.add.u32 [words+4], -1;",
    /* A swap that changes nothing, as a poll */
    LAST_BLOCK_SIGNALS "mov.u32 r, 0; again: atom.global.cas.b32 r, [words+4], r, r;" UNTIL_SET,
    /* A lock that is taken in calls of different depths */
    "and.b32 r, t, 3; add.u64 d, words, 4; call descend, (d, r); atom.exch.b32 r, [d], 0;",
    /* A search round a ring: for news, and for a free one of two slots */
    "@last st.global.u32 [words+12], 1;"
    "again: add.u32 i, i, 1; and.b32 i, i, 3; mad.wide.u32 d, i, 4, words;"
    "ld.volatile.global.u32 r, [d+4];" UNTIL_SET,
    "mov.u32 i, t; again: add.u32 i, i, 1; and.b32 i, i, 1; mad.wide.u32 d, i, 4, words;"
    "atom.global.cas.b32 r, [d+4], 0, 1; setp.ne.u32 p, r, 0; @p bra again;"
    "atom.global.exch.b32 r, [d+4], 0;",
    /* Plain loads */
    LAST_BLOCK_SIGNALS "again: ld.global.u32 r, [words+4];" UNTIL_SET,
    LAST_BLOCK_SIGNALS "again: bar.sync 0; ld.global.u32 r, [words+4]; setp.ne.u32 p, r, 0;"
                       "bar.red.and.pred q, 0, p; @!q bra again;",
    "setp.eq.u32 p, t, 63; @p st.shared.u32 [news], 1;"
    "again: bar.warp.sync -1; ld.shared.u32 r, [news];" UNTIL_SET,
    /* One thread polls for its block */
    LAST_BLOCK_SIGNALS "again: @!first bra meet; atom.global.add.u32 r, [words+4], 0;"
                       "st.global.u32 [own+16], r;"
                       "meet: bar.sync 0; ld.global.u32 r, [own+16]; bar.sync 0;" UNTIL_SET,
    LAST_BLOCK_SIGNALS "again: add.u32 i, i, 1; and.b32 s, i, 1; mad.wide.u32 d, s, 16, own;"
                       "@!first bra meet; ld.volatile.global.u32 r, [words+4];"
                       "st.global.u32 [d+16], r;"
                       "meet: bar.sync 0; ld.global.u32 r, [d+16];" UNTIL_SET,
    LAST_BLOCK_SIGNALS "again: @!first bra meet; ld.global.u32 r, [words+4];"
                       "st.shared.u32 [news], r;"
                       "meet: bar.sync 0; ld.shared.u32 r, [news]; bar.sync 0;" UNTIL_SET,
};

static void assert_all_pass(CUfunction kernel) {
    CUdeviceptr words = device_buffer(NULL, 64);
    LAUNCH(kernel, LINEAR_SHAPE(BLOCKS, THREADS), &words);
    ck_assert_uint_eq(*(uint32_t *)read_device(words, sizeof(uint32_t)), BLOCKS * THREADS);
}

START_TEST(a_wait_lets_others_run) {
    use_one_core();
    setenv("HEDDLE_KERNEL_TIMEOUT", "60", 1);
    start_turn(_i);
    assert_all_pass(build_kernel(waits[_i / FORM_COUNT]));
}
END_TEST

/* Each key comes twice, and all start at one of two slots, so that some probe hundreds. A thread
 * that finds its key counts it, and one that takes a slot marks it. */
START_TEST(a_hash_table_gets_each_key_once) {
    enum { KEYS = 1024, SLOTS = 2 * KEYS };
    start_turn(_i);
    CUfunction kernel = build_kernel(
        "mad.lo.u32 s, b, 64, t; and.b32 s, s, 1023; add.u32 s, s, 1; and.b32 i, t, 1;"
        "shl.b32 i, i, 10;"
        "again: and.b32 i, i, 2047; mad.wide.u32 d, i, 8, words; ld.global.u32 r, [d+8];"
        "setp.eq.u32 p, r, 0; @p atom.global.cas.b32 r, [d+8], 0, s;"
        "setp.eq.u32 p, r, 0; @p bra taken;"
        "add.u32 i, i, 1; setp.ne.u32 p, r, s; @p bra again;"
        "red.global.add.u32 [d+12], 1; bra done;"
        "taken: red.global.add.u32 [d+12], 256; done:");
    size_t size = (1 + SLOTS) * sizeof(uint32_t[2]);
    CUdeviceptr words = device_buffer(NULL, size);
    LAUNCH(kernel, LINEAR_SHAPE(2 * KEYS / THREADS, THREADS), &words);
    uint32_t(*table)[2] = read_device(words, size), places[1 + KEYS] = {0};
    for (size_t slot = 1; slot <= SLOTS; slot++) {
        ck_assert_uint_le(table[slot][0], KEYS);
        ck_assert_uint_eq(table[slot][1], table[slot][0] != 0 ? 257 : 0);
        places[table[slot][0]]++;
    }
    for (size_t key = 1; key <= KEYS; key++)
        ck_assert_uint_eq(places[key], 1);
}
END_TEST

/* All threads look for the one free slot, which is further than a probe goes before it pauses. */
START_TEST(a_long_probe_visits_each_slot_once) {
    enum { SLOTS = 200 };
    start_turn(_i);
    CUfunction kernel = build_kernel(
        "and.b32 i, t, 1; again: mad.wide.u32 d, i, 8, words; red.global.add.u32 [d+12], 1;"
        "atom.global.cas.b32 r, [d+8], 2, 3; add.u32 i, i, 1; setp.ne.u32 p, r, 0; @p bra again;"
        "red.global.add.u32 [d+12], 1000;");
    uint32_t table[1 + SLOTS][2] = {{0}};
    for (size_t slot = 1; slot < SLOTS; slot++)
        table[slot][0] = 1;
    CUdeviceptr words = device_buffer(table, sizeof table);
    LAUNCH(kernel, LINEAR_SHAPE(BLOCKS, THREADS), &words);
    uint32_t(*found)[2] = read_device(words, sizeof table);
    const uintmax_t all = (uintmax_t)BLOCKS * THREADS;
    for (size_t slot = 1; slot <= SLOTS; slot++)
        ck_assert_uint_eq(found[slot][1], slot == 1 ? all / 2 : all * (slot < SLOTS ? 1 : 1001));
}
END_TEST

/* To take these for waits would cost each warp a stack, and claim blocks one by one. */
static const char *const lookalikes[] = {
    "mov.u32 r, 0; again: mov.u32 s, r; add.u32 i, s, t; atom.global.cas.b32 r, [words+4], s, i;"
    "setp.ne.u32 p, r, s; @p bra again;",
    "mov.u32 r, 0; again: mov.u32 s, r; atom.global.cas.b32 r, [words+4], s, t;"
    "setp.eq.u32 p, r, s; setp.ge.or.u32 p, r, t, p; @!p bra again;",
    /* A bound that is loaded afresh, a search with an early end, and a chain of indexes */
    "again: red.global.add.u32 [words+8], 1; bar.sync 0; ld.global.u32 r, [words+4];"
    "add.u32 i, i, 1; setp.lt.u32 p, i, r; @p bra again;",
    "again: ld.global.u32 r, [words+4]; setp.ne.u32 p, r, 0; @p bra end;"
    "add.u32 i, i, 1; setp.lt.u32 p, i, t; @p bra again; end:",
    "again: mad.wide.u32 d, i, 4, own; ld.global.u32 i, [d+4]; setp.ne.u32 p, i, 0; @p bra again;",
    /* A block that repeats until nothing changes, and counts its rounds */
    "again: red.global.add.u32 [words+8], 1; bar.sync 0; st.shared.u32 [news], 0; bar.sync 0; "
    "add.u32 i, i, 1; setp.lt.u32 p, i, t;"
    "@p st.shared.u32 [news], 1; bar.sync 0; ld.shared.u32 r, [news]; setp.ne.u32 p, r, 0;"
    "@p bra again;",
};

static char *log_of_run(const char *body) {
    setenv("HEDDLE_LOG", "jit", 1);
    start_driver_in_form(FORM_WIDE);
    struct capture log = begin_capture(STDERR_FILENO);
    assert_all_pass(build_kernel(body));
    return end_capture(log);
}

START_TEST(other_loops_are_no_waits) {
    const char *log = log_of_run(lookalikes[_i]);
    ASSERT_CONTAINS(log, "wide form");
    ASSERT_LACKS(log, "a stack for each warp");
}
END_TEST

START_TEST(a_kernel_past_the_wide_forms_limit_stays_in_the_first_tier) {
    char *text;
    size_t size;
    FILE *body = open_memstream(&text, &size);
    fputs("ld.global.u32 r, [words+8]; add.u32 r, r, t;", body);
    for (int i = 0; i < PARKED_PLACES; i++)
        fprintf(body, "setp.eq.u32 p, r, %d; @p bra place%d;\n", i, i);
    for (int i = PARKED_PLACES; i-- > 0;)
        fprintf(body, "red.global.add.u32 [words+4], 1; place%d:\n", i);
    fclose(body);
    ASSERT_CONTAINS(log_of_run(text), "stays in the first tier, since divergent branches nest");
    free(text);
}
END_TEST

static char *errors_while_host_dawdles(const char *body) {
    uint32_t *words = buffer_before_guard(NULL, 64);
    CUfunction kernel = build_kernel(body);
    struct capture errors = begin_capture(STDERR_FILENO);
    ASSERT_SUCCESS(
        cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, (void *[]){&words}, NULL));
    sleep(12);
    __atomic_store_n(&words[1], UINT32_C(1) << 31, __ATOMIC_RELEASE);
    ASSERT_SUCCESS(cuCtxSynchronize());
    ck_assert_uint_eq(words[0], BLOCKS * THREADS);
    return end_capture(errors);
}

START_TEST(a_stalled_kernel_says_once_where_it_waits) {
    start_turn(_i);
    const char *errors =
        errors_while_host_dawdles("\nagain: ld.volatile.global.u32 r, [words+4];\n" UNTIL_SET);
    ASSERT_CONTAINS(errors, "kernel waits, block (");
    ASSERT_CONTAINS(errors, ":9: still waiting");
    ASSERT_LACKS(strstr(errors, "still waiting") + 1, "still waiting");
}
END_TEST

START_TEST(a_busy_kernel_says_nothing) {
    start_turn(_i);
    ck_assert_str_eq(errors_while_host_dawdles("again: @first atom.global.add.u32 r, [words+4], 1;"
                                               "setp.ge.and.s32 p, r, 0, first; @p bra again;"),
                     "");
}
END_TEST

void add_tests(Suite *suite) {
    if (getenv("TEST_STALLS") != NULL) {
        ADD_IN_EACH_FORM(suite, a_stalled_kernel_says_once_where_it_waits);
        ADD_IN_EACH_FORM(suite, a_busy_kernel_says_nothing);
        return;
    }
    ADD_CASES(suite, a_wait_lets_others_run, waits);
    ADD_IN_EACH_FORM(suite, a_hash_table_gets_each_key_once);
    ADD_IN_EACH_FORM(suite, a_long_probe_visits_each_slot_once);
    ADD_TABLE_TEST(suite, other_loops_are_no_waits, lookalikes);
    ADD_TEST(suite, a_kernel_past_the_wide_forms_limit_stays_in_the_first_tier);
}
