// Kernels for schedule.c. A log is a count, and then the entries.

__device__ void note(unsigned *log, unsigned entry) {
    log[1 + atomicAdd(log, 1)] = entry;
}

extern "C" __global__ void note_blocks(unsigned *log) {
    note(log, (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x);
}

extern "C" __global__ void note_warps(unsigned *log) {
    if (threadIdx.x % 32 == 0)
        note(log, threadIdx.x / 32);
}

extern "C" __global__ void note_warps_after_barrier(unsigned *log) {
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        note(log, threadIdx.x / 32);
}

extern "C" __global__ void note_value(unsigned *log, unsigned value) {
    note(log, value);
}

// As CUB's scan does, each block waits for the one before it.
extern "C" __global__ void look_back(unsigned *log, volatile unsigned *sums) {
    note(log, blockIdx.x);
    while (sums[blockIdx.x] == 0) {
    }
    sums[blockIdx.x + 1] = sums[blockIdx.x] + 1;
}

extern "C" __global__ void answer(volatile unsigned *question, volatile unsigned *reply) {
    while (*question == 0) {
    }
    *reply = *question + 1;
}
