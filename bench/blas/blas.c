/* cuBLAS on heddle against the same CBLAS called directly.
 *
 *     bench-blas [gemm | gemm-large | epilogues | precisions | thin | batches | latency]...
 *
 * The sides of a comparison take turns for some rounds, and each keeps its best. A pause comes
 * before each turn, since either side's threads go on spinning for a while after their work. */
#include HEDDLE_CBLAS_HEADER
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/driver.h"
#include "bench/measure.h"
#include "blas/api/cublas.h"
#include "blas/api/cublas_lt.h"

enum { LARGEST = 4096, SAMPLES = 4, KERNEL_ELEMENTS = 1 << 22, PAUSE_MICROSECONDS = 150000 };

static const char scale_ptx[] = ".version 8.0\n.target sm_86\n.address_size 64\n"
                                ".entry scale(.param .u64 values) {\n"
                                "  .reg .b32 %r<3>; .reg .b64 %address; .reg .f32 %value;\n"
                                "  ld.param.u64 %address, [values];\n"
                                "  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x;\n"
                                "  mad.lo.u32 %r2, %r0, 256, %r1;\n"
                                "  mad.wide.u32 %address, %r2, 4, %address;\n"
                                "  ld.global.f32 %value, [%address];\n"
                                "  fma.rn.f32 %value, %value, 0.5, 1.0;\n"
                                "  st.global.f32 [%address], %value;\n"
                                "}\n";

struct bench {
    cublasHandle_t handle;
    cublasLtHandle_t light_handle;
    CUfunction kernel;
    void *a, *b, *c, *values;
    int size, batch_count;
};

/* One side of a comparison. */
struct side {
    const char *name;
    void (*call)(const struct bench *bench, const struct side *side);
    enum data_type type;
    unsigned epilogue;
    double seconds; /* for one call */
};

static const float single_one = 1, single_zero = 0;
static const double double_one = 1, double_zero = 0;

static void fill_inputs(const struct bench *bench, enum data_type type) {
    size_t count = (size_t)bench->size * bench->size * bench->batch_count;
    for (size_t index = 0; index < 2 * count; index++) {
        void *matrix = index % 2 ? bench->a : bench->b;
        int whole = (int)(index * 2654435761U >> 8 & 63) - 32;
        union {
            float value;
            uint32_t bits;
        } number = {(float)whole / 128};
        if (type == CUDA_R_32F)
            ((float *)matrix)[index / 2] = number.value;
        else if (type == CUDA_R_64F)
            ((double *)matrix)[index / 2] = number.value;
        else if (type == CUDA_R_16F)
            ((_Float16 *)matrix)[index / 2] = (_Float16)number.value;
        else if (type == CUDA_R_16BF)
            ((uint16_t *)matrix)[index / 2] = number.bits >> 16;
        else
            ((int8_t *)matrix)[index / 2] = (int8_t)whole;
    }
}

static double time_calls(const struct bench *bench, const struct side *side, int calls) {
    double start = seconds_now();
    for (int index = 0; index < calls; index++)
        side->call(bench, side);
    CHECK(cuCtxSynchronize());
    return (seconds_now() - start) / calls;
}

/* A turn is several samples, each the mean of some calls in a row. */
static void compare(const struct bench *bench, struct side *sides, size_t count, int rounds,
                    int calls) {
    const int samples = calls == 1 ? 1 : SAMPLES;
    enum data_type filled = NO_TYPE;
    for (int round = 0; round < rounds; round++) {
        for (struct side *side = sides; side < sides + count; side++) {
            if (side->type != filled)
                fill_inputs(bench, filled = side->type);
            usleep(PAUSE_MICROSECONDS);
            for (int sample = 0; sample < samples; sample++) {
                double seconds = time_calls(bench, side, calls);
                side->seconds = side->seconds == 0 ? seconds : MIN_OF(side->seconds, seconds);
            }
        }
    }
}

static void report(const char *group, int size, const struct side *side,
                   const struct side *baseline) {
    printf("%-10s %5d  %-22s %10.3f ms   %5.2f of the speed of %s\n", group, size, side->name,
           1e3 * side->seconds, baseline->seconds / side->seconds, baseline->name);
}

static void direct_gemm(const struct bench *bench, const struct side *side) {
    int n = bench->size;
    for (size_t item = 0, at = 0; item < (size_t)bench->batch_count; item++, at += (size_t)n * n) {
        if (side->type == CUDA_R_32F)
            cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1,
                        (float *)bench->a + at, n, (float *)bench->b + at, n, 0,
                        (float *)bench->c + at, n);
        else
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1,
                        (double *)bench->a + at, n, (double *)bench->b + at, n, 0,
                        (double *)bench->c + at, n);
    }
}

