// y = a * x + y, one element per thread.
#include "portable.h"

KERNEL saxpy(int n, float a, GLOBAL const float *x, GLOBAL float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}
