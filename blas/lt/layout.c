/* Turns layouts into the engine's column-major operands. */
#include <limits.h>

#include "blas/lt/front.h"

cublasStatus_t describe_matrix(struct operand *matrix, const struct lt_layout *layout,
                               const void *address, bool may_broadcast) {
    if (layout == NULL || layout->order < 0 || layout->order > CUBLASLT_ORDER_COL32_2R_4R4 ||
        layout->batch_count < 0 || layout->batch_mode > CUBLASLT_BATCH_MODE_POINTER_ARRAY)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (layout->order > CUBLASLT_ORDER_ROW)
        return refuse_feature("a cuBLASLt matrix in a tiled order, such as COL32");
    if (layout->plane_offset != 0)
        return refuse_feature("a planar complex cuBLASLt matrix");
    if (type_size(layout->type) == 0)
        return refuse_feature("a cuBLASLt matrix of this data type");
    if (layout->rows > INT_MAX || layout->columns > INT_MAX || layout->step > INT_MAX)
        return refuse_feature("a cuBLASLt matrix with an extent or a step of 2^31 or more");
    int64_t length =
        (int64_t)(layout->order == CUBLASLT_ORDER_ROW ? layout->columns : layout->rows);
    if (layout->step < length && !(may_broadcast && layout->step == 0))
        return CUBLAS_STATUS_INVALID_VALUE;

    bool is_indirect = layout->batch_mode == CUBLASLT_BATCH_MODE_POINTER_ARRAY;
    *matrix = (struct operand){
        .address = (void *)address,
        .type = layout->type,
        .is_given = true,
        .is_indirect = is_indirect,
        .step = layout->step,
        .batch_stride = is_indirect || layout->batch_count == 1 ? 0 : layout->batch_stride};
    return CUBLAS_STATUS_SUCCESS;
}

int stored_operation(const struct lt_layout *layout, int op) {
    if (op == CUBLAS_OP_C && !is_complex(layout->type))
        op = CUBLAS_OP_T;
    return layout->order == CUBLASLT_ORDER_ROW ? flip_operation(op) : op;
}

bool has_shape(const struct lt_layout *layout, int op, int64_t rows, int64_t columns,
               int64_t batch_count) {
    struct stored_shape shape = stored_shape(op, rows, columns);
    bool is_shared = layout->batch_count == 1 && layout->batch_mode == CUBLASLT_BATCH_MODE_STRIDED;
    return (int64_t)layout->rows == shape.rows && (int64_t)layout->columns == shape.columns &&
           (layout->batch_count == batch_count || is_shared);
}
