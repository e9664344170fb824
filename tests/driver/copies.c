/* Copies and sets, against plain loops on the host. */
#include "tests/driver/kernels.h"

static uint8_t *random_bytes(size_t size, uint64_t *seed) {
    uint8_t *bytes = test_allocate(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)next_random(seed);
    return bytes;
}

static void assert_holds(CUdeviceptr address, const void *expected, size_t size) {
    ck_assert(memcmp(read_device(address, size), expected, size) == 0);
}

static const size_t sizes[] = {1, 4095, 4096, 4097, 100003, 5000001};

START_TEST(a_copy_moves_its_bytes_and_no_others) {
    start_driver();
    uint64_t seed = _i;
    size_t size = sizes[_i];
    uint8_t *source = random_bytes(size, &seed), *expected = random_bytes(size + 2, &seed);
    CUdeviceptr from = device_buffer(source, size), to = device_buffer(expected, size + 2);
    ASSERT_SUCCESS(cuMemcpyDtoDAsync(to + 1, from, size, new_stream(0)));
    memcpy(expected + 1, source, size);
    assert_holds(to, expected, size + 2);
}
END_TEST

START_TEST(a_set_repeats_its_value) {
    start_driver();
    size_t count = sizes[_i] / 4 + 1;
    uint32_t *expected = test_allocate((count + 2) * 4);
    CUdeviceptr to = device_buffer(NULL, (count + 2) * 4);
    ASSERT_SUCCESS(cuMemsetD32(to + 4, 0x01020304, count));
    ASSERT_SUCCESS(cuMemsetD16Async(to + 6, 0xa1b2, count, NULL));
    ASSERT_SUCCESS(cuMemsetD8(to + 5, 0xcc, count / 2));
    for (size_t i = 0; i < count; i++)
        expected[i + 1] = 0x01020304;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)expected + 6 + 2 * i, &(uint16_t){0xa1b2}, 2);
    memset((char *)expected + 5, 0xcc, count / 2);
    assert_holds(to, expected, (count + 2) * 4);
}
END_TEST

START_TEST(a_box_is_copied_between_pitches) {
    start_driver();
    uint64_t seed = _i;
    size_t width = 1 + next_random(&seed) % 3000, height = 1 + next_random(&seed) % 20;
    size_t depth = 1 + next_random(&seed) % 4, slack = _i % 3;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcPitch = width + slack,
                          .srcHeight = height + slack,
                          .srcXInBytes = slack,
                          .srcY = slack / 2,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstPitch = width + 5 * slack,
                          .dstHeight = height + slack,
                          .dstY = slack,
                          .dstZ = 1,
                          .WidthInBytes = width,
                          .Height = height,
                          .Depth = depth};
    size_t size = copy.dstPitch * copy.dstHeight * (depth + 1);
    uint8_t *source = random_bytes(size, &seed), *expected = random_bytes(size, &seed);
    copy.srcHost = source;
    copy.dstDevice = device_buffer(expected, size);
    ASSERT_SUCCESS(cuMemcpy3DAsync(&copy, NULL));
    for (size_t z = 0; z < depth; z++)
        for (size_t y = 0; y < height; y++)
            memcpy(expected + ((z + 1) * copy.dstHeight + y + slack) * copy.dstPitch,
                   source + (z * copy.srcHeight + y + copy.srcY) * copy.srcPitch + slack, width);
    assert_holds(copy.dstDevice, expected, size);
    copy.dstZ++;
    ASSERT_INVALID(cuMemcpy3D(&copy));
}
END_TEST

