#include <stdio.h>

__global__ void square(int *values) {
    values[threadIdx.x] = threadIdx.x * threadIdx.x;
}

int main() {
    int *values, last = 0;
    cudaMalloc(&values, 40 * sizeof(int));
    square<<<1, 40>>>(values);
    cudaMemcpy(&last, values + 39, sizeof last, cudaMemcpyDeviceToHost);
    printf("39 * 39 = %d, %s\n", last, cudaGetErrorName(cudaGetLastError()));
    return last != 39 * 39;
}
