/* Separate compilation, and a static destructor that runs after nvcc's exit handler. */
#include "tests/cudart/expect.cuh"
#include "tests/cudart/units.cuh"

static __device__ int own = 11;

static __global__ void add_own(int *result) {
    *result += own;
}

__global__ void sum_weights() {
    atomicAdd(&total, weigh(threadIdx.x));
}

/* Nothing launches it, but it brings NVIDIA's device runtime into the program. */
__global__ void launch_from_device() {
    sum_weights<<<1, 4>>>();
}

struct Last {
    int *memory = nullptr;

    ~Last() {
        store<21><<<1, 1>>>(memory);
        EXPECT_OK(cudaMemcpy(&total, memory, sizeof(int), cudaMemcpyDefault));
        EXPECT_OK(cudaFree(memory));
        std::printf("at exit: %d\n", total);
    }
};
static Last last __attribute__((init_priority(200)));

static int *launch_first(int *result) {
    store<5><<<1, 1>>>(result);
    return result;
}

int main() {
    EXPECT(total == 7);
    const int values[] = {1, 2, 3, 4};
    EXPECT_OK(cudaMemcpyToSymbol(weights, values, sizeof values));
    sum_weights<<<1, 4>>>();
    int count;
    EXPECT_OK(cudaMemcpyFromSymbol(&count, counter, sizeof count));
    EXPECT(count == 104 && total == 27);

    EXPECT(other_units_own_value() == 32);
    add_own<<<1, 1>>>(launch_first(&total));
    EXPECT_OK(cudaMemcpyFromSymbol(&count, total, sizeof count));
    EXPECT(count == 21);
    EXPECT_OK(cudaMalloc(&last.memory, sizeof(int)));
}
