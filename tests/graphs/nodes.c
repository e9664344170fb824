#include <semaphore.h>

#include "tests/graphs/steps.h"

START_TEST(edges_decide_the_order) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph(), clone;
    CUgraphNode second = add_step(graph, NULL, word, 2), first = add_step(graph, NULL, word, 1);
    CUgraphNode third = add_step(graph, second, word, 3), found, nodes[4];
    ASSERT_SUCCESS(cuGraphAddDependencies(graph, &first, &second, NULL, 1));
    ASSERT_INVALID(cuGraphAddDependencies(graph, &first, &second, NULL, 1));
    CUgraphExec exec = instantiate(graph);
    size_t count = 4;
    ASSERT_SUCCESS(cuGraphGetRootNodes(graph, nodes, &count));
    ck_assert(count == 1 && nodes[0] == first && nodes[3] == NULL);

    ASSERT_SUCCESS(cuGraphClone(&clone, graph));
    ASSERT_SUCCESS(cuGraphNodeFindInClone(&found, third, clone));
    ASSERT_SUCCESS(cuGraphDestroyNode(found));
    ASSERT_INVALID(cuGraphDestroyNode(found));
    ASSERT_SUCCESS(cuGraphAddDependencies(graph, &third, &first, NULL, 1));
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters = {0};
    ASSERT_INVALID(cuGraphInstantiateWithParams(&exec, graph, &parameters));
    ck_assert_int_eq(parameters.result_out, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE);
    ASSERT_SUCCESS(cuGraphDestroy(graph));
    ASSERT_INVALID(cuGraphDestroy(graph));
    ck_assert_uint_eq(replay(exec, word), 123);
    ck_assert_uint_eq(replay(instantiate(clone), word), 12);
}
END_TEST

enum { RANDOM_NODES = 200, MOST_DEPENDENCIES = 3 };

struct visit {
    _Atomic unsigned count;
    const struct visit *dependencies[MOST_DEPENDENCIES];
    bool was_early;
};

static void visit_node(void *data) {
    struct visit *visit = data;
    visit->count++;
    for (size_t i = 0; i < MOST_DEPENDENCIES && visit->dependencies[i] != NULL; i++)
        visit->was_early |= visit->dependencies[i]->count != visit->count;
}

/* Launches in two streams must not overlap either. */
START_TEST(random_graphs_run_in_order) {
    start_driver();
    CUgraph graph = new_graph();
    CUgraphNode nodes[RANDOM_NODES], dependencies[MOST_DEPENDENCIES];
    struct visit *visits = test_allocate(RANDOM_NODES * sizeof(*visits));
    uint64_t seed = _i;
    for (size_t i = 0; i < RANDOM_NODES; i++) {
        size_t count = 0;
        for (size_t j = i, step;
             count < MOST_DEPENDENCIES && (step = next_random(&seed) % 8) != 0 && step <= j;
             count++) {
            dependencies[count] = nodes[j -= step];
            visits[i].dependencies[count] = &visits[j];
        }
        ASSERT_SUCCESS(cuGraphAddHostNode(&nodes[i], graph, dependencies, count,
                                          &(CUDA_HOST_NODE_PARAMS){visit_node, &visits[i]}));
    }
    CUgraphExec exec = instantiate(graph);
    CUstream streams[] = {new_stream(CU_STREAM_NON_BLOCKING), new_stream(CU_STREAM_NON_BLOCKING)};
    for (size_t i = 0; i < 4; i++)
        ASSERT_SUCCESS(cuGraphLaunch(exec, streams[i % 2]));
    ASSERT_SUCCESS(cuStreamSynchronize(streams[1]));
    for (size_t i = 0; i < RANDOM_NODES; i++)
        if (visits[i].count != 4 || visits[i].was_early)
            ck_abort_msg("node %zu ran %u times, or too early", i, visits[i].count);
}
END_TEST

