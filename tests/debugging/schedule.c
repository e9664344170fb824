/* HEDDLE_SCHEDULE: a seed gives one order, other seeds others, and correct programs still end. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/common/driver.h"

enum { ITEMS = 30, LOG_SIZE = (1 + ITEMS) * sizeof(unsigned), STREAMS = 3 };

static CUfunction kernel(const char *name) {
    static CUmodule module;
    if (module == NULL)
        module = load_ptx_file(TEST_BINARY_DIR "/orders.ptx");
    return find_kernel(module, name);
}

static void queue(const char *name, CUstream stream, void *first, void *second) {
    ASSERT_SUCCESS(
        cuLaunchKernel(kernel(name), 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){first, second}, NULL));
}

static void log_blocks(CUdeviceptr log) {
    LAUNCH(kernel("note_blocks"), ((struct launch_shape){.grid = {5, 3, 2}}), &log);
}

static void log_warps(CUdeviceptr log) {
    LAUNCH(kernel("note_warps"), LINEAR_SHAPE(1, ITEMS * 32 - 5), &log);
}

static void log_warps_after_barrier(CUdeviceptr log) {
    LAUNCH(kernel("note_warps_after_barrier"), LINEAR_SHAPE(1, ITEMS * 32), &log);
}

static void log_waiting_blocks(CUdeviceptr log) {
    CUdeviceptr sums = device_buffer((unsigned[1 + ITEMS]){1}, LOG_SIZE);
    LAUNCH(kernel("look_back"), LINEAR_SHAPE(ITEMS, 1), &log, &sums);
    ck_assert_uint_eq(((unsigned *)read_device(sums, LOG_SIZE))[ITEMS], 1 + ITEMS);
}

static void queue_on_streams(CUdeviceptr log, CUstream streams[STREAMS]) {
    ASSERT_SUCCESS(cuCtxSynchronize()); /* these streams would not wait for the log to be zeroed */
    for (unsigned i = 0; i < STREAMS; i++)
        streams[i] = new_stream(CU_STREAM_NON_BLOCKING);
    for (unsigned i = 0; i < ITEMS; i++)
        queue("note_value", streams[i % STREAMS], &log, &i);
}

static void log_streams(CUdeviceptr log) {
    queue_on_streams(log, (CUstream[STREAMS]){0});
    ASSERT_SUCCESS(cuCtxSynchronize());
    const unsigned *entries = (unsigned *)read_device(log, LOG_SIZE) + 1;
    unsigned done[STREAMS] = {0};
    for (unsigned i = 0; i < ITEMS; i++) /* each stream keeps its own order */
        ck_assert_uint_eq(entries[i] / STREAMS, done[entries[i] % STREAMS]++);
}

static void log_polled_streams(CUdeviceptr log) {
    CUstream streams[STREAMS];
    queue_on_streams(log, streams);
    for (unsigned i = 0; i < STREAMS; i++)
        while (cuStreamQuery(streams[i]) == CUDA_ERROR_NOT_READY)
            continue;
}

static const struct order {
    void (*log)(CUdeviceptr log);
    enum form form;
} orders[] = {
    {log_blocks, FORM_WIDE},
    {log_warps, FORM_WIDE},
    {log_warps, FORM_THREAD},
    {log_warps_after_barrier, FORM_WIDE},
    {log_warps_after_barrier, FORM_THREAD},
    {log_waiting_blocks, FORM_WIDE},
    {log_streams, FORM_WIDE},
    {log_polled_streams, FORM_WIDE},
};

