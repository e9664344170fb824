// Matrix transpose through a padded shared tile, by blocks of 32 x 8 threads.
#include "portable.h"

#define TILE 32
#define ROWS 8

KERNEL transpose(GLOBAL const float *in, GLOBAL float *out, int width, int height) {
    __shared__ float tile[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;

    for (int j = 0; j < TILE; j += ROWS)
        if (left + tx < width && top + ty + j < height)
            tile[ty + j][tx] = in[(top + ty + j) * width + left + tx];
    __syncthreads();
    for (int j = 0; j < TILE; j += ROWS)
        if (top + tx < height && left + ty + j < width)
            out[(left + ty + j) * height + top + tx] = tile[tx][ty + j];
}
