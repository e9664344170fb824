// Escape times of the Mandelbrot set: each thread leaves the loop at its own time.
#include "portable.h"

KERNEL mandelbrot(GLOBAL int *counts, int width, int height, float left, float top, float pixel,
                  int limit) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    float cr = left + x * pixel, ci = top + y * pixel;
    float zr = 0.0f, zi = 0.0f;
    int count = 0;
    while (count < limit && zr * zr + zi * zi <= 4.0f) {
        float next = zr * zr - zi * zi + cr;
        zi = 2.0f * zr * zi + ci;
        zr = next;
        count++;
    }
    counts[y * width + x] = count;
}
