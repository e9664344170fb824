/* Apart from the other loops, since glibc offers its vector exp2f only under -ffast-math. */
#include <math.h>
#include <stddef.h>

#include "bench/vector-math/loops.h"

void exp_loop(struct operands operands) {
#pragma omp parallel for simd schedule(static) firstprivate(operands)
    for (size_t i = 0; i < operands.count; i++)
        operands.out[i] = exp2f((operands.x[i] - operands.scalar) * 1.442695041f);
}
