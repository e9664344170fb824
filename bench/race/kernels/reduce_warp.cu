// Each block's share of a dot product, by warp shuffles. OpenCL has three twins of block_sum.
#include "portable.h"

#define THREADS 256

// Every block_sum returns the total in thread 0.
#if defined(USE_WORK_GROUP)

DEVICE float block_sum(float v, SHARED float *scratch) {
    return work_group_reduce_add(v);
}

#elif defined(USE_SUB_GROUPS)

DEVICE float block_sum(float v, SHARED float *scratch) {
    v = sub_group_reduce_add(v);
    if (get_sub_group_local_id() == 0)
        scratch[get_sub_group_id()] = v;
    __syncthreads();
    if (threadIdx.x == 0)
        for (uint group = 1; group < get_num_sub_groups(); group++)
            v += scratch[group];
    return v;
}

#elif defined(USE_LOCAL_MEMORY)

DEVICE float block_sum(float v, SHARED float *scratch) {
    index_t tid = threadIdx.x;
    scratch[tid] = v;
    __syncthreads();
    for (index_t s = THREADS / 2; s > 0; s >>= 1) {
        if (tid < s)
            scratch[tid] += scratch[tid + s];
        __syncthreads();
    }
    return scratch[0];
}

#else

DEVICE float warp_sum(float v) {
    for (int offset = 16; offset > 0; offset >>= 1)
        v += __shfl_down_sync(0xffffffffu, v, offset);
    return v;
}

DEVICE float block_sum(float v, SHARED float *scratch) {
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    v = warp_sum(v);
    if (lane == 0)
        scratch[warp] = v;
    __syncthreads();
    if (warp == 0)
        v = warp_sum(lane < THREADS / 32 ? scratch[lane] : 0.0f);
    return v;
}

#endif

KERNEL reduce_warp(GLOBAL const float *x, GLOBAL const float *y, GLOBAL float *sums, int n) {
    __shared__ float scratch[THREADS];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = block_sum(i < n ? x[i] * y[i] : 0.0f, scratch);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
