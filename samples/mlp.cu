/* Trains a network with one hidden layer to tell the rings of a target apart. cuBLASLt computes
 * each layer with its bias and ReLU, and their gradients; kernels do the loss and the updates.
 *
 *     heddle nvcc samples/mlp.cu -lcublas -lcublasLt -o mlp && ./mlp */
#include <cublasLt.h>

#include "check_cublas.cuh"

/* A matrix is column-major, with one column for each point. */
constexpr int POINTS = 1024, INPUTS = 2, HIDDEN = 128, CLASSES = 3, STEPS = 300;
constexpr float LEARNING_RATE = 0.2f, MOMENTUM = 0.9f;

struct Score {
    float loss;
    int right;
};

/* Turns each point's outputs into the gradient of the mean cross-entropy. */
__global__ void softmax_gradient(float *outputs, const int *labels, Score *score) {
    int point = blockIdx.x * blockDim.x + threadIdx.x, label = labels[point];
    float *values = outputs + point * CLASSES, largest = values[0], sum = 0;
    for (int i = 1; i < CLASSES; i++)
        largest = fmaxf(largest, values[i]);
    for (int i = 0; i < CLASSES; i++)
        sum += expf(values[i] - largest);
    atomicAdd(&score->loss, (logf(sum) + largest - values[label]) / POINTS);
    atomicAdd(&score->right, values[label] == largest);
    for (int i = 0; i < CLASSES; i++)
        values[i] = (expf(values[i] - largest) / sum - (i == label)) / POINTS;
}

struct Parameter {
    int count;
    float *values, *gradients, *velocities;
};

__global__ void descend(Parameter parameter) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < parameter.count) {
        parameter.velocities[i] = MOMENTUM * parameter.velocities[i] + parameter.gradients[i];
        parameter.values[i] -= LEARNING_RATE * parameter.velocities[i];
    }
}

static Parameter make_parameter(int count, float limit) {
    return {count, make_random_array(count, limit), make_array<float>(count),
            make_random_array(count, 0)};
}

struct Matrix {
    float *values;
    int rows, columns;
    cublasOperation_t operation = CUBLAS_OP_N;

    Matrix transposed() const {
        return {values, rows, columns, CUBLAS_OP_T};
    }
};

template <typename Value>
static void set(cublasLtMatmulDesc_t matmul, cublasLtMatmulDescAttributes_t attribute,
                Value value) {
    CHECK(cublasLtMatmulDescSetAttribute(matmul, attribute, &value, sizeof value));
}

/* d = epilogue(a b). `mask` has a bit for each element of d: whether the ReLU let it through. */
static void multiply(cublasLtHandle_t handle, Matrix d, Matrix a, Matrix b,
                     cublasLtEpilogue_t epilogue, float *bias, void *mask = nullptr) {
    cublasLtMatmulDescOpaque_t matmul;
    CHECK(cublasLtMatmulDescInit(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    set(&matmul, CUBLASLT_MATMUL_DESC_TRANSA, a.operation);
    set(&matmul, CUBLASLT_MATMUL_DESC_TRANSB, b.operation);
    set(&matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    set(&matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    set(&matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, mask);
    set(&matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{HIDDEN});
    cublasLtMatrixLayoutOpaque_t layouts[3], *layout = layouts;
    const Matrix matrices[] = {a, b, d};
    for (const Matrix &matrix : matrices)
        CHECK(cublasLtMatrixLayoutInit(layout++, CUDA_R_32F, matrix.rows, matrix.columns,
                                       matrix.rows));
    const float one = 1, zero = 0;
    CHECK(cublasLtMatmul(handle, &matmul, &one, a.values, &layouts[0], b.values, &layouts[1], &zero,
                         d.values, &layouts[2], d.values, &layouts[2], nullptr, nullptr, 0,
                         nullptr));
}

int main() {
    Matrix points = {make_random_array(INPUTS * POINTS, 1), INPUTS, POINTS};
    int *labels = make_array<int>(POINTS);
    for (int i = 0; i < POINTS; i++) {
        float distance = hypotf(points.values[2 * i], points.values[2 * i + 1]);
        labels[i] = (distance > 0.6f) + (distance > 0.9f);
    }

    Parameter parameters[] = {make_parameter(HIDDEN * INPUTS, 1), make_parameter(HIDDEN, 0.5f),
                              make_parameter(CLASSES * HIDDEN, 0.1f), make_parameter(CLASSES, 0)};
    auto &[weights1, bias1, weights2, bias2] = parameters;
    Matrix layer1 = {weights1.values, HIDDEN, INPUTS}, layer2 = {weights2.values, CLASSES, HIDDEN};
    Matrix hidden = {make_array<float>(HIDDEN * POINTS), HIDDEN, POINTS};
    Matrix outputs = {make_array<float>(CLASSES * POINTS), CLASSES, POINTS};
    char *mask = make_array<char>(HIDDEN * POINTS / 8);
    Score *scores = make_array<Score>(STEPS);
    CHECK(cudaMemset(scores, 0, STEPS * sizeof(Score)));

    cublasLtHandle_t handle;
    CHECK(cublasLtCreate(&handle));
    for (int step = 0; step < STEPS; step++) {
        multiply(handle, hidden, layer1, points, CUBLASLT_EPILOGUE_RELU_AUX_BIAS, bias1.values,
                 mask);
        multiply(handle, outputs, layer2, hidden, CUBLASLT_EPILOGUE_BIAS, bias2.values);
        softmax_gradient<<<POINTS / 128, 128>>>(outputs.values, labels, &scores[step]);

        /* From here on, `outputs` and then `hidden` hold their gradients. */
        multiply(handle, {weights2.gradients, CLASSES, HIDDEN}, outputs, hidden.transposed(),
                 CUBLASLT_EPILOGUE_BGRADA, bias2.gradients);
        multiply(handle, hidden, layer2.transposed(), outputs, CUBLASLT_EPILOGUE_DRELU_BGRAD,
                 bias1.gradients, mask);
        multiply(handle, {weights1.gradients, HIDDEN, INPUTS}, hidden, points.transposed(),
                 CUBLASLT_EPILOGUE_DEFAULT, nullptr);
        for (const Parameter &parameter : parameters)
            descend<<<(parameter.count + 127) / 128, 128>>>(parameter);
        CHECK(cudaGetLastError());
    }
    CHECK(cudaDeviceSynchronize());
    CHECK(cublasLtDestroy(handle));

    Score first = scores[0], last = scores[STEPS - 1];
    bool has_learnt = last.loss < first.loss / 5 && last.right > 0.95 * POINTS;
    std::printf("loss %.3f to %.3f in %d steps, %d of %d points right: %s\n", first.loss, last.loss,
                STEPS, last.right, POINTS, has_learnt ? "passed" : "FAILED");
    CHECK(cudaDeviceReset()); // frees the arrays
    return !has_learnt;
}
