// Faults in matrix instructions, asynchronous copies, barriers, and the use of unwritten values.
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <mma.h>

#include "planted.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

constexpr int N = 64;
#define SHARED(pointer) "r"(unsigned(__cvta_generic_to_shared(pointer)))
#define PTX(text, ...) asm volatile(text ";" ::__VA_ARGS__ : "memory")

// Matrices

using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, int>;
constexpr auto BY_ROWS = wmma::mem_row_major;

__global__ void move_fragment(const int *from, int *to, int stride) {
    Sums sums;
    wmma::load_matrix_sync(sums, from, stride, BY_ROWS); // BUG wmma-load
    wmma::store_matrix_sync(to, sums, 16, BY_ROWS);      // BUG wmma-store
}

template <int from, int to, int stride> void move_badly(int *data, bool fixed) {
    move_fragment<<<1, 32>>>(data + (fixed ? 0 : from), data + (fixed ? 768 : to),
                             fixed ? 20 : stride);
}

// Only some rows of A and columns of B are written, and so only some sums may be kept.
__global__ void multiply_corner(float *out, int kept_rows, int kept_columns) {
    constexpr int ROWS = 11, COLUMNS = 6;
    __shared__ alignas(32) half a_tile[256], b_tile[256];
    __shared__ alignas(32) float results[256];
    for (int i = threadIdx.x; i < 256; i += 32) {
        if (i / 16 < ROWS)
            a_tile[i] = 1;
        if (i % 16 < COLUMNS)
            b_tile[i] = 1;
    }
    __syncwarp();
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 0);
    wmma::load_matrix_sync(a, a_tile, 16); // BUG wmma-unwritten-row
    wmma::load_matrix_sync(b, b_tile, 16); // BUG wmma-unwritten-column
    wmma::mma_sync(sums, a, b, sums);
    wmma::mma_sync(sums, a, b, sums);
    wmma::store_matrix_sync(results, sums, 16, BY_ROWS);
    for (int i = threadIdx.x; i < 256; i += 32)
        if (i / 16 < kept_rows && i % 16 < kept_columns)
            out[i] = results[i];
}

template <int rows, int columns> void keep_too_much(int *data, bool fixed) {
    multiply_corner<<<1, 32>>>(reinterpret_cast<float *>(data), fixed ? 11 : rows,
                               fixed ? 6 : columns);
}

__global__ void pass_fragment(int *data, bool fixed) {
    __shared__ alignas(32) int tile[256];
    Sums sums;
    wmma::fill_fragment(sums, 7);
    if (threadIdx.x < 32)
        wmma::store_matrix_sync(tile, sums, 16, BY_ROWS); // BUG wmma-race
    if (fixed)
        __syncthreads();
    data[threadIdx.x] = tile[threadIdx.x];
}

#define LOAD_TILE(word, line) \
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(word) : SHARED(line))
#define STORE_TILE(line, word) \
    PTX("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1}", SHARED(line), "r"(word))

// Only the first eight lanes' addresses count, so the others may point anywhere.
__global__ void move_tile(int *data, int store_at, int load_at) {
    __shared__ alignas(16) int tile[N];
    int word = data[threadIdx.x];
    STORE_TILE(tile + store_at + 4 * threadIdx.x, word); // BUG stmatrix-overrun
    LOAD_TILE(word, tile + load_at + 4 * threadIdx.x);   // BUG ldmatrix-load
    data[threadIdx.x] = word;
}

template <int store_at, int load_at> void move_tile_badly(int *data, bool fixed) {
    move_tile<<<1, 32>>>(data, fixed ? 32 : store_at, fixed ? 32 : load_at);
}

__global__ void pass_tile(int *data, bool fixed) {
    __shared__ alignas(16) int tile[32];
    int word = data[threadIdx.x];
    if (threadIdx.x < 32)
        STORE_TILE(tile + threadIdx.x % 8 * 4, word);
    if (fixed)
        __syncthreads();
    LOAD_TILE(word, tile + threadIdx.x % 8 * 4); // BUG ldmatrix-race
    data[threadIdx.x] = word;
}

// Copies, in groups

