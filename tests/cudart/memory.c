/* Memory through the runtime API, in both ABIs. The errors are those of the runtime API's manual.
 */
#include <stdlib.h>

#include "tests/cudart/calls.h"

START_TEST(zero_bytes_give_null) {
    void *address = &address;
    size_t pitch;
    ASSERT_OK(cudaMalloc(&address, 0));
    ck_assert_ptr_null(address);
    ASSERT_OK(cudaMallocHost(&address, 0));
    ASSERT_OK(cudaMallocPitch(&address, &pitch, 0, 8));
    ASSERT_OK(cudaMemcpy(NULL, NULL, 0, cudaMemcpyDeviceToHost));
    ASSERT_OK(cudaMemset(NULL, 0, 0));
    ASSERT_OK(cudaFree(NULL));
}
END_TEST

START_TEST(bad_calls_are_refused_and_the_program_goes_on) {
    char host[512] = "kept";
    void *device, *pinned, *huge;
    ASSERT_OK(cudaMalloc(&device, 100));
    ASSERT_OK(cudaMallocHost(&pinned, 100));
    ASSERT_OK(cudaMemcpy(device, host, 100, cudaMemcpyHostToDevice));

    ASSERT_ERROR(cudaMalloc(&huge, SIZE_MAX - 8), cudaErrorMemoryAllocation);
    ASSERT_ERROR(cudaMalloc(NULL, 8), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMallocManaged(&huge, 8, 0), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaFree(host), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaFree((char *)device + 1), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaFree(pinned), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaFreeHost(device), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
    ASSERT_ERROR(cudaMemcpy(device, host, 101, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpy(host, device, 101, cudaMemcpyDefault), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpy(host, device, 8, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpy(host, device, 8, 5), cudaErrorInvalidMemcpyDirection);
    ASSERT_ERROR(cudaMemset(device, 0, 101), cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyDefault),
                 cudaErrorInvalidPitchValue);

    ASSERT_OK(cudaMemcpy(pinned, device, 100, cudaMemcpyDeviceToHost));
    ck_assert_str_eq(pinned, "kept");
    ASSERT_OK(cudaFree(device));
    ASSERT_ERROR(cudaFree(device), cudaErrorInvalidValue);
}
END_TEST

START_TEST(a_box_is_copied_between_positions) {
    enum { WIDTH = 7, HEIGHT = 5, DEPTH = 4 };
    unsigned char source[DEPTH][HEIGHT][WIDTH], result[DEPTH][HEIGHT][WIDTH];
    for (size_t i = 0; i < sizeof source; i++)
        ((unsigned char *)source)[i] = i;
    const struct cudaExtent whole = {WIDTH, HEIGHT, DEPTH};
    struct cudaPitchedPtr device;
    ASSERT_OK(cudaMalloc3D(&device, whole));
    ASSERT_OK(cudaMemset3D(device, 0x1ee, whole));
    struct cudaMemcpy3DParms in = {.srcPtr = {source, WIDTH, WIDTH, HEIGHT},
                                   .srcPos = {1, 2, 0},
                                   .dstPtr = device,
                                   .dstPos = {3, 1, 2},
                                   .extent = {4, 3, 2},
                                   .kind = cudaMemcpyHostToDevice};
    ASSERT_OK(cudaMemcpy3DAsync(&in, NULL));
    ASSERT_OK(cudaMemcpy3D(&(struct cudaMemcpy3DParms){.srcPtr = device,
                                                       .dstPtr = {result, WIDTH, WIDTH, HEIGHT},
                                                       .extent = whole,
                                                       .kind = cudaMemcpyDefault}));
    for (int i = 0; i < WIDTH * HEIGHT * DEPTH; i++) {
        int x = i % WIDTH, y = i / WIDTH % HEIGHT, z = i / WIDTH / HEIGHT;
        bool is_inside = x >= 3 && y >= 1 && y < 4 && z >= 2;
        ck_assert_int_eq(result[z][y][x], is_inside ? source[z - 2][y + 1][x - 2] : 0xee);
    }

    const struct cudaPos outside[] = {
        {device.pitch, 0, 0}, {0, 3, 0}, {0, 0, 3}, {0, 0, 9}, {0, 0, SIZE_MAX}};
    for (size_t i = 0; i < COUNT_OF(outside); i++) {
        in.dstPos = outside[i];
        ASSERT_ERROR(cudaMemcpy3D(&in), cudaErrorInvalidValue);
    }
}
END_TEST

START_TEST(rows_keep_their_padding) {
    char rows[] = "abcdefghijkl";
    void *device;
    size_t pitch;
    ASSERT_OK(cudaMallocPitch(&device, &pitch, 3, 3));
    ASSERT_OK(cudaMemset2D(device, pitch, '-', 3, 3));
    ASSERT_OK(cudaMemcpy2D(device, pitch, rows + 2, 4, 2, 2, cudaMemcpyHostToDevice));
    ASSERT_OK(cudaMemcpy2D_ptds(rows, 4, device, pitch, 3, 3, cudaMemcpyDefault));
    ck_assert_str_eq(rows, "cd-dgh-h---l");
}
END_TEST

START_TEST(a_batch_copies_up_to_its_first_bad_copy) {
    enum { IN_STREAM_ORDER = 1 };
    char *text = (char *)managed_ints(2);
    void *to[] = {text + 3, text, text + 6}, *from[] = {"def", "abc", "ghi"};
    size_t sizes[] = {3, 3, 3}, first = 0;
    struct cudaMemcpyAttributes attributes = {.srcAccessOrder = IN_STREAM_ORDER};
#if CUDART_MAJOR == 12
    size_t failed;
    ASSERT_ERROR(
        cudaMemcpyBatchAsync_ptsz(to, from, sizes, 3, &attributes, &first, 1, &failed, NULL),
        cudaErrorInvalidValue);
    ck_assert_uint_eq(failed, 2);
#else
    ASSERT_ERROR(cudaMemcpyBatchAsync_ptsz(to, (const void *const *)from, sizes, 3, &attributes,
                                           &first, 1, NULL),
                 cudaErrorInvalidValue);
#endif
    ASSERT_OK(cudaDeviceSynchronize());
    ck_assert_str_eq(text, "abcdef");
}
END_TEST

static void assert_pointer(char *address, enum cudaMemoryType type, bool on_device, bool on_host) {
    /* On the heap, so that a write past this ABI's size is caught. */
    struct cudaPointerAttributes *found = test_allocate(sizeof *found);
    ASSERT_OK(cudaPointerGetAttributes(found, address + 3));
    ck_assert_int_eq(found->type, type);
    ck_assert_ptr_eq(found->devicePointer, on_device ? address + 3 : NULL);
    ck_assert_ptr_eq(found->hostPointer, on_host ? address + 3 : NULL);
}

START_TEST(pointers_are_told_apart) {
    void *device, *pinned, *mapped;
    char *own = test_allocate(4096);
    ASSERT_OK(cudaMalloc(&device, 8));
    ASSERT_OK(cudaMallocHost(&pinned, 8));
    assert_pointer(device, cudaMemoryTypeDevice, true, false);
    assert_pointer(pinned, cudaMemoryTypeHost, true, true);
    assert_pointer((char *)managed_ints(2), cudaMemoryTypeManaged, true, true);
    assert_pointer(own, cudaMemoryTypeUnregistered, false, true);
    ASSERT_ERROR(cudaHostGetDevicePointer(&mapped, own, 0), cudaErrorInvalidValue);

    ASSERT_OK(cudaHostRegister(own, 4096, 0));
    ASSERT_ERROR(cudaHostRegister(own, 4096, 0), cudaErrorHostMemoryAlreadyRegistered);
    assert_pointer(own, cudaMemoryTypeHost, true, true);
    ASSERT_OK(cudaHostGetDevicePointer(&mapped, own, 0));
    ASSERT_OK(cudaMemset(mapped, 7, 4096));
    ck_assert_int_eq(own[4095], 7);
    ASSERT_OK(cudaHostUnregister(own));
}
END_TEST

START_TEST(hints_are_reported_back) {
    enum { PREFERRED_LOCATION = 2, LAST_PREFETCH_LOCATION = 4, SIZE = 4096, HOST = -1 };
    int *memory = managed_ints(SIZE / sizeof(int));
#if CUDART_MAJOR == 12
    ASSERT_OK(cudaMemAdvise(memory, SIZE, cudaMemAdviseSetPreferredLocation, HOST));
    ASSERT_OK(cudaMemPrefetchAsync(memory, SIZE, 0, NULL));
#else
    struct cudaMemLocation host = {cudaMemLocationTypeHost, 0};
    struct cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
    ASSERT_OK(cudaMemAdvise(memory, SIZE, cudaMemAdviseSetPreferredLocation, host));
    ASSERT_OK(cudaMemPrefetchAsync(memory, SIZE, device, 0, NULL));
#endif
    int preferred = 9, last = 9;
    ASSERT_OK(cudaMemRangeGetAttributes((void *[]){&preferred, &last}, (size_t[]){4, 4},
                                        (unsigned[]){PREFERRED_LOCATION, LAST_PREFETCH_LOCATION}, 2,
                                        memory, SIZE));
    ck_assert_int_eq(preferred, HOST);
    ck_assert_int_eq(last, 0);
}
END_TEST

START_TEST(a_pool_counts_what_it_lends) {
    enum { USED_NOW = 7 };
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {cudaMemLocationTypeDevice, 0}};
    cudaMemPool_t pool;
    void *memory;
    uint64_t used;
    ASSERT_OK(cudaMemPoolCreate(&pool, &properties));
    ASSERT_OK(cudaDeviceSetMemPool(0, pool));
    ASSERT_OK(cudaMallocAsync(&memory, 1 << 20, NULL));
    ASSERT_OK(cudaMemPoolGetAttribute(pool, USED_NOW, &used));
    ck_assert_uint_eq(used, 1 << 20);
    ASSERT_OK(cudaFreeAsync(memory, NULL));
    ASSERT_OK(cudaDeviceSynchronize());
    ASSERT_OK(cudaMemPoolGetAttribute(pool, USED_NOW, &used));
    ck_assert_uint_eq(used, 0);
    ASSERT_OK(cudaMemPoolDestroy(pool));
}
END_TEST

START_TEST(variables_are_reached_by_their_shadows) {
    int values[4] = {9};
    size_t size;
    register_test_module();
    ASSERT_OK(cudaGetSymbolSize(&size, &table_shadow));
    ck_assert_uint_eq(size, sizeof values);
    ASSERT_OK(cudaMemcpyToSymbol(&table_shadow, values, 4, 8, cudaMemcpyHostToDevice));
    ASSERT_OK(cudaMemcpyFromSymbol(values, &table_shadow, size, 0, cudaMemcpyDeviceToHost));
    ck_assert_mem_eq(values, ((int[]){1, 2, 9, 4}), size);

    ASSERT_ERROR(cudaMemcpyToSymbol(&table_shadow, values, 12, 8, cudaMemcpyDefault),
                 cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpyToSymbol(&table_shadow, values, 4, SIZE_MAX, cudaMemcpyDefault),
                 cudaErrorInvalidValue);
    ASSERT_ERROR(cudaMemcpyToSymbol(&table_shadow, values, 4, 0, cudaMemcpyDeviceToHost),
                 cudaErrorInvalidMemcpyDirection);
    ASSERT_ERROR(cudaGetSymbolSize(&size, "table"), cudaErrorInvalidSymbol);
    ASSERT_ERROR(cudaGetSymbolSize(&size, &add_stub), cudaErrorInvalidSymbol);

    ASSERT_OK(cudaDeviceReset());
    ASSERT_OK(cudaMemcpyFromSymbol(values, &table_shadow, 16, 0, cudaMemcpyDefault));
    ck_assert_int_eq(values[2], 3);
}
END_TEST

START_TEST(devices_have_their_own_variables_and_copy_to_each_other) {
    void *tables[2];
    int values[4];
    setenv("HEDDLE_DEVICES", "2", 1);
    register_test_module();
    for (int device = 0; device < 2; device++) {
        ASSERT_OK(cudaSetDevice(device));
        ASSERT_OK(cudaGetSymbolAddress(&tables[device], &table_shadow));
    }
    ASSERT_ERROR(cudaSetDevice(2), cudaErrorInvalidDevice);
    ASSERT_ERROR(cudaDeviceEnablePeerAccess(1, 0), cudaErrorInvalidDevice);
    ASSERT_ERROR(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);
    ASSERT_OK(cudaDeviceEnablePeerAccess(0, 0));
    ASSERT_ERROR(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);

    ASSERT_OK(launch_add(tables[1], 10, one, (dim3){4, 1, 1}, NULL));
    ASSERT_OK(cudaSetDevice(0));
    ASSERT_OK(cudaMemcpyPeer(tables[0], 0, tables[1], 1, 8));
    ASSERT_OK(cudaMemcpyFromSymbol(values, &table_shadow, 16, 0, cudaMemcpyDefault));
    ck_assert_mem_eq(values, ((int[]){11, 12, 3, 4}), 16);
}
END_TEST

START_TEST(properties_fill_this_versions_struct) {
    struct cudaDeviceProp *properties = test_allocate(sizeof *properties);
    int version;
#if CUDART_MAJOR == 12
    ck_assert_uint_eq(sizeof *properties, 1032);
    ASSERT_OK(cudaGetDeviceProperties_v2(properties, 0));
#else
    ck_assert_uint_eq(sizeof *properties, 1008);
    ASSERT_OK(cudaGetDeviceProperties(properties, 0));
#endif
    /* The programming guide's figures for compute capability 8.6. */
    ck_assert_int_eq((properties->major * 10) + properties->minor, 86);
    ck_assert_mem_eq(properties->maxThreadsDim, ((int[]){1024, 1024, 64}), 12);
    ck_assert_uint_eq(properties->sharedMemPerBlockOptin, 99 << 10);
    ASSERT_OK(cudaRuntimeGetVersion(&version));
    ck_assert_int_eq(version / 1000, CUDART_MAJOR);
    ASSERT_ERROR(cudaGetDeviceProperties(properties, 1), cudaErrorInvalidDevice);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, zero_bytes_give_null);
    ADD_TEST(suite, bad_calls_are_refused_and_the_program_goes_on);
    ADD_TEST(suite, a_box_is_copied_between_positions);
    ADD_TEST(suite, rows_keep_their_padding);
    ADD_TEST(suite, a_batch_copies_up_to_its_first_bad_copy);
    ADD_TEST(suite, pointers_are_told_apart);
    ADD_TEST(suite, hints_are_reported_back);
    ADD_TEST(suite, a_pool_counts_what_it_lends);
    ADD_TEST(suite, variables_are_reached_by_their_shadows);
    ADD_TEST(suite, devices_have_their_own_variables_and_copy_to_each_other);
    ADD_TEST(suite, properties_fill_this_versions_struct);
}
