// a = b + scale * c, in a grid-stride loop.
#include "portable.h"

KERNEL triad(GLOBAL float *__restrict__ a, GLOBAL const float *__restrict__ b,
             GLOBAL const float *__restrict__ c, float scale, int n) {
    int stride = gridDim.x * blockDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride)
        a[i] = b[i] + scale * c[i];
}