#define COPY(to, from) PTX("cp.async.ca.shared.global [%0], [%1], 4", SHARED(to), "l"(from))
#define COPY_SOME(to, from, size) \
    PTX("cp.async.cg.shared.global [%0], [%1], 16, %2", SHARED(to), "l"(from), "r"(size))
#define COMMIT() PTX("cp.async.commit_group")
#define WAIT_FOR_ALL_BUT(groups) PTX("cp.async.wait_group " #groups)

// With no bytes to read, the source may point anywhere, and the zeros count as written.
__global__ void copy_tail(int *data, const int *end, int to, int extra) {
    __shared__ alignas(16) int tile[4 * N];
    int i = threadIdx.x;
    const int *from = data + WORDS - 8 + 4 * i;
    int size = max(0, min(16, int(end - from) * 4 + extra));
    COPY_SOME(tile + 4 * i + to, from, size); // BUG copy-tail
    PTX("cp.async.wait_all");
    __syncthreads();
    data[i] = tile[4 * i + 7 - 4 * (i == N - 1)];
}

template <int to, int extra> void copy_badly(int *data, bool fixed) {
    copy_tail<<<1, N>>>(data, data + WORDS, fixed ? 0 : to, fixed ? -3 : extra);
}

__global__ void copy_past_tile(int *data, bool fixed) {
    __shared__ int tile[N];
    COPY(tile + threadIdx.x + !fixed, data + threadIdx.x); // BUG copy-target
    PTX("cp.async.wait_all");
}

enum Slip { NONE, NO_WAIT, NO_COMMIT, WRONG_GROUP, OVERWRITE, EARLY_BARRIER, NO_RELEASE };

__global__ void double_buffer(int *data, Slip slip) {
    __shared__ int stages[2][N];
    int i = threadIdx.x, sum = 0;
    COPY(&stages[0][i], data + i);
    COMMIT();
#pragma unroll 1
    for (int round = 1; round < 5; round++) {
        COPY(&stages[round % 2][i], data + round * N + i); // BUG copy-unreleased
        if (slip != NO_COMMIT)
            COMMIT();
        if (slip == OVERWRITE)
            stages[round % 2][i] = 0; // BUG copy-overwritten
        if (slip == EARLY_BARRIER)
            __syncthreads();
        if (slip == WRONG_GROUP)
            WAIT_FOR_ALL_BUT(2);
        else if (slip != NO_WAIT)
            WAIT_FOR_ALL_BUT(1);
        if (slip != EARLY_BARRIER)
            __syncthreads();
        sum += stages[1 - round % 2][i ^ 1]; // BUG copy-early-read
        if (slip != NO_RELEASE)
            __syncthreads();
    }
    data[WORDS - N + i] = sum;
}

template <Slip slip> void buffer_badly(int *data, bool fixed) {
    double_buffer<<<1, N>>>(data, fixed ? NONE : slip);
}

// mbarrier

using Barrier = cuda::barrier<cuda::thread_scope_block>;

__global__ void copy_with_barrier(int *data, bool fixed) {
    __shared__ Barrier barrier;
    __shared__ int tile[N];
    auto block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, N);
    block.sync();
    for (int round = 0; round < 3; round++) {
        cuda::memcpy_async(block, tile, data + round * N, sizeof tile, barrier);
        if (fixed)
            barrier.arrive_and_wait();
        else
            block.sync();
        data[WORDS - N + threadIdx.x] = tile[N - 1 - threadIdx.x]; // BUG barrier-unawaited
        barrier.arrive_and_wait();
    }
}

__global__ void read_before_wait(int *data, bool fixed) {
    __shared__ Barrier barrier;
    __shared__ int tile[N];
    if (threadIdx.x == 0)
        init(&barrier, N);
    __syncthreads();
    tile[threadIdx.x] = data[threadIdx.x];
    auto token = barrier.arrive();
    if (!fixed && threadIdx.x >= 32)
        data[threadIdx.x] = tile[threadIdx.x - 32]; // BUG barrier-split
    barrier.wait(std::move(token));
    data[threadIdx.x] += tile[threadIdx.x ^ 32];
}

