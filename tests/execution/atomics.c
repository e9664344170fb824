/* Every atom and red, on words that many lanes, warps and blocks share. The order is free, so the
 * test is that each value which a word took was replaced by exactly one operation, or is its last.
 * The operations are those of the PTX ISA's section on atom. */
#include <stdlib.h>

#include "tests/execution/cases.h"

enum { BLOCKS = 4, THREADS = 70, TOTAL = BLOCKS * THREADS };

typedef uint64_t operation(uint64_t old, uint64_t operand);

#define OPERATION(name, type, expression)                  \
    static uint64_t name(uint64_t old, uint64_t operand) { \
        type r, s;                                         \
        memcpy(&r, &old, sizeof r);                        \
        memcpy(&s, &operand, sizeof s);                    \
        type result = (type)(expression);                  \
        uint64_t bits = 0;                                 \
        memcpy(&bits, &result, sizeof result);             \
        return bits;                                       \
    }

__extension__ typedef _Float16 half;

OPERATION(add_32, uint32_t, r + s)
OPERATION(add_64, uint64_t, r + s)
OPERATION(and_bits, uint64_t, (r) & (s))
OPERATION(or_bits, uint64_t, r | s)
OPERATION(xor_bits, uint64_t, r ^ s)
OPERATION(min_unsigned, uint64_t, MIN_OF(r, s))
OPERATION(max_unsigned, uint64_t, MAX_OF(r, s))
OPERATION(min_s32, int32_t, MIN_OF(r, s))
OPERATION(max_s32, int32_t, MAX_OF(r, s))
OPERATION(min_s64, int64_t, MIN_OF(r, s))
OPERATION(max_s64, int64_t, MAX_OF(r, s))
OPERATION(increment, uint32_t, r >= s ? 0 : r + 1)
OPERATION(decrement, uint32_t, r == 0 || r > s ? s : r - 1)
OPERATION(exchange, uint64_t, s)
OPERATION(swap_if_operand, uint64_t, r == s ? s ^ 1 : r)
OPERATION(add_f16, half, r + s)
OPERATION(add_f32, float, r + s)
OPERATION(add_f64, double, r + s)
OPERATION(add_f16x2, uint32_t, add_f16(r, s) | add_f16(r >> 16, s >> 16) << 16)

/* An operand is `fixed` with some bits of `varying`. Floats lie between 1 and 2, with either sign;
 * red gets multiples of 1/4, which add up alike in any order. */
static const struct atomic_case {
    const char *name;
    unsigned bits;
    operation *apply;
    uint64_t varying, fixed, varying_for_red;
} cases[] = {
#define ANY_OPERANDS UINT64_MAX, 0, UINT64_MAX
    {"add.u32", 32, add_32, ANY_OPERANDS},
    {"add.s32", 32, add_32, ANY_OPERANDS},
    {"add.u64", 64, add_64, ANY_OPERANDS},
    {"and.b32", 32, and_bits, ANY_OPERANDS},
    {"and.b64", 64, and_bits, ANY_OPERANDS},
    {"or.b32", 32, or_bits, ANY_OPERANDS},
    {"or.b64", 64, or_bits, ANY_OPERANDS},
    {"xor.b32", 32, xor_bits, ANY_OPERANDS},
    {"xor.b64", 64, xor_bits, ANY_OPERANDS},
    {"min.u32", 32, min_unsigned, ANY_OPERANDS},
    {"min.u64", 64, min_unsigned, ANY_OPERANDS},
    {"max.u32", 32, max_unsigned, ANY_OPERANDS},
    {"max.u64", 64, max_unsigned, ANY_OPERANDS},
    {"min.s32", 32, min_s32, ANY_OPERANDS},
    {"min.s64", 64, min_s64, ANY_OPERANDS},
    {"max.s32", 32, max_s32, ANY_OPERANDS},
    {"max.s64", 64, max_s64, ANY_OPERANDS},
    {"inc.u32", 32, increment, 3, 8, 0},
    {"dec.u32", 32, decrement, 3, 8, 0},
    {"exch.b32", 32, exchange, ANY_OPERANDS},
    {"exch.b64", 64, exchange, ANY_OPERANDS},
    {"cas.b16", 16, swap_if_operand, 1, 0x8000, 0},
    {"cas.b32", 32, swap_if_operand, 1, 0x80000000, 0},
    {"cas.b64", 64, swap_if_operand, 1, 0x8000000000000000, 0},
    {"add.noftz.f16", 16, add_f16, 0x83ff, 0x3c00, 0x8300},
    {"add.noftz.f16x2", 32, add_f16x2, 0x83ff83ff, 0x3c003c00, 0x83008300},
    {"add.f32", 32, add_f32, 0x807fffff, 0x3f800000, 0x80600000},
    {"add.f64", 64, add_f64, 0x800fffffffffffff, 0x3ff0000000000000, 0x800c000000000000},
};