/* In a process of its own, as the seed is read once. Each item must be in the log once. */
static const unsigned *log_under(const char *seed, const struct order *order) {
    unsigned *log = mmap(NULL, LOG_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = check_fork();
    if (child == 0) {
        setenv("HEDDLE_SCHEDULE", seed, 1);
        start_driver_in_form(order->form);
        CUdeviceptr buffer = device_buffer(NULL, LOG_SIZE);
        order->log(buffer);
        ASSERT_SUCCESS(cuMemcpyDtoH(log, buffer, LOG_SIZE));
        _exit(0);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    uint32_t seen = 0;
    for (unsigned i = 1; i <= ITEMS; i++)
        seen |= 1U << log[i];
    ck_assert_uint_eq(log[0], ITEMS);
    ck_assert_uint_eq(seen, (1U << ITEMS) - 1);
    return log;
}

START_TEST(the_seed_decides_the_order) {
    const unsigned *first = log_under("0", &orders[_i]);
    ck_assert_mem_eq(first, log_under("0", &orders[_i]), LOG_SIZE);
    ck_assert_mem_ne(first, log_under("1", &orders[_i]), LOG_SIZE);
}
END_TEST

static _Atomic unsigned *start_with_mapped_words(void) {
    setenv("HEDDLE_SCHEDULE", "7", 1);
    start_driver();
    void *words;
    ASSERT_SUCCESS(cuMemAllocHost(&words, LOG_SIZE));
    return memset(words, 0, LOG_SIZE);
}

/* Blocks so large that few are under way at once, and far more of them than that. */
START_TEST(a_long_chain_of_blocks_ends) {
    enum { BLOCKS = 500, SIZE = (1 + BLOCKS) * sizeof(unsigned) };
    start_with_mapped_words();
    CUdeviceptr log = device_buffer(NULL, SIZE);
    CUdeviceptr sums = device_buffer((unsigned[1 + BLOCKS]){1}, SIZE);
    struct launch_shape shape = {.grid = {BLOCKS}, .shared_size = 40000};
    LAUNCH(kernel("look_back"), shape, &log, &sums);
    ck_assert_uint_eq(((unsigned *)read_device(sums, SIZE))[BLOCKS], 1 + BLOCKS);
}
END_TEST

static void ask(void *word) {
    *(_Atomic unsigned *)word = 1;
}

START_TEST(kernels_may_wait_for_other_streams) {
    _Atomic unsigned *words = start_with_mapped_words();
    CUstream last = new_stream(CU_STREAM_NON_BLOCKING);
    for (unsigned i = 4; i-- > 0;)
        queue("answer", i == 3 ? last : new_stream(CU_STREAM_NON_BLOCKING), &(void *){words + i},
              &(void *){words + i + 1});
    ASSERT_SUCCESS(cuLaunchHostFunc(new_stream(CU_STREAM_NON_BLOCKING), ask, (void *)words));
    ASSERT_SUCCESS(cuStreamSynchronize(last));
    ck_assert_uint_eq(words[4], 5);
}
END_TEST

START_TEST(a_host_may_watch_mapped_memory) {
    _Atomic unsigned *words = start_with_mapped_words();
    queue("answer", NULL, (void *)&words, &(void *){words + 1});
    words[0] = 41;
    while (words[1] == 0)
        usleep(1000);
    ck_assert_uint_eq(words[1], 42);
}
END_TEST

static const char *const bad_seeds[] = {"random", "-1", "1.5", "18446744073709551616"};

START_TEST(a_bad_seed_is_refused) {
    setenv("HEDDLE_SCHEDULE", bad_seeds[_i], 1);
    struct capture capture = begin_capture(STDERR_FILENO);
    ASSERT_RESULT(cuInit(0), CUDA_ERROR_INVALID_VALUE);
    ASSERT_CONTAINS(end_capture(capture), "HEDDLE_SCHEDULE is");
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TABLE_TEST(suite, the_seed_decides_the_order, orders);
    ADD_TEST(suite, a_long_chain_of_blocks_ends);
    ADD_TEST(suite, kernels_may_wait_for_other_streams);
    ADD_TEST(suite, a_host_may_watch_mapped_memory);
    ADD_TABLE_TEST(suite, a_bad_seed_is_refused, bad_seeds);
}
