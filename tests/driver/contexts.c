/* Expected codes are those of the driver API's manual. */
#include <pthread.h>

#include "tests/driver/kernels.h"

static CUcontext current(void) {
    CUcontext context;
    ASSERT_SUCCESS(cuCtxGetCurrent(&context));
    return context;
}

static CUcontext new_context(void) {
    CUcontext context;
    ASSERT_SUCCESS(cuCtxCreate(&context, NULL, 0, 0));
    return context;
}

START_TEST(calls_before_start_are_refused) {
    int number;
    CUdeviceptr address;
    CUmodule module;
    CUcontext context;
    const CUresult results[] = {
        cuDeviceGetCount(&number),
        cuDeviceGet(NULL, 0),
        cuCtxCreate(&context, NULL, 0, 0),
        cuCtxGetCurrent(&context),
        cuDevicePrimaryCtxRetain(&context, 0),
        cuMemAlloc(&address, 4),
        cuMemFree(0),
        cuModuleLoadData(&module, PTX_HEADER),
        cuStreamSynchronize(NULL),
        cuEventQuery(NULL),
        cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL),
    };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        ck_assert_msg(results[i] == CUDA_ERROR_NOT_INITIALIZED, "call %zu gave %d", i, results[i]);
    ASSERT_INVALID(cuInit(1));
    ASSERT_SUCCESS(cuDriverGetVersion(&number));
    ck_assert_int_eq(number, 13000);
    ASSERT_SUCCESS(cuInit(0));
    ASSERT_RESULT(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
}
END_TEST