/* Each is an instruction of its own, on a row of words of its own, as the compiler treats an
 * address that is the same in all lanes, in some, and in none, differently. */
static const struct site {
    uint32_t word_mask; /* the word is the thread's index under this mask */
    bool is_red, skips_some;
} sites[] = {
    {0, false, true}, {5, false, false}, {~0U, false, true}, {0, true, false}, {3, true, true}};
enum { SITES = COUNT_OF(sites), ROW_BYTES = 8 * THREADS };

static bool uses_red(const struct atomic_case *test, const struct site *site) {
    return site->is_red && test->apply != exchange && test->apply != swap_if_operand;
}

static char *site_text(const struct atomic_case *test, const char *space, size_t index) {
    const struct site *site = &sites[index];
    char *operation_text = uses_red(test, site)
                               ? format_text("red.%s.%s [word], s", space, test->name)
                               : format_text("atom.%s.%s r, [word], s%s", space, test->name,
                                             test->apply == swap_if_operand ? ", other" : "");
    size_t offset = index * TOTAL * sizeof(uint64_t);
    return format_text("and.b32 a, index, %u; mad.wide.u32 word, a, %u, row;\n"
                       "ld.global.b%u s, [slot+%zu]; xor.b%u other, s, 1;\n"
                       "%s %s; st.global.b%u [slot+%zu], r; add.u64 row, row, %d;\n",
                       site->word_mask, test->bits / 8, test->bits, offset, test->bits,
                       site->skips_some ? "@takes_part" : "", operation_text, test->bits, offset,
                       ROW_BYTES);
}

/* Shared words start as a copy of the block's rows in global memory, and are copied back. */
static char *copy_text(bool is_inward) {
    char *text = "bar.sync 0;\n";
    for (int offset = 0; offset < SITES * ROW_BYTES; offset += ROW_BYTES)
        text =
            is_inward
                ? format_text("ld.global.b64 word, [outer+%d]; st.shared.b64 [inner+%d], word;\n%s",
                              offset, offset, text)
                : format_text("%sld.shared.b64 word, [inner+%d]; st.global.b64 [outer+%d], word;\n",
                              text, offset, offset);
    return text;
}

static CUfunction build_kernel(const struct atomic_case *test, bool is_shared) {
    char *text = format_text(
        ".version 8.0\n.target sm_86\n.address_size 64\n"
        ".entry kernel(.param .u64 rows, .param .u64 slots) {\n"
        ".reg .b%u r, s, other; .reg .b32 a, index, block; .reg .pred takes_part;\n"
        ".reg .b64 row, word, slot, outer, inner; .shared .align 8 .b8 words[%d];\n"
        "mov.u32 index, %%tid.x; mov.u32 block, %%ctaid.x; mad.lo.u32 a, block, %d, index;\n"
        "ld.param.u64 slot, [slots]; mad.wide.u32 slot, a, 8, slot; ld.param.u64 row, [rows];\n"
        "rem.u32 a, index, 3; setp.ne.u32 takes_part, a, 1;\n",
        test->bits, SITES * ROW_BYTES, THREADS);
    if (is_shared)
        text = format_text(
            "%smad.wide.u32 outer, block, %d, row; mad.wide.u32 outer, index, 8, outer;\n"
            "mov.u64 row, words; mad.wide.u32 inner, index, 8, row;\n%s",
            text, SITES * ROW_BYTES, copy_text(true));
    for (size_t i = 0; i < SITES; i++)
        text = format_text("%s%s", text, site_text(test, is_shared ? "shared" : "global", i));
    return find_kernel(load_ptx(format_text("%s%s}", text, is_shared ? copy_text(false) : "")),
                       "kernel");
}

