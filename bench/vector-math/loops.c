#include "bench/vector-math/loops.h"

#include <stddef.h>

void saxpy_loop(struct operands operands) {
#pragma omp parallel for simd schedule(static) firstprivate(operands)
    for (size_t i = 0; i < operands.count; i++)
        operands.out[i] = operands.scalar * operands.x[i] + operands.out[i];
}

void multiply_loop(struct operands operands) {
#pragma omp parallel for simd schedule(static) firstprivate(operands)
    for (size_t i = 0; i < operands.count; i++)
        operands.out[i] = operands.x[i] * operands.y[i];
}

void normalize_loop(struct operands operands) {
#pragma omp parallel for simd schedule(static) firstprivate(operands)
    for (size_t i = 0; i < operands.count; i++)
        operands.out[i] /= operands.scalar;
}
