/* Graphs through the runtime API, once for each of its versions. */
#include "tests/cudart/calls.h"

static void launch_once(cudaGraph_t graph) {
    cudaGraphExec_t exec;
    ASSERT_OK(cudaGraphInstantiate(&exec, graph, 0));
    ASSERT_OK(cudaGraphLaunch_ptsz(exec, NULL));
    ASSERT_OK(cudaGraphExecDestroy(exec));
    ASSERT_OK(cudaDeviceSynchronize());
}

START_TEST(a_captured_kernel_is_read_and_changed) {
    register_test_module();
    int *values = managed_ints(2);
    cudaGraph_t graph;
    ASSERT_OK(cudaStreamBeginCapture_ptsz(NULL, cudaStreamCaptureModeGlobal));
    ASSERT_OK(cudaLaunchCooperativeKernel_ptsz(&add_stub, one, one, (void *[]){&values, &(int){5}},
                                               0, NULL));
    ASSERT_OK(cudaStreamEndCapture_ptsz(NULL, &graph));
    cudaGraphNode_t node;
    struct cudaKernelNodeParams parameters;
    ASSERT_OK(cudaGraphGetNodes(graph, &node, &(size_t){1}));
    ASSERT_OK(cudaGraphKernelNodeGetParams(node, &parameters));
    ck_assert(parameters.func == &add_stub && *(int *)parameters.kernelParams[1] == 5);
    parameters.blockDim.x = 2;
    ASSERT_OK(cudaGraphKernelNodeSetParams(node, &parameters));
    launch_once(graph);
    ck_assert(values[0] == 5 && values[1] == 5);
}
END_TEST

START_TEST(sets_and_copies_are_nodes) {
    register_test_module();
    int *values = managed_ints(4), result[4];
    cudaGraph_t graph;
    cudaGraphNode_t set, copy, last, found;
    ASSERT_OK(cudaGraphCreate(&graph, 0));
    struct cudaMemsetParams rows = {values, 2 * sizeof(int), 9, sizeof(int), 1, 2}, same;
    ASSERT_OK(cudaGraphAddMemsetNode(&set, graph, NULL, 0, &rows));
    ASSERT_OK(cudaGraphMemsetNodeGetParams(set, &same));
    ck_assert_mem_eq(&rows, &same, sizeof(rows));
    ASSERT_OK(cudaGraphAddMemcpyNodeToSymbol(&copy, graph, &set, 1, &table_shadow, values,
                                             3 * sizeof(int), sizeof(int), cudaMemcpyDefault));
    ASSERT_ERROR(
        cudaGraphMemcpyNodeSetParamsToSymbol(copy, &table_shadow, values, 16, 4, cudaMemcpyDefault),
        cudaErrorInvalidValue);
    ASSERT_OK(cudaGraphAddMemcpyNodeFromSymbol(&last, graph, &copy, 1, result, &table_shadow,
                                               sizeof(result), 0, cudaMemcpyDeviceToHost));
    struct cudaGraphNodeParams any = {.type = 1}; /* a copy */
    ASSERT_OK(cudaGraphMemcpyNodeGetParams(last, &any.memcpy.copyParams));
    ASSERT_OK(cudaGraphNodeSetParams(last, &any));
#if CUDART_MAJOR == 12
    ASSERT_OK(cudaGraphNodeGetDependencies(last, &found, &(size_t){1}));
#else
    ASSERT_OK(cudaGraphNodeGetDependencies(last, &found, NULL, &(size_t){1}));
#endif
    ck_assert_ptr_eq(found, copy);
    launch_once(graph);
    ck_assert_mem_eq(result, ((int[]){1, 9, 0, 9}), sizeof(result));
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, a_captured_kernel_is_read_and_changed);
    ADD_TEST(suite, sets_and_copies_are_nodes);
}
