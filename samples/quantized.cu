/* One dense layer in f32, in f16 and in int8. Kernels convert the weights and inputs, cublasGemmEx
 * multiplies, and the results must be as close to exact as their precision allows.
 *
 *     heddle nvcc samples/quantized.cu -lcublas -o quantized && ./quantized */
#include <cuda_fp16.h>

#include "check_cublas.cuh"

/* Each neuron's weights are one line of DEPTH values, and so is each input. */
constexpr int NEURONS = 192, BATCH = 64, DEPTH = 512, WARP = 32;

struct Lines {
    float *singles;
    __half *halves;
    int8_t *bytes;
    float *scales; /* what 1 stands for in each line of bytes */
};

/* One warp to a line. */
__global__ void quantize(Lines lines) {
    int first = blockIdx.x * DEPTH + threadIdx.x, end = (blockIdx.x + 1) * DEPTH;
    float largest = 0;
    for (int i = first; i < end; i += WARP)
        largest = fmaxf(largest, fabsf(lines.singles[i]));
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, distance));
    for (int i = first; i < end; i += WARP) {
        lines.halves[i] = __float2half(lines.singles[i]);
        lines.bytes[i] = __float2int_rn(lines.singles[i] * 127 / largest);
    }
    if (threadIdx.x == 0)
        lines.scales[blockIdx.x] = largest / 127;
}

__global__ void dequantize(const int *sums, Lines weights, Lines inputs, float *outputs) {
    int i = blockIdx.x * NEURONS + threadIdx.x;
    outputs[i] = sums[i] * weights.scales[threadIdx.x] * inputs.scales[blockIdx.x];
}

static Lines make_lines(int count) {
    return {make_random_array(count * DEPTH, 1), make_array<__half>(count * DEPTH),
            make_array<int8_t>(count * DEPTH), make_array<float>(count)};
}

template <typename Sum>
static void multiply(cublasHandle_t handle, const void *weights, const void *inputs,
                     cudaDataType type, Sum *sums) {
    const Sum one = 1, zero = 0;
    bool is_integer = type == CUDA_R_8I;
    CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, NEURONS, BATCH, DEPTH, &one, weights, type,
                       DEPTH, inputs, type, DEPTH, &zero, sums,
                       is_integer ? CUDA_R_32I : CUDA_R_32F, NEURONS,
                       is_integer ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

static double relative_error(const float *outputs, const Lines &weights, const Lines &inputs) {
    double errors = 0, sizes = 0;
    for (int i = 0; i < NEURONS * BATCH; i++) {
        double exact = 0;
        for (int term = 0; term < DEPTH; term++)
            exact += weights.singles[i % NEURONS * DEPTH + term] *
                     inputs.singles[i / NEURONS * DEPTH + term];
        errors += (outputs[i] - exact) * (outputs[i] - exact);
        sizes += exact * exact;
    }
    return sqrt(errors / sizes);
}

int main() {
    Lines weights = make_lines(NEURONS), inputs = make_lines(BATCH);
    int *sums = make_array<int>(NEURONS * BATCH);
    const struct {
        const char *name;
        double error_limit;
        float *outputs = make_array<float>(NEURONS * BATCH);
    } results[] = {{"f32", 1e-6}, {"f16", 1e-3}, {"int8", 1e-2}};

    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));
    quantize<<<NEURONS, WARP>>>(weights);
    quantize<<<BATCH, WARP>>>(inputs);
    multiply(handle, weights.singles, inputs.singles, CUDA_R_32F, results[0].outputs);
    multiply(handle, weights.halves, inputs.halves, CUDA_R_16F, results[1].outputs);
    multiply(handle, weights.bytes, inputs.bytes, CUDA_R_8I, sums);
    dequantize<<<BATCH, NEURONS>>>(sums, weights, inputs, results[2].outputs);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    CHECK(cublasDestroy(handle));

    int failures = 0;
    for (const auto &result : results) {
        double error = relative_error(result.outputs, weights, inputs);
        bool is_close = error < result.error_limit;
        std::printf("%-4s relative error %.1e: %s\n", result.name, error,
                    is_close ? "passed" : "FAILED");
        failures += !is_close;
    }
    CHECK(cudaDeviceReset()); // frees the arrays
    return failures != 0;
}
