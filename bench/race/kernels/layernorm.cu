// Layer normalisation: a block per row, with both moments reduced in one pass.
#include "portable.h"

#define THREADS 128

KERNEL layernorm(GLOBAL const float *__restrict__ in, GLOBAL const float *__restrict__ gain,
                 GLOBAL const float *__restrict__ bias, GLOBAL float *__restrict__ out, int cols,
                 float epsilon) {
    __shared__ float sums[THREADS];
    __shared__ float squares[THREADS];
    int tid = threadIdx.x;
    int first = blockIdx.x * cols;

    float sum = 0.0f, square = 0.0f;
    for (int c = tid; c < cols; c += THREADS) {
        float v = in[first + c];
        sum += v;
        square += v * v;
    }
    sums[tid] = sum;
    squares[tid] = square;
    __syncthreads();
    for (int s = THREADS / 2; s > 0; s >>= 1) {
        if (tid < s) {
            sums[tid] += sums[tid + s];
            squares[tid] += squares[tid + s];
        }
        __syncthreads();
    }

    float mean = sums[0] / cols;
    float scale = rsqrtf(squares[0] / cols - mean * mean + epsilon);
    for (int c = tid; c < cols; c += THREADS)
        out[first + c] = (in[first + c] - mean) * scale * gain[c] + bias[c];
}
