/* Handles and their settings. */
#include <stdlib.h>

#include "blas/cublas/front.h"

enum { WORKSPACE_ALIGNMENT = 256 };

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    int device;
    if (handle == NULL)
        return CUBLAS_STATUS_INVALID_VALUE;
    cublasStatus_t status = heddle_blas_open(&device);
    if (status != CUBLAS_STATUS_SUCCESS)
        return status;
    if (!(*handle = calloc(1, sizeof **handle)))
        return CUBLAS_STATUS_ALLOC_FAILED;
    (*handle)->device = device;
    return CUBLAS_STATUS_SUCCESS;
}

/* Queued calls don't refer to the handle, but programs rely on the wait that cuBLAS documents. */
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    if (handle == NULL)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    heddle_context_synchronize(NULL);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t size) {
    (void)size;
    if (handle == NULL)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    return (uintptr_t)workspace % WORKSPACE_ALIGNMENT == 0 ? CUBLAS_STATUS_SUCCESS
                                                           : CUBLAS_STATUS_INVALID_VALUE;
}

static bool is_math_mode(int mode) {
    mode &=
        ~(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION | CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH);
    return mode >= CUBLAS_DEFAULT_MATH && mode <= CUBLAS_FP32_EMULATED_BF16X9_MATH;
}

#define DEFINE_SETTING(name, type, field, is_valid)                      \
    cublasStatus_t cublasSet##name(cublasHandle_t handle, type value) {  \
        if (handle == NULL)                                              \
            return CUBLAS_STATUS_NOT_INITIALIZED;                        \
        if (!(is_valid))                                                 \
            return CUBLAS_STATUS_INVALID_VALUE;                          \
        handle->field = value;                                           \
        return CUBLAS_STATUS_SUCCESS;                                    \
    }                                                                    \
    cublasStatus_t cublasGet##name(cublasHandle_t handle, type *value) { \
        if (handle == NULL)                                              \
            return CUBLAS_STATUS_NOT_INITIALIZED;                        \
        if (value == NULL)                                               \
            return CUBLAS_STATUS_INVALID_VALUE;                          \
        *value = handle->field;                                          \
        return CUBLAS_STATUS_SUCCESS;                                    \
    }

DEFINE_SETTING(Stream_v2, struct stream *, stream, true)
DEFINE_SETTING(PointerMode_v2, int, pointer_mode,
               value == CUBLAS_POINTER_MODE_HOST || value == CUBLAS_POINTER_MODE_DEVICE)
DEFINE_SETTING(AtomicsMode, int, atomics_mode,
               value == CUBLAS_ATOMICS_NOT_ALLOWED || value == CUBLAS_ATOMICS_ALLOWED)
DEFINE_SETTING(MathMode, int, math_mode, is_math_mode(value))
DEFINE_SETTING(SmCountTarget, int, sm_count_target, value >= 0)
