// One step of heat diffusion on a 2D grid: five points, with a fixed border.
#include "portable.h"

KERNEL stencil(GLOBAL const float *__restrict__ in, GLOBAL float *__restrict__ out, int width,
               int height, float rate) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    int i = y * width + x;
    float value = in[i];
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        value += rate * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4.0f * value);
    out[i] = value;
}