static int compare_words(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

struct history {
    uint64_t first, last;
    uint32_t count;
    uint64_t operands[TOTAL], olds[TOTAL + 1];
};

static bool is_possible(const struct atomic_case *test, struct history *history, bool has_olds) {
    uint64_t taken[TOTAL + 1] = {history->first};
    for (uint32_t i = 0; i < history->count; i++)
        taken[i + 1] = test->apply(has_olds ? history->olds[i] : taken[i], history->operands[i]);
    if (!has_olds)
        return taken[history->count] == history->last;
    history->olds[history->count] = history->last;
    qsort(taken, history->count + 1, sizeof *taken, compare_words);
    qsort(history->olds, history->count + 1, sizeof *taken, compare_words);
    return memcmp(taken, history->olds, (history->count + 1) * sizeof *taken) == 0;
}

struct memory {
    uint8_t rows[BLOCKS][SITES][ROW_BYTES];
    uint64_t slots[SITES][TOTAL]; /* each thread's operand, and then what atom returned */
};

static void fill_memory(const struct atomic_case *test, struct memory *memory) {
    uint64_t seed = 1;
    size_t size = test->bits / 8;
    for (size_t site = 0; site < SITES; site++) {
        uint64_t varying = uses_red(test, &sites[site]) ? test->varying_for_red : test->varying;
        varying &= UINT64_MAX >> (64 - test->bits);
        for (size_t i = 0; i < TOTAL; i++) {
            uint64_t first = test->fixed | (next_random(&seed) & varying);
            memcpy(&memory->rows[i / THREADS][site][i % THREADS * size], &first, size);
            memory->slots[site][i] = test->fixed | (next_random(&seed) & varying);
        }
    }
}

static void check_site(const struct atomic_case *test, bool is_shared, size_t site,
                       const struct memory *before, const struct memory *after) {
    size_t size = test->bits / 8;
    for (uint32_t word = 0; word < (is_shared ? TOTAL : THREADS); word++) {
        struct history history = {0};
        memcpy(&history.first, &before->rows[word / THREADS][site][word % THREADS * size], size);
        memcpy(&history.last, &after->rows[word / THREADS][site][word % THREADS * size], size);
        for (uint32_t i = 0; i < TOTAL; i++) {
            uint32_t target =
                (is_shared ? i - i % THREADS : 0) + (i % THREADS & sites[site].word_mask);
            if (target != word || (sites[site].skips_some && i % THREADS % 3 == 1))
                continue;
            history.operands[history.count] = before->slots[site][i];
            history.olds[history.count++] = after->slots[site][i];
        }
        if (!is_possible(test, &history, !uses_red(test, &sites[site])))
            ck_abort_msg("%s in %s memory: no order of operations explains word %u of site %zu",
                         test->name, is_shared ? "shared" : "global", word, site);
    }
}

START_TEST(atomics) {
    const struct atomic_case *test = &cases[_i / FORM_COUNT];
    start_turn(_i);
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        struct memory *before = test_allocate(sizeof *before);
        fill_memory(test, before);
        struct memory *after = buffer_before_guard(before, sizeof *before);
        void *rows = after->rows, *slots = after->slots;
        LAUNCH(build_kernel(test, is_shared), LINEAR_SHAPE(BLOCKS, THREADS), &rows, &slots);
        for (size_t site = 0; site < SITES; site++)
            check_site(test, is_shared, site, before, after);
    }
}
END_TEST

void add_tests(Suite *suite) {
    ADD_CASES(suite, atomics, cases);
}
