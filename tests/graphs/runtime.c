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

START_TEST(a_switch_takes_its_handles_default) {
    enum { CONDITIONAL = 13, SWITCH = 2, ASSIGN_DEFAULT = 1 };
    register_test_module();
    int *values = managed_ints(1);
    cudaGraph_t graph;
    cudaGraphNode_t node;
    struct cudaGraphNodeParams any = {.type = CONDITIONAL,
                                      .conditional = {.type = SWITCH, .size = 3}};
    ASSERT_OK(cudaGraphCreate(&graph, 0));
    ASSERT_OK(cudaGraphConditionalHandleCreate(&any.conditional.handle, graph, 2, ASSIGN_DEFAULT));
#if CUDART_MAJOR == 12
    ASSERT_OK(cudaGraphAddNode(&node, graph, NULL, 0, &any));
#else
    ASSERT_OK(cudaGraphAddNode(&node, graph, NULL, NULL, 0, &any));
#endif
    ASSERT_ERROR(cudaGraphNodeSetParams(node, &any), cudaErrorInvalidValue);
    cudaStream_t stream;
    ASSERT_OK(cudaStreamCreate(&stream));
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(cudaStreamBeginCaptureToGraph(stream, any.conditional.phGraph_out[i], NULL, NULL,
                                                0, cudaStreamCaptureModeGlobal));
        ASSERT_OK(launch_add(values, 1 << i, one, one, stream));
        ASSERT_OK(cudaStreamEndCapture(stream, NULL));
    }
    launch_once(graph);
    ck_assert_int_eq(values[0], 1 << 2);
}
END_TEST

/* With an array, a copy's width and place count elements, and not bytes. */
START_TEST(array_copies_are_nodes) {
    int in[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}}, out[2][2];
    struct cudaChannelFormatDesc format = {.x = 32, .f = cudaChannelFormatKindSigned};
    cudaArray_t array;
    cudaGraph_t graph;
    cudaGraphNode_t first, second;
    ASSERT_OK(cudaMallocArray(&array, &format, 4, 2, 0));
    ASSERT_OK(cudaStreamBeginCapture_ptsz(NULL, cudaStreamCaptureModeGlobal));
    ASSERT_OK(cudaMemcpy2DToArrayAsync_ptsz(array, 0, 0, in, sizeof(in[0]), sizeof(in[0]), 2,
                                            cudaMemcpyHostToDevice, NULL));
    ASSERT_OK(cudaStreamEndCapture_ptsz(NULL, &graph));
    ASSERT_OK(cudaGraphGetNodes(graph, &first, &(size_t){1}));
    struct cudaMemcpy3DParms copy = {.srcArray = array,
                                     .srcPos = {1, 0, 0},
                                     .dstPtr = {out, sizeof(out[0]), 2, 2},
                                     .extent = {2, 2, 1},
                                     .kind = cudaMemcpyDeviceToHost};
    ASSERT_OK(cudaGraphAddMemcpyNode(&second, graph, &first, 1, &copy));
    ASSERT_OK(cudaGraphMemcpyNodeGetParams(second, &copy));
    ck_assert(copy.srcArray == array && copy.srcPos.x == 1 && copy.extent.width == 2);
    ASSERT_OK(cudaGraphMemcpyNodeGetParams(first, &copy));
    ASSERT_OK(cudaGraphMemcpyNodeSetParams(first, &copy));
    in[1][2] = 9;
    launch_once(graph);
    ck_assert_mem_eq(out, ((int[]){2, 3, 6, 9}), sizeof(out));
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, a_switch_takes_its_handles_default);
    ADD_TEST(suite, array_copies_are_nodes);
    ADD_TEST(suite, a_captured_kernel_is_read_and_changed);
    ADD_TEST(suite, sets_and_copies_are_nodes);
}
