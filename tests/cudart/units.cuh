/* What the two units of a separately compiled program share. */
#pragma once

extern __device__ int counter;
extern __constant__ int weights[4];
extern __managed__ int total;

__device__ int weigh(int index);
int other_units_own_value();

/* Both units define these, weakly. */
template <typename T> __device__ __noinline__ T twice(T value) {
    return 2 * value;
}

template <int VALUE> __global__ void store(int *result) {
    *result = twice(VALUE);
}
