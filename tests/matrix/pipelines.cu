/* libcu++'s asynchronous copies. Each kernel reverses every tile of its input. */
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

constexpr int TILE = 64, STAGES = 2;

extern "C" __global__ void with_barrier(const int *in, int *out, int tiles) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int tile[TILE];
    auto block = cooperative_groups::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, block.size());
    block.sync();
    for (int i = 0; i < tiles; i++) {
        cuda::memcpy_async(block, tile, in + i * TILE, sizeof tile, barrier);
        barrier.arrive_and_wait();
        out[i * TILE + threadIdx.x] = tile[TILE - 1 - threadIdx.x];
        barrier.arrive_and_wait();
    }
}

extern "C" __global__ void with_pipeline(const int *in, int *out, int tiles) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    __shared__ alignas(16) int stages[STAGES][TILE];
    auto block = cooperative_groups::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int i = 0, fetched = 0; i < tiles; i++) {
        for (; fetched < tiles && fetched < i + STAGES; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, stages[fetched % STAGES], in + fetched * TILE,
                               cuda::aligned_size_t<16>(sizeof stages[0]), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[i * TILE + threadIdx.x] = stages[i % STAGES][TILE - 1 - threadIdx.x];
        pipeline.consumer_release();
    }
}

/* Odd threads produce and even ones consume, so lanes of one warp wait for each other. */
extern "C" __global__ void with_roles(const int *in, int *out, int tiles) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    __shared__ int stages[STAGES][TILE];
    bool produces = threadIdx.x % 2 == 1;
    auto pipeline = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state,
                                        produces ? cuda::pipeline_role::producer
                                                 : cuda::pipeline_role::consumer);
    int first = threadIdx.x / 2 * 2;
    for (int i = 0; i < tiles; i++) {
        int *tile = stages[i % STAGES];
        if (produces) {
            pipeline.producer_acquire();
            cuda::memcpy_async(tile + first, in + i * TILE + first, 2 * sizeof *in, pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            for (int at = first; at < first + 2; at++)
                out[i * TILE + at] = tile[TILE - 1 - at];
            pipeline.consumer_release();
        }
    }
}
