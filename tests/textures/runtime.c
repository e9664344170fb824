/* What the runtime API adds: channel descriptors, its own copies and its own errors. */
#include "tests/cudart/calls.h"

enum { LINEAR_FILTER = 1 };

static const struct cudaChannelFormatDesc shorts = {16, 0, 0, 0, cudaChannelFormatKindUnsigned};

START_TEST(channel_descriptors_come_back_or_are_refused) {
    static const struct cudaChannelFormatDesc good[] = {{8, 8, 8, 8, 0},
                                                        {16, 16, 0, 0, 2},
                                                        {32, 0, 0, 0, 1},
                                                        {8, 8, 0, 0, 6},
                                                        {16, 16, 16, 16, 16}};
    static const struct cudaChannelFormatDesc bad[] = {
        {8, 8, 8, 0, 1},  {8, 16, 0, 0, 1}, {8, 0, 8, 0, 1}, {8, 0, 0, 0, 2}, {64, 0, 0, 0, 2},
        {12, 0, 0, 0, 0}, {-8, 0, 0, 0, 0}, {0, 0, 0, 0, 3}, {8, 0, 0, 0, 6}, {8, 0, 0, 0, 99}};
    cudaArray_t array;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        struct cudaChannelFormatDesc seen;
        ASSERT_OK(cudaMallocArray(&array, &good[i], 5, 0, 0));
        ASSERT_OK(cudaGetChannelDesc(&seen, array));
        ck_assert_mem_eq(&seen, &good[i], sizeof(seen));
        ASSERT_OK(cudaFreeArray(array));
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_ERROR(cudaMallocArray(&array, &bad[i], 5, 0, 0), cudaErrorInvalidChannelDescriptor);
    ASSERT_ERROR(cudaFreeArray(array), cudaErrorInvalidResourceHandle);
    ASSERT_OK(cudaFreeArray(NULL));
}
END_TEST

START_TEST(copies_count_bytes_or_texels_as_the_manual_says) {
    uint16_t source[2][3] = {{1, 2, 3}, {4, 5, 6}}, seen[3][4];
    cudaArray_t first, second;
    ASSERT_OK(cudaMallocArray(&first, &shorts, 4, 3, 0));
    ASSERT_OK(cudaMallocArray(&second, &shorts, 4, 3, 0));
    struct cudaMemcpy3DParms copy = {.srcPtr = {source, sizeof(source[0]), 3, 2},
                                     .srcPos = {2, 0, 0},
                                     .dstArray = first,
                                     .dstPos = {2, 1, 0},
                                     .extent = {2, 2, 1},
                                     .kind = cudaMemcpyHostToDevice};
    ASSERT_OK(cudaMemcpy3D(&copy));
    ASSERT_OK(cudaMemcpy2DArrayToArray(second, 0, 0, first, 4, 1, 4, 2, cudaMemcpyDefault));
    ASSERT_OK(cudaMemcpyToArray(second, 6, 1, source, 4, cudaMemcpyHostToDevice));
    ASSERT_OK(cudaMemcpy2DToArray(second, 4, 2, source[1], 6, 4, 1, cudaMemcpyHostToDevice));
    ASSERT_OK(cudaMemcpy2DFromArray(seen, 8, second, 0, 0, 8, 3, cudaMemcpyDeviceToHost));
    const uint16_t expected[3][4] = {{2, 3, 0, 0}, {5, 6, 0, 1}, {2, 0, 4, 5}};
    ck_assert_mem_eq(seen, expected, sizeof(seen));

    copy.dstPos.x = 3;
    ASSERT_ERROR(cudaMemcpy3D(&copy), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpyFromArray(seen, first, 2, 0, sizeof(seen), cudaMemcpyDeviceToHost),
                 cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpyToArray(first, 0, 0, source, 2, cudaMemcpyDeviceToHost),
                 cudaErrorInvalidMemcpyDirection);
}
END_TEST

START_TEST(a_texture_reports_its_description_and_refuses_impossible_reads) {
    struct cudaResourceDesc resource = {0}, seen_resource;
    ASSERT_OK(cudaMallocArray(&resource.res.array.array, &shorts, 4, 3, 0));
    struct cudaTextureDesc sampling = {.addressMode = {2, 3},
                                       .filterMode = LINEAR_FILTER,
                                       .borderColor = {1, 2, 3, 4},
                                       .normalizedCoords = 1},
                           seen;
    cudaTextureObject_t texture;
    ASSERT_ERROR(cudaCreateTextureObject(&texture, &resource, &sampling, NULL),
                 cudaErrorInvalidFilterSetting);
    sampling.readMode = cudaReadModeNormalizedFloat;
    ASSERT_OK(cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    ASSERT_OK(cudaGetTextureObjectTextureDesc(&seen, texture));
    ck_assert_mem_eq(&seen, &sampling, sizeof(seen));
    ASSERT_OK(cudaGetTextureObjectResourceDesc(&seen_resource, texture));
    ck_assert_ptr_eq(seen_resource.res.array.array, resource.res.array.array);
    ASSERT_ERROR(cudaGetTextureObjectResourceViewDesc(&(struct cudaResourceViewDesc){0}, texture),
                 cudaErrorInvalidValue);
    ASSERT_ERROR(cudaDestroySurfaceObject(texture), cudaErrorInvalidValue);
    ASSERT_OK(cudaDestroyTextureObject(texture));

    struct cudaChannelFormatDesc words = {32, 0, 0, 0, cudaChannelFormatKindSigned};
    ASSERT_OK(cudaMallocArray(&resource.res.array.array, &words, 4, 3, 0));
    ASSERT_ERROR(cudaCreateTextureObject(&texture, &resource, &sampling, NULL),
                 cudaErrorInvalidNormSetting);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, channel_descriptors_come_back_or_are_refused);
    ADD_TEST(suite, copies_count_bytes_or_texels_as_the_manual_says);
    ADD_TEST(suite, a_texture_reports_its_description_and_refuses_impossible_reads);
}
