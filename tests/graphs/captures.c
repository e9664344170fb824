/* The errors are those of the programming guide's section on stream capture. */
#include <pthread.h>

#include "tests/graphs/steps.h"

static CUstream begin(CUstreamCaptureMode mode) {
    CUstream stream = new_stream(0);
    ASSERT_SUCCESS(cuStreamBeginCapture(stream, mode));
    return stream;
}

static CUgraph end(CUstream stream) {
    CUgraph graph;
    ASSERT_SUCCESS(cuStreamEndCapture(stream, &graph));
    return graph;
}

static CUresult follow(CUstream later, CUstream earlier) {
    CUevent event = new_event(0);
    ASSERT_SUCCESS(cuEventRecord(event, earlier));
    CUresult result = cuStreamWaitEvent(later, event, 0);
    ASSERT_SUCCESS(cuEventDestroy(event));
    return result;
}

/* The other branch waits on memory for the first, so the two must run at once. */
START_TEST(streams_fork_and_join) {
    CUdeviceptr word = start_steps(), flag = device_buffer(NULL, sizeof(uint32_t));
    CUstream side = new_stream(0), stream = begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ASSERT_SUCCESS(cuMemsetD32Async(flag, 0, 1, stream));
    ASSERT_SUCCESS(follow(side, stream));
    ASSERT_SUCCESS(cuStreamWaitValue32(stream, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    ASSERT_SUCCESS(queue_step(stream, word, 2));
    ASSERT_SUCCESS(queue_step(side, word, 1));
    ASSERT_SUCCESS(cuStreamWriteValue32(side, flag, 1, 0));
    ASSERT_SUCCESS(follow(stream, side));
    ASSERT_SUCCESS(queue_step(stream, word, 3));
    CUgraph graph = end(stream);
    size_t edges;
    ASSERT_SUCCESS(cuGraphGetEdges(graph, NULL, NULL, NULL, &edges));
    ck_assert_uint_eq(edges, 6);
    ck_assert_uint_eq(read_word(word), 0);
    CUgraphExec exec = instantiate(graph);
    for (int i = 0; i < 20; i++)
        ck_assert_uint_eq(replay(exec, word), 123);
    ASSERT_SUCCESS(cuStreamSynchronize(side));
}
END_TEST

START_TEST(a_copy_reads_its_source_at_each_launch) {
    CUdeviceptr word = start_steps();
    uint32_t input = 1, output = 0;
    CUstream stream = begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ASSERT_SUCCESS(cuMemcpyHtoDAsync(word, &input, sizeof(input), stream));
    CUstreamCaptureStatus status;
    CUgraph graph;
    const CUgraphNode *tail;
    ASSERT_SUCCESS(cuStreamGetCaptureInfo(stream, &status, NULL, &graph, &tail, NULL, NULL));
    ASSERT_RESULT(cuGraphDestroy(graph), CUDA_ERROR_ILLEGAL_STATE);
    CUgraphNode added = add_step(graph, tail[0], word, 5);
    ASSERT_SUCCESS(cuStreamUpdateCaptureDependencies(stream, &added, NULL, 1,
                                                     CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    ASSERT_SUCCESS(cuMemcpyDtoHAsync(&output, word, sizeof(output), stream));
    CUgraphExec exec = instantiate(end(stream));
    for (input = 2; input < 5; input++) {
        replay(exec, word);
        ck_assert_uint_eq(output, 10 * input + 5);
    }
}
END_TEST

static void ignore(CUstream stream, CUresult status, void *data) {
    (void)stream, (void)status, (void)data;
}

enum { SYNCHRONIZE, QUERY, DRAIN, ALLOCATE, FREE, CALLBACK, LEGACY, EVENT, OUTSIDER, MERGE };
static const CUresult refusals[] = {
    [SYNCHRONIZE] = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    [QUERY] = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    [DRAIN] = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    [ALLOCATE] = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    [FREE] = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    [CALLBACK] = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    [LEGACY] = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
    [EVENT] = CUDA_ERROR_CAPTURED_EVENT,
    [OUTSIDER] = CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
    [MERGE] = CUDA_ERROR_STREAM_CAPTURE_MERGE,
};

static CUresult make_illegal_call(int call, CUstream stream, CUdeviceptr word) {
    CUevent event = new_event(0);
    ASSERT_SUCCESS(cuEventRecord(event, stream));
    switch (call) {
    case SYNCHRONIZE:
        return cuStreamSynchronize(stream);
    case QUERY:
        return cuStreamQuery(stream);
    case DRAIN:
        return cuCtxSynchronize();
    case ALLOCATE:
        return cuMemAlloc(&word, 4);
    case FREE:
        return cuMemFree(word);
    case CALLBACK:
        return cuStreamAddCallback(stream, ignore, NULL, 0);
    case LEGACY:
        return cuMemsetD32(word, 9, 1);
    case EVENT:
        return cuEventQuery(event);
    case OUTSIDER:
        return follow(stream, new_stream(0));
    default:
        break;
    }
    CUstream other = begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    CUresult result = follow(stream, other);
    ASSERT_SUCCESS(cuStreamDestroy(other));
    return result;
}

START_TEST(an_illegal_call_invalidates_the_capture) {
    CUdeviceptr word = start_steps();
    CUstream stream = begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ASSERT_RESULT(make_illegal_call(_i, stream, word), refusals[_i]);
    CUstreamCaptureStatus status;
    ASSERT_SUCCESS(cuStreamIsCapturing(stream, &status));
    ck_assert_int_eq(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    ASSERT_RESULT(queue_step(stream, word, 1), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    CUgraph graph = new_graph();
    ASSERT_RESULT(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    ck_assert_ptr_null(graph);
    ASSERT_SUCCESS(queue_step(stream, word, 2));
    ck_assert_uint_eq(read_word(word), 2);
}
END_TEST

static void *end_elsewhere(void *stream) {
    return (void *)(uintptr_t)cuStreamEndCapture(stream, &(CUgraph){0});
}

START_TEST(a_capture_ends_where_it_began) {
    CUdeviceptr word = start_steps();
    CUgraph graph;
    ASSERT_RESULT(cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL),
                  CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CUstream side = new_stream(0), stream = begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ASSERT_RESULT(cuStreamEndCapture(side, &graph), CUDA_ERROR_ILLEGAL_STATE);
    ASSERT_RESULT(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL),
                  CUDA_ERROR_ILLEGAL_STATE);
    ASSERT_SUCCESS(follow(side, stream));
    ASSERT_SUCCESS(queue_step(side, word, 1));
    ASSERT_RESULT(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);

    stream = begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ASSERT_SUCCESS(follow(side, stream));
    ASSERT_RESULT(cuStreamEndCapture(side, &graph), CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    pthread_t thread;
    void *result;
    ck_assert(pthread_create(&thread, NULL, end_elsewhere, stream) == 0 &&
              pthread_join(thread, &result) == 0);
    ck_assert_int_eq((uintptr_t)result, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
}
END_TEST

START_TEST(relaxed_modes_allow_allocation) {
    CUdeviceptr word = start_steps();
    CUstreamCaptureMode mode =
        _i == 0 ? CU_STREAM_CAPTURE_MODE_RELAXED : CU_STREAM_CAPTURE_MODE_GLOBAL;
    ASSERT_SUCCESS(cuThreadExchangeStreamCaptureMode(&mode));
    CUstream stream =
        begin(_i == 0 ? CU_STREAM_CAPTURE_MODE_GLOBAL : CU_STREAM_CAPTURE_MODE_RELAXED);
    ASSERT_SUCCESS(cuMemFree(word));
    ASSERT_SUCCESS(cuMemAlloc(&word, sizeof(uint32_t)));
    ASSERT_SUCCESS(queue_step(stream, word, 7));
    ck_assert_uint_eq(replay(instantiate(end(stream)), word), 7);
}
END_TEST

static uint64_t graph_memory(void) {
    uint64_t bytes;
    ASSERT_SUCCESS(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes));
    return bytes;
}

START_TEST(allocations_become_nodes) {
    CUdeviceptr word = start_steps(), scratch, kept;
    CUstream stream = begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    ASSERT_SUCCESS(cuMemAllocAsync(&scratch, 4096, stream));
    ASSERT_SUCCESS(cuMemsetD32Async(scratch, 4, 1, stream));
    ASSERT_SUCCESS(cuMemcpyAsync(word, scratch, 4, stream));
    ASSERT_SUCCESS(cuMemFreeAsync(scratch, stream));
    ASSERT_INVALID(cuMemFreeAsync(scratch, stream));
    ASSERT_SUCCESS(cuMemAllocAsync(&kept, 4096, stream));
    ASSERT_SUCCESS(cuMemsetD32Async(kept, 6, 1, stream));
    CUgraph graph = end(stream), clone;
    ck_assert_uint_eq(graph_memory(), 4096);
    ASSERT_RESULT(cuGraphClone(&clone, graph), CUDA_ERROR_NOT_SUPPORTED);
    ASSERT_INVALID(cuMemFree(kept));

    CUgraphExec exec = instantiate(graph);
    ck_assert_uint_eq(replay(exec, word), 4);
    ASSERT_INVALID(cuGraphLaunch(exec, NULL));
    ASSERT_SUCCESS(cuMemFreeAsync(kept, NULL));
    ck_assert_uint_eq(replay(exec, word), 4);
    ASSERT_SUCCESS(cuGraphExecDestroy(exec));
    ASSERT_SUCCESS(
        cuGraphInstantiate(&exec, graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    ck_assert_uint_eq(replay(exec, word), 4);
    ASSERT_SUCCESS(cuGraphExecDestroy(exec));
    ASSERT_SUCCESS(cuGraphDestroy(graph));
    ck_assert_uint_eq(read_word(kept), 6);
    ASSERT_SUCCESS(cuMemFree(kept));
    ck_assert_uint_eq(graph_memory(), 0);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, streams_fork_and_join);
    ADD_TEST(suite, a_copy_reads_its_source_at_each_launch);
    ADD_TABLE_TEST(suite, an_illegal_call_invalidates_the_capture, refusals);
    ADD_TEST(suite, a_capture_ends_where_it_began);
    add_loop_test(suite, relaxed_modes_allow_allocation, 2);
    ADD_TEST(suite, allocations_become_nodes);
}
