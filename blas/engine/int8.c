/* Products of int8 matrices, with exact int32 sums.
 *
 * The CPU's instructions take 32-bit words that hold consecutive terms of a sum: two int16, or with
 * VNNI four bytes. So A and B are first packed into panels of such words, padded with zeros, and a
 * kernel then keeps a tile of sums in registers. VNNI wants one factor unsigned: A is packed with
 * 128 added, and each sum starts from -128 times the sum of its column of B. */
#include <string.h>

#include "blas/engine/engine.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    TILE_COLUMNS = 6,
    BLOCK_WORDS =
        512, /* of a sum: a panel of B stays in the first cache, A's block in the second */
    BLOCK_ROWS = 96,
    BLOCK_COLUMNS = 24 * TILE_COLUMNS,
};

/* Adds the product of two panels to a tile, whose columns are `step` apart. Given `starts`, it adds
 * to those, one for each column, in place of what the tile held. */
typedef void tile_function(const uint32_t *a, const uint32_t *b, int64_t words,
                           const uint32_t *starts, int32_t *tile, int64_t step);

struct kernel {
    tile_function *multiply;
    int tile_rows, terms_per_word;
};

/* A tile is two vectors tall. */
#define DEFINE_KERNEL(name, attributes, vector_size_in_bytes, terms, multiply_add)                \
    attributes static void multiply_##name(const uint32_t *a, const uint32_t *b, int64_t words,   \
                                           const uint32_t *starts, int32_t *tile, int64_t step) { \
        typedef uint32_t vector __attribute__((vector_size(vector_size_in_bytes)));               \
        const vector *rows = (const vector *)a;                                                   \
        vector upper[TILE_COLUMNS], lower[TILE_COLUMNS];                                          \
        _Pragma("GCC unroll 6") for (int column = 0; column < TILE_COLUMNS; column++) {           \
            upper[column] =                                                                       \
                starts ? (vector){0} + starts[column] : ((vector *)(tile + column * step))[0];    \
            lower[column] = starts ? upper[column] : ((vector *)(tile + column * step))[1];       \
        }                                                                                         \
        for (const vector *end = rows + 2 * words; rows < end; rows += 2, b += TILE_COLUMNS) {    \
            _Pragma("GCC unroll 6") for (int column = 0; column < TILE_COLUMNS; column++) {       \
                vector word = (vector){0} + b[column];                                            \
                upper[column] = (vector)multiply_add(upper[column], rows[0], word);               \
                lower[column] = (vector)multiply_add(lower[column], rows[1], word);               \
            }                                                                                     \
        }                                                                                         \
        _Pragma("GCC unroll 6") for (int column = 0; column < TILE_COLUMNS; column++) {           \
            ((vector *)(tile + column * step))[0] = upper[column];                                \
            ((vector *)(tile + column * step))[1] = lower[column];                                \
        }                                                                                         \
    }                                                                                             \
    static const struct kernel name##_kernel = {multiply_##name, vector_size_in_bytes / 2, terms};

typedef int32_t signed_words __attribute__((vector_size(16)));
#define HIGH_TERMS(words) ((vector)((signed_words)(words) >> 16))
#define PORTABLE_STEP(sum, a, b) \
    (sum + HIGH_TERMS(a) * HIGH_TERMS(b) + HIGH_TERMS(a << 16) * HIGH_TERMS(b << 16))
DEFINE_KERNEL(portable, , 16, 2, PORTABLE_STEP)

#ifdef __x86_64__
#define TARGET(features) __attribute__((target(features)))
typedef uint32_t eight_words __attribute__((vector_size(32)));

/* With intrinsics, the compiler computes all twelve products first and runs out of registers. */
TARGET("avx2")
static ALWAYS_INLINE eight_words add_pairs(eight_words sum, eight_words a, eight_words b) {
    eight_words products;
    __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+x"(sum), "=&x"(products) : "x"(a), "x"(b));
    return sum;
}

#define AVX_VNNI_STEP(sum, a, b) _mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)a, (__m256i)b)
#define AVX512_VNNI_STEP(sum, a, b) _mm512_dpbusd_epi32((__m512i)sum, (__m512i)a, (__m512i)b)
DEFINE_KERNEL(avx2, TARGET("avx2"), 32, 2, add_pairs)
DEFINE_KERNEL(avx_vnni, TARGET("avx2,avxvnni"), 32, 4, AVX_VNNI_STEP)
DEFINE_KERNEL(avx512_vnni, TARGET("avx512f,avx512vnni"), 64, 4, AVX512_VNNI_STEP)
#endif

