/* Rotates a colour image. A texture turns its bytes into floats, interpolates between its pixels
 * and gives black outside it; a surface takes the result. The host checks every pixel.
 *
 *     heddle nvcc samples/rotate_image.cu -o rotate_image && ./rotate_image */
#include "check.cuh"

constexpr int WIDTH = 500, HEIGHT = 300;
constexpr float ANGLE = 0.6f;

static uchar4 image[HEIGHT][WIDTH];
static float4 rotated[HEIGHT][WIDTH];

/* The point of the image that the rotation brings to a pixel's centre. */
__host__ __device__ float2 source_of(int x, int y, float cosine, float sine) {
    float u = x + 0.5f - WIDTH / 2, v = y + 0.5f - HEIGHT / 2;
    return {u * cosine - v * sine + WIDTH / 2, u * sine + v * cosine + HEIGHT / 2};
}

__global__ void rotate(cudaTextureObject_t from, cudaSurfaceObject_t to, float cosine, float sine) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float2 source = source_of(x, y, cosine, sine);
    float4 colour = tex2D<float4>(from, source.x, source.y);
    surf2Dwrite(colour, to, x * sizeof(float4), y, cudaBoundaryModeZero);
}

static float interpolate(float2 point, int channel) {
    float sum = 0;
    int left = floorf(point.x - 0.5f), top = floorf(point.y - 0.5f);
    for (int y = max(top, 0); y < min(top + 2, HEIGHT); y++)
        for (int x = max(left, 0); x < min(left + 2, WIDTH); x++)
            sum += (1 - fabsf(x + 0.5f - point.x)) * (1 - fabsf(y + 0.5f - point.y)) *
                   reinterpret_cast<unsigned char *>(&image[y][x])[channel];
    return sum / 255;
}

/* The texture's weights have 8 bits, so each axis may be off by 1/512. */
static int count_wrong() {
    int wrong = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int channel = 0; channel < 4; channel++) {
                float expected = interpolate(source_of(x, y, cosf(ANGLE), sinf(ANGLE)), channel);
                float actual = reinterpret_cast<float *>(&rotated[y][x])[channel];
                wrong += !(fabsf(actual - expected) < 1.1f / 256);
            }
    return wrong;
}

template <typename Pixel> static cudaResourceDesc make_array(unsigned flags) {
    cudaChannelFormatDesc channels = cudaCreateChannelDesc<Pixel>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    CHECK(cudaMallocArray(&resource.res.array.array, &channels, WIDTH, HEIGHT, flags));
    return resource;
}

int main() {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            image[y][x] = make_uchar4(x, y, (x / 20 + y / 20) % 2 * 255, 255);
    cudaResourceDesc input = make_array<uchar4>(cudaArrayDefault);
    cudaResourceDesc output = make_array<float4>(cudaArraySurfaceLoadStore);
    CHECK(cudaMemcpy2DToArray(input.res.array.array, 0, 0, image, sizeof(image[0]),
                              sizeof(image[0]), HEIGHT, cudaMemcpyHostToDevice));

    cudaTextureDesc sampling = {{cudaAddressModeBorder, cudaAddressModeBorder},
                                cudaFilterModeLinear,
                                cudaReadModeNormalizedFloat};
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    CHECK(cudaCreateTextureObject(&texture, &input, &sampling, nullptr));
    CHECK(cudaCreateSurfaceObject(&surface, &output));

    rotate<<<dim3((WIDTH + 15) / 16, (HEIGHT + 15) / 16), dim3(16, 16)>>>(texture, surface,
                                                                          cosf(ANGLE), sinf(ANGLE));
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy2DFromArray(rotated, sizeof(rotated[0]), output.res.array.array, 0, 0,
                                sizeof(rotated[0]), HEIGHT, cudaMemcpyDeviceToHost));
    CHECK(cudaDestroyTextureObject(texture));
    CHECK(cudaDestroySurfaceObject(surface));
    CHECK(cudaFreeArray(input.res.array.array));
    CHECK(cudaFreeArray(output.res.array.array));

    int wrong = count_wrong();
    std::printf("rotated %d by %d pixels: %d values are wrong\n", WIDTH, HEIGHT, wrong);
    return wrong != 0;
}
