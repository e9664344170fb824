/* Ends a sample with the place and the cause, if a call to the runtime API fails. */
#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(call) check_cuda(call, #call, __FILE__, __LINE__)

inline void check_cuda(cudaError_t error, const char *call, const char *file, int line) {
    if (error == cudaSuccess)
        return;
    std::fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(error));
    std::exit(1);
}
