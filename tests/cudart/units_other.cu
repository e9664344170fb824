#include "tests/cudart/units.cuh"

__device__ int counter = 100;
__constant__ int weights[4];
__managed__ int total = 7;

static __device__ int own = 22;

static __global__ void add_own(int *result) {
    *result += own;
}

__device__ int weigh(int index) {
    atomicAdd(&counter, 1);
    return twice(weights[index]);
}

int other_units_own_value() {
    store<5><<<1, 1>>>(&total);
    add_own<<<1, 1>>>(&total);
    cudaDeviceSynchronize();
    return total;
}
