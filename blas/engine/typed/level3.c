/* Level 3, on CBLAS. */
#include HEDDLE_CBLAS_HEADER

#include "blas/engine/typed/precision.h"

void TYPED(multiply_with_cblas)(const struct product *product) {
    CBLAS(gemm)(CblasColMajor, CBLAS_OPERATION(product->op_a), CBLAS_OPERATION(product->op_b),
                (int)product->m, (int)product->n, (int)product->k, SCALAR(product->alpha),
                WITH_STEP(product->a), WITH_STEP(product->b), SCALAR(product->beta),
                WITH_STEP(product->c));
}

/* One block of alpha op(A) op(B)^T + beta C, or of the same with op(B)^H. */
static void update_block(const struct call *call, int64_t row, int64_t column, int64_t rows,
                         int64_t columns) {
    bool is_plain = call->op_a == CUBLAS_OP_N;
    int mirror = call->routine == ROUTINE_HERKX ? CUBLAS_OP_C : CUBLAS_OP_T;
    struct product block = {
        rows,    columns, call->k, call->op_a,        is_plain ? mirror : CUBLAS_OP_N,
        call->a, call->b, call->c, call->alpha_value, call->beta_value};
    block.a.address = is_plain ? at(&call->a, row, 0) : at(&call->a, 0, row);
    block.b.address = is_plain ? at(&call->b, column, 0) : at(&call->b, 0, column);
    block.c.address = at(&call->c, row, column);
    TYPED(multiply_with_cblas)(&block);
}

/* A triangle is two smaller ones and the rectangle between them. */
static void update_triangle(const struct call *call, int64_t first, int64_t size) {
    int64_t half = size / 2;
    if (size == 1) {
        element *diagonal = at(&call->c, first, first);
        bool is_hermitian = call->routine == ROUTINE_HERKX;
        *diagonal = is_hermitian ? (real)*diagonal : *diagonal;
        update_block(call, first, first, 1, 1);
        *diagonal = is_hermitian ? (real)*diagonal : *diagonal;
        return;
    }
    update_triangle(call, first, half);
    update_triangle(call, first + half, size - half);
    if (call->fill == CUBLAS_FILL_MODE_UPPER)
        update_block(call, first, first + half, half, size - half);
    else
        update_block(call, first + half, first, size - half, half);
}

/* What is left of a routine when its inputs count for nothing, and may be missing. */
static void scale_output(const struct call *call) {
    const struct operand *output = call->routine == ROUTINE_TRSM ? &call->b : &call->c;
    unsigned traits = routine_info(call->routine)->traits;
    const element beta = (element)call->beta_value;
    for (int64_t column = 0; column < call->n && beta != 1; column++) {
        struct row_range rows =
            traits & TRAIT_INNER_K ? triangle_rows(call, column) : (struct row_range){0, call->m};
        for (int64_t row = rows.first; row < rows.end; row++) {
            element *value = at(output, row, column);
            *value = beta == 0 ? 0
                               : beta * (traits & TRAIT_HERMITIAN && row == column ? (real)*value
                                                                                   : *value);
        }
    }
}

void TYPED(run_level3)(const struct call *item, void *scratch, bool may_use_pool) {
    (void)scratch;
    const int m = (int)item->m, n = (int)item->n, k = (int)item->k;
    const element alpha = (element)item->alpha_value, beta = (element)item->beta_value;
    if (!reads_inputs(item)) {
        scale_output(item);
        return;
    }
    if (item->routine == ROUTINE_TRMM && item->b.address != item->c.address)
        convert_matrix(&item->c, &item->b, m, n, may_use_pool); /* CBLAS works in place */

#define A WITH_STEP(item->a)
#define B WITH_STEP(item->b)
#define C WITH_STEP(item->c)
#define SIDED CBLAS_SIDE_OF(item), CBLAS_FILL(item), m, n
#define RANK_K CBLAS_FILL(item), CBLAS_OPERATION(item->op_a), n, k
#define TRIANGULAR CBLAS_SIDE_OF(item), CBLAS_TRIANGLE(item), m, n
#define RUN(routine, function, ...)           \
    case ROUTINE_##routine:                   \
        function(CblasColMajor, __VA_ARGS__); \
        break
    switch (item->routine) {
        RUN(SYMM, CBLAS(symm), SIDED, SCALAR(alpha), A, B, SCALAR(beta), C);
        RUN(HEMM, CBLAS_EITHER(symm, hemm), SIDED, SCALAR(alpha), A, B, SCALAR(beta), C);
        RUN(SYRK, CBLAS(syrk), RANK_K, SCALAR(alpha), A, SCALAR(beta), C);
        RUN(HERK, CBLAS_EITHER(syrk, herk), RANK_K, (real)alpha, A, (real)beta, C);
        RUN(SYR2K, CBLAS(syr2k), RANK_K, SCALAR(alpha), A, B, SCALAR(beta), C);
        RUN(HER2K, CBLAS_EITHER(syr2k, her2k), RANK_K, SCALAR(alpha), A, B, (real)beta, C);
        RUN(TRMM, CBLAS(trmm), TRIANGULAR, SCALAR(alpha), A, C);
        RUN(TRSM, CBLAS(trsm), TRIANGULAR, SCALAR(alpha), A, B);
    default:
        update_triangle(item, 0, n);
    }
}
