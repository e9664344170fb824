/* A product of real matrices that fit in the cache, on the calling thread. It keeps a tile of sums
 * in registers, and reads B where it lies. It reads A in place too, but for a panel that is
 * transposed or short, which it copies. */
#include <string.h>

#include "blas/engine/typed/precision.h"

typedef element vector __attribute__((vector_size(32), aligned(sizeof(element)), may_alias));

enum {
    LANES = sizeof(vector) / sizeof(element),
    TILE_ROWS = 2 * LANES,
    TILE_COLUMNS = 6,
    PANEL_DEPTH = 256,
};

/* Some rows of op(A), and the part of op(B) and of C that goes with them. */
struct panel {
    const element *a, *b;
    element *c;
    int64_t rows, depth, a_step, b_row_step, b_column_step, c_step;
    element alpha, beta;
};

static ALWAYS_INLINE void store_column(const struct panel *panel, element *c,
                                       const vector sums[2]) {
    if (panel->rows == TILE_ROWS) {
        vector *halves = (vector *)c;
        for (int half = 0; half < 2; half++)
            halves[half] = panel->beta == 0
                               ? panel->alpha * sums[half]
                               : panel->alpha * sums[half] + panel->beta * halves[half];
        return;
    }
    element values[TILE_ROWS];
    *(vector *)values = panel->alpha * sums[0];
    *(vector *)(values + LANES) = panel->alpha * sums[1];
#pragma GCC unroll 1
    for (int64_t row = 0; row < panel->rows; row++)
        c[row] = panel->beta == 0 ? values[row] : values[row] + panel->beta * c[row];
}

static ALWAYS_INLINE void multiply_tile(const struct panel *panel, int64_t first_column,
                                        int width) {
    vector sums[TILE_COLUMNS][2];
#pragma GCC unroll 6
    for (int column = 0; column < width; column++)
        sums[column][0] = sums[column][1] = (vector){0};
    for (int64_t term = 0; term < panel->depth; term++) {
        const vector *a = (const vector *)(panel->a + term * panel->a_step);
        const element *b =
            panel->b + term * panel->b_row_step + first_column * panel->b_column_step;
#pragma GCC unroll 6
        for (int column = 0; column < width; column++) {
            sums[column][0] += a[0] * b[column * panel->b_column_step];
            sums[column][1] += a[1] * b[column * panel->b_column_step];
        }
    }
#pragma GCC unroll 6
    for (int column = 0; column < width; column++)
        store_column(panel, panel->c + (first_column + column) * panel->c_step, sums[column]);
}

VECTORISED static void multiply_panel(struct panel panel, int64_t columns) {
    int64_t column = 0;
    for (; columns - column >= TILE_COLUMNS && columns - column != 8; column += TILE_COLUMNS)
        multiply_tile(&panel, column, TILE_COLUMNS);
    for (; columns - column >= 4; column += 4)
        multiply_tile(&panel, column, 4);
    for (; column < columns; column++)
        multiply_tile(&panel, column, 1);
}

static void copy_panel(element *restrict copy, const struct panel *panel, int64_t row_step) {
    if (panel->rows < TILE_ROWS)
        memset(copy, 0, TILE_ROWS * panel->depth * sizeof *copy);
    for (int64_t row = 0; row < panel->rows; row++)
        for (int64_t term = 0; term < panel->depth; term++)
            copy[row + term * TILE_ROWS] = panel->a[row * row_step + term * panel->a_step];
}

void TYPED(multiply_small)(const struct product *product) {
    _Alignas(64) element copy[TILE_ROWS * PANEL_DEPTH];
    bool is_a_turned = is_transposing(product->op_a), is_b_turned = is_transposing(product->op_b);
    int64_t a_row_step = is_a_turned ? product->a.step : 1;
    for (int64_t row = 0; row < product->m; row += TILE_ROWS) {
        for (int64_t term = 0; term == 0 || term < product->k; term += PANEL_DEPTH) {
            struct panel panel = {.c = at(&product->c, row, 0),
                                  .rows = MIN_OF(TILE_ROWS, product->m - row),
                                  .depth = MIN_OF(PANEL_DEPTH, product->k - term),
                                  .a_step = is_a_turned ? 1 : product->a.step,
                                  .b_row_step = is_b_turned ? product->b.step : 1,
                                  .b_column_step = is_b_turned ? 1 : product->b.step,
                                  .c_step = product->c.step,
                                  .alpha = (element)product->alpha,
                                  .beta = term == 0 ? (element)product->beta : 1};
            if (panel.depth != 0) {
                panel.a =
                    (const element *)product->a.address + row * a_row_step + term * panel.a_step;
                panel.b = (const element *)product->b.address + term * panel.b_row_step;
            }
            if (a_row_step != 1 || panel.rows < TILE_ROWS) {
                copy_panel(copy, &panel, a_row_step);
                panel.a = copy;
                panel.a_step = TILE_ROWS;
            }
            multiply_panel(panel, product->n);
        }
    }
}
