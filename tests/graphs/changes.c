/* Reading nodes through the driver API, and changing them before and after instantiation. */
#include "tests/graphs/steps.h"

static void count(void *counter) {
    ++*(int *)counter;
}

static void run(CUgraphExec exec) {
    ASSERT_SUCCESS(cuGraphUpload(exec, NULL));
    ASSERT_SUCCESS(cuGraphLaunch(exec, NULL));
    ASSERT_SUCCESS(cuCtxSynchronize());
}

START_TEST(a_set_is_changed) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph();
    CUgraphNode set;
    CUDA_MEMSET_NODE_PARAMS given = {word, 0, 1, 4, 1, 1}, kept;
    ASSERT_SUCCESS(cuGraphAddMemsetNode(&set, graph, NULL, 0, &given, NULL));
    given.value = 2;
    ASSERT_SUCCESS(cuGraphMemsetNodeSetParams(set, &given));
    ASSERT_SUCCESS(cuGraphMemsetNodeGetParams(set, &kept));
    ck_assert_mem_eq(&kept, &given, sizeof(kept));
    CUgraphExec exec = instantiate(graph);
    ck_assert_uint_eq(replay(exec, word), 2);
    given.value = 3;
    ASSERT_SUCCESS(cuGraphExecMemsetNodeSetParams(exec, set, &given, NULL));
    ck_assert_uint_eq(replay(exec, word), 3);

    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_MEMSET, .memset = {word, 0, 4, 4, 1, 1, NULL}};
    ASSERT_SUCCESS(cuGraphExecNodeSetParams(exec, set, &any));
    any.memset.value = 5;
    ASSERT_SUCCESS(cuGraphNodeSetParams(set, &any));
    ck_assert_uint_eq(replay(exec, word), 4);
    ck_assert_uint_eq(replay(instantiate(graph), word), 5);
    ASSERT_GIVES(unsigned, cuGraphNodeGetEnabled(exec, set, &value), 1);
}
END_TEST

START_TEST(host_and_child_nodes_are_changed) {
    start_driver();
    int counters[3] = {0};
    CUgraph inner = new_graph(), outer = new_graph();
    CUgraphNode host, child;
    ASSERT_SUCCESS(
        cuGraphAddHostNode(&host, inner, NULL, 0, &(CUDA_HOST_NODE_PARAMS){count, &counters[0]}));
    ASSERT_SUCCESS(cuGraphAddChildGraphNode(&child, outer, NULL, 0, inner));
    ASSERT_GIVES(CUgraphNodeType, cuGraphNodeGetType(child, &value), CU_GRAPH_NODE_TYPE_GRAPH);
    CUgraphExec exec = instantiate(outer);
    ASSERT_SUCCESS(cuGraphHostNodeSetParams(host, &(CUDA_HOST_NODE_PARAMS){count, &counters[1]}));
    ASSERT_SUCCESS(cuGraphExecChildGraphNodeSetParams(exec, child, inner));
    run(exec);
    exec = instantiate(inner);
    ASSERT_SUCCESS(
        cuGraphExecHostNodeSetParams(exec, host, &(CUDA_HOST_NODE_PARAMS){count, &counters[2]}));
    run(exec);
    ck_assert_mem_eq(counters, ((int[]){0, 1, 1}), sizeof(counters));
}
END_TEST

START_TEST(event_nodes_are_changed) {
    start_driver();
    CUevent events[] = {new_event(0), new_event(0), new_event(0), new_event(0)};
    CUgraph graph = new_graph();
    CUgraphNode wait, record;
    ASSERT_SUCCESS(cuGraphAddEventWaitNode(&wait, graph, NULL, 0, events[0]));
    ASSERT_SUCCESS(cuGraphAddEventRecordNode(&record, graph, &wait, 1, events[0]));
    ASSERT_SUCCESS(cuGraphEventWaitNodeSetEvent(wait, events[1]));
    ASSERT_SUCCESS(cuGraphEventRecordNodeSetEvent(record, events[2]));
    ASSERT_GIVES(CUevent, cuGraphEventWaitNodeGetEvent(wait, &value), events[1]);
    ASSERT_GIVES(CUevent, cuGraphEventRecordNodeGetEvent(record, &value), events[2]);
    CUgraphExec exec = instantiate(graph);
    ASSERT_SUCCESS(cuGraphExecEventWaitNodeSetEvent(exec, wait, events[0]));
    ASSERT_SUCCESS(cuGraphExecEventRecordNodeSetEvent(exec, record, events[3]));
    ASSERT_SUCCESS(cuEventDestroy(events[1]));
    run(exec);
    /* An event that has never been recorded has no time. */
    ASSERT_BAD_HANDLE(cuEventElapsedTime(&(float){0}, events[2], events[2]));
    ASSERT_SUCCESS(cuEventElapsedTime(&(float){0}, events[3], events[3]));
}
END_TEST

