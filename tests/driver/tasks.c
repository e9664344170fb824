/* What the core offers to the other fronts alone: chiefly native code as a stream command. */
#include <fenv.h>

#include "runtime/core/core.h"
#include "tests/driver/kernels.h"

enum { ITEMS = 100003 };

struct marking {
    uint32_t *items;
    uint32_t addend;
    enum status status;
};

static void mark_range(void *data, uint64_t first, uint64_t count) {
    const struct marking *marking = data;
    for (uint64_t i = first; i < first + count; i++)
        marking->items[i] += marking->addend + (fegetround() != FE_TONEAREST);
}

static enum status mark_all(const void *payload) {
    struct marking marking = *(const struct marking *)payload;
    heddle_parallel_for(ITEMS, marking.addend % 2 ? 0 : 2, mark_range, &marking);
    return marking.status;
}

static struct task task_for(const struct marking *marking) {
    return (struct task){
        .name = "mark", .run = mark_all, .payload = marking, .payload_size = sizeof(*marking)};
}

START_TEST(a_parallel_loop_covers_each_item_once) {
    if (_i == 1)
        use_one_core();
    start_driver();
    struct marking marking = {.items = test_allocate(ITEMS * sizeof(uint32_t))};
    struct task task = task_for(&marking);
    fesetround(FE_UPWARD);
    for (marking.addend = 1; marking.addend <= 100; marking.addend++) {
        task.is_short = marking.addend % 3 == 0;
        task.wait = marking.addend % 10 == 0;
        ck_assert_int_eq(heddle_task_submit(NULL, &task), STATUS_OK);
    }
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    for (size_t i = 0; i < ITEMS; i++)
        if (marking.items[i] != 5050)
            ck_abort_msg("item %zu is %u", i, marking.items[i]);
}
END_TEST

START_TEST(a_short_task_waits_its_turn_and_its_failure_sticks) {
    start_driver();
    struct marking marking = {test_allocate(ITEMS * sizeof(uint32_t)), 1, STATUS_OUT_OF_MEMORY};
    struct task task = task_for(&marking);
    task.is_short = true;
    _Atomic uint32_t *gate = hold_stream(new_stream(0));
    ck_assert_int_eq(heddle_task_submit(NULL, &task), STATUS_OK);
    ck_assert_uint_eq(marking.items[0], 0);
    *gate = 1;
    ASSERT_RESULT(cuCtxSynchronize(), CUDA_ERROR_OUT_OF_MEMORY);
    ck_assert_uint_eq(marking.items[0], 1);
}
END_TEST

/* As nvcc's exit handler does, in a program that leaves a kernel waiting for the host. */
START_TEST(a_library_is_abandoned_without_waiting_for_the_host) {
    start_driver();
    CUlibrary library;
    CUkernel relay;
    _Atomic uint32_t *awaited = new_flags(1), *signal = new_flags(1);
    ASSERT_SUCCESS(cuLibraryLoadFromFile(&library, KERNELS_PATH, NULL, NULL, 0, NULL, NULL, 0));
    ASSERT_SUCCESS(cuLibraryGetKernel(&relay, library, "relay"));
    ASSERT_SUCCESS(QUEUE((CUfunction)relay, 1, 1, NULL, (void *)&awaited, (void *)&signal));
    heddle_library_abandon((struct library *)library);
    *awaited = 1;
    ASSERT_SUCCESS(cuCtxSynchronize());
    ck_assert_uint_eq(*signal, 1);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, a_parallel_loop_covers_each_item_once, 2);
    ADD_TEST(suite, a_library_is_abandoned_without_waiting_for_the_host);
    ADD_TEST(suite, a_short_task_waits_its_turn_and_its_failure_sticks);
}
