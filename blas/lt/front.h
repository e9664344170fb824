/* What libcublasLt's files share. */
#ifndef HEDDLE_BLAS_LT_FRONT_H
#define HEDDLE_BLAS_LT_FRONT_H

#include "blas/api/cublas_lt.h"
#include "blas/engine/call.h"

struct lt_handle {
    int device;
};

#define AS_FIELD(name, number, type, field, initial) type field;
struct lt_layout {
    LAYOUT_ATTRIBUTES(AS_FIELD)
};
struct lt_matmul {
    MATMUL_ATTRIBUTES(AS_FIELD)
};
struct lt_transform {
    TRANSFORM_ATTRIBUTES(AS_FIELD)
};
struct lt_preference {
    PREFERENCE_ATTRIBUTES(AS_FIELD)
};
struct lt_algorithm {
    ALGORITHM_ATTRIBUTES(AS_FIELD)
};
struct lt_capability {
    CAPABILITY_ATTRIBUTES(AS_FIELD)
};

#define RETURN_IF_REFUSED(call)               \
    do {                                      \
        cublasStatus_t verdict = (call);      \
        if (verdict != CUBLAS_STATUS_SUCCESS) \
            return verdict;                   \
    } while (0)

/* For what NVIDIA's library does and heddle doesn't: says so, once. */
static inline cublasStatus_t refuse_feature(const char *feature) {
    heddle_unsupported(feature);
    return CUBLAS_STATUS_NOT_SUPPORTED;
}

/* There is one algorithm. Its configuration is kept and reported back, and changes nothing. */
cublasLtMatmulAlgo_t default_algorithm(void);

/* Checks a layout, and describes its matrix as it lies: a row-major one as its transpose. */
cublasStatus_t describe_matrix(struct operand *matrix, const struct lt_layout *layout,
                               const void *address, bool may_broadcast);
/* What gives op(matrix) from the matrix that describe_matrix made. */
int stored_operation(const struct lt_layout *layout, int op);
/* Whether op(matrix) has these extents, and one matrix or one for each item of the batch. */
bool has_shape(const struct lt_layout *layout, int op, int64_t rows, int64_t columns,
               int64_t batch_count);

struct matmul_layouts {
    const struct lt_layout *a, *b, *c, *d;
};

/* All the checks that need no addresses. */
cublasStatus_t check_matmul(const struct lt_matmul *matmul, struct matmul_layouts layouts);

#endif
