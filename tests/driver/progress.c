/* Work that waits for other work ends. Each test runs on all cores, and then on one. */
#include <pthread.h>
#include <sched.h>

#include "tests/driver/kernels.h"

enum { CORE_COUNTS = 2, STREAMS = 6, THREADS = 4, ROUNDS = 300, WORDS = 1 << 13 };

static void start_on_cores(int turn) {
    if (turn == 1)
        use_one_core();
    start_driver();
}

static void queue_relay(CUfunction relay, CUstream stream, _Atomic uint32_t *awaited,
                        _Atomic uint32_t *signal) {
    ASSERT_SUCCESS(QUEUE(relay, 1, 1, stream, (void *)&awaited, (void *)&signal));
}

START_TEST(work_runs_though_nobody_synchronises) {
    start_on_cores(_i);
    _Atomic uint32_t *flags = new_flags(2);
    queue_relay(test_kernel("relay"), NULL, flags, flags + 1);
    flags[0] = 1;
    while (flags[1] == 0)
        sched_yield();
    ASSERT_SUCCESS(cuCtxSynchronize());
}
END_TEST

/* Each kernel waits for the one queued after it, in a stream that is less urgent. */
START_TEST(a_kernel_waits_for_another_stream) {
    start_on_cores(_i);
    CUfunction relay = test_kernel("relay");
    _Atomic uint32_t *flags = new_flags(STREAMS + 1);
    CUstream streams[STREAMS];
    flags[STREAMS] = 1;
    for (int i = 0; i < STREAMS; i++) {
        ASSERT_SUCCESS(cuStreamCreateWithPriority(&streams[i], 0, i - STREAMS));
        queue_relay(relay, streams[i], flags + i + 1, flags + i);
    }
    ASSERT_SUCCESS(cuStreamSynchronize(streams[0]));
    ck_assert_uint_eq(flags[0], 1);
}
END_TEST

/* If the host helped with the first kernel, it would never get to release it. */
START_TEST(the_host_helps_only_with_what_it_awaits) {
    start_on_cores(_i);
    CUfunction relay = test_kernel("relay");
    _Atomic uint32_t *flags = new_flags(4);
    CUstream waiting = new_stream(0), other = new_stream(0);
    flags[2] = 1;
    queue_relay(relay, waiting, flags, flags + 1);
    queue_relay(relay, other, flags + 2, flags + 3);
    ASSERT_SUCCESS(cuStreamSynchronize(other));
    ck_assert(flags[1] == 0 && flags[3] == 1);
    flags[0] = 1;
    ASSERT_SUCCESS(cuStreamSynchronize(waiting));
}
END_TEST

START_TEST(a_block_waits_for_an_earlier_one) {
    start_on_cores(_i);
    _Atomic uint32_t *words = new_flags(2001), *first = words + 1;
    int distance = -1;
    words[0] = 1;
    LAUNCH(test_kernel("chain"), LINEAR_SHAPE(2000, 1), (void *)&first, &distance);
    ck_assert_uint_eq(words[2000], 2001);
}
END_TEST

/* On a GPU this ends, as long as all the blocks are resident at once. */
START_TEST(a_block_waits_for_a_later_one_that_fits_beside_it) {
    start_on_cores(_i);
    CUfunction chain = test_kernel("chain");
    int distance = 1, blocks, processors;
    ASSERT_SUCCESS(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, chain, 1, 0));
    ASSERT_SUCCESS(cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    blocks *= MIN_OF(processors, 4);
    _Atomic uint32_t *words = new_flags(blocks + 1);
    words[blocks] = 1;
    LAUNCH(chain, LINEAR_SHAPE(blocks, 1), (void *)&words, &distance);
    ck_assert_uint_eq(words[0], blocks + 1);
}
END_TEST

