/* What must hold of a launch as a whole, whatever has happened since its nodes were made. */
#include <pthread.h>

#include "tests/graphs/steps.h"

enum stale { STALE_SOURCE, STALE_SET, STALE_ARRAY, STALE_EVENT, STALE_MODULE, STALE_COUNT };

static void add_nothing(CUgraph graph, CUgraphNode after, CUmodule module) {
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS kernel = *step_parameters(0, 0);
    kernel.func = find_kernel(module, "nothing");
    ASSERT_SUCCESS(cuGraphAddKernelNode(&node, graph, &after, 1, &kernel));
}

/* So many that the handle of a function which has gone comes round again. */
static void load_many_functions(void) {
    enum { COUNT = 1100 };
    const char *text = PTX_HEADER;
    for (int i = 0; i < COUNT; i++)
        text = format_text("%s.entry k%d() { ret; }\n", text, i);
    for (int round = 0; round < 2; round++) {
        CUmodule module = load_ptx(text);
        for (int i = 0; i < COUNT; i++)
            find_kernel(module, format_text("k%d", i));
        if (round == 0)
            ASSERT_SUCCESS(cuModuleUnload(module));
    }
}

START_TEST(a_launch_with_a_stale_node_runs_nothing) {
    enum { SIZE = 1 << 20, RECORD_EXTERNAL = 1 };
    CUdeviceptr word = start_steps(), source = device_buffer(NULL, SIZE),
                set = device_buffer(NULL, SIZE);
    CUevent event = new_event(0);
    CUmodule module = load_ptx(PTX_HEADER ".entry nothing() { ret; }");
    CUarray array;
    ASSERT_SUCCESS(cuArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){4, 0, CU_AD_FORMAT_FLOAT, 1}));
    CUstream stream = new_stream(0);
    CUgraph graph;
    CUgraphNode root;
    void *host = test_allocate(SIZE);
    ASSERT_SUCCESS(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ASSERT_SUCCESS(queue_step(stream, word, 1));
    ASSERT_SUCCESS(cuMemcpyAsync((uintptr_t)host, source, SIZE, stream));
    ASSERT_SUCCESS(cuMemsetD8Async(set, 1, SIZE, stream));
    ASSERT_SUCCESS(cuMemcpyHtoAAsync(array, 0, host, 16, stream));
    ASSERT_SUCCESS(cuEventRecordWithFlags(event, stream, RECORD_EXTERNAL));
    ASSERT_SUCCESS(cuStreamEndCapture(stream, &graph));
    ASSERT_SUCCESS(cuGraphGetRootNodes(graph, &root, &(size_t){1}));
    add_nothing(graph, root, module);
    CUgraphExec exec = instantiate(graph);
    ck_assert_uint_eq(replay(exec, word), 1);

    ASSERT_SUCCESS(_i == STALE_SOURCE  ? cuMemFree(source)
                   : _i == STALE_SET   ? cuMemFree(set)
                   : _i == STALE_ARRAY ? cuArrayDestroy(array)
                   : _i == STALE_EVENT ? cuEventDestroy(event)
                                       : cuModuleUnload(module));
    if (_i == STALE_MODULE)
        load_many_functions();
    struct capture errors = begin_capture(STDERR_FILENO);
    ASSERT_INVALID(cuGraphLaunch(exec, NULL));
    ASSERT_CONTAINS(end_capture(errors), "cannot launch a graph: a node uses");
    ck_assert_uint_eq(read_word(word), 1);
}
END_TEST

