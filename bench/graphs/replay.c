/* Times a chain of launches in a stream, and the same chain as a graph. The two take turns. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/driver.h"
#include "bench/measure.h"

enum { CHAIN = 100, ROUNDS = 201, THREADS = 256, MOST_BLOCKS = 4096 };

static const char source[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry count(.param .u64 words) {\n"
    ".reg .b64 %a; .reg .b32 %b, %t, %w;\n"
    "ld.param.u64 %a, [words]; mov.u32 %b, %ctaid.x; mov.u32 %t, %tid.x;\n"
    "mad.lo.s32 %t, %b, 256, %t; mad.wide.s32 %a, %t, 4, %a;\n"
    "ld.global.u32 %w, [%a]; add.u32 %w, %w, 1; st.global.u32 [%a], %w; ret; }";

static void launch_chain(CUfunction kernel, unsigned blocks, CUdeviceptr words, CUstream stream) {
    for (int i = 0; i < CHAIN; i++)
        CHECK(cuLaunchKernel(kernel, blocks, 1, 1, THREADS, 1, 1, 0, stream, (void *[]){&words},
                             NULL));
}

static double median_microseconds(double *times) {
    return 1e6 * median(times, ROUNDS) / CHAIN;
}

static void measure(CUfunction kernel, unsigned blocks, CUdeviceptr words, CUstream stream) {
    CUgraph graph;
    CUgraphExec exec;
    CHECK(cuMemsetD32(words, 0, blocks * THREADS));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch_chain(kernel, blocks, words, stream);
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiate(&exec, graph, 0));

    double times[2][ROUNDS];
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        double start = seconds_now();
        if (turn % 2 == 0)
            launch_chain(kernel, blocks, words, stream);
        else
            CHECK(cuGraphLaunch(exec, stream));
        CHECK(cuStreamSynchronize(stream));
        times[turn % 2][turn / 2] = seconds_now() - start;
    }
    unsigned last;
    CHECK(cuMemcpyDtoH(&last, words + (blocks * THREADS - 1) * sizeof(last), sizeof(last)));
    if (last != 2 * ROUNDS * CHAIN) {
        fprintf(stderr, "the last word is %u, not %d\n", last, 2 * ROUNDS * CHAIN);
        exit(EXIT_FAILURE);
    }
    double in_stream = median_microseconds(times[0]), in_graph = median_microseconds(times[1]);
    printf("%6u %10.2f %10.2f %13.2f\n", blocks, in_stream, in_graph, in_graph / in_stream);
    CHECK(cuGraphExecDestroy(exec));
    CHECK(cuGraphDestroy(graph));
}

int main(void) {
    CUmodule module;
    CUfunction kernel;
    CUstream stream;
    CUdeviceptr words;
    start_driver();
    CHECK(cuModuleLoadData(&module, source));
    CHECK(cuModuleGetFunction(&kernel, module, "count"));
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuMemAlloc(&words, sizeof(unsigned) * MOST_BLOCKS * THREADS));
    puts("blocks  stream/us   graph/us  graph/stream");
    for (unsigned blocks = 1; blocks <= MOST_BLOCKS; blocks *= 16)
        measure(kernel, blocks, words, stream);
    return 0;
}
