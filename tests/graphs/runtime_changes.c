/* Building a graph node by node through the runtime API, reading it, and changing it. */
#include <sched.h>
#include <stdatomic.h>

#include "tests/cudart/calls.h"

/* In CUDA 12, the plain name takes no data for its edges. */
#if CUDART_MAJOR == 12
#define WITH_DATA(name) name##_v2
#else
#define WITH_DATA(name) name
#endif

enum { HOST_NODE = 3, CHILD_NODE = 4, AUTO_FREE = 1, PRIORITY = 8 };

static cudaGraph_t new_graph(void) {
    cudaGraph_t graph;
    ASSERT_OK(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t exec;
    ASSERT_OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    return exec;
}

static void run(cudaGraphExec_t exec) {
    ASSERT_OK(cudaGraphUpload(exec, NULL));
    ASSERT_OK(cudaGraphLaunch(exec, NULL));
    ASSERT_OK(cudaDeviceSynchronize());
}

static void count(void *counter) {
    ++*(atomic_int *)counter;
}

static cudaGraph_t counting_graph(atomic_int *counter, cudaGraphNode_t *node) {
    cudaGraph_t graph = new_graph();
    ASSERT_OK(
        cudaGraphAddHostNode(node, graph, NULL, 0, &(struct cudaHostNodeParams){count, counter}));
    return graph;
}

START_TEST(edges_are_listed_and_removed) {
    cudaGraph_t graph = new_graph(), clone;
    cudaGraphNode_t first, second, third, from;
    ASSERT_OK(cudaGraphAddEmptyNode(&first, graph, NULL, 0));
    ASSERT_OK(cudaGraphAddEmptyNode(&second, graph, &first, 1));
    ASSERT_OK(cudaGraphAddEmptyNode(&third, graph, NULL, 0));
    ASSERT_OK(WITH_DATA(cudaGraphAddDependencies)(graph, &third, &first, NULL, 1));
    ASSERT_GIVES(cudaGraphNode_t, cudaGraphGetRootNodes(graph, &value, &(size_t){1}), third);
    ASSERT_GIVES(cudaGraphNode_t,
                 WITH_DATA(cudaGraphNodeGetDependentNodes)(first, &value, NULL, &(size_t){1}),
                 second);
    ASSERT_OK(WITH_DATA(cudaGraphRemoveDependencies)(graph, &first, &second, NULL, 1));
    ASSERT_GIVES(cudaGraphNode_t,
                 WITH_DATA(cudaGraphGetEdges)(graph, &from, &value, NULL, &(size_t){1}), first);
    ck_assert_ptr_eq(from, third);

    ASSERT_OK(cudaGraphClone(&clone, graph));
    ASSERT_OK(cudaGraphNodeFindInClone(&from, third, clone));
    ASSERT_OK(cudaGraphDestroyNode(from));
    ASSERT_GIVES(size_t, WITH_DATA(cudaGraphGetEdges)(clone, NULL, NULL, NULL, &value), 0);
    ASSERT_GIVES(size_t, WITH_DATA(cudaGraphGetEdges)(graph, NULL, NULL, NULL, &value), 1);
}
END_TEST

START_TEST(host_and_child_nodes_are_changed) {
    atomic_int counters[4] = {0};
    cudaGraphNode_t host, child, unused;
    cudaGraph_t inner = counting_graph(&counters[0], &host), outer = new_graph(), kept;
    struct cudaHostNodeParams parameters = {count, &counters[1]};
    ASSERT_OK(cudaGraphHostNodeSetParams(host, &parameters));
    parameters.userData = NULL;
    ASSERT_OK(cudaGraphHostNodeGetParams(host, &parameters));
    ck_assert_ptr_eq(parameters.userData, &counters[1]);
    ASSERT_OK(cudaGraphAddChildGraphNode(&child, outer, NULL, 0, inner));
    ASSERT_GIVES(unsigned, cudaGraphNodeGetType(child, &value), CHILD_NODE);
    cudaGraphExec_t exec = instantiate(outer);
    run(exec);
    ASSERT_OK(
        cudaGraphExecChildGraphNodeSetParams(exec, child, counting_graph(&counters[2], &unused)));
    run(exec);

    ASSERT_OK(cudaGraphChildGraphNodeGetGraph(child, &kept));
    ASSERT_OK(cudaGraphGetNodes(kept, &host, &(size_t){1}));
    parameters.userData = &counters[3];
    ASSERT_OK(cudaGraphExecHostNodeSetParams(exec, host, &parameters));
    run(exec);
    struct cudaGraphNodeParams any = {.type = HOST_NODE, .host = {count, &counters[2]}};
    ASSERT_OK(cudaGraphExecNodeSetParams(exec, host, &any));
    run(exec);
    cudaGraphExecUpdateResultInfo info;
    ASSERT_OK(cudaGraphExecUpdate(exec, outer, &info));
    run(exec);
    ck_assert_mem_eq(counters, ((int[]){0, 2, 2, 1}), sizeof counters);
    ASSERT_ERROR(cudaGraphExecUpdate(exec, inner, &info), cudaErrorGraphExecUpdateFailure);
}
END_TEST

START_TEST(sets_and_copies_are_changed) {
    const enum cudaMemcpyKind kind = cudaMemcpyDefault;
    register_test_module();
    int *values = managed_ints(8);
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t set, copy, back;
    struct cudaMemsetParams word = {values, 0, 5, sizeof(int), 1, 1};
    ASSERT_OK(cudaGraphAddMemsetNode(&set, graph, NULL, 0, &word));
    word.value = 6;
    ASSERT_OK(cudaGraphMemsetNodeSetParams(set, &word));
    ASSERT_OK(cudaGraphAddMemcpyNode1D(&copy, graph, &set, 1, values + 7, values, 4, kind));
    ASSERT_OK(cudaGraphMemcpyNodeSetParams1D(copy, values + 1, values, 4, kind));
    ASSERT_OK(cudaGraphAddMemcpyNode1D(&back, graph, &copy, 1, values + 7, values, 4, kind));
    ASSERT_OK(cudaGraphMemcpyNodeSetParamsFromSymbol(back, values + 2, &table_shadow, 4, 8, kind));
    cudaGraphExec_t exec = instantiate(graph);
    run(exec);

    word.value = 7;
    ASSERT_OK(cudaGraphExecMemsetNodeSetParams(exec, set, &word));
    ASSERT_OK(
        cudaGraphExecMemcpyNodeSetParamsToSymbol(exec, copy, &table_shadow, values, 4, 4, kind));
    ASSERT_OK(cudaGraphExecMemcpyNodeSetParamsFromSymbol(exec, back, values + 3, &table_shadow, 4,
                                                         4, kind));
    run(exec);
    struct cudaMemcpy3DParms box = {
        .srcPtr.ptr = values + 2, .dstPtr.ptr = values + 4, .extent = {4, 1, 1}, .kind = kind};
    ASSERT_OK(cudaGraphExecMemcpyNodeSetParams(exec, copy, &box));
    ASSERT_OK(cudaGraphExecMemcpyNodeSetParams1D(exec, back, values + 5, values, 4, kind));
    ASSERT_OK(cudaGraphNodeSetEnabled(exec, set, 0));
    ASSERT_GIVES(unsigned, cudaGraphNodeGetEnabled(exec, set, &value), 0);
    values[0] = 8;
    run(exec);
    ck_assert_mem_eq(values, ((int[]){8, 6, 3, 7, 3, 8, 0, 0}), 8 * sizeof(int));
}
END_TEST

START_TEST(a_kernel_node_is_changed) {
    register_test_module();
    int *values = managed_ints(1), amount = 1;
    struct cudaKernelNodeParams add = {&add_stub, one, one, 0, (void *[]){&values, &amount}, NULL};
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t first, second;
    ASSERT_OK(cudaGraphAddKernelNode(&first, graph, NULL, 0, &add));
    ASSERT_OK(cudaGraphAddKernelNode(&second, graph, &first, 1, &add));
    cudaLaunchAttributeValue given = {0}, kept;
    memcpy(given.pad, &(int){-1}, sizeof(int));
    ASSERT_OK(cudaGraphKernelNodeSetAttribute(first, PRIORITY, &given));
    ASSERT_OK(cudaGraphKernelNodeCopyAttributes(second, first));
    ASSERT_OK(cudaGraphKernelNodeGetAttribute(second, PRIORITY, &kept));
    ck_assert_mem_eq(kept.pad, given.pad, sizeof(int));
    cudaGraphExec_t exec = instantiate(graph);
    amount = 20;
    ASSERT_OK(cudaGraphExecKernelNodeSetParams(exec, second, &add));
    run(exec);
    ck_assert_int_eq(*values, 21);
}
END_TEST

/* An event that has never been recorded has no time. */
static bool was_recorded(cudaEvent_t event) {
    return cudaEventElapsedTime(&(float){0}, event, event) == cudaSuccess;
}

START_TEST(event_nodes_are_changed) {
    cudaEvent_t events[4];
    for (size_t i = 0; i < COUNT_OF(events); i++)
        ASSERT_OK(cudaEventCreate(&events[i]));
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t wait, record;
    ASSERT_OK(cudaGraphAddEventWaitNode(&wait, graph, NULL, 0, events[0]));
    ASSERT_OK(cudaGraphAddEventRecordNode(&record, graph, &wait, 1, events[0]));
    ASSERT_OK(cudaGraphEventWaitNodeSetEvent(wait, events[1]));
    ASSERT_OK(cudaGraphEventRecordNodeSetEvent(record, events[2]));
    ASSERT_GIVES(cudaEvent_t, cudaGraphEventWaitNodeGetEvent(wait, &value), events[1]);
    ASSERT_GIVES(cudaEvent_t, cudaGraphEventRecordNodeGetEvent(record, &value), events[2]);
    ASSERT_ERROR(cudaGraphEventRecordNodeSetEvent(wait, events[0]), cudaErrorInvalidValue);
    cudaGraphExec_t exec = instantiate(graph);
    ASSERT_OK(cudaGraphExecEventWaitNodeSetEvent(exec, wait, events[0]));
    ASSERT_OK(cudaGraphExecEventRecordNodeSetEvent(exec, record, events[3]));
    ASSERT_OK(cudaEventDestroy(events[1]));
    run(exec);
    ck_assert(!was_recorded(events[0]) && !was_recorded(events[2]) && was_recorded(events[3]));
}
END_TEST

START_TEST(memory_nodes_are_read_back_and_counted) {
    enum { USED, MOST_USED, SIZE = 4096 };
    struct cudaMemAllocNodeParams given = {.poolProps.allocType = cudaMemAllocationTypePinned,
                                           .bytesize = SIZE},
                                  kept;
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t allocation, release;
    ASSERT_ERROR(cudaGraphAddMemAllocNode(&allocation, graph, NULL, 0, &given),
                 cudaErrorInvalidValue);
    given.poolProps.location.type = cudaMemLocationTypeDevice;
    ASSERT_OK(cudaGraphAddMemAllocNode(&allocation, graph, NULL, 0, &given));
    ASSERT_OK(cudaGraphMemAllocNodeGetParams(allocation, &kept));
    ck_assert_mem_eq(&kept, &given, sizeof kept);
    ASSERT_OK(cudaGraphAddMemFreeNode(&release, graph, &allocation, 1, given.dptr));
    ASSERT_GIVES(void *, cudaGraphMemFreeNodeGetParams(release, (void *)&value), given.dptr);

    cudaGraphExec_t exec;
    ASSERT_OK(cudaGraphInstantiateWithParams(&exec, graph,
                                             &(cudaGraphInstantiateParams){.flags = AUTO_FREE}));
    ASSERT_GIVES(unsigned long long, cudaGraphExecGetFlags(exec, &value), AUTO_FREE);
    run(exec);
    ASSERT_OK(cudaGraphExecDestroy(exec));
    ASSERT_OK(cudaGraphDestroy(graph));
    ASSERT_OK(cudaDeviceGraphMemTrim(0));
    ASSERT_GIVES(uint64_t, cudaDeviceGetGraphMemAttribute(0, USED, &value), 0);
    ASSERT_GIVES(uint64_t, cudaDeviceGetGraphMemAttribute(0, MOST_USED, &value), SIZE);
    ASSERT_OK(cudaDeviceSetGraphMemAttribute(0, MOST_USED, &(uint64_t){0}));
    ASSERT_GIVES(uint64_t, cudaDeviceGetGraphMemAttribute(0, MOST_USED, &value), 0);
}
END_TEST

START_TEST(a_graph_keeps_a_user_object) {
    static atomic_int destroyed;
    cudaGraph_t graph = new_graph();
    cudaUserObject_t object;
    ASSERT_OK(cudaUserObjectCreate(&object, &destroyed, count, 1, 1));
    ASSERT_OK(cudaUserObjectRetain(object, 2));
    ASSERT_OK(cudaGraphRetainUserObject(graph, object, 1, 0));
    ASSERT_OK(cudaUserObjectRelease(object, 3));
    ck_assert_int_eq(destroyed, 0);
    ASSERT_OK(cudaGraphReleaseUserObject(graph, object, 1));
    while (destroyed == 0)
        sched_yield();
}
END_TEST

START_TEST(a_capture_takes_other_dependencies) {
    enum { REPLACE = 1 };
    atomic_int counter = 0;
    cudaStream_t stream;
    cudaGraph_t graph;
    ASSERT_OK(cudaStreamCreate(&stream));
    ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ASSERT_GIVES(enum cudaStreamCaptureStatus, cudaStreamIsCapturing(stream, &value),
                 cudaStreamCaptureStatusActive);
    ASSERT_OK(cudaLaunchHostFunc(stream, count, &counter));
    ASSERT_OK(WITH_DATA(cudaStreamUpdateCaptureDependencies)(stream, NULL, NULL, 0, REPLACE));
    ASSERT_OK(cudaLaunchHostFunc(stream, count, &counter));
    ASSERT_OK(cudaStreamEndCapture(stream, &graph));
    ASSERT_GIVES(size_t, cudaGraphGetRootNodes(graph, NULL, &value), 2);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, edges_are_listed_and_removed);
    ADD_TEST(suite, host_and_child_nodes_are_changed);
    ADD_TEST(suite, sets_and_copies_are_changed);
    ADD_TEST(suite, a_kernel_node_is_changed);
    ADD_TEST(suite, event_nodes_are_changed);
    ADD_TEST(suite, memory_nodes_are_read_back_and_counted);
    ADD_TEST(suite, a_graph_keeps_a_user_object);
    ADD_TEST(suite, a_capture_takes_other_dependencies);
}
