/* Prints, as JSON, what all cores reach in plain C: memory bandwidth in GB/s for three patterns of
 * access, and single-precision GFLOP/s from FMA. Each is the best of several runs. Bytes are
 * counted as the loop names them, without the read that a store to a new line causes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "bench/measure.h"

enum { COUNT = 1 << 25, HUGE_PAGE = 2 << 20, RUNS = 9, FMA_STEPS = 1 << 22, FMA_CHAINS = 12 };

#if defined(__AVX512F__)
enum { VECTOR_SIZE = 64 };
#elif defined(__AVX__)
enum { VECTOR_SIZE = 32 };
#else
enum { VECTOR_SIZE = 16 };
#endif
typedef float vector __attribute__((vector_size(VECTOR_SIZE)));

static float *a, *b, *c;

/* Each of these returns the bytes or operations that it got through. */
static double copy(void) {
#pragma omp parallel for simd schedule(static)
    for (size_t i = 0; i < COUNT; i++)
        a[i] = b[i] + 1;
    return 2.0 * COUNT * sizeof(float);
}

static double triad(void) {
#pragma omp parallel for simd schedule(static)
    for (size_t i = 0; i < COUNT; i++)
        a[i] = b[i] + 3 * c[i];
    return 3.0 * COUNT * sizeof(float);
}

static double update(void) {
#pragma omp parallel for simd schedule(static)
    for (size_t i = 0; i < COUNT; i++)
        a[i] += 3 * b[i];
    return 3.0 * COUNT * sizeof(float);
}

/* Enough independent chains to hide the latency, and few enough to stay in registers. */
static double multiply_and_add(void) {
#pragma omp parallel
    {
        vector chains[FMA_CHAINS], half = (vector){0} + b[0] / 2;
        for (int i = 0; i < FMA_CHAINS; i++)
            chains[i] = half * (float)i;
        for (int step = 0; step < FMA_STEPS; step++)
            for (int i = 0; i < FMA_CHAINS; i++)
                chains[i] = chains[i] * half + half;
#pragma omp critical
        for (int i = 0; i < FMA_CHAINS; i++)
            ((vector *)a)[i] += chains[i];
    }
    return 2.0 * FMA_STEPS * FMA_CHAINS * count_openmp_threads() * VECTOR_SIZE / sizeof(float);
}

static double best_rate(double (*work)(void)) {
    double best = 0;
    for (int run = 0; run < RUNS; run++) {
        double start = seconds_now(), amount = work();
        best = fmax(best, amount / (seconds_now() - start));
    }
    return best / 1e9;
}

static float *make_array(void) {
    float *array = aligned_alloc(HUGE_PAGE, COUNT * sizeof(float));
    if (array == NULL)
        exit(EXIT_FAILURE);
    madvise(array, COUNT * sizeof(float), MADV_HUGEPAGE);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < COUNT; i++)
        array[i] = 1;
    return array;
}

int main(void) {
    a = make_array();
    b = make_array();
    c = make_array();
    printf("{\"cores\": %d, \"fma_gflops\": %.1f, ", count_openmp_threads(),
           best_rate(multiply_and_add));
    printf("\"bandwidth_gb_s\": {\"copy\": %.1f, \"triad\": %.1f, \"update\": %.1f}}\n",
           best_rate(copy), best_rate(triad), best_rate(update));
    return EXIT_SUCCESS;
}
