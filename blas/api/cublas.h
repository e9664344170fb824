/* What libcublas implements. An enumeration is passed as an int, and data as untyped pointers. */
#ifndef HEDDLE_BLAS_API_CUBLAS_H
#define HEDDLE_BLAS_API_CUBLAS_H

#include "blas/api/routines.h"
#include "blas/api/types.h"

typedef struct blas_handle *cublasHandle_t;

enum { CUBLAS_ATOMICS_NOT_ALLOWED = 0, CUBLAS_ATOMICS_ALLOWED = 1 };

enum {
    CUBLAS_DEFAULT_MATH = 0,
    CUBLAS_TF32_TENSOR_OP_MATH = 3,
    CUBLAS_FP32_EMULATED_BF16X9_MATH = 4,
    CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH = 8,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
};

enum {
    CUBLAS_GEMM_DEFAULT = -1,
    CUBLAS_GEMM_ALGO23 = 23,
    CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    CUBLAS_GEMM_ALGO15_TENSOR_OP = 115,
    CUBLAS_GEMM_AUTOTUNE = 999,
};

CUBLAS_FUNCTION cublasCreate_v2(cublasHandle_t *handle);
CUBLAS_FUNCTION cublasDestroy_v2(cublasHandle_t handle);
CUBLAS_FUNCTION cublasSetStream_v2(cublasHandle_t handle, struct stream *value);
CUBLAS_FUNCTION cublasGetStream_v2(cublasHandle_t handle, struct stream **value);
CUBLAS_FUNCTION cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t size);
CUBLAS_FUNCTION cublasSetPointerMode_v2(cublasHandle_t handle, int value);
CUBLAS_FUNCTION cublasGetPointerMode_v2(cublasHandle_t handle, int *value);
CUBLAS_FUNCTION cublasSetAtomicsMode(cublasHandle_t handle, int value);
CUBLAS_FUNCTION cublasGetAtomicsMode(cublasHandle_t handle, int *value);
CUBLAS_FUNCTION cublasSetMathMode(cublasHandle_t handle, int value);
CUBLAS_FUNCTION cublasGetMathMode(cublasHandle_t handle, int *value);
CUBLAS_FUNCTION cublasSetSmCountTarget(cublasHandle_t handle, int value);
CUBLAS_FUNCTION cublasGetSmCountTarget(cublasHandle_t handle, int *value);

CUBLAS_FUNCTION cublasGetVersion_v2(cublasHandle_t handle, int *version);
CUBLAS_FUNCTION cublasGetProperty(int property, int *value);
HEDDLE_EXPORT size_t cublasGetCudartVersion(void);
HEDDLE_EXPORT const char *cublasGetStatusName(cublasStatus_t status);
HEDDLE_EXPORT const char *cublasGetStatusString(cublasStatus_t status);

#define DECLARE_32(name, routine, signature, ...) PROTOTYPE_32(name, signature);
#define DECLARE_64(name, routine, signature, ...) PROTOTYPE_64(name, signature);
SINGLE_ENTRY_POINTS(DECLARE_32)
TWINNED_ENTRY_POINTS(DECLARE_32)
TWINNED_ENTRY_POINTS(DECLARE_64)

/* A vector is a matrix of one row, so its count of elements takes the place of `columns`. */
#define TRANSFER_PARAMETERS(integer)                                                      \
    integer columns, integer element_size, const void *from, integer from_step, void *to, \
        integer to_step
#define DECLARE_TRANSFERS(verb, suffix, integer)                                                  \
    CUBLAS_FUNCTION cublas##verb##Vector##suffix(TRANSFER_PARAMETERS(integer));                   \
    CUBLAS_FUNCTION cublas##verb##Matrix##suffix(integer rows, TRANSFER_PARAMETERS(integer));     \
    CUBLAS_FUNCTION cublas##verb##VectorAsync##suffix(TRANSFER_PARAMETERS(integer),               \
                                                      struct stream *stream);                     \
    CUBLAS_FUNCTION cublas##verb##MatrixAsync##suffix(integer rows, TRANSFER_PARAMETERS(integer), \
                                                      struct stream *stream);
DECLARE_TRANSFERS(Set, , int)
DECLARE_TRANSFERS(Get, , int)
DECLARE_TRANSFERS(Set, _64, int64_t)
DECLARE_TRANSFERS(Get, _64, int64_t)

#endif
