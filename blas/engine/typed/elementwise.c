/* geam, dgmm, and the conversions between packed and full triangles. */
#include <string.h>

#include "blas/engine/typed/precision.h"

/* A transposition goes by square tiles, so that it uses all of each cache line that it reads. */
enum { TILE = 32 };

/* Reads op(matrix) with one step between rows and another between columns. */
struct view {
    const element *address;
    int64_t row_step, column_step;
    element factor;
    bool is_conjugated;
};

static struct view view_of(const struct operand *matrix, int op, double complex factor) {
    bool is_turned = is_transposing(op);
    return (struct view){matrix->address, is_turned ? matrix->step : 1,
                         is_turned ? 1 : matrix->step, (element)factor,
                         op == CUBLAS_OP_C || op == CUBLAS_OP_CONJG};
}

static ALWAYS_INLINE element term(struct view view, int64_t row, int64_t column) {
    element value = view.address[row * view.row_step + column * view.column_step];
    return view.factor * (view.is_conjugated ? conjugate(value) : value);
}

static void add_columns(void *data, uint64_t first_tile, uint64_t tile_count) {
    const struct call *call = data;
    struct view a = view_of(&call->a, call->op_a, call->alpha_value);
    struct view b = view_of(&call->b, call->op_b, call->beta_value);
    if (a.factor == 0) {
        a = b;
        b.factor = 0;
    }
    bool is_straight = a.row_step == 1 && (b.factor == 0 || b.row_step == 1);
    int64_t height = is_straight ? call->m : TILE;
    for (int64_t left = first_tile * TILE; left < (int64_t)(first_tile + tile_count) * TILE;
         left += TILE) {
        for (int64_t top = 0; top < call->m; top += height) {
            for (int64_t column = left; column < MIN_OF(left + TILE, call->n); column++) {
                element *c = at(&call->c, 0, column);
                int64_t end = MIN_OF(top + height, call->m);
                if (a.factor == 0)
                    memset(c + top, 0, (end - top) * sizeof *c);
                else if (b.factor == 0)
                    for (int64_t row = top; row < end; row++)
                        c[row] = term(a, row, column);
                else
                    for (int64_t row = top; row < end; row++)
                        c[row] = term(a, row, column) + term(b, row, column);
            }
        }
    }
}

static void scale_columns(void *data, uint64_t first, uint64_t count) {
    const struct call *call = data;
    bool is_left = call->side == CUBLAS_SIDE_LEFT;
    const struct operand x = from_first_element(call->x, is_left ? call->m : call->n);
    for (int64_t column = first; column < (int64_t)(first + count); column++) {
        const element *a = at(&call->a, 0, column);
        element *c = at(&call->c, 0, column);
        for (int64_t row = 0, rows = call->m; row < rows; row++)
            c[row] = a[row] * *at(&x, 0, is_left ? row : column);
    }
}

static void repack_triangle(const struct call *call) {
    element *packed = call->b.address;
    for (int64_t column = 0; column < call->n; column++) {
        struct row_range rows = triangle_rows(call, column);
        element *full = at(&call->a, rows.first, column);
        size_t size = (rows.end - rows.first) * sizeof *full;
        if (call->routine == ROUTINE_TPTTR)
            memcpy(full, packed, size);
        else
            memcpy(packed, full, size);
        packed += rows.end - rows.first;
    }
}

void TYPED(run_elementwise)(const struct call *item, void *scratch, bool may_use_pool) {
    (void)scratch;
    if (item->routine == ROUTINE_GEAM)
        run_ranges(may_use_pool, count_pieces(item->n, TILE), 0.5 * TILE * item->m, add_columns,
                   (void *)item);
    else if (item->routine == ROUTINE_DGMM)
        run_ranges(may_use_pool, item->n, 0.3 * item->m, scale_columns, (void *)item);
    else
        repack_triangle(item);
}
