/* The kernel of samples/tensor_core_gemm.cu against the host's SGEMM, on the same numbers and the
 * same cores. docs/matrix.md has the commands. */
#include HEDDLE_CBLAS_HEADER
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/driver.h"
#include "bench/measure.h"

enum { N = 1024, COUNT = N * N, TILE = 128, THREADS = 256, ROUNDS = 3, REPEATS = 8 };

static float factors[2][COUNT], plain_product[COUNT], product[COUNT];
static _Float16 halves[2][COUNT];
static CUdeviceptr a, b, c;
static CUfunction kernel;

static void run_sgemm(void) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, factors[0], N, factors[1], N,
                0, plain_product, N);
}

static void run_kernel(void) {
    void *arguments[] = {&a, &b, &c, &(int){N}};
    CHECK(cuLaunchKernel(kernel, N / TILE, N / TILE, 1, THREADS, 1, 1, 0, NULL, arguments, NULL));
    CHECK(cuCtxSynchronize());
}

static void keep_best(void (*run)(void), double *best) {
    usleep(300000); /* until the other side's idle threads have stopped spinning */
    for (int i = 0; i < REPEATS; i++) {
        double start = seconds_now();
        run();
        double rate = 2e-9 * N * COUNT / (seconds_now() - start);
        *best = rate > *best ? rate : *best;
    }
}

static void prepare(const char *path) {
    CUmodule module;
    start_driver();
    CHECK(cuModuleLoad(&module, path));
    CHECK(cuModuleGetFunction(&kernel, module, "gemm"));
    for (unsigned i = 0; i < 2 * COUNT; i++) { /* whole numbers, so that both sides are exact */
        factors[i % 2][i / 2] = (float)(i * 2654435761U >> 28) - 8;
        halves[i % 2][i / 2] = (_Float16)factors[i % 2][i / 2];
    }
    CHECK(cuMemAlloc(&a, sizeof halves));
    CHECK(cuMemAlloc(&c, sizeof product));
    CHECK(cuMemcpyHtoD(a, halves, sizeof halves));
    b = a + sizeof halves[0];
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: bench-matrix TENSOR_CORE_GEMM.ptx\n", stderr);
        return 2;
    }
    prepare(argv[1]);
    double sgemm = 0, mma = 0;
    for (int round = 0; round < ROUNDS; round++) {
        keep_best(run_sgemm, &sgemm);
        keep_best(run_kernel, &mma);
    }
    CHECK(cuMemcpyDtoH(product, c, sizeof product));
    for (size_t i = 0; i < COUNT; i++) {
        if (product[i] != plain_product[i]) {
            fprintf(stderr, "element %zu is %g, not %g\n", i, product[i], plain_product[i]);
            return 1;
        }
    }
    printf("f16 mma %.1f GFLOP/s, SGEMM %.1f GFLOP/s, ratio %.2f\n", mma, sgemm, mma / sgemm);
    return 0;
}