// The first warp produces, and the second consumes.
__global__ void copy_with_pipeline(int *data, Slip slip) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ int stages[2][32];
    int lane = threadIdx.x % 32;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, 32);
    for (int round = 0; round < 5; round++) {
        int *stage = stages[round % 2];
        if (threadIdx.x < 32) {
            pipeline.producer_acquire();
            cuda::memcpy_async(stage + lane, data + 32 * round + lane, sizeof(int), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            if (slip == NO_RELEASE)
                pipeline.consumer_release();
            data[WORDS - 32 + lane] = stage[31 - lane]; // BUG pipeline-early-release
            if (slip != NO_RELEASE)
                pipeline.consumer_release();
        }
    }
}

__global__ void stage_alone(int *data, bool fixed) {
    __shared__ int tile[N];
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    cuda::memcpy_async(tile + threadIdx.x, data + threadIdx.x, sizeof(int), pipeline);
    pipeline.producer_commit();
    if (fixed)
        pipeline.consumer_wait();
    data[N + threadIdx.x] = tile[threadIdx.x]; // BUG pipeline-unawaited
    pipeline.consumer_release();
}

enum Misuse { PROPER, NO_INIT, NO_SYNC, INVALID, REUSED, NO_COUNT, TOO_MANY, COMPLETES };

__global__ void use_mbarrier(Misuse misuse) {
    __shared__ unsigned long long word;
    int count = misuse == NO_COUNT ? 0 : misuse == COMPLETES ? 2 : N + 2;
    if (threadIdx.x == 0 && misuse != NO_INIT) {
        PTX("mbarrier.init.shared.b64 [%0], %1", SHARED(&word), "r"(count)); // BUG mbarrier-count
        if (misuse == INVALID)
            PTX("mbarrier.inval.shared.b64 [%0]", SHARED(&word));
        if (misuse == REUSED)
            word = 0;
        PTX("mbarrier.arrive.noComplete.shared.b64 _, [%0], %1", // BUG mbarrier-misuse
            SHARED(&word), "r"(misuse == TOO_MANY ? N + 3 : 2));
    }
    if (misuse != NO_SYNC)
        __syncthreads();
    PTX("mbarrier.arrive.shared.b64 _, [%0]", SHARED(&word)); // BUG mbarrier-use
}

template <Misuse misuse> void misuse_mbarrier(int *, bool fixed) {
    use_mbarrier<<<2, N>>>(fixed ? PROPER : misuse);
}

// The grid's barrier

__global__ void pass_round(int *data, int skipped) {
    cg::grid_group grid = cg::this_grid();
    int own = grid.thread_rank(), barrier = 0;
    for (int round = 0; round < 3; round++) {
        int next = data[(own + 32) % grid.size()]; // BUG grid-round
        if (barrier++ != skipped)
            grid.sync();
        data[own] = next;
        if (barrier++ != skipped)
            grid.sync();
    }
}

template <int bad> void skip_grid_barrier(int *data, bool fixed) {
    int skipped = fixed ? -1 : bad;
    void *arguments[] = {&data, &skipped};
    CHECK(cudaLaunchCooperativeKernel((void *)pass_round, 3, 32, arguments));
}

// Unwritten values

// As a merge does, it reads and compares one key too many, and then drops it.
__global__ void merge_step(int *data, bool fixed) {
    __shared__ int keys[N];
    int i = threadIdx.x, count = data[9], key = data[i];
    if (i < count)
        keys[i] = data[N + i];
    __syncthreads();
    int next = *static_cast<volatile int *>(keys + i); // BUG unwritten-choice
    bool takes_next = (i < count + !fixed) & (next * 3 > key);
    __syncthreads();
    data[i] = takes_next ? next : key;
}

enum Use { DROPPED, BRANCH, ADDRESS, SHUFFLED, KEPT_SHARED, KEPT_LOCAL, LAST_PART };

