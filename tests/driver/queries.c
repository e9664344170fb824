/* What is set is reported back, by the calls that only read and write a handle's state. */
#include "tests/driver/kernels.h"

START_TEST(a_context_keeps_its_settings) {
    ASSERT_SUCCESS(cuInit(0));
    CUcontext first, second;
    unsigned long long id;
    ASSERT_SUCCESS(cuCtxCreate(&first, NULL, 0, 0));
    ASSERT_SUCCESS(cuCtxGetId(NULL, &id));
    ASSERT_SUCCESS(cuCtxCreate(&second, NULL, CU_CTX_SCHED_YIELD, 0));
    ASSERT_GIVES(unsigned long long, cuCtxGetId(first, &value), id);
    ASSERT_GIVES(unsigned, cuCtxGetFlags(&value), CU_CTX_SCHED_YIELD);
    ASSERT_SUCCESS(cuCtxSetFlags(CU_CTX_SCHED_SPIN));
    ASSERT_INVALID(cuCtxSetFlags(CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD));
    ASSERT_GIVES(unsigned, cuCtxGetFlags(&value), CU_CTX_SCHED_SPIN);
    ASSERT_GIVES(unsigned, cuCtxGetApiVersion(second, &value), 3020);
    ASSERT_SUCCESS(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
    ASSERT_GIVES(CUsharedconfig, cuCtxGetSharedMemConfig(&value),
                 CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    ASSERT_SUCCESS(cuCtxPopCurrent(NULL));
    ASSERT_GIVES(CUsharedconfig, cuCtxGetSharedMemConfig(&value),
                 CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
    ASSERT_SUCCESS(cuCtxPopCurrent(NULL));
    ASSERT_RESULT(cuCtxResetPersistingL2Cache(), CUDA_ERROR_INVALID_CONTEXT);
}
END_TEST

/* The figures are the programming guide's, for compute capability 8.6. */
START_TEST(devices_describe_themselves) {
    setenv("HEDDLE_DEVICES", "2", 1);
    ASSERT_SUCCESS(cuInit(0));
    CUdevprop properties;
    ASSERT_SUCCESS(cuDeviceGetProperties(&properties, 1));
    ck_assert_mem_eq(properties.maxThreadsDim, ((int[]){1024, 1024, 64}), 12);
    ck_assert_mem_eq(properties.maxGridSize, ((int[]){INT32_MAX, 65535, 65535}), 12);
    ck_assert(properties.SIMDWidth == 32 && properties.totalConstantMemory == 64 << 10);
    ASSERT_GIVES(size_t, cuDeviceGetTexture1DLinearMaxWidth(&value, CU_AD_FORMAT_FLOAT, 1, 0),
                 1 << 28);
    ASSERT_GIVES(int, cuDeviceGetExecAffinitySupport(&value, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0), 0);
    ASSERT_GIVES(
        int, cuDeviceGetP2PAttribute(&value, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 1), 1);
    ASSERT_GIVES(CUmoduleLoadingMode, cuModuleGetLoadingMode(&value), CU_MODULE_LAZY_LOADING);
}
END_TEST

START_TEST(a_stream_keeps_its_settings) {
    start_driver();
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING), other = new_stream(0);
    CUcontext context;
    unsigned long long ids[2];
    ASSERT_SUCCESS(cuCtxGetCurrent(&context));
    ASSERT_GIVES(CUcontext, cuStreamGetCtx(stream, &value), context);
    ASSERT_GIVES(CUdevice, cuStreamGetDevice(stream, &value), 0);
    ASSERT_GIVES(unsigned, cuStreamGetFlags(stream, &value), CU_STREAM_NON_BLOCKING);
    ASSERT_SUCCESS(cuStreamGetId(stream, &ids[0]));
    ASSERT_SUCCESS(cuStreamGetId(other, &ids[1]));
    ck_assert_uint_ne(ids[0], ids[1]);
    CUstreamAttrValue attribute = {.priority = -2};
    ASSERT_SUCCESS(cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, &attribute));
    ASSERT_SUCCESS(cuStreamCopyAttributes(other, stream));
    attribute.priority = 0;
    ASSERT_SUCCESS(cuStreamGetAttribute(other, CU_LAUNCH_ATTRIBUTE_PRIORITY, &attribute));
    ck_assert_int_eq(attribute.priority, -2);
}
END_TEST

START_TEST(a_kernel_and_its_function_agree) {
    const CUfunction_attribute dynamic_size = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    start_driver();
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    ASSERT_SUCCESS(cuLibraryLoadData(&library,
                                     PTX_HEADER ".entry k(.param .u8 a, .param .u64 b) { ret; }",
                                     NULL, NULL, 0, NULL, NULL, 0));
    ASSERT_GIVES(unsigned, cuLibraryGetKernelCount(&value, library), 1);
    ASSERT_SUCCESS(cuLibraryEnumerateKernels(&kernel, 1, library));
    ASSERT_GIVES(CUlibrary, cuKernelGetLibrary(&value, kernel), library);
    ASSERT_GIVES(size_t, cuKernelGetParamInfo(kernel, 1, &value, NULL), 8);
    ASSERT_SUCCESS(cuKernelSetAttribute(dynamic_size, 60000, kernel, 0));
    ASSERT_SUCCESS(cuKernelGetFunction(&function, kernel));
    ASSERT_GIVES(int, cuFuncGetAttribute(&value, dynamic_size, function), 60000);
    ASSERT_SUCCESS(cuFuncSetAttribute(function, dynamic_size, 100));
    ASSERT_GIVES(int, cuKernelGetAttribute(&value, dynamic_size, kernel, 0), 60000);

    const char *name;
    ASSERT_SUCCESS(cuFuncGetName(&name, function));
    ck_assert_str_eq(name, "k");
    ASSERT_SUCCESS(cuFuncLoad(function));
    ASSERT_GIVES(CUfunctionLoadingState, cuFuncIsLoaded(&value, function),
                 CU_FUNCTION_LOADING_STATE_LOADED);
    ASSERT_SUCCESS(cuFuncSetCacheConfig(function, CU_FUNC_CACHE_PREFER_EQUAL));
    ASSERT_INVALID(cuFuncSetSharedMemConfig(function, 3));
    ASSERT_RESULT(cuKernelSetCacheConfig(kernel, 0, 1), CUDA_ERROR_INVALID_DEVICE);
    /* A multiprocessor of 8.6 holds 1,536 threads. */
    int blocks;
    ASSERT_GIVES(
        int, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&value, function, 512, 0, 1), 3);
    ASSERT_GIVES(
        int, cuOccupancyMaxPotentialBlockSizeWithFlags(&blocks, &value, function, NULL, 0, 0, 1),
        768);
}
END_TEST

