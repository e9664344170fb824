#include "tests/common/driver.h"

enum { ROUNDS = 5 };
static const unsigned block_sizes[] = {1, 48, 256};

static CUfunction load_rotate(void) {
    return find_kernel(load_ptx_file(TEST_BINARY_DIR "/grid_sync.ptx"), "rotate");
}

static unsigned largest_grid(CUfunction kernel, unsigned threads) {
    int blocks, processors;
    ASSERT_SUCCESS(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0));
    ASSERT_SUCCESS(cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    return blocks * processors;
}

static CUresult launch(CUfunction kernel, unsigned blocks, unsigned threads, CUdeviceptr ring) {
    return cuLaunchCooperativeKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, NULL,
                                     (void *[]){&ring, &(unsigned){ROUNDS}});
}

START_TEST(the_largest_grid_synchronises) {
    start_driver_in_form(_i % FORM_COUNT);
    CUfunction kernel = load_rotate();
    unsigned threads = block_sizes[_i / FORM_COUNT], blocks = largest_grid(kernel, threads);
    unsigned count = blocks * threads, *ring = test_allocate(count * sizeof(unsigned));
    for (unsigned i = 0; i < count; i++)
        ring[i] = 100 * i;
    CUdeviceptr buffer = device_buffer(ring, count * sizeof(unsigned));
    ASSERT_SUCCESS(launch(kernel, blocks, threads, buffer));
    ASSERT_SUCCESS(launch(kernel, blocks, threads, buffer));
    ring = read_device(buffer, count * sizeof(unsigned));
    for (unsigned i = 0; i < count; i++)
        if (ring[i] != 100 * ((i + 2 * ROUNDS * threads) % count) + 2 * ROUNDS)
            ck_abort_msg("thread %u of %u has %u", i, count, ring[i]);
}
END_TEST

START_TEST(a_larger_grid_is_refused) {
    start_driver();
    CUfunction kernel = load_rotate();
    ASSERT_RESULT(launch(kernel, largest_grid(kernel, 256) + 1, 256, 0),
                  CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    ASSERT_SUCCESS(cuCtxSynchronize());
}
END_TEST

START_TEST(a_plain_launch_traps_at_the_barrier) {
    start_driver();
    CUdeviceptr ring = device_buffer(NULL, 64 * sizeof(unsigned));
    struct capture errors = begin_capture(STDERR_FILENO);
    CUresult result =
        launch_and_wait(load_rotate(), LINEAR_SHAPE(2, 32), (void *[]){&ring, &(unsigned){1}});
    ASSERT_CONTAINS(end_capture(errors), "trap");
    ASSERT_RESULT(result, CUDA_ERROR_LAUNCH_FAILED);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, the_largest_grid_synchronises, FORM_COUNT * COUNT_OF(block_sizes));
    ADD_TEST(suite, a_larger_grid_is_refused);
    ADD_TEST(suite, a_plain_launch_traps_at_the_barrier);
}
