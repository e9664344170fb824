/* Times vector-math's kernels (launch and synchronise) against the same loops in C, on the same
 * memory. The two take turns, and the first and last turns check a result. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/driver.h"
#include "bench/measure.h"
#include "bench/vector-math/loops.h"
#include "support/macros.h"

enum { BLOCK_SIZE = 256, TURNS = 7, MOST_CALLS = 1000, START_LIMIT_MS = 200 };

/* Longer than OpenMP's or heddle's idle workers spin, so that neither takes the other's cores. */
enum { SETTLE_MICROSECONDS = 50000 };

static const struct size {
    int log2_count, calls; /* in one turn */
    double target;
} sizes[] = {{24, 7, 1.1}, {16, MOST_CALLS, 1.5}};

static struct operands data = {.scalar = 1.0009765625f};

/* What `out` holds after one call, if it held y. */
static double saxpy_result(double x, double y) {
    return data.scalar * x + y;
}

static double multiply_result(double x, double y) {
    return x * y;
}

static double exp_result(double x, double y) {
    (void)y;
    return exp(x - data.scalar);
}

static double normalize_result(double x, double y) {
    (void)x;
    return y / data.scalar;
}

static struct kernel {
    const char *name;
    void (*loop)(struct operands operands);
    double (*result)(double x, double y);
    void *arguments[4];
    CUfunction function;
} kernels[] = {
    {"saxpy", saxpy_loop, saxpy_result,
     .arguments = {&data.x, &data.out, &data.scalar, &data.count}},
    {"elementwise_mul", multiply_loop, multiply_result,
     .arguments = {&data.x, &data.y, &data.out, &data.count}},
    {"softmax_exp", exp_loop, exp_result,
     .arguments = {&data.x, &data.out, &data.scalar, &data.count}},
    {"softmax_normalize", normalize_loop, normalize_result,
     .arguments = {&data.out, &data.scalar, &data.count}},
};

enum side { SIDE_HEDDLE, SIDE_C, SIDE_COUNT };

static void call(struct kernel *kernel, enum side side) {
    if (side == SIDE_C) {
        kernel->loop(data);
        return;
    }
    CHECK(cuLaunchKernel(kernel->function, data.count / BLOCK_SIZE, 1, 1, BLOCK_SIZE, 1, 1, 0, NULL,
                         kernel->arguments, NULL));
    CHECK(cuCtxSynchronize());
}

static void check_one_call(struct kernel *kernel, enum side side) {
    for (size_t i = 0; i < data.count; i++)
        data.out[i] = data.y[i];
    call(kernel, side);
    for (size_t i = 0; i < data.count; i++) {
        double expected = kernel->result(data.x[i], data.y[i]);
        if (!(fabs(data.out[i] - expected) <= 1e-6 * expected)) {
            fprintf(stderr, "%s in %s: element %zu is %.9g, not %.9g\n", kernel->name,
                    side == SIDE_C ? "C" : "heddle", i, data.out[i], expected);
            exit(EXIT_FAILURE);
        }
    }
}

static double take_turn(struct kernel *kernel, enum side side, int calls, bool checks) {
    usleep(SETTLE_MICROSECONDS);
    if (checks)
        check_one_call(kernel, side);
    double times[MOST_CALLS];
    for (int i = 0; i < calls; i++) {
        double start = seconds_now();
        call(kernel, side);
        times[i] = seconds_now() - start;
    }
    return median(times, calls);
}

static void compare(struct kernel *kernel, const struct size *size) {
    data.count = 1u << size->log2_count;
    double times[SIDE_COUNT][TURNS];
    for (int turn = 0; turn < TURNS; turn++)
        for (enum side side = 0; side < SIDE_COUNT; side++)
            times[side][turn] =
                take_turn(kernel, side, size->calls, turn == 0 || turn == TURNS - 1);

    printf("%-18s     2^%d", kernel->name, size->log2_count);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double middle = median(times[side], TURNS); /* which sorts them */
        printf(" %10.1f %10.1f", 1e6 * times[side][0], 1e6 * middle);
    }
    double ratio = times[SIDE_HEDDLE][0] / times[SIDE_C][0];
    printf(" %6.2f %6.1f%s\n", ratio, size->target, ratio > size->target ? "  missed" : "");
    fflush(stdout);
}

static float *make_array(size_t count, unsigned period) {
    CUdeviceptr address;
    CHECK(cuMemAllocManaged(&address, count * sizeof(float), CU_MEM_ATTACH_GLOBAL));
    float *array = (float *)address;
    for (size_t i = 0; i < count; i++)
        array[i] = 0.5f + (float)(i % period) / (float)period;
    return array;
}

static void time_start(void) {
    data.count = BLOCK_SIZE;
    double start = seconds_now();
    CUmodule module;
    CHECK(cuModuleLoad(&module, KERNELS_PTX));
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        CHECK(cuModuleGetFunction(&kernels[i].function, module, kernels[i].name));
        call(&kernels[i], SIDE_HEDDLE);
    }
    double elapsed = 1e3 * (seconds_now() - start);
    printf("Loading the module and first launching all four: %.0f ms (target %d)%s\n\n", elapsed,
           START_LIMIT_MS, elapsed > START_LIMIT_MS ? "  missed" : "");
}

int main(void) {
    setenv("HEDDLE_CACHE_MIB", "0", 1); /* the first launches must compile */
    start_driver();
    size_t count = (size_t)1 << sizes[0].log2_count;
    data.x = make_array(count, 1021);
    data.y = make_array(count, 509);
    data.out = make_array(count, 1);
    time_start();

    printf("Microseconds for a call on %d cores, in the best and the median of %d turns\n",
           count_openmp_threads(), TURNS);
    printf("%-18s %8s %10s %10s %10s %10s %6s %6s\n", "kernel", "elements", "heddle", "median", "C",
           "median", "ratio", "target");
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t k = 0; k < COUNT_OF(kernels); k++)
            compare(&kernels[k], &sizes[i]);
    return EXIT_SUCCESS;
}
