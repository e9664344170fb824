/* Handles and descriptors. An attribute's value is checked when a call uses it. */
#include <stdlib.h>
#include <string.h>

#include "blas/lt/front.h"

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    int device;
    if (handle == NULL)
        return CUBLAS_STATUS_INVALID_VALUE;
    cublasStatus_t status = heddle_blas_open(&device);
    if (status != CUBLAS_STATUS_SUCCESS)
        return status;
    if (!(*handle = malloc(sizeof **handle)))
        return CUBLAS_STATUS_ALLOC_FAILED;
    (*handle)->device = device;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
    if (handle == NULL)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    heddle_context_synchronize(NULL);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

/* A size of 0 means that there is no such attribute. */
struct place {
    size_t offset, size;
};

#define AS_DEFAULT(name, number, type, field, initial) .field = (initial),
#define AS_CASE(name, number, type, field, initial) \
    case number:                                    \
        return (struct place){offsetof(fields, field), sizeof(type)};
#define DEFINE_TABLE(kind, ATTRIBUTES, size_limit)                                         \
    _Static_assert(sizeof(struct lt_##kind) <= (size_limit), "too large for its storage"); \
    static const struct lt_##kind kind##_defaults = {ATTRIBUTES(AS_DEFAULT)};              \
    static struct place find_in_##kind(int number) {                                       \
        typedef struct lt_##kind fields;                                                   \
        switch (number) { ATTRIBUTES(AS_CASE) }                                            \
        return (struct place){0};                                                          \
    }

DEFINE_TABLE(layout, LAYOUT_ATTRIBUTES, LT_DESCRIPTOR_SIZE)
DEFINE_TABLE(matmul, MATMUL_ATTRIBUTES, LT_MATMUL_SIZE)
DEFINE_TABLE(transform, TRANSFORM_ATTRIBUTES, LT_DESCRIPTOR_SIZE)
DEFINE_TABLE(preference, PREFERENCE_ATTRIBUTES, LT_DESCRIPTOR_SIZE)
DEFINE_TABLE(algorithm, ALGORITHM_ATTRIBUTES, sizeof(cublasLtMatmulAlgo_t))
DEFINE_TABLE(capability, CAPABILITY_ATTRIBUTES, SIZE_MAX)

static cublasStatus_t set_attribute(void *descriptor, struct place place, const void *value,
                                    size_t size) {
    if (descriptor == NULL || value == NULL || place.size == 0 || size != place.size)
        return CUBLAS_STATUS_INVALID_VALUE;
    memcpy((char *)descriptor + place.offset, value, size);
    return CUBLAS_STATUS_SUCCESS;
}

/* With a size of 0, it only says what size the attribute has. */
static cublasStatus_t get_attribute(const void *descriptor, struct place place, void *value,
                                    size_t size, size_t *written) {
    if (descriptor == NULL || place.size == 0 ||
        (size == 0 ? written == NULL : value == NULL || size != place.size))
        return CUBLAS_STATUS_INVALID_VALUE;
    if (size != 0)
        memcpy(value, (const char *)descriptor + place.offset, size);
    if (written != NULL)
        *written = place.size;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t initialize(void *descriptor, size_t room, const void *contents, size_t size) {
    if (descriptor == NULL)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (room < size)
        return CUBLAS_STATUS_ALLOC_FAILED;
    memcpy(descriptor, contents, size);
    return CUBLAS_STATUS_SUCCESS;
}

#define UNWRAP(...) __VA_ARGS__
/* `parameters` and `arguments` are lists in parentheses, each item after a comma. `overrides` sets
 * fields of `contents`. A program may copy all of a descriptor's documented size. */
/* clang-format off */
#define DEFINE_DESCRIPTOR(prefix, kind, parameters, arguments, overrides)                        \
    cublasStatus_t prefix##Init_internal(prefix##_t descriptor, size_t size UNWRAP parameters) { \
        struct lt_##kind contents = kind##_defaults;                                             \
        overrides;                                                                               \
        return initialize(descriptor, size, &contents, sizeof contents);                         \
    }                                                                                            \
    cublasStatus_t prefix##Create(prefix##_t *descriptor UNWRAP parameters) {                    \
        if (descriptor == NULL)                                                                  \
            return CUBLAS_STATUS_INVALID_VALUE;                                                  \
        if (!(*descriptor = calloc(1, LT_MATMUL_SIZE)))                                          \
            return CUBLAS_STATUS_ALLOC_FAILED;                                                   \
        return prefix##Init_internal(*descriptor, LT_MATMUL_SIZE UNWRAP arguments);              \
    }                                                                                            \
    cublasStatus_t prefix##Destroy(prefix##_t descriptor) {                                      \
        free(descriptor);                                                                        \
        return CUBLAS_STATUS_SUCCESS;                                                            \
    }                                                                                            \
    LT_SET_ATTRIBUTE(prefix, prefix##_t) {                                                       \
        return set_attribute(descriptor, find_in_##kind(number), value, size);                   \
    }                                                                                            \
    LT_GET_ATTRIBUTE(prefix, prefix##_t) {                                                       \
        return get_attribute(descriptor, find_in_##kind(number), value, size, written);          \
    }

DEFINE_DESCRIPTOR(cublasLtMatrixLayout, layout,
                  (, int type, uint64_t rows, uint64_t columns, int64_t step),
                  (, type, rows, columns, step),
                  contents.type = type; contents.rows = rows; contents.columns = columns;
                  contents.step = step)
DEFINE_DESCRIPTOR(cublasLtMatmulDesc, matmul, (, int compute, int scale_type),
                  (, compute, scale_type),
                  contents.compute = compute; contents.scale_type = scale_type)
DEFINE_DESCRIPTOR(cublasLtMatrixTransformDesc, transform, (, int scale_type), (, scale_type),
                  contents.scale_type = scale_type)
DEFINE_DESCRIPTOR(cublasLtMatmulPreference, preference, (), (), )
/* clang-format on */

cublasLtMatmulAlgo_t default_algorithm(void) {
    cublasLtMatmulAlgo_t algorithm = {0};
    memcpy(&algorithm, &algorithm_defaults, sizeof algorithm_defaults);
    return algorithm;
}

LT_SET_ATTRIBUTE(cublasLtMatmulAlgoConfig, cublasLtMatmulAlgo_t *) {
    if (number == CUBLASLT_ALGO_CONFIG_ID)
        return CUBLAS_STATUS_INVALID_VALUE;
    return set_attribute(descriptor, find_in_algorithm(number), value, size);
}

LT_GET_ATTRIBUTE(cublasLtMatmulAlgoConfig, const cublasLtMatmulAlgo_t *) {
    return get_attribute(descriptor, find_in_algorithm(number), value, size, written);
}

LT_GET_ATTRIBUTE(cublasLtMatmulAlgoCap, const cublasLtMatmulAlgo_t *) {
    struct place place = find_in_capability(number);
    if (number == CUBLASLT_ALGO_CAP_TILE_IDS || number == CUBLASLT_ALGO_CAP_STAGES_IDS)
        size = MIN_OF(size, place.size); /* a list may have room to spare */
    return get_attribute(descriptor ? &capability_defaults : NULL, place, value, size, written);
}
