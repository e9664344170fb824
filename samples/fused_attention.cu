/* softmax(Q K' / sqrt(d)) V in one kernel, which never stores the scores: it walks through the
 * keys, and rescales its sums whenever a row's maximum grows (Dao et al., FlashAttention, 2022).
 *
 *     heddle nvcc -arch=sm_80 samples/fused_attention.cu -o attention && ./attention */
#include <cmath>

#include "check.cuh"
#include "tensor_cores.cuh"

constexpr int HEADS = 2, LENGTH = 128, WIDTH = 32, THREADS = 128;
constexpr int QUERIES = 64, KEYS = 32; /* of a block, and of one of its steps */
constexpr int STRIDE = WIDTH + 8;

/* A lane has two columns of rows lane / 4 and lane / 4 + 8 of each tile; four lanes share a row. */
struct RowState {
    float maximum = -INFINITY, total = 0;
};

/* Turns one row's scores into weights, and rescales what has been summed so far. */
__device__ void weigh(int row, RowState &state, float (&scores)[KEYS / 8][4],
                      float (&sums)[WIDTH / 8][4]) {
    float maximum = state.maximum;
    for (auto &tile : scores)
        maximum = fmaxf(maximum, fmaxf(tile[2 * row], tile[2 * row + 1]));
    for (int distance : {1, 2})
        maximum = fmaxf(maximum, __shfl_xor_sync(~0U, maximum, distance));
    float scale = 1 / sqrtf(WIDTH), shrink = __expf((state.maximum - maximum) * scale);
    state = {maximum, state.total * shrink};
    for (int i = 2 * row; i < 2 * row + 2; i++) {
        for (auto &tile : scores)
            state.total += tile[i] = __expf((tile[i] - maximum) * scale);
        for (auto &tile : sums)
            tile[i] *= shrink;
    }
}

__device__ unsigned pack(const float *pair) {
    return __half_as_ushort(pair[0]) | unsigned{__half_as_ushort(pair[1])} << 16;
}

__global__ void attention(const half *q, const half *k, const half *v, float *out) {
    __shared__ alignas(16) half queries[QUERIES][STRIDE];
    __shared__ alignas(16) half keys[KEYS][STRIDE];
    __shared__ alignas(16) half values[KEYS][STRIDE];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int head = blockIdx.y * LENGTH, first = head + blockIdx.x * QUERIES;
    float sums[WIDTH / 8][4] = {};
    RowState rows[2];

    start_copy<THREADS>(queries, q + first * WIDTH, WIDTH);
    for (int key = head; key < head + LENGTH; key += KEYS) {
        start_copy<THREADS>(keys, k + key * WIDTH, WIDTH);
        start_copy<THREADS>(values, v + key * WIDTH, WIDTH);
        finish_copies();
        float scores[KEYS / 8][4] = {};
        unsigned a[4], b[4];
        for (int step = 0; step < WIDTH; step += 16) {
            load_tiles<false>(a, &queries[16 * warp][step], STRIDE);
            for (int j = 0; j < KEYS / 8; j += 2) {
                load_tiles<false>(b, &keys[8 * j][step], STRIDE);
                mma(scores[j], a, b[0], b[2]);
                mma(scores[j + 1], a, b[1], b[3]);
            }
        }
        weigh(0, rows[0], scores, sums);
        weigh(1, rows[1], scores, sums);
        /* Two tiles of sums lie just where a fragment of A does. */
        for (int step = 0; step < KEYS; step += 16) {
            for (int i = 0; i < 4; i++)
                a[i] = pack(&scores[step / 8 + i / 2][i % 2 * 2]);
            for (int j = 0; j < WIDTH / 8; j += 2) {
                load_tiles<true>(b, &values[step][8 * j], STRIDE);
                mma(sums[j], a, b[0], b[1]);
                mma(sums[j + 1], a, b[2], b[3]);
            }
        }
        __syncthreads();
    }

    out += (first + 16 * warp + lane / 4) * WIDTH + lane % 4 * 2;
    for (int row = 0; row < 2; row++) {
        float total = rows[row].total;
        for (int distance : {1, 2})
            total += __shfl_xor_sync(~0U, total, distance);
        for (int j = 0; j < WIDTH / 8; j++)
            for (int i = 0; i < 2; i++)
                out[8 * row * WIDTH + 8 * j + i] = sums[j][2 * row + i] / total;
    }
}

static int count_wrong(const half *query, const half *k, const half *v, const float *out) {
    double total = 0, sums[WIDTH] = {};
    for (int key = 0; key < LENGTH; key++) {
        double score = 0;
        for (int i = 0; i < WIDTH; i++)
            score += float(query[i]) * float(k[key * WIDTH + i]);
        double weight = std::exp(score / std::sqrt(WIDTH));
        total += weight;
        for (int i = 0; i < WIDTH; i++)
            sums[i] += weight * float(v[key * WIDTH + i]);
    }
    int wrong = 0;
    for (int i = 0; i < WIDTH; i++) /* the weights were rounded to f16 */
        wrong += !(std::fabs(out[i] - sums[i] / total) < 1e-3);
    return wrong;
}

int main() {
    constexpr int count = HEADS * LENGTH * WIDTH;
    half *q;
    float *out;
    CHECK(cudaMallocManaged(&q, 3 * count * sizeof *q));
    CHECK(cudaMallocManaged(&out, count * sizeof *out));
    half *k = q + count, *v = k + count;
    for (int i = 0; i < 3 * count; i++)
        q[i] = float(std::rand() % 4001 - 2000) / 1000;
    attention<<<dim3(LENGTH / QUERIES, HEADS), THREADS>>>(q, k, v, out);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());

    int wrong = 0;
    for (int row = 0; row < HEADS * LENGTH; row++) {
        int head = row / LENGTH * LENGTH * WIDTH;
        wrong += count_wrong(q + row * WIDTH, k + head, v + head, out + row * WIDTH);
    }
    std::printf("%d of %d elements are wrong\n", wrong, count);
    CHECK(cudaFree(q));
    CHECK(cudaFree(out));
    return wrong != 0;
}
