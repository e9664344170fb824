// The tests find their lines by the comments.
// clang-format off
#include <stdio.h>

#define KERNEL extern "C" __global__ void

KERNEL copy_twice(const int *in, int *out, int offset, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    int value = in[i];
    value += in[i + offset]; // load
    out[i] = value;          // store
}

KERNEL print_text(const char *text) {
    printf("%s\n", text); // printf
}

KERNEL spin(const int *step, int *out) {
    int sum = threadIdx.x;
    for (int i = 1; i != 0; i += *step) sum = sum * 3 + i; // endless loop
    *out = sum;
}

KERNEL wait_for_flag(const volatile int *flag, int *) {
    while (*flag == 0) {} // endless wait
}

__device__ __noinline__ int triple(int value) {
    return value * 3; // in callee
}

__global__ void mangled(int *out) {
    __shared__ int tile[64];
    int thread = threadIdx.y * blockDim.x + threadIdx.x;
    tile[thread] = triple(thread); // call
    __syncthreads();
    int other = tile[63 - thread];         // after barrier
    out[blockIdx.x * 64 + thread] = other; // last line
}
