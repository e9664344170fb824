// The sum of each block's elements, by halving in shared memory.
#include "portable.h"

#define THREADS 256

KERNEL reduce_tree(GLOBAL const float *in, GLOBAL float *sums, int n) {
    __shared__ float partial[THREADS];
    int tid = threadIdx.x;
    int i = blockIdx.x * 2 * THREADS + tid;

    float sum = i < n ? in[i] : 0.0f;
    if (i + THREADS < n)
        sum += in[i + THREADS];
    partial[tid] = sum;
    __syncthreads();
    for (int s = blockDim.x / 2; s > 0; s >>= 1) {
        if (tid < s)
            partial[tid] += partial[tid + s];
        __syncthreads();
    }
    if (tid == 0)
        sums[blockIdx.x] = partial[0];
}
