/* Order in and between streams. A held stream stands in for slow work, so nothing here depends on
 * timing. */
#include "tests/driver/kernels.h"

enum stream_kind { LEGACY, PER_THREAD, BLOCKING, NON_BLOCKING };

static CUstream stream_of_kind(enum stream_kind kind) {
    if (kind == LEGACY || kind == PER_THREAD)
        return kind == LEGACY ? NULL : CU_STREAM_PER_THREAD;
    return new_stream(kind == NON_BLOCKING ? CU_STREAM_NON_BLOCKING : 0);
}

static void write_word(CUstream stream, _Atomic uint32_t *word, uint32_t value) {
    ASSERT_SUCCESS(cuMemsetD32Async((uintptr_t)word, value, 1, stream));
}

/* The manual's section on stream synchronisation behaviour. */
static const struct {
    enum stream_kind earlier, later;
    bool waits;
} orders[] = {
    {LEGACY, BLOCKING, true},    {BLOCKING, LEGACY, true},      {LEGACY, PER_THREAD, true},
    {PER_THREAD, LEGACY, true},  {LEGACY, NON_BLOCKING, false}, {NON_BLOCKING, LEGACY, false},
    {BLOCKING, BLOCKING, false}, {PER_THREAD, BLOCKING, false},
};

START_TEST(the_legacy_stream_orders_blocking_streams) {
    start_driver();
    CUstream earlier = stream_of_kind(orders[_i].earlier), later = stream_of_kind(orders[_i].later);
    _Atomic uint32_t *word = new_flags(1), *gate = hold_stream(earlier);
    write_word(earlier, word, 1);
    write_word(later, word, 2);
    if (orders[_i].waits)
        ASSERT_RESULT(cuStreamQuery(later), CUDA_ERROR_NOT_READY);
    else
        ASSERT_SUCCESS(cuStreamSynchronize(later));
    *gate = 1;
    ASSERT_SUCCESS(cuCtxSynchronize());
    ck_assert_uint_eq(*word, orders[_i].waits ? 2 : 1);
}
END_TEST