START_TEST(errors_have_names) {
    const char *text;
    ASSERT_SUCCESS(cuGetErrorName(CUDA_ERROR_INVALID_PTX, &text));
    ck_assert_str_eq(text, "CUDA_ERROR_INVALID_PTX");
    ASSERT_SUCCESS(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
    ck_assert_str_eq(text, "out of memory");
    ASSERT_INVALID(cuGetErrorName(998, &text));
    ck_assert_ptr_null(text);
}
END_TEST

static void *read_current(void *result) {
    *(CUcontext *)result = current();
    return NULL;
}

START_TEST(each_thread_has_a_stack) {
    ASSERT_SUCCESS(cuInit(0));
    CUcontext first = new_context(), second = new_context(), popped, other;
    pthread_t thread;
    pthread_create(&thread, NULL, read_current, (void *)&other);
    pthread_join(thread, NULL);
    ck_assert_ptr_null(other);

    for (int i = 0; i < 1000; i++)
        ASSERT_SUCCESS(cuCtxPushCurrent(second));
    for (int i = 0; i < 1001; i++)
        ASSERT_SUCCESS(cuCtxPopCurrent(&popped));
    ck_assert(popped == second && current() == first);
    ASSERT_SUCCESS(cuCtxSetCurrent(second));
    ASSERT_SUCCESS(cuCtxSetCurrent(NULL));
    ck_assert_ptr_null(current());
    ASSERT_RESULT(cuCtxPopCurrent(&popped), CUDA_ERROR_INVALID_CONTEXT);
    ASSERT_RESULT(cuCtxPushCurrent((CUcontext)&popped), CUDA_ERROR_INVALID_CONTEXT);
}
END_TEST

START_TEST(destroying_a_context_frees_what_it_holds) {
    start_driver();
    size_t before, after;
    ASSERT_SUCCESS(cuMemGetInfo(&before, NULL));
    CUcontext outer = current(), context = new_context();
    CUdeviceptr buffer = device_buffer(NULL, 1 << 20);
    CUstream stream = new_stream(0);
    CUevent event = new_event(0);
    CUfunction kernel = test_kernel("empty");
    ASSERT_SUCCESS(QUEUE(kernel, 100, 32, stream, NULL));
    ASSERT_SUCCESS(cuCtxPushCurrent(context));
    ASSERT_SUCCESS(cuCtxDestroy(context));
    ASSERT_RESULT(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    ASSERT_SUCCESS(cuCtxPopCurrent(NULL));

    ck_assert_ptr_eq(current(), outer);
    ASSERT_SUCCESS(cuMemGetInfo(&after, NULL));
    ck_assert_uint_eq(after, before);
    ASSERT_INVALID(cuMemFree(buffer));
    ASSERT_BAD_HANDLE(cuStreamQuery(stream));
    ASSERT_BAD_HANDLE(cuEventQuery(event));
    ASSERT_BAD_HANDLE(QUEUE(kernel, 1, 1, NULL, NULL));
    ASSERT_RESULT(cuCtxDestroy(context), CUDA_ERROR_INVALID_CONTEXT);
    ASSERT_RESULT(cuCtxDestroy(outer), CUDA_ERROR_INVALID_CONTEXT);
}
END_TEST

START_TEST(the_last_detach_destroys) {
    ASSERT_SUCCESS(cuInit(0));
    CUcontext context = new_context(), attached;
    ASSERT_SUCCESS(cuCtxAttach(&attached, 0));
    ASSERT_SUCCESS(cuCtxDetach(attached));
    ck_assert_ptr_eq(current(), context);
    ASSERT_SUCCESS(cuCtxDetach(context));
    ck_assert_ptr_null(current());
}
END_TEST

START_TEST(the_primary_context_is_counted) {
    CUcontext first, second;
    unsigned flags;
    int is_active;
    ASSERT_SUCCESS(cuInit(0));
    ASSERT_INVALID(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD));
    ASSERT_SUCCESS(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
    ASSERT_SUCCESS(cuDevicePrimaryCtxRetain(&first, 0));
    ASSERT_SUCCESS(cuDevicePrimaryCtxRetain(&second, 0));
    ck_assert(first == second && current() == NULL);
    for (int left = 1; left >= 0; left--) {
        ASSERT_SUCCESS(cuDevicePrimaryCtxRelease(0));
        ASSERT_SUCCESS(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
        ck_assert(is_active == left && flags == CU_CTX_SCHED_YIELD);
    }
    ASSERT_RESULT(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
    ASSERT_RESULT(cuDevicePrimaryCtxRetain(&first, 1), CUDA_ERROR_INVALID_DEVICE);
}
END_TEST

static void note_status(CUstream stream, CUresult status, void *result) {
    (void)stream;
    *(CUresult *)result = status;
}

START_TEST(a_fault_sticks_until_a_reset) {
    start_driver();
    CUfunction kernel = test_kernel("update");
    CUdeviceptr nowhere = 64, address;
    uint32_t n = 1;
    _Atomic uint32_t *untouched = new_flags(1), *gate = hold_stream(NULL);
    CUresult seen = CUDA_SUCCESS;
    struct capture capture = begin_capture(STDERR_FILENO);
    ASSERT_SUCCESS(QUEUE(kernel, 1, 1, NULL, &nowhere, &n, &n));
    ASSERT_SUCCESS(QUEUE(kernel, 1, 1, NULL, (void *)&untouched, &n, &n));
    ASSERT_SUCCESS(cuStreamAddCallback(NULL, note_status, &seen, 0));
    *gate = 1;
    ASSERT_RESULT(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    ASSERT_CONTAINS(end_capture(capture), "update");
    ck_assert(*untouched == 0 && seen == CUDA_ERROR_ILLEGAL_ADDRESS);
    ASSERT_RESULT(cuMemAlloc(&address, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
    ASSERT_RESULT(cuStreamQuery(NULL), CUDA_ERROR_ILLEGAL_ADDRESS);

    ASSERT_SUCCESS(cuDevicePrimaryCtxReset(0));
    ASSERT_RESULT(cuMemAlloc(&address, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    start_driver();
    address = device_buffer(NULL, 4);
    LAUNCH(test_kernel("update"), LINEAR_SHAPE(1, 1), &address, &n, &n);
    ck_assert_uint_eq(read_word(address), 1);
}
END_TEST

START_TEST(limits_and_preferences_are_kept) {
    start_driver();
    size_t value;
    CUfunc_cache preference;
    ASSERT_SUCCESS(cuCtxGetLimit(&value, CU_LIMIT_MALLOC_HEAP_SIZE));
    ck_assert_uint_eq(value, 8 << 20);
    ASSERT_SUCCESS(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
    ASSERT_INVALID(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, SIZE_MAX));
    ASSERT_SUCCESS(cuCtxGetLimit(&value, CU_LIMIT_STACK_SIZE));
    ck_assert_uint_eq(value, 4096);
    ASSERT_RESULT(cuCtxGetLimit(&value, 99), CUDA_ERROR_UNSUPPORTED_LIMIT);
    ASSERT_SUCCESS(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
    ASSERT_INVALID(cuCtxSetCacheConfig(4));
    ASSERT_SUCCESS(cuCtxGetCacheConfig(&preference));
    ck_assert_int_eq(preference, CU_FUNC_CACHE_PREFER_L1);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, calls_before_start_are_refused);
    ADD_TEST(suite, errors_have_names);
    ADD_TEST(suite, each_thread_has_a_stack);
    ADD_TEST(suite, destroying_a_context_frees_what_it_holds);
    ADD_TEST(suite, the_last_detach_destroys);
    ADD_TEST(suite, the_primary_context_is_counted);
    ADD_TEST(suite, a_fault_sticks_until_a_reset);
    ADD_TEST(suite, limits_and_preferences_are_kept);
}
