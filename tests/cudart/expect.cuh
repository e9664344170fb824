/* Checks for the test programs that nvcc or clang builds. A failure ends the program. */
#pragma once

#include <cstdio>
#include <cstdlib>

#define EXPECT(...)                                                                                \
    do {                                                                                           \
        if (!(__VA_ARGS__)) {                                                                      \
            std::fprintf(stderr, "%s:%d: %s is false; the last error is %s\n", __FILE__, __LINE__, \
                         #__VA_ARGS__, cudaGetErrorName(cudaPeekAtLastError()));                   \
            std::_Exit(1);                                                                         \
        }                                                                                          \
    } while (0)

#define EXPECT_OK(...) EXPECT((__VA_ARGS__) == cudaSuccess)