static void gemm(const struct bench *bench, const struct side *side) {
    int n = bench->size;
    bool is_double = side->type == CUDA_R_64F, is_integer = side->type == CUDA_R_8I;
    const void *one = is_double    ? (const void *)&double_one
                      : is_integer ? (const void *)&(int){1}
                                   : &single_one;
    CHECK(cublasGemmStridedBatchedEx(bench->handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, one,
                                     bench->a, side->type, n, n * n, bench->b, side->type, n, n * n,
                                     &double_zero, bench->c, is_integer ? CUDA_R_32I : side->type,
                                     n, n * n, bench->batch_count,
                                     is_double    ? CUBLAS_COMPUTE_64F
                                     : is_integer ? CUBLAS_COMPUTE_32I
                                                  : CUBLAS_COMPUTE_32F,
                                     CUBLAS_GEMM_DEFAULT));
}

static void plain_gemm(const struct bench *bench, const struct side *side) {
    int n = bench->size;
    if (side->type == CUDA_R_32F)
        CHECK(cublasSgemm_v2(bench->handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &single_one,
                             bench->a, n, bench->b, n, &single_zero, bench->c, n));
    else
        CHECK(cublasDgemm_v2(bench->handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &double_one,
                             bench->a, n, bench->b, n, &double_zero, bench->c, n));
}

static void kernel(const struct bench *bench, const struct side *side) {
    (void)side;
    CHECK(cuLaunchKernel(bench->kernel, KERNEL_ELEMENTS / 256, 1, 1, 256, 1, 1, 0, NULL,
                         (void *[]){(void *)&bench->values}, NULL));
}

static void kernel_and_gemm(const struct bench *bench, const struct side *side) {
    kernel(bench, side);
    plain_gemm(bench, side);
}

/* With kernels between, the product is charged all but what they take on their own. */
static void compare_gemms(struct bench *bench, int size, int rounds, int calls) {
    bench->size = size;
    for (enum data_type type = CUDA_R_32F; type <= CUDA_R_64F; type++) {
        struct side sides[] = {{"CBLAS", direct_gemm, .type = type},
                               {"cuBLAS", plain_gemm, .type = type},
                               {"kernels between", kernel_and_gemm, .type = type},
                               {"kernel", kernel, .type = type}};
        compare(bench, sides, COUNT_OF(sides), rounds, calls);
        sides[2].seconds -= sides[3].seconds;
        for (int index = 0; index < 3; index++)
            report(type == CUDA_R_32F ? "SGEMM" : "DGEMM", size, &sides[index], sides);
    }
}

static void bench_gemm(struct bench *bench) {
    compare_gemms(bench, 1024, 7, 2);
}

static void bench_large_gemm(struct bench *bench) {
    compare_gemms(bench, LARGEST, 3, 1);
}

static void matmul(const struct bench *bench, const struct side *side) {
    cublasLtMatmulDesc_t descriptor;
    cublasLtMatrixLayout_t layout;
    CHECK(cublasLtMatmulDescCreate(&descriptor, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(descriptor, CUBLASLT_MATMUL_DESC_EPILOGUE, &side->epilogue,
                                         sizeof side->epilogue));
    CHECK(cublasLtMatmulDescSetAttribute(descriptor, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bench->a,
                                         sizeof bench->a));
    CHECK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, bench->size, bench->size, bench->size));
    CHECK(cublasLtMatmul(bench->light_handle, descriptor, &single_one, bench->a, layout, bench->b,
                         layout, &single_zero, bench->c, layout, bench->c, layout, NULL, NULL, 0,
                         NULL));
    CHECK(cublasLtMatrixLayoutDestroy(layout));
    CHECK(cublasLtMatmulDescDestroy(descriptor));
}

static void bench_epilogues(struct bench *bench) {
    struct side sides[] = {{"no epilogue", matmul, .epilogue = CUBLASLT_EPILOGUE_DEFAULT},
                           {"bias and ReLU", matmul, .epilogue = CUBLASLT_EPILOGUE_RELU_BIAS},
                           {"bias and GELU", matmul, .epilogue = CUBLASLT_EPILOGUE_GELU_BIAS}};
    bench->size = 1024;
    compare(bench, sides, COUNT_OF(sides), 9, 2);
    for (size_t index = 0; index < COUNT_OF(sides); index++)
        report("epilogues", bench->size, &sides[index], sides);
}

static void bench_precisions(struct bench *bench) {
    struct side sides[] = {{"SGEMM", plain_gemm, .type = CUDA_R_32F},
                           {"f16", gemm, .type = CUDA_R_16F},
                           {"bf16", gemm, .type = CUDA_R_16BF},
                           {"int8", gemm, .type = CUDA_R_8I}};
    for (bench->size = 1024; bench->size <= LARGEST; bench->size *= 4) {
        for (size_t index = 0; index < COUNT_OF(sides); index++)
            sides[index].seconds = 0;
        compare(bench, sides, COUNT_OF(sides), bench->size == LARGEST ? 3 : 7,
                bench->size == LARGEST ? 1 : 2);
        for (size_t index = 0; index < COUNT_OF(sides); index++)
            report("precisions", bench->size, &sides[index], sides);
    }
}

