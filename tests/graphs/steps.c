#include "tests/graphs/steps.h"

static CUfunction step;

CUdeviceptr start_steps(void) {
    start_driver();
    step = find_kernel(load_ptx(PTX_HEADER
                                ".visible .entry step(.param .u64 word, .param .u32 digit) {\n"
                                ".reg .b64 %a; .reg .b32 %d, %w;\n"
                                "ld.param.u64 %a, [word]; ld.param.u32 %d, [digit];\n"
                                "ld.global.u32 %w, [%a]; mad.lo.u32 %w, %w, 10, %d;\n"
                                "st.global.u32 [%a], %w; ret; }"),
                       "step");
    return device_buffer(NULL, sizeof(uint32_t));
}

CUresult queue_step(CUstream stream, CUdeviceptr word, unsigned digit) {
    return QUEUE(step, 1, 1, stream, &word, &digit);
}

CUDA_KERNEL_NODE_PARAMS *step_parameters(CUdeviceptr word, unsigned digit) {
    struct step_node {
        CUDA_KERNEL_NODE_PARAMS parameters;
        CUdeviceptr word;
        unsigned digit;
        void *arguments[2];
    } *node = test_allocate(sizeof(*node));
    *node = (struct step_node){{step, 1, 1, 1, 1, 1, 1, 0, node->arguments, NULL, NULL, NULL},
                               word,
                               digit,
                               {&node->word, &node->digit}};
    return &node->parameters;
}

CUgraphNode add_step(CUgraph graph, CUgraphNode after, CUdeviceptr word, unsigned digit) {
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS *parameters = step_parameters(word, digit);
    ASSERT_SUCCESS(cuGraphAddKernelNode(&node, graph, &after, after != NULL, parameters));
    *(unsigned *)parameters->kernelParams[1] = 0; /* the node must have a copy */
    return node;
}

CUgraph new_graph(void) {
    CUgraph graph;
    ASSERT_SUCCESS(cuGraphCreate(&graph, 0));
    return graph;
}

CUgraphExec instantiate(CUgraph graph) {
    CUgraphExec exec;
    ASSERT_SUCCESS(cuGraphInstantiate(&exec, graph, 0));
    return exec;
}

uint32_t replay(CUgraphExec exec, CUdeviceptr word) {
    ASSERT_SUCCESS(cuMemsetD32(word, 0, 1));
    ASSERT_SUCCESS(cuGraphLaunch(exec, NULL));
    return read_word(word);
}
