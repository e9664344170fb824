// All-pairs gravity, with bodies (x, y, z, mass) staged in shared tiles.
#include "portable.h"

#define TILE 256

KERNEL nbody(GLOBAL const float4 *bodies, GLOBAL float4 *acceleration, int n, float softening) {
    __shared__ float4 tile[TILE];
    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[i];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;

    for (int first = 0; first < n; first += TILE) {
        tile[tid] = bodies[first + tid];
        __syncthreads();
        for (int j = 0; j < TILE; j++) {
            float4 other = tile[j];
            float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
            float pull = other.w * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        __syncthreads();
    }
    acceleration[i] = make_float4(ax, ay, az, 0.0f);
}
