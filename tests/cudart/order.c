/* What each form of a copy or a set waits for. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/cudart/calls.h"

static void linger(void *unused) {
    (void)unused;
    usleep(20000);
}

/* A command that does not wait for this stream all but surely overtakes what follows in it. */
static cudaStream_t lingering_stream(unsigned flags) {
    cudaStream_t stream;
    ASSERT_OK(cudaStreamCreateWithFlags(&stream, flags));
    ASSERT_OK(cudaLaunchHostFunc(stream, linger, NULL));
    return stream;
}

static void *device_bytes(size_t size) {
    void *memory;
    ASSERT_OK(cudaMalloc(&memory, size));
    ASSERT_OK(cudaMemcpy(memory, test_allocate(size), size, cudaMemcpyDefault));
    return memory;
}

enum crossing { PLAIN, TO_HOST, PEER, BOX_TO_PEER, CROSSING_COUNT };

START_TEST(a_copy_from_another_device_follows_its_work) {
    setenv("HEDDLE_DEVICES", "2", 1);
    ASSERT_OK(cudaSetDevice(1));
    char *from = device_bytes(4), found[4];
    ASSERT_OK(cudaMemsetAsync(from, 'x', 4, lingering_stream(_i >= PEER)));
    ASSERT_OK(cudaSetDevice(0));
    char *to = _i == TO_HOST ? found : device_bytes(4);
    struct cudaMemcpy3DPeerParms box = {
        .srcPtr = {from, 4, 4, 1}, .srcDevice = 1, .dstPtr = {to, 4, 4, 1}, .extent = {4, 1, 1}};
    if (_i == PEER)
        ASSERT_OK(cudaMemcpyPeer(to, 0, from, 1, 4));
    else if (_i == BOX_TO_PEER)
        ASSERT_OK(cudaMemcpy3DPeer(&box));
    else
        ASSERT_OK(cudaMemcpy(to, from, 4, cudaMemcpyDefault));
    ASSERT_OK(cudaMemcpy(found, to, 4, cudaMemcpyDefault));
    ASSERT_OK(cudaSetDevice(1));
    ASSERT_OK(cudaDeviceSynchronize());
    ck_assert_mem_eq(found, "xxxx", 4);
}
END_TEST

/* Bytes pass through every asynchronous form in turn, behind a stream that is held up. */
START_TEST(asynchronous_forms_keep_their_streams_order) {
    const enum cudaMemcpyKind kind = cudaMemcpyDeviceToDevice;
    register_test_module();
    char(*stages)[16] = device_bytes(8 * sizeof *stages);
    cudaArray_t arrays[2];
    struct cudaChannelFormatDesc bytes = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        ASSERT_OK(cudaMalloc3DArray(&arrays[i], &bytes, (struct cudaExtent){4, 4, 0}, 0));
    struct cudaMemcpy3DPeerParms box = {
        .srcPtr = {stages[3], 4, 4, 2}, .dstPtr = {stages[4], 4, 4, 2}, .extent = {4, 2, 2}};

    cudaStream_t stream = lingering_stream(1);
    ASSERT_OK(cudaMemsetAsync(stages[0], 'a', 16, stream));
    ASSERT_OK(cudaMemset2DAsync(stages[0] + 1, 4, 'b', 2, 3, stream));
    ASSERT_OK(cudaMemset3DAsync((struct cudaPitchedPtr){stages[0] + 3, 4, 4, 2}, 'c',
                                (struct cudaExtent){1, 1, 2}, stream));
    ASSERT_OK(cudaMemcpy2DAsync(stages[1], 8, stages[0], 8, 8, 2, kind, stream));
    ASSERT_OK(cudaMemcpyToSymbolAsync(&table_shadow, stages[1], 16, 0, kind, stream));
    ASSERT_OK(cudaMemcpyFromSymbolAsync(stages[2], &table_shadow, 16, 0, kind, stream));
    ASSERT_OK(cudaMemcpyPeerAsync(stages[3], 0, stages[2], 0, 16, stream));
    ASSERT_OK(cudaMemcpy3DPeerAsync(&box, stream));
    ASSERT_OK(cudaMemcpy2DToArrayAsync(arrays[0], 0, 0, stages[4], 4, 4, 4, kind, stream));
    ASSERT_OK(cudaMemcpyFromArrayAsync(stages[5], arrays[0], 0, 0, 16, kind, stream));
    ASSERT_OK(cudaMemcpyToArrayAsync(arrays[1], 0, 0, stages[5], 16, kind, stream));
    ASSERT_OK(cudaMemcpy2DFromArrayAsync(stages[6], 4, arrays[1], 0, 0, 4, 4, kind, stream));
    ASSERT_OK(cudaStreamSynchronize(stream));

    char found[16];
    ASSERT_OK(cudaMemcpy(found, stages[6], 16, cudaMemcpyDeviceToHost));
    ck_assert_mem_eq(found, "abbcabbaabbcaaaa", 16);
    ASSERT_OK(cudaMemcpyArrayToArray(arrays[1], 2, 3, arrays[0], 3, 0, 2, kind));
    ASSERT_OK(cudaMemcpyFromArray(found, arrays[1], 0, 3, 4, cudaMemcpyDeviceToHost));
    ck_assert_mem_eq(found, "aaca", 4);
}
END_TEST

void add_tests(Suite *suite) {
    add_loop_test(suite, a_copy_from_another_device_follows_its_work, CROSSING_COUNT);
    ADD_TEST(suite, asynchronous_forms_keep_their_streams_order);
}
