/* Lets CHECK take the status of a cuBLAS or cuBLASLt call too, and gives the samples arrays. */
#pragma once

#include <cublas_v2.h>

#include "check.cuh"

inline void check_cuda(cublasStatus_t status, const char *call, const char *file, int line) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return;
    std::fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cublasGetStatusName(status));
    std::exit(1);
}

/* Managed memory, which lasts until the device is reset. */
template <typename Element> Element *make_array(size_t count) {
    Element *array;
    CHECK(cudaMallocManaged(&array, count * sizeof(Element)));
    return array;
}

/* The same, with values spread evenly between -limit and limit. */
inline float *make_random_array(size_t count, float limit) {
    float *array = make_array<float>(count);
    for (size_t i = 0; i < count; i++)
        array[i] = limit * (2 * drand48() - 1);
    return array;
}