/* A matrix of weights times one vector. */
static void thin_gemm(const struct bench *bench, const struct side *side) {
    int n = bench->size;
    CHECK(cublasSgemmEx(bench->handle, CUBLAS_OP_T, CUBLAS_OP_N, n, 1, n, &single_one, bench->a,
                        side->type, n, bench->b, side->type, n, &single_zero, bench->c, side->type,
                        n));
}

static void bench_thin(struct bench *bench) {
    struct side sides[] = {{"SGEMM", thin_gemm, .type = CUDA_R_32F},
                           {"f16", thin_gemm, .type = CUDA_R_16F}};
    bench->size = LARGEST;
    compare(bench, sides, COUNT_OF(sides), 3, 3);
    for (size_t index = 0; index < COUNT_OF(sides); index++)
        report("one column", bench->size, &sides[index], sides);
}

static void bench_batches(struct bench *bench) {
    static const int shapes[][2] = {{16, 10000}, {64, 600}, {256, 16}};
    for (size_t index = 0; index < COUNT_OF(shapes); index++) {
        struct side sides[] = {{"a loop over CBLAS", direct_gemm, .type = CUDA_R_32F},
                               {"strided batch", gemm, .type = CUDA_R_32F}};
        bench->size = shapes[index][0];
        bench->batch_count = shapes[index][1];
        compare(bench, sides, COUNT_OF(sides), 5, 5);
        report("batches", bench->size, &sides[0], sides);
        report("batches", bench->size, &sides[1], sides);
    }
}

enum { AXPY_LENGTH = 1 << 14, DOT_LENGTH = 1 << 10 };

static void direct_axpy(const struct bench *bench, const struct side *side) {
    (void)side;
    cblas_saxpy(AXPY_LENGTH, 1, bench->a, 1, bench->b, 1);
}

static void axpy(const struct bench *bench, const struct side *side) {
    (void)side;
    CHECK(cublasSaxpy_v2(bench->handle, AXPY_LENGTH, &single_one, bench->a, 1, bench->b, 1));
}

static void direct_dot(const struct bench *bench, const struct side *side) {
    (void)side;
    *(float *)bench->c = cblas_sdot(DOT_LENGTH, bench->a, 1, bench->b, 1);
}

static void dot(const struct bench *bench, const struct side *side) {
    (void)side;
    CHECK(cublasSdot_v2(bench->handle, DOT_LENGTH, bench->a, 1, bench->b, 1, bench->c));
}

static void bench_latency(struct bench *bench) {
    struct side sides[] = {{"AXPY", .call = direct_axpy},
                           {"AXPY", .call = axpy},
                           {"DOT", .call = direct_dot},
                           {"DOT", .call = dot}};
    bench->size = 128;
    compare(bench, sides, COUNT_OF(sides), 7, 2000);
    for (size_t index = 0; index < COUNT_OF(sides); index += 2)
        printf("%-10s %5d  CBLAS %.2f us, cuBLAS %.2f us\n", sides[index].name,
               index == 0 ? AXPY_LENGTH : DOT_LENGTH, 1e6 * sides[index].seconds,
               1e6 * sides[index + 1].seconds);
}

static const struct group {
    const char *name;
    void (*run)(struct bench *bench);
} groups[] = {{"gemm", bench_gemm},           {"gemm-large", bench_large_gemm},
              {"epilogues", bench_epilogues}, {"precisions", bench_precisions},
              {"thin", bench_thin},           {"batches", bench_batches},
              {"latency", bench_latency}};

static void *allocate(size_t size) {
    CUdeviceptr address;
    CHECK(cuMemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL));
    return memset((void *)(uintptr_t)address, 0, size);
}

static struct bench start(void) {
    const size_t size = sizeof(double) * LARGEST * LARGEST;
    struct bench bench = {0};
    CUmodule module;
    CHECK(cublasCreate_v2(&bench.handle));
    CHECK(cublasLtCreate(&bench.light_handle));
    CHECK(cuModuleLoadData(&module, scale_ptx));
    CHECK(cuModuleGetFunction(&bench.kernel, module, "scale"));
    bench.a = allocate(size);
    bench.b = allocate(size);
    bench.c = allocate(size);
    bench.values = allocate(sizeof(float) * KERNEL_ELEMENTS);
    return bench;
}

static const struct group *find_group(const char *name) {
    for (size_t index = 0; index < COUNT_OF(groups); index++)
        if (strcmp(groups[index].name, name) == 0)
            return &groups[index];
    fprintf(stderr, "usage: bench-blas [gemm | gemm-large | epilogues | precisions | thin | "
                    "batches | latency]...\n");
    exit(2);
}

int main(int count, char **words) {
    struct bench bench = start();
    for (int index = 0; index < (count > 1 ? count - 1 : (int)COUNT_OF(groups)); index++) {
        bench.batch_count = 1;
        (count > 1 ? find_group(words[index + 1]) : &groups[index])->run(&bench);
    }
    CHECK(cublasLtDestroy(bench.light_handle));
    CHECK(cublasDestroy_v2(bench.handle));
    return 0;
}