__global__ void use_value(int *data, const int4 *vectors, Use use) {
    __shared__ int tile[32];
    int i = threadIdx.x, own[8] = {};
    int4 vector = vectors[i]; // BUG unwritten-value
    own[data[0]] = tile[i] = vector.w + 1;
    own[data[1]] = vector.x + vector.y + vector.z;
    int moved = __shfl_xor_sync(~0u, i == 0 ? vector.w : 0, 1);
    __syncwarp();
    int shared = *static_cast<volatile int *>(tile + 31 - i),
        local = own[data[use == KEPT_LOCAL ? 0 : 1]];
    if (use == BRANCH && vector.w == 0)
        atomicAdd(data + N, 1);
    data[2 * N + i] = data[use == ADDRESS ? vector.w & 1 : 0] + local +
                      (i == (use == SHUFFLED ? 1 : 0) ? moved : 0) +
                      (use == KEPT_SHARED ? shared : 0) + (use == LAST_PART ? vector.w : 0);
}

template <Use use> void use_unwritten(int *data, bool fixed) {
    int4 *vectors = nullptr;
    CHECK(cudaMalloc(&vectors, 32 * sizeof *vectors));
    CHECK(cudaMemset2D(vectors, sizeof *vectors, 0, 3 * sizeof(int), 32));
    use_value<<<1, 32>>>(data, vectors, fixed ? DROPPED : use);
    CHECK(cudaFree(vectors));
}

static const Fault faults[] = {
    {"wmma-overrun", move_badly<776, 0, 16>},
    {"wmma-store", move_badly<0, 776, 16>},
    {"wmma-start", move_badly<2, 768, 16>},
    {"wmma-stride", move_badly<0, 768, 18>},
    {"wmma-unwritten-row", keep_too_much<12, 6>},
    {"wmma-unwritten-column", keep_too_much<11, 7>},
    {"wmma-race", launch<pass_fragment>},
    {"stmatrix-overrun", move_tile_badly<36, 36>},
    {"ldmatrix-overrun", move_tile_badly<32, 36>},
    {"ldmatrix-unwritten", move_tile_badly<0, 8>},
    {"ldmatrix-race", launch<pass_tile>},
    {"copy-source", copy_badly<0, 1>},
    {"copy-target", launch<copy_past_tile>},
    {"copy-misaligned", copy_badly<2, 0>},
    {"copy-unawaited", buffer_badly<NO_WAIT>},
    {"copy-uncommitted", buffer_badly<NO_COMMIT>},
    {"copy-wrong-group", buffer_badly<WRONG_GROUP>},
    {"copy-overwritten", buffer_badly<OVERWRITE>},
    {"copy-early-barrier", buffer_badly<EARLY_BARRIER>},
    {"copy-unreleased", buffer_badly<NO_RELEASE>},
    {"barrier-unawaited", launch<copy_with_barrier>},
    {"barrier-split", launch<read_before_wait>},
    {"pipeline-unawaited", launch<stage_alone>},
    {"pipeline-early-release",
     [](int *data, bool fixed) { copy_with_pipeline<<<1, N>>>(data, fixed ? NONE : NO_RELEASE); }},
    {"mbarrier-unmade", misuse_mbarrier<NO_INIT>},
    {"mbarrier-race", misuse_mbarrier<NO_SYNC>},
    {"mbarrier-invalid", misuse_mbarrier<INVALID>},
    {"mbarrier-reused", misuse_mbarrier<REUSED>},
    {"mbarrier-count", misuse_mbarrier<NO_COUNT>},
    {"mbarrier-too-many", misuse_mbarrier<TOO_MANY>},
    {"mbarrier-completes", misuse_mbarrier<COMPLETES>},
    {"grid-first-barrier", skip_grid_barrier<0>},
    {"grid-later-barrier", skip_grid_barrier<3>},
    {"unwritten-choice", launch<merge_step>},
    {"unwritten-branch", use_unwritten<BRANCH>},
    {"unwritten-address", use_unwritten<ADDRESS>},
    {"unwritten-shuffled", use_unwritten<SHUFFLED>},
    {"unwritten-shared", use_unwritten<KEPT_SHARED>},
    {"unwritten-local", use_unwritten<KEPT_LOCAL>},
    {"unwritten-part", use_unwritten<LAST_PART>},
};

int main(int, char **words) {
    return run_faults(faults, words[1]);
}
