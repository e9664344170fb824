#include <cooperative_groups.h>

/* In each round, every value moves one block along the ring of all threads, and grows by 1. */
extern "C" __global__ void rotate(unsigned *ring, unsigned rounds) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    __shared__ unsigned held[256];
    unsigned self = grid.thread_rank();
    for (unsigned round = 0; round < rounds; round++) {
        held[threadIdx.x] = ring[(self + blockDim.x) % grid.size()] + 1;
        grid.sync();
        ring[self] = held[threadIdx.x];
        grid.sync();
    }
}