START_TEST(a_host_far_ahead_of_its_stream_loses_nothing) {
    start_on_cores(_i);
    CUfunction kernel = test_kernel("update");
    CUdeviceptr data = device_buffer(NULL, 4);
    uint32_t one = 1, expected = 0;
    _Atomic uint32_t *gate = hold_stream(NULL);
    for (uint32_t i = 0; i < 10000; i++) {
        *gate = i >= 4000;
        if (QUEUE(kernel, 1, 1, NULL, &data, &one, &i) != CUDA_SUCCESS)
            ck_abort_msg("launch %u failed", i);
        expected = 3 * expected + i;
    }
    ck_assert_uint_eq(read_word(data), expected);
}
END_TEST

START_TEST(a_fault_ends_the_kernels_that_wait_for_it) {
    start_on_cores(_i);
    CUfunction relay = test_kernel("relay");
    _Atomic uint32_t *flags = new_flags(2);
    struct capture capture = begin_capture(STDERR_FILENO);
    queue_relay(relay, new_stream(0), flags, flags + 1);
    queue_relay(relay, new_stream(0), NULL, flags);
    ASSERT_RESULT(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    end_capture(capture);
    ck_assert_uint_eq(flags[1], 0);
}
END_TEST

struct client {
    pthread_t thread;
    CUcontext context;
    CUfunction kernel;
    uint64_t seed;
    int failures;
};

static bool run_round(struct client *client, CUevent event) {
    CUstream own, streams[] = {NULL, CU_STREAM_PER_THREAD, NULL};
    uint32_t n = 1 + next_random(&client->seed) % WORDS, start = n % 100, last;
    CUdeviceptr data;
    unsigned failed = cuStreamCreate(&own, n % 2);
    streams[2] = own;
    CUstream first = streams[n % 3], second = streams[n / 3 % 3];
    failed |= cuMemAllocAsync(&data, 4 * n, first);
    failed |= cuMemsetD32Async(data, start, n, first);
    failed |= cuEventRecord(event, first);
    failed |= cuStreamWaitEvent(second, event, 0);
    failed |= QUEUE(client->kernel, n / 32 + 1, 32, second, &data, &n, &n);
    failed |= cuMemcpyDtoHAsync(&last, data + 4 * (n - 1), 4, second);
    failed |= n % 5 ? cuMemFreeAsync(data, second) : cuMemFree(data);
    failed |= cuStreamDestroy(own);
    return failed == 0 && last == 3 * start + (n - 1) + n;
}

static void *run_client(void *argument) {
    struct client *client = argument;
    CUevent event;
    CUmodule module;
    client->failures = cuCtxSetCurrent(client->context) | cuEventCreate(&event, 0);
    client->failures |= cuModuleLoad(&module, KERNELS_PATH);
    for (int i = 0; i < ROUNDS; i++)
        client->failures += !run_round(client, event);
    client->failures |= cuModuleUnload(module);
    return NULL;
}

START_TEST(host_threads_share_a_context) {
    start_on_cores(_i);
    struct client clients[THREADS], model = {.kernel = test_kernel("update")};
    ASSERT_SUCCESS(cuCtxGetCurrent(&model.context));
    for (int i = 0; i < THREADS; i++) {
        clients[i] = model;
        clients[i].seed = i;
        ck_assert_int_eq(pthread_create(&clients[i].thread, NULL, run_client, &clients[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(clients[i].thread, NULL);
        ck_assert_int_eq(clients[i].failures, 0);
    }
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, work_runs_though_nobody_synchronises, CORE_COUNTS);
    add_loop_test(suite, a_kernel_waits_for_another_stream, CORE_COUNTS);
    add_loop_test(suite, the_host_helps_only_with_what_it_awaits, CORE_COUNTS);
    add_loop_test(suite, a_block_waits_for_an_earlier_one, CORE_COUNTS);
    add_loop_test(suite, a_block_waits_for_a_later_one_that_fits_beside_it, CORE_COUNTS);
    add_loop_test(suite, a_host_far_ahead_of_its_stream_loses_nothing, CORE_COUNTS);
    add_loop_test(suite, a_fault_ends_the_kernels_that_wait_for_it, CORE_COUNTS);
    add_loop_test(suite, host_threads_share_a_context, CORE_COUNTS);
}