START_TEST(memory_keeps_its_flags_and_hints) {
    start_driver();
    void *host;
    ASSERT_SUCCESS(cuMemHostAlloc(&host, 64, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    ASSERT_GIVES(unsigned, cuMemHostGetFlags(&value, host),
                 CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    CUdeviceptr managed;
    ASSERT_SUCCESS(cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
    ASSERT_SUCCESS(
        cuPointerSetAttribute(&(unsigned){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, managed));
    ASSERT_GIVES(unsigned, cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, managed),
                 1);

    CUmemLocation nowhere = {0}, cpu = {CU_MEM_LOCATION_TYPE_HOST, 0};
    ASSERT_SUCCESS(cuMemAdvise(managed, 64, CU_MEM_ADVISE_SET_READ_MOSTLY, nowhere));
    ASSERT_INVALID(cuMemAdvise(managed, 64, CU_MEM_ADVISE_SET_ACCESSED_BY, nowhere));
    ASSERT_SUCCESS(cuMemAdvise(managed, 64, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, cpu));
    int hints[2];
    CUmem_range_attribute asked[] = {CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY,
                                     CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION};
    ASSERT_SUCCESS(cuMemRangeGetAttributes((void *[]){&hints[0], &hints[1]}, (size_t[]){4, 4},
                                           asked, 2, managed, 64));
    ck_assert(hints[0] == 1 && hints[1] == CU_DEVICE_CPU);
}
END_TEST

START_TEST(a_pool_is_chosen_and_opened_to_a_peer) {
    setenv("HEDDLE_DEVICES", "2", 1);
    start_driver();
    const CUmemAllocationType pinned = CU_MEM_ALLOCATION_TYPE_PINNED;
    CUmemLocation own = {CU_MEM_LOCATION_TYPE_DEVICE, 0}, peer = {CU_MEM_LOCATION_TYPE_DEVICE, 1};
    CUmemoryPool usual, pool;
    ASSERT_SUCCESS(cuDeviceGetMemPool(&usual, 0));
    ASSERT_SUCCESS(cuMemPoolCreate(&pool, &(CUmemPoolProps){.allocType = pinned, .location = own}));
    ASSERT_INVALID(cuMemSetMemPool(&peer, pinned, pool));
    ASSERT_SUCCESS(cuMemSetMemPool(&own, pinned, pool));
    ASSERT_GIVES(CUmemoryPool, cuDeviceGetMemPool(&value, 0), pool);
    ASSERT_GIVES(CUmemoryPool, cuMemGetDefaultMemPool(&value, &own, pinned), usual);
    ASSERT_GIVES(CUmemAccess_flags, cuMemPoolGetAccess(&value, pool, &peer),
                 CU_MEM_ACCESS_FLAGS_PROT_NONE);
    ASSERT_SUCCESS(
        cuMemPoolSetAccess(pool, &(CUmemAccessDesc){peer, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
    ASSERT_GIVES(CUmemAccess_flags, cuMemPoolGetAccess(&value, pool, &peer),
                 CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, a_context_keeps_its_settings);
    ADD_TEST(suite, devices_describe_themselves);
    ADD_TEST(suite, a_stream_keeps_its_settings);
    ADD_TEST(suite, a_kernel_and_its_function_agree);
    ADD_TEST(suite, memory_keeps_its_flags_and_hints);
    ADD_TEST(suite, a_pool_is_chosen_and_opened_to_a_peer);
}
