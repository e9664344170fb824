/* CASE(name) { ... } defines a kernel whose every thread stores what the body returns. The C file
 * of the same name says what that must be (see cases.h). */
#pragma once

#include <stdint.h>

#define ALL_LANES 0xffffffffu
#define NOT_INLINED __device__ __noinline__

struct Thread {
    uint32_t index, lane, count; /* within the block, flattened */
    uint32_t block;
    uint32_t x;        /* a random word of its own */
    uint32_t *scratch; /* zeroed global memory, shared by the grid */
};

__device__ __forceinline__ Thread this_thread(const uint32_t *input, uint32_t *scratch) {
    uint32_t index = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    uint32_t count = blockDim.x * blockDim.y * blockDim.z;
    uint32_t block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    return Thread{index, index % 32, count, block, input[block * count + index], scratch};
}

#define CASE(name)                                                                                \
    __device__ __forceinline__ uint32_t name##_body(Thread t);                                    \
    extern "C" __global__ void name(uint32_t *output, const uint32_t *input, uint32_t *scratch) { \
        Thread t = this_thread(input, scratch);                                                   \
        output[t.block * t.count + t.index] = name##_body(t);                                     \
    }                                                                                             \
    __device__ __forceinline__ uint32_t name##_body(Thread t)

/* The thread's output stays 0. */
__device__ __forceinline__ void exit_thread() {
    asm volatile("exit;");
}
