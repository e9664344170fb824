/* Level 2. CBLAS lacks the complex symmetric routines, which are plain loops here. */
#include HEDDLE_CBLAS_HEADER

#include "blas/engine/typed/precision.h"

/* Done here, since libraries differ on whether a zero beta reads y. */
static void scale_y(const struct call *call, element beta) {
    int64_t length = vector_lengths_of(call).y;
    struct operand y = from_first_element(call->y, length);
    for (int64_t index = 0; beta != 1 && index < length; index++)
        *at(&y, 0, index) = beta == 0 ? 0 : beta * *at(&y, 0, index);
}

#if IS_COMPLEX
static void multiply_symmetric(const struct call *call, element alpha) {
    struct operand x = from_first_element(call->x, call->n),
                   y = from_first_element(call->y, call->n);
    for (int64_t column = 0; column < call->n; column++) {
        struct row_range rows = triangle_rows(call, column);
        element factor = alpha * *at(&x, 0, column), mirrored = 0;
        for (int64_t row = rows.first; row < rows.end; row++) {
            *at(&y, 0, row) += factor * *at(&call->a, row, column);
            if (row != column)
                mirrored += *at(&call->a, row, column) * *at(&x, 0, row);
        }
        *at(&y, 0, column) += alpha * mirrored;
    }
}

/* Adds alpha left right^T to the triangle. */
static void update_symmetric(const struct call *call, element alpha, struct operand left,
                             struct operand right) {
    left = from_first_element(left, call->n);
    right = from_first_element(right, call->n);
    for (int64_t column = 0; column < call->n; column++) {
        struct row_range rows = triangle_rows(call, column);
        element factor = alpha * *at(&right, 0, column);
        for (int64_t row = rows.first; row < rows.end; row++)
            *at(&call->a, row, column) += factor * *at(&left, 0, row);
    }
}
#endif

static void run_routine(const struct call *item) {
    const int m = (int)item->m, n = (int)item->n, k = (int)item->k;
    const element alpha = (element)item->alpha_value;

#define A WITH_STEP(item->a)
#define PACKED_A item->a.address
#define X WITH_STEP(item->x)
#define Y WITH_STEP(item->y)
#define RUN(routine, function, ...)           \
    case ROUTINE_##routine:                   \
        function(CblasColMajor, __VA_ARGS__); \
        break
    switch (item->routine) {
        RUN(GEMV, CBLAS(gemv), CBLAS_OPERATION(item->op_a), m, n, SCALAR(alpha), A, X, SCALAR(1),
            Y);
        RUN(GBMV, CBLAS(gbmv), CBLAS_OPERATION(item->op_a), m, n, (int)item->lower_bands,
            (int)item->upper_bands, SCALAR(alpha), A, X, SCALAR(1), Y);
        RUN(HEMV, CBLAS_EITHER(symv, hemv), CBLAS_FILL(item), n, SCALAR(alpha), A, X, SCALAR(1), Y);
        RUN(HBMV, CBLAS_EITHER(sbmv, hbmv), CBLAS_FILL(item), n, k, SCALAR(alpha), A, X, SCALAR(1),
            Y);
        RUN(HPMV, CBLAS_EITHER(spmv, hpmv), CBLAS_FILL(item), n, SCALAR(alpha), PACKED_A, X,
            SCALAR(1), Y);
        RUN(TRMV, CBLAS(trmv), CBLAS_TRIANGLE(item), n, A, X);
        RUN(TRSV, CBLAS(trsv), CBLAS_TRIANGLE(item), n, A, X);
        RUN(TBMV, CBLAS(tbmv), CBLAS_TRIANGLE(item), n, k, A, X);
        RUN(TBSV, CBLAS(tbsv), CBLAS_TRIANGLE(item), n, k, A, X);
        RUN(TPMV, CBLAS(tpmv), CBLAS_TRIANGLE(item), n, PACKED_A, X);
        RUN(TPSV, CBLAS(tpsv), CBLAS_TRIANGLE(item), n, PACKED_A, X);
        RUN(GERU, CBLAS_EITHER(ger, geru), m, n, SCALAR(alpha), X, Y, A);
        RUN(GERC, CBLAS_EITHER(ger, gerc), m, n, SCALAR(alpha), X, Y, A);
        RUN(HER, CBLAS_EITHER(syr, her), CBLAS_FILL(item), n, (real)alpha, X, A);
        RUN(HPR, CBLAS_EITHER(spr, hpr), CBLAS_FILL(item), n, (real)alpha, X, PACKED_A);
        RUN(HER2, CBLAS_EITHER(syr2, her2), CBLAS_FILL(item), n, SCALAR(alpha), X, Y, A);
        RUN(HPR2, CBLAS_EITHER(spr2, hpr2), CBLAS_FILL(item), n, SCALAR(alpha), X, Y, PACKED_A);
#if IS_COMPLEX
    case ROUTINE_SYMV:
        multiply_symmetric(item, alpha);
        break;
    case ROUTINE_SYR:
        update_symmetric(item, alpha, item->x, item->x);
        break;
    case ROUTINE_SYR2:
        update_symmetric(item, alpha, item->x, item->y);
        update_symmetric(item, alpha, item->y, item->x);
        break;
#endif
    default:
        break;
    }
}

static void copy_vector(struct operand to, struct operand from, int64_t length) {
    to = from_first_element(to, length);
    from = from_first_element(from, length);
    for (int64_t index = 0; index < length; index++)
        *at(&to, 0, index) = *at(&from, 0, index);
}

static void run_on_compact_vectors(const struct call *item, element *scratch) {
    struct call compact = *item;
    struct vector_lengths lengths = vector_lengths_of(item);
    compact.x.address = scratch;
    compact.y.address = scratch + lengths.x;
    compact.x.step = compact.y.step = 1;
    copy_vector(compact.x, item->x, lengths.x);
    if (item->y.is_given)
        copy_vector(compact.y, item->y, lengths.y);
    run_routine(&compact);
    if (item->x.is_output)
        copy_vector(item->x, compact.x, lengths.x);
    if (item->y.is_output)
        copy_vector(item->y, compact.y, lengths.y);
}

void TYPED(run_level2)(const struct call *item, void *scratch, bool may_use_pool) {
    (void)may_use_pool;
    if (item->y.is_output)
        scale_y(item, (element)item->beta_value);
    if ((element)item->alpha_value == 0)
        return;
    if (needs_compact_vectors(item))
        run_on_compact_vectors(item, scratch);
    else
        run_routine(item);
}
