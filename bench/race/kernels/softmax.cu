// Softmax of each row: a block per row, with two reductions in shared memory.
#include "portable.h"

#define THREADS 256

KERNEL softmax(GLOBAL const float *in, GLOBAL float *out, int cols) {
    __shared__ float partial[THREADS];
    int tid = threadIdx.x;
    GLOBAL const float *x = in + (size_t)blockIdx.x * cols;
    GLOBAL float *y = out + (size_t)blockIdx.x * cols;

    float largest = -INFINITY;
    for (int c = tid; c < cols; c += THREADS)
        largest = fmaxf(largest, x[c]);
    partial[tid] = largest;
    __syncthreads();
    for (int s = THREADS / 2; s > 0; s >>= 1) {
        if (tid < s)
            partial[tid] = fmaxf(partial[tid], partial[tid + s]);
        __syncthreads();
    }
    largest = partial[0];
    __syncthreads();

    float sum = 0.0f;
    for (int c = tid; c < cols; c += THREADS) {
        float e = expf(x[c] - largest);
        y[c] = e;
        sum += e;
    }
    partial[tid] = sum;
    __syncthreads();
    for (int s = THREADS / 2; s > 0; s >>= 1) {
        if (tid < s)
            partial[tid] += partial[tid + s];
        __syncthreads();
    }

    float scale = 1.0f / partial[0];
    for (int c = tid; c < cols; c += THREADS)
        y[c] *= scale;
}
