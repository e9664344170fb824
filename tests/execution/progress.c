/* Forward progress, as GPUs give it from sm_70 on. Each test runs on one core and on all. */
#include <stdlib.h>

#include "tests/execution/cases.h"
#include "tests/execution/topics.h"

static uint32_t spin_lock_among_lanes(struct thread t) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < t.count; i++)
        total += input_at(t, i);
    return total;
}

static uint32_t lane_waits_for_its_neighbour(struct thread t) {
    return t.lane % 2 == t.block % 2 ? lane_input(t, t.lane ^ 1) | 1 : 0;
}

static uint32_t threads_take_turns_from_the_last(struct thread t) {
    return t.index + 1 < t.count ? input_at(t, t.index + 1) : 0;
}

static uint32_t groups_pass_on_a_vote(struct thread t) {
    uint32_t later = 0;
    for (uint32_t index = (t.index | 7) + 1; index < t.count; index++)
        later += ((input_at(t, index) & 1) << index % 8) + (index % 8 == 0);
    return later;
}

static uint32_t sum_in_group(struct thread t, uint32_t size) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < size; i++)
        total += lane_input(t, t.lane ^ i);
    return total;
}

static uint32_t masks_change_between_locks(struct thread t) {
    return sum_in_group(t, 16);
}

static uint32_t warp_meets_between_locks(struct thread t) {
    return sum_in_group(t, 32);
}

static uint32_t flag_passed_between_warps(struct thread t) {
    return t.index < 32 ? input_at(t, t.count - 1) : 0;
}

static uint32_t block_waits_for_the_one_before(struct thread t) {
    uint32_t total = 0;
    for (uint32_t blocks = t.block + 1; blocks > 0; blocks--) {
        t.block = blocks - 1;
        total += input_at(t, 0) % 100 + 1;
    }
    return total;
}

static uint32_t block_polls_for_a_later_block(struct thread t) {
    return t.shape.grid[0] - 1 - t.block;
}

static uint32_t clocks_advance(struct thread t) {
    (void)t;
    return 1;
}

static const struct kernel_case cases[] = {
    CASE(spin_lock_among_lanes, WHOLE_WARPS),
    {"spin_lock_in_shared_memory", spin_lock_among_lanes, FULL_BLOCK},
    CASE(lane_waits_for_its_neighbour, WHOLE_WARPS),
    CASE(threads_take_turns_from_the_last, WHOLE_WARPS),
    CASE(groups_pass_on_a_vote, WHOLE_WARPS),
    CASE(masks_change_between_locks, WHOLE_WARPS),
    CASE(warp_meets_between_locks, WHOLE_WARPS),
    CASE(flag_passed_between_warps, WHOLE_WARPS),
    CASE(block_waits_for_the_one_before, MANY_BLOCKS),
    CASE(block_polls_for_a_later_block, WHOLE_WARPS),
    CASE(clocks_advance, WHOLE_WARPS),
};

/* The first half of a test's `turns` are on one core. Returns the turn within its half. */
static int choose_cores(int turn, int turns) {
    if (turn < turns)
        use_one_core();
    return turn % turns;
}

START_TEST(waits_end) {
    check_case(cases, choose_cores(_i, COUNT_OF(cases) * FORM_COUNT));
}
END_TEST

/* Other compilers and flags may leave calls and branches that rule it out. */
START_TEST(waits_keep_the_wide_form) {
    setenv("HEDDLE_LOG", "jit", 1);
    struct capture log = begin_capture(STDERR_FILENO);
    check_case(cases, _i * FORM_COUNT + FORM_WIDE);
    ASSERT_CONTAINS(end_capture(log), "wide form");
}
END_TEST

START_TEST(resident_blocks_wait_for_each_other) {
    start_turn(choose_cores(_i, FORM_COUNT));
    CUfunction kernel = find_kernel(load_kernels(), "rotate_among_blocks");
    int processors, resident;
    ASSERT_SUCCESS(cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    ASSERT_SUCCESS(cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, 64, 0));
    ck_assert_int_gt(resident, 1);
    uint32_t blocks = (uint32_t)(processors * resident);
    uint32_t *words = buffer_before_guard(NULL, 4 * blocks * sizeof *words);
    CUdeviceptr arrivals = device_buffer(NULL, sizeof(uint32_t));
    LAUNCH(kernel, LINEAR_SHAPE(blocks, 64), &words, &arrivals);
    for (uint32_t i = 0; i < blocks; i++)
        ck_assert_uint_eq(words[3 * blocks + i],
                          i + 3 * ((i + 1) % blocks) + 3 * ((i + 2) % blocks) + (i + 3) % blocks);
}
END_TEST

static void launch_answer(CUfunction kernel, const uint32_t *flag, uint32_t *answer) {
    CUstream stream;
    ASSERT_SUCCESS(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    ASSERT_SUCCESS(
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&flag, &answer}, NULL));
}

START_TEST(kernels_wait_for_other_streams) {
    enum { STREAMS = 6 };
    start_turn(choose_cores(_i, FORM_COUNT));
    CUfunction kernel = find_kernel(load_kernels(), "answer_flag");
    uint32_t *flags = buffer_before_guard(NULL, STREAMS * sizeof *flags);
    for (int i = 0; i < STREAMS; i++)
        launch_answer(kernel, i + 1 < STREAMS ? &flags[i + 1] : NULL, &flags[i]);
    ASSERT_SUCCESS(cuCtxSynchronize());
    ck_assert_uint_eq(flags[0], STREAMS);
}
END_TEST

START_TEST(kernel_and_host_wait_for_each_other) {
    start_turn(choose_cores(_i, FORM_COUNT));
    uint32_t *words = buffer_before_guard(NULL, 2 * sizeof *words);
    launch_answer(find_kernel(load_kernels(), "answer_flag"), &words[0], &words[1]);
    __atomic_store_n(&words[0], 41, __ATOMIC_RELEASE);
    while (__atomic_load_n(&words[1], __ATOMIC_ACQUIRE) == 0)
        usleep(100);
    ck_assert_uint_eq(words[1], 42);
    ASSERT_SUCCESS(cuCtxSynchronize());
}
END_TEST

void add_progress_tests(Suite *suite) {
    add_loop_test(suite, waits_end, 2 * COUNT_OF(cases) * FORM_COUNT);
    if (getenv("KERNEL_VARIANT") == NULL)
        ADD_TABLE_TEST(suite, waits_keep_the_wide_form, cases);
    add_loop_test(suite, resident_blocks_wait_for_each_other, 2 * FORM_COUNT);
    add_loop_test(suite, kernels_wait_for_other_streams, 2 * FORM_COUNT);
    add_loop_test(suite, kernel_and_host_wait_for_each_other, 2 * FORM_COUNT);
}
