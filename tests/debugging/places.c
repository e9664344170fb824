/* Faults and timeouts say where they happened. */
#include <stdlib.h>

#include "tests/common/driver.h"
#include "tests/debugging/lines.h"

enum { THREADS = 64, COUNT = 3 * THREADS - 5 };

static char *errors_of(CUfunction kernel, unsigned blocks, void **arguments, CUresult expected) {
    struct capture capture = begin_capture(STDERR_FILENO);
    CUresult result = launch_and_wait(kernel, LINEAR_SHAPE(blocks, THREADS), arguments);
    char *errors = end_capture(capture);
    ASSERT_RESULT(result, expected);
    return errors;
}

static CUfunction kernel_with_lines(const char *name) {
    return find_kernel(load_ptx_file(TEST_BINARY_DIR "/lines.ptx"), name);
}

/* The last warp is partly idle, so an access there takes its slow path. */
static const struct fault_case {
    int out_count, offset;
    const char *comment, *block;
} faults[] = {

    {COUNT, 1, "load", "block (2,0,0)"},
    {COUNT - 1, 0, "store", "block (2,0,0)"},
    {THREADS - 1, 0, "store", "block ("},
};

START_TEST(a_fault_names_its_block_and_line) {
    const struct fault_case *fault = &faults[_i / FORM_COUNT];
    start_driver_in_form(_i % FORM_COUNT);
    int *in = buffer_before_guard(NULL, COUNT * sizeof *in);
    int *out = buffer_before_guard(NULL, fault->out_count * sizeof *out);
    int offset = fault->offset, n = COUNT;
    char *errors = errors_of(kernel_with_lines("copy_twice"), 3, (void *[]){&in, &out, &offset, &n},
                             CUDA_ERROR_ILLEGAL_ADDRESS);
    ASSERT_CONTAINS(errors, format_text("%s: illegal", place_of(fault->comment)));
    ASSERT_CONTAINS(errors, fault->block);
}
END_TEST

START_TEST(without_line_information_it_names_the_ptx_line) {
    start_driver();
    int *in = buffer_before_guard(NULL, sizeof(int) * THREADS), *out = NULL, offset = 0,
        n = THREADS;
    CUfunction kernel = find_kernel(load_ptx_file(TEST_BINARY_DIR "/plain.ptx"), "copy_twice");
    char *errors =
        errors_of(kernel, 1, (void *[]){&in, &out, &offset, &n}, CUDA_ERROR_ILLEGAL_ADDRESS);
    ASSERT_CONTAINS(errors, format_text("plain.ptx:%d: illegal",
                                        line_with(TEST_BINARY_DIR "/plain.ptx", "st.global")));
}
END_TEST

START_TEST(a_fault_in_printf_names_the_call) {
    start_driver();
    char *text = buffer_before_guard("no end", 6);
    char *errors = errors_of(kernel_with_lines("print_text"), 1, (void *[]){&text},
                             CUDA_ERROR_ILLEGAL_ADDRESS);
    ASSERT_CONTAINS(errors, place_of("printf"));
}
END_TEST

static const char *const runaways[][2] = {{"spin", "endless loop"},
                                          {"wait_for_flag", "endless wait"}};

START_TEST(a_runaway_kernel_times_out) {
    setenv("HEDDLE_KERNEL_TIMEOUT", "0.2", 1);
    start_driver_in_form(_i % FORM_COUNT);
    CUdeviceptr zero = device_buffer(NULL, sizeof(int)), out = device_buffer(NULL, sizeof(int));
    const char *const *runaway = runaways[_i / FORM_COUNT];
    char *errors = errors_of(kernel_with_lines(runaway[0]), 1, (void *[]){&zero, &out},
                             CUDA_ERROR_LAUNCH_TIMEOUT);
    ASSERT_CONTAINS(errors,
                    format_text("%s: still running after 0.2 seconds", place_of(runaway[1])));
    ASSERT_RESULT(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_TIMEOUT);
}
END_TEST

START_TEST(a_kernel_within_the_limit_is_unchanged) {
    setenv("HEDDLE_KERNEL_TIMEOUT", "1000", 1);
    start_driver();
    int *out = buffer_before_guard(NULL, sizeof(int) * THREADS);
    LAUNCH(kernel_with_lines("_Z7mangledPi"), LINEAR_SHAPE(1, THREADS), &out);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(out[i], 3 * (THREADS - 1 - i));
}
END_TEST

START_TEST(a_bad_limit_is_refused) {
    setenv("HEDDLE_KERNEL_TIMEOUT", "5 minutes", 1);
    struct capture capture = begin_capture(STDERR_FILENO);
    CUresult result = cuInit(0);
    ASSERT_CONTAINS(end_capture(capture), "HEDDLE_KERNEL_TIMEOUT is \"5 minutes\"");
    ck_assert_int_ne(result, CUDA_SUCCESS);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, a_fault_names_its_block_and_line, COUNT_OF(faults) * FORM_COUNT);
    ADD_TEST(suite, without_line_information_it_names_the_ptx_line);
    ADD_TEST(suite, a_fault_in_printf_names_the_call);
    add_loop_test(suite, a_runaway_kernel_times_out, COUNT_OF(runaways) * FORM_COUNT);
    ADD_TEST(suite, a_kernel_within_the_limit_is_unchanged);
    ADD_TEST(suite, a_bad_limit_is_refused);
}
