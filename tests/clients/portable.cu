/* A program for any compiler and toolkit. It uses the calls that differ between CUDA 12 and 13. */
#include "tests/cudart/expect.cuh"

__constant__ int scale;

__global__ void reverse_and_scale(int *values) {
    __shared__ int staged[256];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[255 - threadIdx.x] * scale;
}

int main() {
    cudaDeviceProp properties;
    EXPECT_OK(cudaGetDeviceProperties(&properties, 0));
    EXPECT(properties.warpSize == 32 && properties.major == 8 && properties.managedMemory == 1);

    int *values, factor = 3;
    EXPECT_OK(cudaMallocManaged(&values, 256 * sizeof(int)));
    for (int i = 0; i < 256; i++)
        values[i] = i;
#if CUDART_VERSION < 13000
    EXPECT_OK(cudaMemPrefetchAsync(values, 256 * sizeof(int), 0));
#else
    EXPECT_OK(cudaMemPrefetchAsync(values, 256 * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0));
#endif
    cudaPointerAttributes attributes;
    EXPECT_OK(cudaPointerGetAttributes(&attributes, values));
    EXPECT(attributes.type == cudaMemoryTypeManaged);

    EXPECT_OK(cudaMemcpyToSymbol(scale, &factor, sizeof factor));
    reverse_and_scale<<<1, 256>>>(values);
    EXPECT_OK(cudaGetLastError());
    EXPECT_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 256; i++)
        EXPECT(values[i] == (255 - i) * 3);
    EXPECT_OK(cudaFree(values));
}
