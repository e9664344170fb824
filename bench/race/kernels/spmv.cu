// y = A * x for a sparse matrix in CSR form, one row per thread.
#include "portable.h"

KERNEL spmv(int rows, GLOBAL const int *__restrict__ row_start,
            GLOBAL const int *__restrict__ columns, GLOBAL const float *__restrict__ values,
            GLOBAL const float *__restrict__ x, GLOBAL float *__restrict__ y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        int end = row_start[row + 1];
        for (int j = row_start[row]; j < end; j++)
            sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}
