/* A product of a large f16 or bf16 matrix with a few columns, as in a language model's decoding.
 * It is bound by reading A, so A is widened a tile at a time, in the cache, and never as a whole.
 */
#include "blas/engine/engine.h"

/* A tile is long in the direction in which A lies in memory. */
enum { TILE_LENGTH = 512, TILE_WIDTH = 16, PARTIAL_SUMS = 8 };

static int64_t rows_per_tile(const struct product *product) {
    return is_transposing(product->op_a) ? TILE_WIDTH : TILE_LENGTH;
}

static void *address_in(const struct operand *matrix, int op, int64_t row, int64_t column) {
    struct stored_shape place = stored_shape(op, row, column);
    return element_at(matrix, place.rows, place.columns);
}

static ALWAYS_INLINE float dot(const float *a, const float *b, int64_t length) {
    typedef float vector
        __attribute__((vector_size(PARTIAL_SUMS * sizeof(float)), aligned(4), may_alias));
    vector even = {0}, odd = {0};
    float sum = 0;
    for (; length >= 2 * PARTIAL_SUMS;
         length -= 2 * PARTIAL_SUMS, a += 2 * PARTIAL_SUMS, b += 2 * PARTIAL_SUMS) {
        even += ((const vector *)a)[0] * ((const vector *)b)[0];
        odd += ((const vector *)a)[1] * ((const vector *)b)[1];
    }
    even += odd;
    for (int lane = 0; lane < PARTIAL_SUMS; lane++)
        sum += even[lane];
    for (int64_t index = 0; index < length; index++)
        sum += a[index] * b[index];
    return sum;
}

/* Where the terms of a sum are adjacent in both A and B, nothing needs transposing. */
VECTORISED static void multiply_by_dots(const struct product *part) {
    const float alpha = (float)creal(part->alpha), beta = (float)creal(part->beta);
    for (int64_t column = 0; column < part->n; column++) {
        float *c = element_at(&part->c, 0, column);
        for (int64_t row = 0; row < part->m; row++) {
            float sum = dot(element_at(&part->a, 0, row),
                            address_in(&part->b, part->op_b, 0, column), part->k);
            c[row] = alpha * sum + (beta == 0 ? 0 : beta * c[row]);
        }
    }
}

static void multiply_rows(void *data, uint64_t first, uint64_t count) {
    const struct product *whole = data;
    _Alignas(64) float tile[TILE_LENGTH * TILE_WIDTH];
    const int64_t height = rows_per_tile(whole), depth = COUNT_OF(tile) / height;
    struct product part = *whole;
    part.a = (struct operand){.address = tile, .type = CUDA_R_32F, .step = TILE_LENGTH};
    for (int64_t row = first * height; row < (int64_t)(first + count) * height; row += height) {
        for (int64_t term = 0; term < whole->k; term += depth) {
            part.m = MIN_OF(height, whole->m - row);
            part.k = MIN_OF(depth, whole->k - term);
            part.b.address = address_in(&whole->b, whole->op_b, term, 0);
            part.c.address = element_at(&whole->c, row, 0);
            part.beta = term == 0 ? whole->beta : 1;
            struct operand source = whole->a;
            source.address = address_in(&whole->a, whole->op_a, row, term);
            struct stored_shape shape = stored_shape(whole->op_a, part.m, part.k);
            convert_matrix(&part.a, &source, shape.rows, shape.columns, false);
            if (is_transposing(part.op_a) && (!is_transposing(part.op_b) || part.b.step == 1))
                multiply_by_dots(&part);
            else
                multiply_small_s(&part);
        }
    }
}

void multiply_thin(const struct product *product, bool may_use_pool) {
    int64_t height = rows_per_tile(product);
    run_ranges(may_use_pool, count_pieces(product->m, height), 0.3 * height * product->k,
               multiply_rows, (void *)product);
}
