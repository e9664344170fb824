// A histogram of bytes: atomics on shared bins, then one global atomic per bin and block.
#include "portable.h"

#define BINS 256

KERNEL histogram(GLOBAL const unsigned char *data, GLOBAL unsigned *counts, int n) {
    __shared__ unsigned bins[BINS];
    int tid = threadIdx.x;
    int threads = blockDim.x, stride = gridDim.x * blockDim.x;

    for (int b = tid; b < BINS; b += threads)
        bins[b] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride)
        atomicAdd(&bins[data[i]], 1u);
    __syncthreads();
    for (int b = tid; b < BINS; b += threads)
        atomicAdd(&counts[b], bins[b]);
}
