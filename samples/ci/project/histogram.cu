/* Counts bytes in shared memory, and compares the counts with the host's. */
#include <cstdio>

constexpr int BINS = 256, COUNT = 10000;

__managed__ unsigned char bytes[COUNT];
__managed__ unsigned counts[BINS];

__global__ void count_bytes() {
    __shared__ unsigned partial[BINS];
    partial[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * BINS + threadIdx.x; i < COUNT; i += gridDim.x * BINS)
        atomicAdd(&partial[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], partial[threadIdx.x]);
}

int main() {
    unsigned expected[BINS] = {};
    for (int i = 0; i < COUNT; i++)
        expected[bytes[i] = i * i % 251]++;

    count_bytes<<<8, BINS>>>();
    cudaError_t error = cudaDeviceSynchronize();
    int wrong = 0;
    for (int bin = 0; bin < BINS; bin++)
        wrong += counts[bin] != expected[bin];
    std::printf("%s; %d of %d bins are wrong\n", cudaGetErrorString(error), wrong, BINS);
    return error != cudaSuccess || wrong != 0;
}
