#ifndef HEDDLE_BLAS_ENGINE_DATA_TYPE_H
#define HEDDLE_BLAS_ENGINE_DATA_TYPE_H

#include <complex.h>
#include <stdbool.h>

#include "blas/api/types.h"

/* 0 for a type that heddle lacks. */
static inline int64_t type_size(enum data_type type) {
    static const uint8_t sizes[] = {
        [CUDA_R_8I] = 1,  [CUDA_C_8I] = 2,  [CUDA_R_16F] = 2, [CUDA_R_16BF] = 2, [CUDA_R_32I] = 4,
        [CUDA_R_32F] = 4, [CUDA_R_64F] = 8, [CUDA_C_32F] = 8, [CUDA_C_64F] = 16};
    return (unsigned)type < COUNT_OF(sizes) ? sizes[type] : 0;
}

static inline enum data_type real_type(enum data_type type) {
    switch (type) {
    case CUDA_C_8I:
        return CUDA_R_8I;
    case CUDA_C_32F:
        return CUDA_R_32F;
    case CUDA_C_64F:
        return CUDA_R_64F;
    default:
        return type;
    }
}

static inline bool is_complex(enum data_type type) {
    return real_type(type) != type;
}

static inline bool is_half(enum data_type type) {
    return type == CUDA_R_16F || type == CUDA_R_16BF;
}

/* The type that arithmetic on this one is done in. */
static inline enum data_type working_type(enum data_type type) {
    return is_half(type) ? CUDA_R_32F : type;
}

/* Whether it is one of S, D, C and Z. */
static inline bool is_blas_type(enum data_type type) {
    return real_type(type) == CUDA_R_32F || real_type(type) == CUDA_R_64F;
}

#endif