START_TEST(changes_reach_only_later_launches) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph(), child = new_graph();
    CUgraphNode first = add_step(graph, NULL, word, 1), holder, inner;
    add_step(child, NULL, word, 2);
    ASSERT_SUCCESS(cuGraphAddChildGraphNode(&holder, graph, &first, 1, child));
    ASSERT_SUCCESS(cuGraphChildGraphNodeGetGraph(holder, &child));
    ASSERT_SUCCESS(cuGraphGetNodes(child, &inner, &(size_t){1}));
    CUgraphExec exec = instantiate(graph);
    CUstream stream = new_stream(0);
    _Atomic uint32_t *gate = hold_stream(stream);
    ASSERT_SUCCESS(cuGraphLaunch(exec, stream));
    ASSERT_SUCCESS(cuGraphExecKernelNodeSetParams(exec, inner, step_parameters(word, 3)));
    ASSERT_SUCCESS(cuGraphLaunch(exec, stream));
    ASSERT_SUCCESS(cuGraphNodeSetEnabled(exec, first, 0));
    ASSERT_SUCCESS(cuGraphLaunch(exec, stream));
    ASSERT_SUCCESS(cuGraphKernelNodeSetParams(inner, step_parameters(word, 4)));
    CUgraphExecUpdateResultInfo info;
    ASSERT_SUCCESS(cuGraphExecUpdate(exec, graph, &info));
    ASSERT_SUCCESS(cuGraphLaunch(exec, stream));
    ASSERT_SUCCESS(cuGraphExecDestroy(exec));
    ASSERT_INVALID(cuGraphLaunch(exec, stream));
    *gate = 1;
    ck_assert_uint_eq(read_word(word), 121334);
}
END_TEST

START_TEST(a_child_can_hold_a_copy_of_its_parent) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph(), child;
    CUgraphNode node = add_step(graph, NULL, word, 1);
    ASSERT_SUCCESS(cuGraphAddChildGraphNode(&node, graph, &node, 1, new_graph()));
    ASSERT_SUCCESS(cuGraphChildGraphNodeGetGraph(node, &child));
    ASSERT_SUCCESS(cuGraphAddChildGraphNode(&node, child, NULL, 0, graph));
    ASSERT_INVALID(cuGraphDestroy(child));
    ck_assert_uint_eq(replay(instantiate(graph), word), 11);
}
END_TEST

