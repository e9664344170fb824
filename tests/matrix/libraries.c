/* cuda::barrier, cuda::pipeline and memcpy_async, as nvcc compiles them in pipelines.cu. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/common/driver.h"

enum { TILE = 64, TILES = 7 };

static const char *const kernels[] = {"with_barrier", "with_pipeline", "with_roles"};

START_TEST(tiles_arrive_whole) {
    setenv("HEDDLE_LOG", "jit", 1);
    start_driver_in_form(_i % FORM_COUNT);
    int numbers[TILES * TILE], reversed[TILES * TILE];
    for (int i = 0; i < TILES * TILE; i++)
        numbers[i] = reversed[i ^ (TILE - 1)] = i + 1;
    void *in = buffer_before_guard(numbers, sizeof numbers);
    void *out = buffer_before_guard(NULL, sizeof numbers);
    CUmodule module = load_ptx_file(TEST_BINARY_DIR "/pipelines.ptx");
    struct capture capture = begin_capture(STDERR_FILENO);
    LAUNCH(find_kernel(module, kernels[_i / FORM_COUNT]), LINEAR_SHAPE(1, TILE), &in, &out,
           &(int){TILES});
    const char *log = end_capture(capture);
    ck_assert_mem_eq(out, reversed, sizeof reversed);
    if (_i % FORM_COUNT == FORM_WIDE)
        ASSERT_CONTAINS(log, "wide form");
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, tiles_arrive_whole, COUNT_OF(kernels) * FORM_COUNT);
}
