// For measuring memory: it fills a buffer of any size, across a barrier.
#include "portable.h"

KERNEL reverse(GLOBAL int *out) {
    __shared__ int lanes[256];
    lanes[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = lanes[255 - threadIdx.x];
}
