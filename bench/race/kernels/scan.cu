// Inclusive prefix sums within each block, by doubling steps in shared memory.
#include "portable.h"

#define THREADS 256

KERNEL scan(GLOBAL const int *in, GLOBAL int *out, GLOBAL int *totals, int n) {
    __shared__ int sums[THREADS];
    index_t tid = threadIdx.x;
    index_t i = blockIdx.x * blockDim.x + threadIdx.x;

    sums[tid] = i < n ? in[i] : 0;
    __syncthreads();
    for (index_t step = 1; step < THREADS; step <<= 1) {
        int before = tid >= step ? sums[tid - step] : 0;
        __syncthreads();
        sums[tid] += before;
        __syncthreads();
    }
    if (i < n)
        out[i] = sums[tid];
    if (tid == THREADS - 1)
        totals[blockIdx.x] = sums[tid];
}
