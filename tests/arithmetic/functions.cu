// A kernel for each function and precision. A row is three arguments and then the result.
#include "tests/arithmetic/functions.h"

#define ARGUMENTS_1 row[0]
#define ARGUMENTS_2 row[0], row[1]
#define ARGUMENTS_3 row[0], row[1], row[2]

#define KERNEL(name, type, function, count)                             \
    extern "C" __global__ void name(type *rows) {                       \
        type *row = rows + 4 * (blockIdx.x * blockDim.x + threadIdx.x); \
        row[3] = function(ARGUMENTS_##count);                           \
    }

#define AS_KERNELS(name, count, ...)          \
    KERNEL(f32_##name, float, name##f, count) \
    KERNEL(f64_##name, double, name, count)

FUNCTIONS(AS_KERNELS)
