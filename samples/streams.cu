/* A pipeline of three streams: one uploads chunks, one computes on them, one downloads them. Events
 * order the stages, and a host function checks each chunk as it arrives.
 *
 *     heddle nvcc samples/streams.cu -o streams && ./streams */
#include <initializer_list>

#include "check.cuh"

constexpr int CHUNKS = 8, CHUNK_SIZE = 1 << 16;
constexpr size_t CHUNK_BYTES = CHUNK_SIZE * sizeof(unsigned);

__host__ __device__ unsigned scramble(unsigned value) {
    for (int round = 0; round < 16; round++)
        value = (value ^ (value >> 13)) * 2654435761u + round;
    return value;
}

__global__ void scramble_all(unsigned *values) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = scramble(values[i]);
}

struct Chunk {
    unsigned *values;
    unsigned first;
    int right;
};

static void count_right_values(void *data) {
    Chunk *chunk = static_cast<Chunk *>(data);
    for (int i = 0; i < CHUNK_SIZE; i++)
        chunk->right += chunk->values[i] == scramble(chunk->first + i);
}

/* Later work in `next` waits for the work now in `previous`. */
static void hand_over(cudaStream_t previous, cudaStream_t next) {
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaEventRecord(event, previous));
    CHECK(cudaStreamWaitEvent(next, event));
    CHECK(cudaEventDestroy(event));
}

int main() {
    unsigned *host;
    CHECK(cudaMallocHost(&host, CHUNKS * CHUNK_BYTES));
    for (unsigned i = 0; i < CHUNKS * CHUNK_SIZE; i++)
        host[i] = i;

    cudaStream_t upload, compute, download;
    for (cudaStream_t *stream : {&upload, &compute, &download})
        CHECK(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));

    Chunk chunks[CHUNKS];
    CHECK(cudaEventRecord(start, upload));
    for (unsigned i = 0; i < CHUNKS; i++) {
        chunks[i] = {host + i * CHUNK_SIZE, i * CHUNK_SIZE, 0};
        unsigned *device;
        CHECK(cudaMallocAsync(&device, CHUNK_BYTES, upload));
        CHECK(cudaMemcpyAsync(device, chunks[i].values, CHUNK_BYTES, cudaMemcpyDefault, upload));
        hand_over(upload, compute);
        scramble_all<<<CHUNK_SIZE / 256, 256, 0, compute>>>(device);
        CHECK(cudaGetLastError());
        hand_over(compute, download);
        CHECK(cudaMemcpyAsync(chunks[i].values, device, CHUNK_BYTES, cudaMemcpyDefault, download));
        CHECK(cudaFreeAsync(device, download));
        CHECK(cudaLaunchHostFunc(download, count_right_values, &chunks[i]));
    }
    CHECK(cudaEventRecord(end, download));
    CHECK(cudaEventSynchronize(end));

    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    int wrong = 0;
    for (const Chunk &chunk : chunks)
        wrong += CHUNK_SIZE - chunk.right;
    std::printf("%d chunks in %.1f ms: %s\n", CHUNKS, milliseconds, wrong ? "FAILED" : "passed");
    CHECK(cudaFreeHost(host));
    return wrong != 0;
}
