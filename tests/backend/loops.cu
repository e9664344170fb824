// Kernels that meet each of the backend's ways of rearranging loops and accesses.

#define KERNEL extern "C" __global__ void

static __device__ int block_number() {
    return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

KERNEL grid_stride(const unsigned *in, unsigned *out, int n) {
    int stride = gridDim.x * gridDim.y * gridDim.z * blockDim.x;
    for (int i = block_number() * blockDim.x + threadIdx.x; i < n; i += stride)
        out[i] += in[i] * 3 + i;
}

KERNEL grid_stride_sum(const unsigned *in, unsigned *out, int n) {
    int stride = gridDim.x * gridDim.y * gridDim.z * blockDim.x;
    unsigned sum = 0;
    for (int i = block_number() * blockDim.x + threadIdx.x; i < n; i += stride)
        sum += in[i];
    atomicAdd(out, sum);
}

KERNEL grid_stride_shared_sum(const unsigned *in, unsigned *out, int n) {
    __shared__ unsigned sums[1024];
    int stride = gridDim.x * gridDim.y * gridDim.z * blockDim.x;
    sums[threadIdx.x] = 0;
    for (int i = block_number() * blockDim.x + threadIdx.x; i < n; i += stride)
        sums[threadIdx.x] += in[i];
    __syncthreads();
    for (int i = 0; threadIdx.x == 0 && i < blockDim.x; i++)
        atomicAdd(out, sums[i]);
}

// The unrolled loop starts at one of four distances from the thread's own index.
KERNEL suffix_sums(const unsigned *in, unsigned *out, int n) {
    int i = block_number() * blockDim.x + threadIdx.x;
    unsigned sum = 0;
    for (int j = i; j < min(n, i / 64 * 64 + 100); j++)
        sum += in[j];
    if (i < n)
        out[i] = sum;
}

KERNEL chase(const unsigned *in, unsigned *out, int n) {
    int i = block_number() * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    const unsigned short *halves = (const unsigned short *)in;
    unsigned second = in[halves[in[i] & 1] & (n > 1)];
    atomicAdd(&out[halves[2 * (in[i] % n)] & (n > 1)], second + in[in[i] % n]);
}

KERNEL swap_fields(const uint4 *in, uint4 *out, int n) {
    int i = block_number() * blockDim.x + threadIdx.x;
    if (i < n / 4)
        out[i] = make_uint4(in[i].w, in[i].z, in[i].y, in[i].x);
}

KERNEL rotate_triples(const unsigned *in, unsigned *out, int n) {
    int i = block_number() * blockDim.x + threadIdx.x;
    if (i >= n / 3)
        return;
    unsigned x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];
    out[3 * i] = y;
    out[3 * i + 1] = z;
    out[3 * i + 2] = x;
}

// One thread for each row, with rows as long as only the launch knows.
KERNEL row_hashes(const unsigned *in, unsigned *out, int n) {
    int i = block_number() * blockDim.x + threadIdx.x, length = n % 7 + 9;
    if (i >= n / length)
        return;
    unsigned hash = 0;
    for (int j = 0; j < length; j++)
        hash = hash * 31 + in[i * length + j];
    out[i] = hash;
}

__device__ unsigned table[4] = {3, 5, 7, 11};

KERNEL divide_and_clamp(const unsigned *in, unsigned *out, int n) {
    int i = block_number() * blockDim.x + threadIdx.x, width = n / 9 + 1;
    if (i < n)
        out[(i + width) % n] = in[i / width] * table[in[i] & 3] + in[i % width] + in[max(i - 3, 0)];
}

KERNEL number(unsigned *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = i;
}

// Block 0 keeps writing pairs of equal halves, and the other blocks count those that differ.
KERNEL tear_pairs(ulonglong2 *pairs, unsigned *torn, int rounds) {
    ulonglong2 *pair = &pairs[threadIdx.x];
    for (unsigned long long round = 0, x, y; round < rounds; round++) {
        if (blockIdx.x == 0) {
            asm volatile("st.relaxed.gpu.v2.b64 [%0], {%1, %1};" ::"l"(pair), "l"(round));
        } else {
            asm volatile("ld.relaxed.gpu.v2.b64 {%0, %1}, [%2];" : "=l"(x), "=l"(y) : "l"(pair));
            if (x != y)
                atomicAdd(torn, 1);
        }
    }
}

KERNEL rows(const unsigned *in, unsigned *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    int i = (blockIdx.z * height + y) * width + x;
    out[i] += in[i] + (x > 0 ? 2 * in[i - 1] : 0) + (y > 0 ? 3 * in[i - width] : 0);
}

KERNEL unsigned_index(unsigned *array, unsigned first) {
    array[first + threadIdx.x] += threadIdx.x + 1;
}

KERNEL signed_index(unsigned *array, unsigned first) {
    array[(int)(first + threadIdx.x)] += threadIdx.x + 1;
}