START_TEST(pitched_memory_is_set_and_read_by_row) {
    start_driver();
    CUdeviceptr image;
    size_t pitch;
    uint16_t rows[3][6];
    ASSERT_SUCCESS(cuMemAllocPitch(&image, &pitch, 12, 3, 4));
    ASSERT_SUCCESS(cuMemsetD8(image, 0, pitch * 3));
    ASSERT_SUCCESS(cuMemsetD2D16(image + 2, pitch, 0x1234, 4, 2));
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = image,
                          .srcPitch = pitch,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = rows,
                          .dstPitch = 12,
                          .WidthInBytes = 12,
                          .Height = 3};
    ASSERT_SUCCESS(cuMemcpy2D(&copy));
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 6; x++)
            ck_assert_uint_eq(rows[y][x], y < 2 && x >= 1 && x <= 4 ? 0x1234 : 0);
    copy.dstPitch = 11;
    ASSERT_INVALID(cuMemcpy2D(&copy));
    ASSERT_INVALID(cuMemsetD2D8(image, pitch, 0, 1, 4));
    ASSERT_INVALID(cuMemsetD2D8(image, SIZE_MAX / 2 + 1, 0, 1, 3));
}
END_TEST

START_TEST(bad_copies_are_refused) {
    start_driver();
    char bytes[200] = {0};
    CUdeviceptr buffer = device_buffer(NULL, 100);
    ASSERT_INVALID(cuMemcpyHtoD(buffer, bytes, 101));
    ASSERT_INVALID(cuMemcpyDtoH(bytes, buffer + 1, 100));
    ASSERT_INVALID(cuMemcpyDtoH(bytes, buffer, SIZE_MAX));
    ASSERT_INVALID(cuMemcpyDtoH(NULL, buffer, 1));
    ASSERT_INVALID(cuMemcpyHtoD((uintptr_t)bytes, bytes + 100, 1));
    ASSERT_INVALID(cuMemsetD32(buffer + 2, 0, 1));
    ASSERT_INVALID(cuMemsetD32(buffer, 0, SIZE_MAX / 4 + 2));
    ASSERT_INVALID(cuMemcpy2D(NULL));
    ASSERT_SUCCESS(cuMemcpyHtoD(0, NULL, 0));
    ASSERT_SUCCESS(cuMemcpy((uintptr_t)bytes, buffer, 100));
}
END_TEST

START_TEST(pageable_memory_is_free_when_the_call_returns) {
    start_driver();
    CUstream stream = new_stream(0);
    CUdeviceptr buffer = device_buffer(NULL, 4);
    uint32_t word = 1;
    _Atomic uint32_t *gate = hold_stream(stream);
    ASSERT_SUCCESS(cuMemcpyHtoDAsync(buffer, &word, 4, stream));
    word = 2;
    *gate = 1;
    ASSERT_SUCCESS(cuMemcpyDtoHAsync(&word, buffer, 4, stream));
    ck_assert_uint_eq(word, 1);
}
END_TEST

static void set_to_five(void *word) {
    usleep(20000); /* so that a copy which reads too soon finds the old value */
    *(uint32_t *)word = 5;
}

START_TEST(a_batch_reads_each_source_when_its_attributes_say) {
    start_driver();
    CUstream stream = new_stream(0);
    uint32_t pageable[] = {1, 2}, *pinned = (uint32_t *)new_flags(2);
    pinned[0] = 3;
    CUdeviceptr words = device_buffer(NULL, 16), to[] = {words, words + 4, words + 8, words + 12};
    CUdeviceptr from[] = {(uintptr_t)&pageable[0], (uintptr_t)&pinned[1], (uintptr_t)&pageable[1],
                          (uintptr_t)&pinned[0]};
    CUmemcpyAttributes attributes[] = {
        {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM},
        {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL}};
    ASSERT_SUCCESS(cuLaunchHostFunc(stream, set_to_five, &pageable[0]));
    ASSERT_SUCCESS(cuLaunchHostFunc(stream, set_to_five, &pinned[1]));
    ASSERT_SUCCESS(cuMemcpyBatchAsync(to, from, (size_t[]){4, 4, 4, 4}, 4, attributes,
                                      (size_t[]){0, 2}, 2, stream));
    pageable[1] = pinned[0] = 0;
    ASSERT_SUCCESS(cuStreamSynchronize(stream));
    assert_holds(words, (uint32_t[]){5, 5, 2, 3}, 16);
}
END_TEST