static const struct kernel *choose_kernel(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vnni"))
        return &avx512_vnni_kernel;
    if (__builtin_cpu_supports("avxvnni"))
        return &avx_vnni_kernel;
    if (__builtin_cpu_supports("avx2"))
        return &avx2_kernel;
#endif
    return &portable_kernel;
}

/* The rows of op(A), or the columns of op(B), as lines of k terms. */
struct lines {
    const int8_t *terms;
    int64_t count, line_step, term_step;
    int panel_width;
    int64_t panel_count;
    uint32_t *panels; /* word w of a panel's line l is at w * panel_width + l */
    uint32_t sign_flip;
};

struct int8_product {
    const struct kernel *kernel;
    int64_t k, words;
    struct lines a, b;
    uint32_t *starts; /* what each column's sums start from */
    struct operand sums;
};

static struct lines describe_lines(const struct operand *matrix, bool are_contiguous, int64_t count,
                                   int panel_width) {
    return (struct lines){.terms = matrix->address,
                          .count = count,
                          .line_step = are_contiguous ? matrix->step : 1,
                          .term_step = are_contiguous ? 1 : matrix->step,
                          .panel_width = panel_width,
                          .panel_count = count_pieces(count, panel_width)};
}

static struct int8_product describe(const struct call *call) {
    const struct kernel *kernel = choose_kernel();
    struct int8_product product = {
        .kernel = kernel,
        .k = call->k,
        .words = count_pieces(call->k, kernel->terms_per_word),
        .a = describe_lines(&call->a, is_transposing(call->op_a), call->m, kernel->tile_rows),
        .b = describe_lines(&call->b, !is_transposing(call->op_b), call->n, TILE_COLUMNS)};
    product.a.sign_flip = kernel->terms_per_word == 4 ? 0x80808080 : 0;
    return product;
}

static int64_t padded_count(const struct lines *lines) {
    return lines->panel_count * lines->panel_width;
}

size_t int8_scratch_size(const struct call *call) {
    struct int8_product product = describe(call);
    int64_t rows = padded_count(&product.a), columns = padded_count(&product.b);
    return scratch_size(rows, product.words, CUDA_R_32I) +
           scratch_size(columns, product.words, CUDA_R_32I) + scratch_size(columns, 1, CUDA_R_32I) +
           scratch_size(rows, columns, CUDA_R_32I);
}

static ALWAYS_INLINE uint32_t make_word(const int8_t *terms, int64_t step, int count,
                                        int terms_per_word) {
    int bits = 32 / terms_per_word;
    uint32_t word = 0;
    for (int index = 0; index < count; index++)
        word |= ((uint32_t)terms[index * step] & ((1U << bits) - 1)) << index * bits;
    return word;
}

/* Both loops read memory in order, whichever way the matrix lies. */
static ALWAYS_INLINE void pack_words(const struct lines *lines, const int8_t *restrict terms,
                                     int64_t line_count, int64_t words, uint32_t *restrict panel,
                                     int terms_per_word) {
    const int64_t width = lines->panel_width, line_step = lines->line_step,
                  term_step = lines->term_step;
    const uint32_t flip = lines->sign_flip;
    if (term_step == 1) {
        for (int64_t line = 0; line < line_count; line++)
            for (int64_t word = 0; word < words; word++)
                panel[word * width + line] =
                    flip ^ make_word(terms + line * line_step + word * terms_per_word, 1,
                                     terms_per_word, terms_per_word);
    } else {
        for (int64_t word = 0; word < words; word++)
            for (int64_t line = 0; line < line_count; line++)
                panel[word * width + line] =
                    flip ^ make_word(terms + line + word * terms_per_word * term_step, term_step,
                                     terms_per_word, terms_per_word);
    }
}

VECTORISED static void pack_panel(const struct int8_product *product, const struct lines *lines,
                                  int64_t index) {
    int terms_per_word = product->kernel->terms_per_word, width = lines->panel_width;
    int64_t line_count = MIN_OF(width, lines->count - index * width);
    int64_t whole_words = product->k / terms_per_word;
    uint32_t *panel = lines->panels + index * width * product->words;
    const int8_t *terms = lines->terms + index * width * lines->line_step;
    if (line_count < width)
        memset(panel, 0, width * product->words * sizeof *panel);
    if (terms_per_word == 2)
        pack_words(lines, terms, line_count, whole_words, panel, 2);
    else
        pack_words(lines, terms, line_count, whole_words, panel, 4);
    for (int64_t line = 0; whole_words < product->words && line < line_count; line++) {
        const int8_t *rest =
            terms + line * lines->line_step + whole_words * terms_per_word * lines->term_step;
        panel[whole_words * width + line] =
            lines->sign_flip ^
            make_word(rest, lines->term_step, (int)(product->k % terms_per_word), terms_per_word);
    }
}