START_TEST(kernel_nodes_show_their_edges_and_attributes) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph();
    CUgraphNode first = add_step(graph, NULL, word, 1), second = add_step(graph, first, word, 2);
    ASSERT_GIVES(CUgraphNode, cuGraphNodeGetDependencies(second, &value, NULL, &(size_t){1}),
                 first);
    ASSERT_GIVES(CUgraphNode, cuGraphNodeGetDependentNodes(first, &value, NULL, &(size_t){1}),
                 second);
    ASSERT_SUCCESS(cuGraphRemoveDependencies(graph, &first, &second, NULL, 1));
    ASSERT_GIVES(size_t, cuGraphNodeGetDependencies(second, NULL, NULL, &value), 0);
    CUkernelNodeAttrValue attribute = {.priority = -1};
    ASSERT_SUCCESS(cuGraphKernelNodeSetAttribute(first, CU_LAUNCH_ATTRIBUTE_PRIORITY, &attribute));
    ASSERT_SUCCESS(cuGraphKernelNodeCopyAttributes(second, first));
    attribute.priority = 0;
    ASSERT_SUCCESS(cuGraphKernelNodeGetAttribute(second, CU_LAUNCH_ATTRIBUTE_PRIORITY, &attribute));
    ck_assert_int_eq(attribute.priority, -1);
}
END_TEST

START_TEST(memory_nodes_are_read_back) {
    setenv("HEDDLE_DEVICES", "2", 1);
    start_driver();
    CUDA_MEM_ALLOC_NODE_PARAMS kept,
        given = {.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, 1}},
                 .bytesize = 4096};
    CUgraph graph = new_graph();
    CUgraphNode allocation, release;
    ASSERT_SUCCESS(cuGraphAddMemAllocNode(&allocation, graph, NULL, 0, &given));
    ASSERT_SUCCESS(cuGraphMemAllocNodeGetParams(allocation, &kept));
    ck_assert_mem_eq(&kept, &given, sizeof(kept));
    ASSERT_SUCCESS(cuGraphAddMemFreeNode(&release, graph, &allocation, 1, given.dptr));
    ASSERT_GIVES(CUdeviceptr, cuGraphMemFreeNodeGetParams(release, &value), given.dptr);
    ASSERT_SUCCESS(cuGraphDestroy(graph));
    ASSERT_SUCCESS(cuDeviceGraphMemTrim(1));
    const CUgraphMem_attribute most_used = CU_GRAPH_MEM_ATTR_USED_MEM_HIGH;
    ASSERT_GIVES(cuuint64_t, cuDeviceGetGraphMemAttribute(1, most_used, &value), 4096);
    ASSERT_SUCCESS(cuDeviceSetGraphMemAttribute(1, most_used, &(cuuint64_t){0}));
    ASSERT_GIVES(cuuint64_t, cuDeviceGetGraphMemAttribute(1, most_used, &value), 0);
}
END_TEST

/* _i says whether the node writes the word, or waits for it. */
START_TEST(a_node_on_a_freed_word_is_refused) {
    start_driver();
    CUdeviceptr word = device_buffer(NULL, 8);
    CUstream stream = new_stream(0);
    CUgraph graph;
    ASSERT_SUCCESS(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ASSERT_SUCCESS(_i ? cuStreamWriteValue64(stream, word, 1ULL << 40, 0)
                      : cuStreamWaitValue64(stream, word, 0, CU_STREAM_WAIT_VALUE_EQ));
    ASSERT_SUCCESS(cuStreamEndCapture(stream, &graph));
    CUgraphExec exec = instantiate(graph);
    run(exec);
    ck_assert_uint_eq(read_word(word + 4), _i ? 256 : 0);
    ASSERT_SUCCESS(cuMemFree(word));
    struct capture errors = begin_capture(STDERR_FILENO);
    CUresult result = cuGraphLaunch(exec, NULL);
    ASSERT_CONTAINS(end_capture(errors), "freed");
    ASSERT_INVALID(result);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, a_set_is_changed);
    ADD_TEST(suite, host_and_child_nodes_are_changed);
    ADD_TEST(suite, event_nodes_are_changed);
    ADD_TEST(suite, kernel_nodes_show_their_edges_and_attributes);
    ADD_TEST(suite, memory_nodes_are_read_back);
    add_loop_test(suite, a_node_on_a_freed_word_is_refused, 2);
}
