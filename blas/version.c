/* Versions and status names. It is compiled into each library, with CUBLAS_MAJOR set to 12 or 13,
 * and with CUBLAS_LT defined for cuBLASLt. */
#ifdef CUBLAS_LT
#include "blas/api/cublas_lt.h"
#define PUBLIC(name) cublasLt##name
#else
#include "blas/api/cublas.h"
#define PUBLIC(name) cublas##name
#endif

#if CUBLAS_MAJOR == 12
enum { MINOR = 9, PATCH = 1, RUNTIME_VERSION = 12090 };
#else
enum { MINOR = 1, PATCH = 0, RUNTIME_VERSION = 13000 };
#endif
enum { VERSION = CUBLAS_MAJOR * 10000 + MINOR * 100 + PATCH };

#ifdef CUBLAS_LT
size_t cublasLtGetVersion(void) {
    return VERSION;
}
#else
cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version) {
    (void)handle;
    if (version == NULL)
        return CUBLAS_STATUS_INVALID_VALUE;
    *version = VERSION;
    return CUBLAS_STATUS_SUCCESS;
}
#endif

size_t PUBLIC(GetCudartVersion)(void) {
    return RUNTIME_VERSION;
}

cublasStatus_t PUBLIC(GetProperty)(int property, int *value) {
    static const int values[] = {
        [MAJOR_VERSION] = CUBLAS_MAJOR, [MINOR_VERSION] = MINOR, [PATCH_LEVEL] = PATCH};
    if ((unsigned)property >= COUNT_OF(values) || value == NULL)
        return CUBLAS_STATUS_INVALID_VALUE;
    *value = values[property];
    return CUBLAS_STATUS_SUCCESS;
}

#define STATUS(name, text) [CUBLAS_STATUS_##name] = {"CUBLAS_STATUS_" #name, text}
static const struct status_words {
    const char *name, *text;
} statuses[] = {
    STATUS(SUCCESS, "success"),
    STATUS(NOT_INITIALIZED, "the handle or the device is not initialized"),
    STATUS(ALLOC_FAILED, "out of memory"),
    STATUS(INVALID_VALUE, "an argument has an invalid value"),
    STATUS(ARCH_MISMATCH, "the device lacks a feature that the call needs"),
    STATUS(MAPPING_ERROR, "device memory could not be accessed"),
    STATUS(EXECUTION_FAILED, "the call could not be run"),
    STATUS(INTERNAL_ERROR, "internal error"),
    STATUS(NOT_SUPPORTED, "the call, or this form of it, is not supported"),
    STATUS(LICENSE_ERROR, "the call needs a license"),
};

static struct status_words find_words(cublasStatus_t status) {
    if ((unsigned)status < COUNT_OF(statuses) && statuses[status].name != NULL)
        return statuses[status];
    return (struct status_words){"<unknown>", "unknown status"};
}

const char *PUBLIC(GetStatusName)(cublasStatus_t status) {
    return find_words(status).name;
}

const char *PUBLIC(GetStatusString)(cublasStatus_t status) {
    return find_words(status).text;
}