START_TEST(bad_batches_are_refused) {
    start_driver();
    CUstream stream = new_stream(0);
    CUdeviceptr words = device_buffer(NULL, 16);
    CUdeviceptr to[] = {words, words + 4}, from[] = {words + 8, words + 12};
    size_t fitting[] = {4, 4}, firsts[] = {0, 1};
    CUmemcpyAttributes attributes[2] = {{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_ANY}};
    ASSERT_SUCCESS(cuMemcpyBatchAsync(to, from, fitting, 2, attributes, firsts, 1, stream));
    ASSERT_INVALID(cuMemcpyBatchAsync(to, from, fitting, 2, attributes, firsts, 1, NULL));
    ASSERT_INVALID(cuMemcpyBatchAsync(to, from, fitting, 2, attributes, firsts, 0, stream));
    ASSERT_INVALID(cuMemcpyBatchAsync(to, from, fitting, 2, attributes, firsts, 2, stream));
    ASSERT_INVALID(cuMemcpyBatchAsync(to, from, fitting, 2, attributes, firsts + 1, 1, stream));
    ASSERT_INVALID(cuMemcpyBatchAsync(to, NULL, fitting, 2, attributes, firsts, 1, stream));
    ASSERT_INVALID(
        cuMemcpyBatchAsync(to, from, (size_t[]){4, 5}, 2, attributes, firsts, 1, stream));
    ASSERT_SUCCESS(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ASSERT_RESULT(cuMemcpyBatchAsync(to, from, fitting, 2, attributes, firsts, 1, stream),
                  CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}
END_TEST

/* Bytes pass through each of these forms in turn, behind a gate. */
START_TEST(asynchronous_forms_keep_their_streams_order) {
    start_driver();
    CUcontext context;
    ASSERT_SUCCESS(cuCtxGetCurrent(&context));
    CUdeviceptr first = device_buffer(NULL, 64), second = first + 16, third = first + 32,
                last = first + 48;
    ASSERT_SUCCESS(cuMemsetD16(first, 0x6261, 8));
    ASSERT_SUCCESS(cuMemsetD2D32(first + 4, 8, 0x63636363, 1, 1));
    ASSERT_SUCCESS(cuCtxSynchronize());
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = first,
                          .srcPitch = 8,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = second,
                          .dstPitch = 8,
                          .WidthInBytes = 8,
                          .Height = 2};
    CUDA_MEMCPY3D_PEER box = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = third,
                              .srcContext = context,
                              .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                              .dstDevice = last,
                              .dstContext = context,
                              .WidthInBytes = 16,
                              .Height = 1,
                              .Depth = 1};
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    _Atomic uint32_t *gate = hold_stream(stream);
    ASSERT_SUCCESS(cuMemsetD2D32Async(first + 8, 4, 0x64646464, 1, 2, stream));
    ASSERT_SUCCESS(cuMemsetD2D16Async(first + 6, 4, 0x6665, 1, 2, stream));
    ASSERT_SUCCESS(cuMemsetD2D8Async(first + 7, 8, 'g', 1, 2, stream));
    ASSERT_SUCCESS(cuMemcpy2DAsync(&rows, stream));
    ASSERT_SUCCESS(cuMemcpyPeerAsync(third, context, second, context, 16, stream));
    ASSERT_SUCCESS(cuMemcpy3DPeerAsync(&box, stream));
    ck_assert_mem_eq(read_device(first, 16), "ababccccabababab", 16);
    *gate = 1;
    ASSERT_SUCCESS(cuStreamSynchronize(stream));
    ck_assert_mem_eq(read_device(last, 16), "ababccegddefdddg", 16);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, asynchronous_forms_keep_their_streams_order);
    ADD_TABLE_TEST(suite, a_copy_moves_its_bytes_and_no_others, sizes);
    ADD_TABLE_TEST(suite, a_set_repeats_its_value, sizes);
    add_loop_test(suite, a_box_is_copied_between_pitches, 9);
    ADD_TEST(suite, pitched_memory_is_set_and_read_by_row);
    ADD_TEST(suite, bad_copies_are_refused);
    ADD_TEST(suite, pageable_memory_is_free_when_the_call_returns);
    ADD_TEST(suite, a_batch_reads_each_source_when_its_attributes_say);
    ADD_TEST(suite, bad_batches_are_refused);
}
