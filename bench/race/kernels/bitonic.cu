// Each block sorts its keys in shared memory with a bitonic network, one key per thread.
#include "portable.h"

#define KEYS 512

KERNEL bitonic(GLOBAL const unsigned *in, GLOBAL unsigned *out) {
    __shared__ unsigned keys[KEYS];
    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    keys[tid] = in[i];
    __syncthreads();
    for (int run = 2; run <= KEYS; run <<= 1) {
        for (int gap = run >> 1; gap > 0; gap >>= 1) {
            int partner = tid ^ gap;
            if (partner > tid) {
                unsigned low = keys[tid], high = keys[partner];
                bool ascending = (tid & run) == 0;
                if ((low > high) == ascending) {
                    keys[tid] = high;
                    keys[partner] = low;
                }
            }
            __syncthreads();
        }
    }
    out[i] = keys[tid];
}
