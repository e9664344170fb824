/* Expected codes are those of the driver API's manual. */
#include "tests/driver/kernels.h"

static uint64_t pointer_attribute(CUpointer_attribute attribute, CUdeviceptr address) {
    uint64_t value = 0;
    ASSERT_SUCCESS(cuPointerGetAttribute(&value, attribute, address));
    return value;
}

static uint64_t pool_attribute(CUmemoryPool pool, CUmemPool_attribute attribute) {
    uint64_t value = 0;
    ASSERT_SUCCESS(cuMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

START_TEST(bad_allocations_and_frees_are_refused) {
    start_driver();
    CUdeviceptr address;
    size_t pitch;
    void *pinned = (void *)new_flags(1);
    ASSERT_INVALID(cuMemAlloc(&address, 0));
    ASSERT_INVALID(cuMemAlloc(NULL, 4));
    ASSERT_INVALID(cuMemAllocManaged(&address, 4, 0));
    ASSERT_RESULT(cuMemAlloc(&address, SIZE_MAX), CUDA_ERROR_OUT_OF_MEMORY);
    ASSERT_RESULT(cuMemAllocAsync(&address, SIZE_MAX, NULL), CUDA_ERROR_OUT_OF_MEMORY);
    ASSERT_RESULT(cuMemAllocManaged(&address, (size_t)1 << 60, CU_MEM_ATTACH_GLOBAL),
                  CUDA_ERROR_OUT_OF_MEMORY);
    ASSERT_RESULT(cuMemAllocPitch(&address, &pitch, SIZE_MAX / 2, 4, 4), CUDA_ERROR_OUT_OF_MEMORY);

    address = device_buffer(NULL, 1024);
    ASSERT_INVALID(cuMemFree(address + 512));
    ASSERT_INVALID(cuMemFree((uintptr_t)&pitch));
    ASSERT_INVALID(cuMemFree((uintptr_t)pinned));
    ASSERT_INVALID(cuMemFreeHost((void *)(uintptr_t)address));
    ASSERT_SUCCESS(cuMemFree(address));
    ASSERT_INVALID(cuMemFree(address));
    ASSERT_SUCCESS(cuMemFreeHost(pinned));
    ASSERT_SUCCESS(cuMemFree(0));
}
END_TEST

START_TEST(live_allocations_never_overlap) {
    start_driver();
    struct {
        CUdeviceptr address;
        size_t size;
    } live[64] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        size_t slot = next_random(&seed) % COUNT_OF(live);
        size_t size = 1 + next_random(&seed) % ((size_t)2 << next_random(&seed) % 23);
        CUdeviceptr address, base;
        CUresult freed =
            round % 2 ? cuMemFree(live[slot].address) : cuMemFreeAsync(live[slot].address, NULL);
        CUresult made =
            round % 3 ? cuMemAlloc(&address, size) : cuMemAllocAsync(&address, size, NULL);
        if (freed != CUDA_SUCCESS || made != CUDA_SUCCESS || address % 256 != 0 ||
            cuMemGetAddressRange(&base, &live[slot].size, address + size - 1) != CUDA_SUCCESS ||
            base != address || live[slot].size != size)
            ck_abort_msg("round %d went wrong", round);
        live[slot].address = address;
        ((char *)(uintptr_t)address)[size - 1] = 1;
        for (size_t i = 0; i < COUNT_OF(live); i++)
            if (i != slot && live[i].address < address + size &&
                address < live[i].address + live[i].size)
                ck_abort_msg("round %d gave memory that is in use", round);
    }
}
END_TEST

START_TEST(pointers_know_their_kind) {
    start_driver();
    CUcontext context;
    CUdeviceptr device = device_buffer(NULL, 100), pinned = (uintptr_t)new_flags(1), managed;
    ASSERT_SUCCESS(cuCtxGetCurrent(&context));
    ASSERT_SUCCESS(cuMemAllocManaged(&managed, 8, CU_MEM_ATTACH_GLOBAL));
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_CONTEXT, device) == (uintptr_t)context);
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device) == CU_MEMORYTYPE_DEVICE);
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, device + 99) == device);
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_RANGE_SIZE, device) == 100);
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pinned) == CU_MEMORYTYPE_HOST);
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, managed) == 1);
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_HOST_POINTER, managed + 4) == managed + 4);

    uint64_t value;
    ASSERT_INVALID(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_HOST_POINTER, device));
    ASSERT_INVALID(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_CONTEXT, device + 100));
    ASSERT_INVALID(cuPointerGetAttribute(&value, 0, device));
    unsigned type = 9;
    ASSERT_SUCCESS(cuPointerGetAttributes(1,
                                          &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
                                          (void *[]){&type}, (uintptr_t)&type));
    ck_assert_uint_eq(type, 0);
}
END_TEST

