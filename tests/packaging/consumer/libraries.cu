#include <cublas_v2.h>
#include <cuda.h>

#ifndef __cuda_cuda_h__
#error "heddle's cuda.h hides the toolkit's"
#endif

extern "C" int nvmlInit_v2(void);

__managed__ float values[100];

__global__ void count_up() {
    values[threadIdx.x] = threadIdx.x + 1;
}

int main() {
    cublasHandle_t blas;
    float sum = 0;
    cublasCreate(&blas);
    count_up<<<1, 100>>>();
    cublasSasum(blas, 100, values, 1, &sum);
    cublasDestroy(blas);
    return sum != 5050 || nvmlInit_v2() != 0;
}
