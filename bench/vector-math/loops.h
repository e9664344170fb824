/* vector-math's four kernels, as OpenMP loops. */
#ifndef HEDDLE_BENCH_VECTOR_MATH_LOOPS_H
#define HEDDLE_BENCH_VECTOR_MATH_LOOPS_H

struct operands {
    float *x, *y, *out;
    float scalar;
    unsigned count;
};

void saxpy_loop(struct operands operands);
void multiply_loop(struct operands operands);
void exp_loop(struct operands operands);
void normalize_loop(struct operands operands);

#endif