START_TEST(writing_to_a_nodes_arguments_reaches_no_other_graph) {
    CUdeviceptr word = start_steps();
    CUgraph graph = new_graph(), clone;
    CUgraphNode node = add_step(graph, NULL, word, 1);
    CUgraphExec first = instantiate(graph), second = instantiate(graph);
    ASSERT_SUCCESS(cuGraphClone(&clone, graph));
    CUDA_KERNEL_NODE_PARAMS parameters;
    ASSERT_SUCCESS(cuGraphKernelNodeGetParams(node, &parameters));
    *(unsigned *)parameters.kernelParams[1] = 2;
    ASSERT_SUCCESS(cuGraphExecKernelNodeSetParams(second, node, &parameters));
    ck_assert_uint_eq(replay(first, word), 1);
    ck_assert_uint_eq(replay(second, word), 2);
    ck_assert_uint_eq(replay(instantiate(clone), word), 1);
}
END_TEST

START_TEST(two_instances_take_turns_with_one_allocation) {
    CUdeviceptr word = start_steps(), scratch;
    CUstream held = new_stream(CU_STREAM_NON_BLOCKING), other = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraph graph;
    ASSERT_SUCCESS(cuStreamBeginCapture(held, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ASSERT_SUCCESS(cuMemAllocAsync(&scratch, 64, held));
    ASSERT_SUCCESS(queue_step(held, word, 1));
    ASSERT_SUCCESS(cuMemFreeAsync(scratch, held));
    ASSERT_SUCCESS(cuStreamEndCapture(held, &graph));
    _Atomic uint32_t *gate = hold_stream(held);
    CUgraphExec exec = instantiate(graph);
    ASSERT_SUCCESS(cuGraphLaunch(exec, held));
    ASSERT_SUCCESS(cuGraphExecDestroy(exec));
    ASSERT_SUCCESS(cuGraphLaunch(instantiate(graph), other));
    ck_assert_uint_eq(read_word(word), 0);
    ASSERT_RESULT(cuStreamQuery(other), CUDA_ERROR_NOT_READY);
    *gate = 1;
    ASSERT_SUCCESS(cuStreamSynchronize(other));
    ck_assert_uint_eq(read_word(word), 11);
}
END_TEST

enum { CHAIN_LENGTH = 400, LAUNCH_COUNT = 100 };

static struct {
    CUcontext context;
    CUstream stream;
    unsigned position, interruptions;
    _Atomic bool is_over;
} race;

static void advance(void *unused) {
    (void)unused;
    race.position = (race.position + 1) % CHAIN_LENGTH;
}

static void interrupt(void *unused) {
    (void)unused;
    race.interruptions += race.position != 0;
}

static void *keep_interrupting(void *unused) {
    (void)unused;
    cuCtxSetCurrent(race.context);
    while (!race.is_over && cuLaunchHostFunc(race.stream, interrupt, NULL) == CUDA_SUCCESS)
        usleep(1);
    return NULL;
}

/* The other thread uses the same stream, or the legacy one, which is ordered with it. */
START_TEST(no_other_threads_command_comes_between_nodes) {
    start_driver();
    CUgraph graph = new_graph();
    CUgraphNode last = NULL;
    for (size_t i = 0; i < CHAIN_LENGTH; i++)
        ASSERT_SUCCESS(cuGraphAddHostNode(&last, graph, &(CUgraphNode){last}, last != NULL,
                                          &(CUDA_HOST_NODE_PARAMS){advance, NULL}));
    CUgraphExec exec = instantiate(graph);
    CUstream stream = new_stream(0);
    race.stream = _i == 0 ? stream : NULL;
    ASSERT_SUCCESS(cuCtxGetCurrent(&race.context));
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_interrupting, NULL), 0);
    for (int i = 0; i < LAUNCH_COUNT; i++)
        ASSERT_SUCCESS(cuGraphLaunch(exec, stream));
    race.is_over = true;
    pthread_join(thread, NULL);
    ASSERT_SUCCESS(cuCtxSynchronize());
    ck_assert_uint_eq(race.interruptions, 0);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, a_launch_with_a_stale_node_runs_nothing, STALE_COUNT);
    ADD_TEST(suite, writing_to_a_nodes_arguments_reaches_no_other_graph);
    ADD_TEST(suite, two_instances_take_turns_with_one_allocation);
    add_loop_test(suite, no_other_threads_command_comes_between_nodes, 2);
}