START_TEST(a_failed_update_says_why_and_changes_nothing) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph(), other = new_graph();
    add_step(graph, add_step(graph, NULL, word, 1), word, 2);
    CUgraphExec exec = instantiate(graph);
    CUgraphNode first = add_step(other, NULL, word, 3), empty;
    CUgraphExecUpdateResultInfo info;
    ASSERT_RESULT(cuGraphExecUpdate(exec, other, &info), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    ck_assert(info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED && info.errorNode == NULL);
    ASSERT_SUCCESS(cuGraphAddEmptyNode(&empty, other, &first, 1));
    ASSERT_RESULT(cuGraphExecUpdate(exec, other, &info), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    ck_assert(info.result == CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED &&
              info.errorNode == empty);
    ASSERT_INVALID(cuGraphExecKernelNodeSetParams(exec, first, step_parameters(word, 4)));
    ck_assert_uint_eq(replay(exec, word), 12);
}
END_TEST

START_TEST(bad_nodes_are_refused) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph();
    CUgraphNode node = add_step(graph, NULL, word, 1), twice[] = {node, node}, added;
    ASSERT_INVALID(cuGraphAddEmptyNode(&added, graph, twice, 2));
    ASSERT_INVALID(cuGraphAddEmptyNode(&added, new_graph(), &node, 1));
    ASSERT_INVALID(cuGraphAddKernelNode(&added, graph, NULL, 0, NULL));
    ASSERT_INVALID(cuGraphAddChildGraphNode(&added, graph, NULL, 0, graph));
    ASSERT_INVALID(cuGraphAddEventWaitNode(&added, graph, NULL, 0, NULL));
    ASSERT_INVALID(cuGraphAddMemFreeNode(&added, graph, NULL, 0, word));
    ASSERT_INVALID(cuGraphAddMemsetNode(&added, graph, NULL, 0,
                                        &(CUDA_MEMSET_NODE_PARAMS){word, 0, 0, 4, 2, 1}, NULL));
    ASSERT_INVALID(cuGraphHostNodeGetParams(node, &(CUDA_HOST_NODE_PARAMS){0}));

    CUDA_KERNEL_NODE_PARAMS *large = step_parameters(word, 1);
    CUkernelNodeAttrValue value = {.cooperative = 1};
    large->gridDimX = 1 << 20;
    ASSERT_SUCCESS(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
    ASSERT_RESULT(cuGraphKernelNodeSetParams(node, large), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    CUgraphExec exec = instantiate(graph);
    ck_assert_uint_eq(replay(exec, word), 1);
    CUmodule module;
    ASSERT_SUCCESS(cuFuncGetModule(&module, large->func));
    ASSERT_SUCCESS(cuModuleUnload(module));
    ASSERT_INVALID(cuGraphLaunch(exec, NULL));
}
END_TEST

START_TEST(event_nodes_order_other_streams) {
    CUdeviceptr word = start_steps();
    CUstream before = new_stream(0), during = new_stream(0), after = new_stream(0);
    CUevent ready = new_event(0), done = new_event(0);
    CUgraph graph = new_graph();
    CUgraphNode node;
    ASSERT_SUCCESS(cuGraphAddEventWaitNode(&node, graph, NULL, 0, ready));
    node = add_step(graph, node, word, 2);
    ASSERT_SUCCESS(cuGraphAddEventRecordNode(&node, graph, &node, 1, done));
    _Atomic uint32_t *gate = hold_stream(before);
    ASSERT_SUCCESS(queue_step(before, word, 1));
    ASSERT_SUCCESS(cuEventRecord(ready, before));
    ASSERT_SUCCESS(cuGraphLaunch(instantiate(graph), during));
    ASSERT_SUCCESS(cuStreamWaitEvent(after, done, 0));
    ASSERT_SUCCESS(queue_step(after, word, 3));
    *gate = 1;
    ck_assert_uint_eq(read_word(word), 123);
}
END_TEST

static void post(void *semaphore) {
    sem_post(semaphore);
}

START_TEST(a_user_object_outlives_the_launch) {
    start_driver();
    static sem_t destroyed;
    sem_init(&destroyed, 0, 0);
    CUuserObject object;
    CUgraph graph = new_graph();
    ASSERT_SUCCESS(
        cuUserObjectCreate(&object, &destroyed, post, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    ASSERT_SUCCESS(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    ASSERT_INVALID(cuUserObjectRelease(object, 1));
    CUgraphExec exec = instantiate(graph);
    ASSERT_SUCCESS(cuGraphReleaseUserObject(graph, object, 1));
    _Atomic uint32_t *gate = hold_stream(NULL);
    ASSERT_SUCCESS(cuGraphLaunch(exec, NULL));
    ASSERT_SUCCESS(cuGraphExecDestroy(exec));
    ASSERT_SUCCESS(cuUserObjectRetain(object, 1));
    ASSERT_SUCCESS(cuUserObjectRelease(object, 1));
    ck_assert_int_ne(sem_trywait(&destroyed), 0);
    *gate = 1;
    ck_assert_int_eq(sem_wait(&destroyed), 0);
}
END_TEST

START_TEST(a_graph_prints_as_dot) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph();
    add_step(graph, add_step(graph, NULL, word, 1), word, 2);
    enter_scratch_folder();
    ASSERT_SUCCESS(cuGraphDebugDotPrint(graph, "graph.dot", 0));
    ASSERT_CONTAINS(read_file("graph.dot", NULL), "[label=\"step\"]");
    ASSERT_CONTAINS(read_file("graph.dot", NULL), " -> ");
    ASSERT_RESULT(cuGraphDebugDotPrint(graph, "absent/graph.dot", 0), CUDA_ERROR_OPERATING_SYSTEM);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, edges_decide_the_order);
    add_loop_test(suite, random_graphs_run_in_order, 4);
    ADD_TEST(suite, changes_reach_only_later_launches);
    ADD_TEST(suite, a_child_can_hold_a_copy_of_its_parent);
    ADD_TEST(suite, a_failed_update_says_why_and_changes_nothing);
    ADD_TEST(suite, bad_nodes_are_refused);
    ADD_TEST(suite, event_nodes_order_other_streams);
    ADD_TEST(suite, a_user_object_outlives_the_launch);
    ADD_TEST(suite, a_graph_prints_as_dot);
}