START_TEST(per_thread_symbols_use_the_threads_stream) {
    start_driver();
    CUresult (*query)(CUstream);
    ASSERT_SUCCESS(cuGetProcAddress("cuStreamQuery", (void **)&query, 12000,
                                    CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
    _Atomic uint32_t *first = hold_stream(new_stream(0));
    ASSERT_RESULT(cuStreamQuery(NULL), CUDA_ERROR_NOT_READY);
    ASSERT_SUCCESS(query(NULL));
    _Atomic uint32_t *second = hold_stream(CU_STREAM_PER_THREAD);
    ASSERT_RESULT(query(NULL), CUDA_ERROR_NOT_READY);
    *first = *second = 1;
    ASSERT_SUCCESS(cuDevicePrimaryCtxReset(0));
    start_driver();
    ASSERT_SUCCESS(query(NULL));
}
END_TEST

START_TEST(a_wait_is_for_the_record_before_it) {
    start_driver();
    CUstream first = new_stream(0), second = new_stream(0);
    CUevent event = new_event(0);
    ASSERT_SUCCESS(cuStreamWaitEvent(second, event, 0));
    ASSERT_SUCCESS(cuEventQuery(event));
    _Atomic uint32_t *word = new_flags(1), *gate = hold_stream(first);
    write_word(first, word, 1);
    ASSERT_SUCCESS(cuEventRecord(event, first));
    ASSERT_RESULT(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    ASSERT_SUCCESS(cuStreamWaitEvent(second, event, 0));
    write_word(second, word, 2);

    _Atomic uint32_t *later_gate = hold_stream(first);
    ASSERT_SUCCESS(cuEventRecord(event, first));
    ASSERT_SUCCESS(cuEventDestroy(event));
    ASSERT_SUCCESS(cuStreamDestroy(first));
    *gate = 1;
    ASSERT_SUCCESS(cuStreamSynchronize(second));
    ck_assert_uint_eq(*word, 2);
    *later_gate = 1;
    ASSERT_SUCCESS(cuCtxSynchronize());
}
END_TEST

START_TEST(a_long_chain_of_streams_unwinds) {
    start_driver();
    CUevent event = new_event(CU_EVENT_DISABLE_TIMING);
    CUstream stream = new_stream(0);
    _Atomic uint32_t *word = new_flags(1), *gate = hold_stream(stream);
    for (uint32_t i = 0; i < 20000; i++)
        if (cuEventRecord(event, stream) | cuStreamDestroy(stream) | cuStreamCreate(&stream, 0) |
            cuStreamWaitEvent(stream, event, 0))
            ck_abort_msg("link %u failed", i);
    write_word(stream, word, 1);
    ck_assert_uint_eq(*word, 0);
    *gate = 1;
    ASSERT_SUCCESS(cuStreamSynchronize(stream));
    ck_assert_uint_eq(*word, 1);
}
END_TEST

START_TEST(events_measure_time) {
    start_driver();
    CUevent start = new_event(0), end = new_event(0), untimed = new_event(CU_EVENT_DISABLE_TIMING);
    float forwards, backwards;
    ASSERT_SUCCESS(cuEventRecord(start, NULL));
    ASSERT_BAD_HANDLE(cuEventElapsedTime(&forwards, start, end));
    _Atomic uint32_t *gate = hold_stream(NULL);
    ASSERT_SUCCESS(cuEventRecord(end, NULL));
    ASSERT_SUCCESS(cuEventRecord(untimed, NULL));
    ASSERT_RESULT(cuEventElapsedTime(&forwards, start, end), CUDA_ERROR_NOT_READY);
    usleep(3000);
    *gate = 1;
    ASSERT_SUCCESS(cuEventSynchronize(untimed));
    ASSERT_SUCCESS(cuEventElapsedTime(&forwards, start, end));
    ASSERT_SUCCESS(cuEventElapsedTime(&backwards, end, start));
    ck_assert(forwards >= 3 && backwards == -forwards);
    ASSERT_BAD_HANDLE(cuEventElapsedTime(&forwards, start, untimed));
}
END_TEST

struct host_call {
    CUstream stream;
    _Atomic uint32_t *word;
    CUresult synchronised;
};

static void double_word(void *data) {
    struct host_call *call = data;
    *call->word = *call->word * 2;
    call->synchronised = cuStreamSynchronize(call->stream);
}

START_TEST(a_host_function_takes_its_turn) {
    start_driver();
    struct host_call call = {new_stream(0), new_flags(1), CUDA_SUCCESS};
    CUfunction kernel = test_kernel("update");
    uint32_t one = 1;
    write_word(call.stream, call.word, 5);
    ASSERT_SUCCESS(cuLaunchHostFunc(call.stream, double_word, &call));
    ASSERT_SUCCESS(QUEUE(kernel, 1, 1, call.stream, (void *)&call.word, &one, &one));
    ASSERT_SUCCESS(cuLaunchHostFunc(call.stream, double_word, &call));
    ASSERT_SUCCESS(cuStreamSynchronize(call.stream));
    ck_assert_uint_eq(*call.word, (5 * 2 * 3 + 1) * 2);
    ck_assert_int_eq(call.synchronised, CUDA_ERROR_NOT_PERMITTED);
    ASSERT_INVALID(cuLaunchHostFunc(NULL, NULL, NULL));
}
END_TEST

static const struct {
    unsigned condition;
    uint32_t value, holding, releasing;
} conditions[] = {
    {CU_STREAM_WAIT_VALUE_GEQ, 0xfffffffe, 0xfffffffd, 1}, /* the comparison is cyclic */
    {CU_STREAM_WAIT_VALUE_AND, 6, 9, 2},
    {CU_STREAM_WAIT_VALUE_NOR, 0xffff0000, 0xffff, 0xfffe},
};

START_TEST(a_stream_waits_for_a_value) {
    start_driver();
    _Atomic uint32_t *word = new_flags(2);
    CUstream waiting = new_stream(0), writing = new_stream(0);
    *word = conditions[_i].holding;
    ASSERT_SUCCESS(cuStreamWaitValue32(waiting, (uintptr_t)word, conditions[_i].value,
                                       conditions[_i].condition));
    ASSERT_SUCCESS(cuMemcpyAsync((uintptr_t)(word + 1), (uintptr_t)word, 4, waiting));
    usleep(2000);
    ASSERT_SUCCESS(cuStreamWriteValue32(writing, (uintptr_t)word, conditions[_i].releasing, 0));
    ASSERT_SUCCESS(cuStreamSynchronize(waiting));
    ck_assert_uint_eq(word[1], conditions[_i].releasing);
}
END_TEST

START_TEST(streams_and_events_check_their_arguments) {
    start_driver();
    CUstream stream;
    CUevent event;
    int least, greatest, priority;
    ASSERT_SUCCESS(cuCtxGetStreamPriorityRange(&least, &greatest));
    ASSERT_SUCCESS(cuStreamCreateWithPriority(&stream, 0, greatest - 100));
    ASSERT_SUCCESS(cuStreamGetPriority(stream, &priority));
    ck_assert(greatest < least && priority == greatest);
    ASSERT_INVALID(cuStreamCreate(&stream, 2));
    ASSERT_INVALID(cuEventCreate(&event, CU_EVENT_INTERPROCESS));

    ASSERT_SUCCESS(cuStreamDestroy(stream));
    event = new_event(0);
    ck_assert_ptr_ne(new_stream(0), stream);
    ASSERT_BAD_HANDLE(cuStreamDestroy(stream));
    ASSERT_BAD_HANDLE(cuStreamDestroy(NULL));
    ASSERT_BAD_HANDLE(cuEventRecord(event, stream));
    ASSERT_BAD_HANDLE(cuStreamSynchronize((CUstream)event));
    ASSERT_BAD_HANDLE(cuStreamSynchronize((CUstream)0x1234));
    ASSERT_BAD_HANDLE(cuEventSynchronize(NULL));

    CUcontext other;
    ASSERT_SUCCESS(cuCtxCreate(&other, NULL, 0, 0));
    ASSERT_BAD_HANDLE(cuEventRecord(event, NULL));
    ASSERT_SUCCESS(cuStreamWaitEvent(NULL, event, 0));
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TABLE_TEST(suite, the_legacy_stream_orders_blocking_streams, orders);
    ADD_TEST(suite, per_thread_symbols_use_the_threads_stream);
    ADD_TEST(suite, a_wait_is_for_the_record_before_it);
    ADD_TEST(suite, a_long_chain_of_streams_unwinds);
    ADD_TEST(suite, events_measure_time);
    ADD_TEST(suite, a_host_function_takes_its_turn);
    ADD_TABLE_TEST(suite, a_stream_waits_for_a_value, conditions);
    ADD_TEST(suite, streams_and_events_check_their_arguments);
}
