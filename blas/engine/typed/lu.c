/* LU factors of small matrices, and the solutions and inverses that follow from them. Pivots count
 * from 1, as LAPACK's do. Without an array for them, no rows are exchanged. */
#include HEDDLE_CBLAS_HEADER

#include "blas/engine/typed/precision.h"

static void swap_rows(const struct operand *matrix, int64_t columns, int64_t first,
                      int64_t second) {
    for (int64_t column = 0; column < columns && first != second; column++) {
        element kept = *at(matrix, first, column);
        *at(matrix, first, column) = *at(matrix, second, column);
        *at(matrix, second, column) = kept;
    }
}

static int64_t find_pivot(const element *column, int64_t first, int64_t end) {
    int64_t best = first;
    for (int64_t row = first + 1; row < end; row++)
        if (magnitude(column[row]) > magnitude(column[best]))
            best = row;
    return best;
}

/* The first zero on U's diagonal, from 1, or else 0. */
static int find_singularity(const struct operand *factors, int64_t n) {
    for (int64_t index = 0; index < n; index++)
        if (*at(factors, index, index) == 0)
            return (int)index + 1;
    return 0;
}

static void factor(const struct operand *matrix, int64_t n, int *pivots) {
    for (int64_t step = 0; step < n; step++) {
        element *multipliers = at(matrix, 0, step);
        if (pivots != NULL) {
            pivots[step] = (int)find_pivot(multipliers, step, n) + 1;
            swap_rows(matrix, n, step, pivots[step] - 1);
        }
        const element pivot = multipliers[step];
        if (pivot == 0)
            continue;
        for (int64_t row = step + 1; row < n; row++)
            multipliers[row] /= pivot;
        for (int64_t column = step + 1; column < n; column++) {
            element *values = at(matrix, 0, column), top = values[step];
            for (int64_t row = step + 1; row < n; row++)
                values[row] -= multipliers[row] * top;
        }
    }
}

/* A pivot outside the matrix, which only a wrong array has, is passed over. */
static void permute(const struct operand *matrix, int64_t n, int64_t columns, const int *pivots,
                    bool is_forward) {
    for (int64_t step = 0; pivots != NULL && step < n; step++) {
        int64_t row = is_forward ? step : n - 1 - step;
        if (pivots[row] >= 1 && pivots[row] <= n)
            swap_rows(matrix, columns, row, pivots[row] - 1);
    }
}

static void solve(const struct operand *factors, int op, int64_t n, const int *pivots,
                  const struct operand *sides, int64_t columns) {
    bool is_plain = op == CUBLAS_OP_N;
    if (is_plain)
        permute(sides, n, columns, pivots, true);
    for (int stage = 0; stage < 2; stage++) {
        bool is_lower = is_plain == (stage == 0);
        CBLAS(trsm)(CblasColMajor, CblasLeft, is_lower ? CblasLower : CblasUpper,
                    CBLAS_OPERATION(op), is_lower ? CblasUnit : CblasNonUnit, (int)n, (int)columns,
                    SCALAR(1), WITH_STEP(*factors), WITH_STEP(*sides));
    }
    if (!is_plain)
        permute(sides, n, columns, pivots, false);
}

static int invert(const struct operand *factors, int64_t n, const int *pivots,
                  const struct operand *inverse) {
    int singularity = find_singularity(factors, n);
    if (singularity != 0)
        return singularity;
    for (int64_t column = 0; column < n; column++)
        for (int64_t row = 0; row < n; row++)
            *at(inverse, row, column) = row == column;
    solve(factors, CUBLAS_OP_N, n, pivots, inverse, n);
    return 0;
}

static int factor_and_invert(const struct call *item) {
    element values[MATINV_SIZE_LIMIT * MATINV_SIZE_LIMIT];
    int pivots[MATINV_SIZE_LIMIT];
    struct operand factors = {.address = values, .type = ELEMENT_TYPE, .step = item->n};
    convert_matrix(&factors, &item->a, item->n, item->n, false);
    factor(&factors, item->n, pivots);
    return invert(&factors, item->n, pivots, &item->b);
}

void TYPED(run_lu)(const struct call *item, void *scratch, bool may_use_pool) {
    (void)scratch, (void)may_use_pool;
    int singularity = 0;
    switch (item->routine) {
    case ROUTINE_GETRF:
        factor(&item->a, item->n, item->pivots.address);
        singularity = find_singularity(&item->a, item->n);
        break;
    case ROUTINE_GETRI:
        singularity = invert(&item->a, item->n, item->pivots.address, &item->b);
        break;
    case ROUTINE_MATINV:
        singularity = factor_and_invert(item);
        break;
    default:
        solve(&item->a, item->op_a, item->n, item->pivots.address, &item->b, item->k);
    }
    if (item->result.address != NULL)
        *(int *)item->result.address = singularity;
}