VECTORISED static void find_starts(const struct int8_product *product, int64_t index) {
    const int8_t *terms =
        (const int8_t *)(product->b.panels + index * TILE_COLUMNS * product->words);
    uint32_t totals[4 * TILE_COLUMNS] = {0};
    for (int64_t word = 0; product->a.sign_flip != 0 && word < product->words; word++)
        for (int byte = 0; byte < 4 * TILE_COLUMNS; byte++)
            totals[byte] += (uint32_t)*terms++;
    for (int column = 0; column < TILE_COLUMNS; column++) {
        const uint32_t *parts = &totals[4 * column];
        product->starts[index * TILE_COLUMNS + column] =
            (parts[0] + parts[1] + parts[2] + parts[3]) * -128U;
    }
}

static void pack_panels(void *data, uint64_t first, uint64_t count) {
    const struct int8_product *product = data;
    for (int64_t index = first; index < (int64_t)(first + count); index++) {
        bool is_of_b = index < product->b.panel_count;
        if (product->k != 0)
            pack_panel(product, is_of_b ? &product->b : &product->a,
                       is_of_b ? index : index - product->b.panel_count);
        if (is_of_b)
            find_starts(product, index);
    }
}

static void multiply_block(const struct int8_product *product, int64_t first_row,
                           int64_t first_column) {
    int64_t end_row = MIN_OF(first_row + BLOCK_ROWS, padded_count(&product->a));
    int64_t end_column = MIN_OF(first_column + BLOCK_COLUMNS, padded_count(&product->b));
    int32_t *sums = product->sums.address;
    const int64_t step = product->sums.step, words = product->words;
    const int tile_rows = product->kernel->tile_rows;
    for (int64_t word = 0; word == 0 || word < words; word += BLOCK_WORDS)
        for (int64_t column = first_column; column < end_column; column += TILE_COLUMNS)
            for (int64_t row = first_row; row < end_row; row += tile_rows)
                product->kernel->multiply(product->a.panels + row * words + word * tile_rows,
                                          product->b.panels + column * words + word * TILE_COLUMNS,
                                          MIN_OF(BLOCK_WORDS, words - word),
                                          word == 0 ? product->starts + column : NULL,
                                          sums + row + column * step, step);
}

static void multiply_blocks(void *data, uint64_t first, uint64_t count) {
    const struct int8_product *product = data;
    int64_t across = count_pieces(product->b.count, BLOCK_COLUMNS);
    for (int64_t index = first; index < (int64_t)(first + count); index++)
        multiply_block(product, index / across * BLOCK_ROWS, index % across * BLOCK_COLUMNS);
}

struct operand multiply_int8(const struct call *item, void *scratch, bool may_use_pool) {
    struct int8_product product = describe(item);
    int64_t rows = padded_count(&product.a), columns = padded_count(&product.b);
    product.a.panels = take_scratch(&scratch, rows, product.words, CUDA_R_32I).address;
    product.b.panels = take_scratch(&scratch, columns, product.words, CUDA_R_32I).address;
    product.starts = take_scratch(&scratch, columns, 1, CUDA_R_32I).address;
    product.sums = take_scratch(&scratch, rows, columns, CUDA_R_32I);

    run_ranges(may_use_pool, product.a.panel_count + product.b.panel_count, 2.0 * item->k,
               pack_panels, &product);
    double block_size = MIN_OF(rows, BLOCK_ROWS) * MIN_OF(columns, BLOCK_COLUMNS);
    run_ranges(may_use_pool,
               count_pieces(item->m, BLOCK_ROWS) * count_pieces(item->n, BLOCK_COLUMNS),
               block_size * item->k / 64, multiply_blocks, &product);
    return product.sums;
}

struct integer_finish {
    const struct call *item;
    const struct operand *sums;
};

VECTORISED static void finish_columns(void *data, uint64_t first, uint64_t count) {
    const struct integer_finish *finish = data;
    const struct call *item = finish->item;
    const uint32_t alpha = (int32_t)creal(item->alpha_value),
                   beta = (int32_t)creal(item->beta_value);
    for (int64_t column = first; column < (int64_t)(first + count); column++) {
        const uint32_t *sums = element_at(finish->sums, 0, column);
        const uint32_t *c = beta == 0 ? sums : element_at(&item->c, 0, column);
        uint32_t *d = element_at(&item->d, 0, column);
        for (int64_t row = 0, rows = item->m; row < rows; row++)
            d[row] = alpha * sums[row] + beta * c[row];
    }
}

void finish_int32(const struct call *item, const struct operand *sums, bool may_use_pool) {
    run_ranges(may_use_pool, item->n, 0.2 * item->m, finish_columns,
               &(struct integer_finish){item, sums});
}
