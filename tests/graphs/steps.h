/* A kernel that appends a decimal digit to a word, so that the word shows what ran, in order. */
#ifndef HEDDLE_TESTS_GRAPHS_STEPS_H
#define HEDDLE_TESTS_GRAPHS_STEPS_H

#include "tests/driver/kernels.h"

/* Starts the driver, and returns a word of 0. */
CUdeviceptr start_steps(void);
CUresult queue_step(CUstream stream, CUdeviceptr word, unsigned digit);
/* The parameters last until the test ends. */
CUDA_KERNEL_NODE_PARAMS *step_parameters(CUdeviceptr word, unsigned digit);
/* `after` may be NULL. */
CUgraphNode add_step(CUgraph graph, CUgraphNode after, CUdeviceptr word, unsigned digit);

CUgraph new_graph(void);
CUgraphExec instantiate(CUgraph graph);
/* Clears the word, launches, and returns the word. */
uint32_t replay(CUgraphExec exec, CUdeviceptr word);

#endif
