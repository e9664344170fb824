#include "case.cuh"

extern "C" __global__ void print_conversions(int *results, int minus_five, const char *no_text) {
    long long wide = minus_five * (1LL << 40);
    results[0] = printf("plain 100%%\n");
    results[1] = printf("%d %5u %-4x| %#o %+i %03X %c\n", minus_five, 7u, 255, 8, 1, 10, 'z');
    printf("%hd %hhu %ld %d %llu %zu\n", 65535, 257, (long)wide, 1, 1ULL << 63, sizeof wide);
    printf("%d %f %.2e %g %8.3f %a\n", 1, 0.5f, 1234.5, 1e-7, 1.0 * minus_five, 1.0);
    printf("%s|%.2s|%6s|%s|%p\n", "text", "text", "ab", no_text, (void *)0x1234);
    printf("%*d|%*d|%.*f\n", 4, 1, minus_five, 2, 1, 0.75);
    results[2] = printf(no_text, 0);
}

extern "C" __global__ void print_from_some_threads() {
    __shared__ char shared_text[2];
    char local_text[] = {(char)('a' + threadIdx.x % 26), 0};
    shared_text[0] = 'S';
    shared_text[1] = 0;
    __syncthreads();
    if (threadIdx.x % 3 == 0)
        printf("<%d.%d%s%s>\n", blockIdx.x, threadIdx.x, local_text, shared_text);
}

extern "C" __global__ void print_wide_lines() {
    printf("%999d\n", threadIdx.x);
}

extern "C" __global__ void assert_below(uint32_t limit) {
    assert(blockIdx.x * blockDim.x * blockDim.y + threadIdx.y * blockDim.x + threadIdx.x < limit);
}

CASE(heap_blocks_are_distinct) {
    uint32_t count = t.x % 20 + 1, total = 0;
    volatile uint32_t *words = (uint32_t *)malloc(count * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        words[i] = t.x;
    __syncthreads();
    for (uint32_t i = 0; i < count; i++)
        total += words[i];
    total += (uintptr_t)words % 16;
    free((void *)words);
    return total;
}

extern "C" __global__ void allocate_each(void **addresses, size_t size) {
    addresses[threadIdx.x] = malloc(size);
}

extern "C" __global__ void free_each(void **addresses) {
    free(addresses[threadIdx.x]);
}
