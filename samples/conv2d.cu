/* A convolution layer as a matrix product: a kernel lays each image's patches out as the rows of a
 * matrix (im2col), and one batched GEMM applies all the filters to all the images.
 *
 *     heddle nvcc samples/conv2d.cu -lcublas -o conv2d && ./conv2d */
#include "check_cublas.cuh"

constexpr int IMAGES = 4, CHANNELS = 8, HEIGHT = 30, WIDTH = 44, FILTERS = 16, SIDE = 3;
constexpr int PIXELS = HEIGHT * WIDTH, TAPS = CHANNELS * SIDE * SIDE;

/* What a filter's tap sees when the filter is centred on a pixel. Outside the image, that is 0. */
__host__ __device__ float tap_input(const float *image, int pixel, int tap) {
    int channel = tap / (SIDE * SIDE);
    int y = pixel / WIDTH + tap / SIDE % SIDE - SIDE / 2, x = pixel % WIDTH + tap % SIDE - SIDE / 2;
    bool is_inside = y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH;
    return is_inside ? image[channel * PIXELS + y * WIDTH + x] : 0;
}

__global__ void im2col(const float *images, float *patches) {
    int pixel = blockIdx.x * blockDim.x + threadIdx.x, tap = blockIdx.y, image = blockIdx.z;
    if (pixel < PIXELS)
        patches[(image * TAPS + tap) * PIXELS + pixel] =
            tap_input(images + image * CHANNELS * PIXELS, pixel, tap);
}

static int count_wrong(const float *images, const float *filters, const float *outputs) {
    int wrong = 0;
    for (int i = 0; i < IMAGES * FILTERS * PIXELS; i++) {
        const float *image = images + i / (FILTERS * PIXELS) * CHANNELS * PIXELS;
        const float *filter = filters + i / PIXELS % FILTERS * TAPS;
        double sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            sum += filter[tap] * tap_input(image, i % PIXELS, tap);
        wrong += !(fabs(outputs[i] - sum) < 1e-4);
    }
    return wrong;
}

int main() {
    float *images = make_random_array(IMAGES * CHANNELS * PIXELS, 1);
    float *filters = make_random_array(FILTERS * TAPS, 1);
    float *patches = make_array<float>(IMAGES * TAPS * PIXELS);
    float *outputs = make_array<float>(IMAGES * FILTERS * PIXELS);

    cudaStream_t stream;
    cublasHandle_t handle;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, stream));

    im2col<<<dim3((PIXELS + 127) / 128, TAPS, IMAGES), 128, 0, stream>>>(images, patches);
    CHECK(cudaGetLastError());
    const float one = 1, zero = 0;
    CHECK(cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, PIXELS, FILTERS, TAPS, &one,
                                    patches, PIXELS, TAPS * PIXELS, filters, TAPS, 0, &zero,
                                    outputs, PIXELS, FILTERS * PIXELS, IMAGES));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cublasDestroy(handle));
    CHECK(cudaStreamDestroy(stream));

    int wrong = count_wrong(images, filters, outputs);
    std::printf("%d filters on %d images, %d wrong values: %s\n", FILTERS, IMAGES, wrong,
                wrong ? "FAILED" : "passed");
    CHECK(cudaDeviceReset()); // frees the arrays
    return wrong != 0;
}