START_TEST(host_memory_is_registered_once) {
    start_driver();
    uint32_t words[8] = {0}, n = 8;
    CUdeviceptr address;
    ASSERT_INVALID(cuMemHostGetDevicePointer(&address, words, 0));
    ASSERT_SUCCESS(cuMemHostRegister(words, sizeof(words), CU_MEMHOSTREGISTER_DEVICEMAP));
    ASSERT_RESULT(cuMemHostRegister(words + 7, 8, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    ASSERT_SUCCESS(cuMemHostGetDevicePointer(&address, words, 0));
    ASSERT_SUCCESS(QUEUE(test_kernel("update"), 1, 8, NULL, &address, &n, &n));
    ASSERT_SUCCESS(cuMemHostUnregister(words));
    ck_assert_uint_eq(words[7], 15);
    ASSERT_RESULT(cuMemHostUnregister(words), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}
END_TEST

START_TEST(advice_is_read_back_by_page) {
    start_driver();
    CUdeviceptr managed;
    CUmemLocation device = {CU_MEM_LOCATION_TYPE_DEVICE, 0}, host = {CU_MEM_LOCATION_TYPE_HOST, 0};
    ASSERT_SUCCESS(cuMemAllocManaged(&managed, 8192, CU_MEM_ATTACH_GLOBAL));
    ASSERT_SUCCESS(cuMemAdvise(managed, 4096, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, host));
    ASSERT_SUCCESS(cuMemAdvise(managed, 8192, CU_MEM_ADVISE_SET_ACCESSED_BY, device));
    ASSERT_SUCCESS(cuMemPrefetchAsync(managed + 4096, 4096, device, 0, NULL));
    static const struct {
        CUmem_range_attribute attribute;
        size_t offset, size;
        int expected;
    } queries[] = {
        {CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, 0, 4096, CU_DEVICE_CPU},
        {CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, 0, 4097, CU_DEVICE_INVALID},
        {CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, 0, 8192, 0},
        {CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, 4096, 1, 0},
        {CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 0, 1, 0},
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        int value = 99;
        ASSERT_SUCCESS(cuMemRangeGetAttribute(&value, 4, queries[i].attribute,
                                              managed + queries[i].offset, queries[i].size));
        ck_assert_msg(value == queries[i].expected, "query %zu gave %d", i, value);
    }
    ASSERT_INVALID(cuMemPrefetchAsync(managed, 8193, device, 0, NULL));
    ASSERT_INVALID(cuMemPrefetchAsync(device_buffer(NULL, 4), 4, device, 0, NULL));
    ASSERT_SUCCESS(cuStreamAttachMemAsync(new_stream(0), managed, 0, CU_MEM_ATTACH_SINGLE));
    ASSERT_INVALID(cuStreamAttachMemAsync(NULL, managed, 0, CU_MEM_ATTACH_SINGLE));
}
END_TEST

START_TEST(a_pending_free_serves_only_its_own_stream) {
    start_driver();
    CUstream own = new_stream(0), other = new_stream(0);
    CUdeviceptr first, second, third;
    ASSERT_SUCCESS(cuMemAllocAsync(&first, 5000, own));
    _Atomic uint32_t *gate = hold_stream(own);
    ASSERT_SUCCESS(cuMemsetD8Async(first, 1, 5000, own));
    ASSERT_SUCCESS(cuMemFreeAsync(first, own));
    ASSERT_INVALID(cuMemFreeAsync(first, own));
    ASSERT_SUCCESS(cuMemAllocAsync(&second, 5000, other));
    ASSERT_SUCCESS(cuMemAllocAsync(&third, 5000, own));
    ck_assert(second != first && third == first);
    *gate = 1;
    ASSERT_SUCCESS(cuMemFree(third));
}
END_TEST

START_TEST(a_pool_keeps_accounts) {
    start_driver();
    CUmemoryPool pool, fallback, current;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                 .maxSize = 1 << 20};
    ASSERT_SUCCESS(cuMemPoolCreate(&pool, &properties));
    ASSERT_SUCCESS(cuDeviceSetMemPool(0, pool));
    CUdeviceptr first, second;
    ASSERT_SUCCESS(cuMemAllocAsync(&first, 1000, NULL));
    ASSERT_RESULT(cuMemAllocAsync(&second, 1 << 20, NULL), CUDA_ERROR_OUT_OF_MEMORY);
    ASSERT_SUCCESS(cuMemAllocFromPoolAsync(&second, 24, pool, NULL));
    ASSERT_SUCCESS(cuMemFreeAsync(first, NULL));
    ck_assert(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, second) == (uintptr_t)pool);
    ck_assert_uint_eq(pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 24);
    ck_assert_uint_eq(pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH), 1024);
    ASSERT_SUCCESS(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){77}));
    ck_assert_uint_eq(pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), 77);

    ASSERT_SUCCESS(cuMemPoolDestroy(pool));
    ASSERT_INVALID(cuMemPoolTrimTo(pool, 0));
    ASSERT_SUCCESS(cuMemFree(second));
    ASSERT_SUCCESS(cuDeviceGetDefaultMemPool(&fallback, 0));
    ASSERT_SUCCESS(cuMemGetMemPool(&current, &properties.location, properties.allocType));
    ck_assert_ptr_eq(current, fallback);
    ASSERT_INVALID(cuMemPoolDestroy(fallback));
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, bad_allocations_and_frees_are_refused);
    ADD_TEST(suite, live_allocations_never_overlap);
    ADD_TEST(suite, pointers_know_their_kind);
    ADD_TEST(suite, host_memory_is_registered_once);
    ADD_TEST(suite, advice_is_read_back_by_page);
    ADD_TEST(suite, a_pending_free_serves_only_its_own_stream);
    ADD_TEST(suite, a_pool_keeps_accounts);
}
