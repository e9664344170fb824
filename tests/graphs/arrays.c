/* Copies to, between and from CUDA arrays, as nodes that are added or captured. */
#include "tests/graphs/steps.h"

enum { WIDTH = 8, HEIGHT = 4, DEPTH = 3, SIZE = WIDTH * HEIGHT * DEPTH };
enum way { ADDED, CAPTURED, READ_BACK, WAY_COUNT };

static CUarray new_array(void) {
    CUarray array;
    CUDA_ARRAY3D_DESCRIPTOR shape = {WIDTH, HEIGHT, DEPTH, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0};
    ASSERT_SUCCESS(cuArray3DCreate(&array, &shape));
    return array;
}

static CUgraph make_graph(enum way way, const CUDA_MEMCPY3D *copies, CUgraphNode *nodes,
                          size_t count) {
    CUgraph graph = new_graph();
    if (way == ADDED) {
        for (size_t i = 0; i < count; i++)
            ASSERT_SUCCESS(cuGraphAddMemcpyNode(&nodes[i], graph, &nodes[i - (i != 0)], i != 0,
                                                &copies[i], NULL));
        return graph;
    }
    CUstream stream = new_stream(0);
    ASSERT_SUCCESS(
        cuStreamBeginCaptureToGraph(stream, graph, NULL, NULL, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (size_t i = 0; i < count; i++)
        ASSERT_SUCCESS(cuMemcpy3DAsync(&copies[i], stream));
    ASSERT_SUCCESS(cuStreamEndCapture(stream, &graph));
    ASSERT_SUCCESS(cuGraphGetNodes(graph, nodes, &count));
    for (size_t i = 0; way == READ_BACK && i < count; i++) {
        CUDA_MEMCPY3D copy;
        ASSERT_SUCCESS(cuGraphMemcpyNodeGetParams(nodes[i], &copy));
        ASSERT_SUCCESS(cuGraphMemcpyNodeSetParams(nodes[i], &copy));
    }
    return graph;
}

/* All of `in` goes to one array, a box of that to another place in a second, and that box to `out`.
 */
START_TEST(a_box_passes_through_two_arrays) {
    start_driver();
    uint8_t in[DEPTH][HEIGHT][WIDTH], out[2][2][3];
    CUarray first = new_array(), second = new_array();
    CUDA_MEMCPY3D copies[] = {
        {.srcMemoryType = CU_MEMORYTYPE_HOST,
         .srcHost = in,
         .srcPitch = WIDTH,
         .srcHeight = HEIGHT,
         .dstMemoryType = CU_MEMORYTYPE_ARRAY,
         .dstArray = first,
         .WidthInBytes = WIDTH,
         .Height = HEIGHT,
         .Depth = DEPTH},
        {.srcMemoryType = CU_MEMORYTYPE_ARRAY,
         .srcArray = first,
         .srcXInBytes = 4,
         .srcY = 1,
         .srcZ = 1,
         .dstMemoryType = CU_MEMORYTYPE_ARRAY,
         .dstArray = second,
         .dstXInBytes = 1,
         .dstY = 2,
         .WidthInBytes = 3,
         .Height = 2,
         .Depth = 2},
        {.srcMemoryType = CU_MEMORYTYPE_ARRAY,
         .srcArray = second,
         .srcXInBytes = 1,
         .srcY = 2,
         .dstMemoryType = CU_MEMORYTYPE_HOST,
         .dstHost = out,
         .dstPitch = 3,
         .dstHeight = 2,
         .WidthInBytes = 3,
         .Height = 2,
         .Depth = 2},
    };
    CUgraphNode nodes[COUNT_OF(copies)];
    CUgraphExec exec = instantiate(make_graph(_i, copies, nodes, COUNT_OF(copies)));
    for (size_t launch = 0; launch < 2; launch++) {
        for (size_t i = 0; i < SIZE; i++)
            ((uint8_t *)in)[i] = (uint8_t)(i + 100 * launch);
        ASSERT_SUCCESS(cuGraphLaunch(exec, NULL));
        ASSERT_SUCCESS(cuCtxSynchronize());
        for (size_t z = 0; z < 2; z++)
            for (size_t y = 0; y < 2; y++)
                ck_assert_mem_eq(out[z][y], &in[z + 1][y + 1][copies[1].srcXInBytes], 3);
        copies[1].srcXInBytes = WIDTH - 2;
        ASSERT_INVALID(cuGraphExecMemcpyNodeSetParams(exec, nodes[1], &copies[1], NULL));
        copies[1].srcXInBytes = WIDTH - 3;
        ASSERT_SUCCESS(cuGraphExecMemcpyNodeSetParams(exec, nodes[1], &copies[1], NULL));
    }
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, a_box_passes_through_two_arrays, WAY_COUNT);
}
