/* Cooperative groups' tiles, cuda::atomic and cuRAND's device API. */
#define QUALIFIERS                                                                 \
    static __forceinline__ __host__ __device__ /* cuRAND's, for the host's answers \
                                                */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <curand_kernel.h>

#include <cmath>

#include "tests/cudart/expect.cuh"

namespace cg = cooperative_groups;

constexpr int BLOCKS = 8, THREADS = 256, COUNT = BLOCKS * THREADS;

__managed__ int sums[COUNT], prefixes[COUNT], neighbours[COUNT], ranks[COUNT];

template <int SIZE> __global__ void use_tiles() {
    auto tile = cg::tiled_partition<SIZE>(cg::this_thread_block());
    int i = blockIdx.x * THREADS + threadIdx.x;
    sums[i] = cg::reduce(tile, i, cg::plus<int>());
    prefixes[i] = cg::exclusive_scan(tile, i);
    neighbours[i] = tile.shfl(i, 1);
    if (i % 3 == 0)
        ranks[i] = cg::coalesced_threads().thread_rank();
}

template <int SIZE> static void check_tiles() {
    use_tiles<SIZE><<<BLOCKS, THREADS>>>();
    EXPECT_OK(cudaDeviceSynchronize());
    for (int i = 0; i < COUNT; i++) {
        int rank = i % SIZE, first = i - rank;
        EXPECT(sums[i] == SIZE * first + SIZE * (SIZE - 1) / 2);
        EXPECT(prefixes[i] == rank * first + rank * (rank - 1) / 2);
        EXPECT(neighbours[i] == first + 1);
        EXPECT(ranks[i] <= i % 32 / 3); /* how many lanes run together is not promised */
    }
}

__managed__ int lock, guarded, largest;
__managed__ double halves;

__global__ void use_atomics() {
    using Atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
    while (Atomic(lock).exchange(1, cuda::memory_order_acquire) != 0) {
    }
    guarded++;
    Atomic(lock).store(0, cuda::memory_order_release);

    __shared__ cuda::atomic<int, cuda::thread_scope_block> arrivals;
    if (threadIdx.x == 0)
        arrivals.store(0);
    __syncthreads();
    Atomic(largest).fetch_max(arrivals++ + blockIdx.x);
    cuda::atomic_ref<double>(halves).fetch_add(0.5, cuda::memory_order_relaxed);
}

static void check_atomics() {
    use_atomics<<<BLOCKS, THREADS>>>();
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT(guarded == COUNT && largest == THREADS + BLOCKS - 2 && halves == COUNT / 2);
}

struct Draw {
    unsigned bits;
    float uniform, normal;
};
__managed__ Draw draws[COUNT];

template <typename State> __host__ __device__ Draw draw(int sequence) {
    State state;
    curand_init(1234, sequence, 5, &state);
    return {curand(&state), curand_uniform(&state), curand_normal(&state)};
}

template <typename State> __global__ void draw_all() {
    int i = blockIdx.x * THREADS + threadIdx.x;
    draws[i] = draw<State>(i);
}

template <typename State> static void check_draws() {
    draw_all<State><<<BLOCKS, THREADS>>>();
    EXPECT_OK(cudaDeviceSynchronize());
    for (int i = 0; i < COUNT; i++) {
        Draw expected = draw<State>(i);
        EXPECT(draws[i].bits == expected.bits);
        EXPECT(std::fabs(draws[i].uniform - expected.uniform) < 1e-6f);
        EXPECT(std::fabs(draws[i].normal - expected.normal) < 1e-4f);
    }
}

int main() {
    check_tiles<4>();
    check_tiles<32>();
    check_tiles<128>();
    check_atomics();
    check_draws<curandStateXORWOW>();
    check_draws<curandStatePhilox4_32_10>();
    check_draws<curandStateMRG32k3a>();
}
