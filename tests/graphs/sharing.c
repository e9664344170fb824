/* Virtual memory management, and sharing between processes. */
#include <sys/socket.h>
#include <sys/wait.h>

#include "tests/graphs/steps.h"

enum { GRANULE = 2 << 20 };
static const CUmemAllocationProp on_device = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                              .requestedHandleTypes =
                                                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                              .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

static CUresult allow(CUdeviceptr address, size_t size, CUmemAccess_flags flags) {
    return cuMemSetAccess(address, size, &(CUmemAccessDesc){on_device.location, flags}, 1);
}

/* Three granules, of which the first two show the same memory, and allow no access yet. */
static CUdeviceptr map_twice(void) {
    start_steps();
    CUdeviceptr range;
    CUmemGenericAllocationHandle handles[2];
    int descriptor;
    ASSERT_SUCCESS(cuMemAddressReserve(&range, 3 * GRANULE, 0, 0, 0));
    ASSERT_INVALID(cuMemCreate(&handles[0], 4096, &on_device, 0));
    ASSERT_SUCCESS(cuMemCreate(&handles[0], GRANULE, &on_device, 0));
    ASSERT_SUCCESS(
        cuMemExportToShareableHandle(&descriptor, handles[0], on_device.requestedHandleTypes, 0));
    ASSERT_SUCCESS(cuMemImportFromShareableHandle(&handles[1], (void *)(intptr_t)descriptor,
                                                  on_device.requestedHandleTypes));
    for (size_t i = 0; i < 2; i++) {
        ASSERT_SUCCESS(cuMemMap(range + i * GRANULE, GRANULE, 0, handles[i], 0));
        ASSERT_INVALID(cuMemMap(range, GRANULE, 0, handles[i], 0));
        ASSERT_SUCCESS(cuMemRelease(handles[i]));
    }
    return range;
}

START_TEST(mappings_alias_and_join) {
    CUdeviceptr range = map_twice();
    ASSERT_INVALID(cuMemsetD32(range, 0, 1));
    ASSERT_INVALID(allow(range, 3 * GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    ASSERT_SUCCESS(allow(range, 2 * GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
    ASSERT_SUCCESS(cuMemsetD32(range + GRANULE - 4, 1, 2));
    ASSERT_INVALID(cuMemsetD32(range + 2 * GRANULE - 4, 1, 2));
    ASSERT_SUCCESS(queue_step(NULL, range, 2));
    ck_assert_uint_eq(read_word(range + GRANULE), 12);

    size_t before, after;
    ASSERT_SUCCESS(cuMemGetInfo(&before, NULL));
    ASSERT_INVALID(cuMemFree(range));
    ASSERT_INVALID(cuMemAddressFree(range, 3 * GRANULE));
    ASSERT_SUCCESS(cuMemUnmap(range, 2 * GRANULE));
    ASSERT_SUCCESS(cuMemAddressFree(range, 3 * GRANULE));
    ASSERT_SUCCESS(cuMemGetInfo(&after, NULL));
    ck_assert_uint_eq(after - before, GRANULE);
}
END_TEST

static unsigned attribute_of(CUdeviceptr address, CUpointer_attribute attribute) {
    unsigned value;
    ASSERT_SUCCESS(cuPointerGetAttribute(&value, attribute, address));
    return value;
}

/* MPI libraries choose a transport by these two. */
START_TEST(a_pointer_says_how_it_can_be_shared) {
    CUdeviceptr mapped = map_twice(), plain = device_buffer(NULL, 64), managed, pooled;
    ASSERT_SUCCESS(cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
    ASSERT_SUCCESS(cuMemAllocAsync(&pooled, 64, NULL));
    const CUdeviceptr addresses[] = {mapped, plain, managed, pooled};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        ck_assert_uint_eq(
            attribute_of(addresses[i] + 8, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE),
            addresses[i] == plain);
        ck_assert_uint_eq(attribute_of(addresses[i] + 8, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES),
                          addresses[i] == mapped ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR : 0);
    }
}
END_TEST

START_TEST(a_read_only_mapping_refuses_writes) {
    CUdeviceptr range = map_twice();
    ASSERT_SUCCESS(allow(range, GRANULE, CU_MEM_ACCESS_FLAGS_PROT_READ));
    const CUpointer_attribute access = CU_POINTER_ATTRIBUTE_ACCESS_FLAGS;
    ck_assert_uint_eq(attribute_of(range, access), CU_MEM_ACCESS_FLAGS_PROT_READ);
    ck_assert_uint_eq(attribute_of(range + GRANULE, access), CU_MEM_ACCESS_FLAGS_PROT_NONE);
    ASSERT_GIVES(unsigned long long,
                 cuMemGetAccess(&value, &(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, 0}, range),
                 CU_MEM_ACCESS_FLAGS_PROT_READ);
    ck_assert_uint_eq(read_word(range), 0);
    ASSERT_INVALID(cuMemcpyHtoD(range, "word", 4));
    struct capture errors = begin_capture(STDERR_FILENO);
    ASSERT_SUCCESS(queue_step(NULL, range, 1));
    CUresult result = cuCtxSynchronize();
    end_capture(errors);
    ASSERT_RESULT(result, CUDA_ERROR_ILLEGAL_ADDRESS);
}
END_TEST

struct handles {
    CUipcMemHandle memory, neighbour;
    CUipcEventHandle event;
};

static void receive(int socket, void *bytes, size_t size) {
    ck_assert_int_eq(recv(socket, bytes, size, MSG_WAITALL), size);
}

/* Appends 3 after the exporter's 2, and records the event again. */
static void run_importer(int socket) {
    start_steps();
    struct handles handles;
    CUdeviceptr word, again, neighbour;
    CUevent event;
    receive(socket, &handles, sizeof(handles));
    ASSERT_SUCCESS(cuIpcOpenMemHandle(&word, handles.memory, 1));
    ASSERT_SUCCESS(cuIpcOpenMemHandle(&again, handles.memory, 1));
    ASSERT_SUCCESS(cuIpcOpenMemHandle(&neighbour, handles.neighbour, 1));
    ck_assert(again == word && read_word(neighbour) == 7);
    ASSERT_SUCCESS(cuIpcCloseMemHandle(again));
    ASSERT_SUCCESS(cuIpcOpenEventHandle(&event, handles.event));
    ASSERT_RESULT(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    ASSERT_SUCCESS(cuStreamWaitEvent(NULL, event, 0));
    ASSERT_SUCCESS(queue_step(NULL, word, 3));
    ASSERT_SUCCESS(cuEventRecord(event, NULL));
    ck_assert_int_eq(write(socket, "", 1), 1);
    ASSERT_SUCCESS(cuIpcCloseMemHandle(word));
    ASSERT_INVALID(cuIpcCloseMemHandle(word));
    _exit(0);
}

static const size_t shared_sizes[] = {4, 10000, 3 << 20};

START_TEST(another_process_opens_memory_and_an_event) {
    int sockets[2], status;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    pid_t importer = fork();
    close(sockets[importer == 0]);
    if (importer == 0)
        run_importer(sockets[0]);

    CUdeviceptr neighbour = start_steps(), word = device_buffer(NULL, shared_sizes[_i]), own;
    CUevent event = new_event(CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
    struct handles handles;
    ASSERT_SUCCESS(queue_step(NULL, word, 1));
    ASSERT_SUCCESS(queue_step(NULL, neighbour, 7));
    ASSERT_SUCCESS(cuIpcGetMemHandle(&handles.memory, word));
    ASSERT_SUCCESS(cuIpcGetMemHandle(&handles.neighbour, neighbour));
    ASSERT_INVALID(cuIpcGetEventHandle(&handles.event, new_event(0)));
    ASSERT_SUCCESS(cuIpcGetEventHandle(&handles.event, event));
    ASSERT_RESULT(cuIpcOpenMemHandle(&own, handles.memory, 1), CUDA_ERROR_INVALID_CONTEXT);
    ASSERT_INVALID(cuIpcOpenMemHandle(&own, (CUipcMemHandle){0}, 1));

    _Atomic uint32_t *gate = hold_stream(NULL);
    ASSERT_SUCCESS(queue_step(NULL, word, 2));
    ASSERT_SUCCESS(cuEventRecord(event, NULL));
    ck_assert_int_eq(write(sockets[1], &handles, sizeof(handles)), sizeof(handles));
    receive(sockets[1], &(char){0}, 1);
    *gate = 1;
    ASSERT_SUCCESS(cuEventSynchronize(event));
    ck_assert_uint_eq(read_word(word), 123);
    ck_assert(waitpid(importer, &status, 0) == importer && status == 0);
    ASSERT_SUCCESS(cuMemFree(word));
}
END_TEST

START_TEST(a_pool_shares_its_pointers) {
    start_steps();
    CUmemPoolProps properties = {.allocType = on_device.type,
                                 .handleTypes = on_device.requestedHandleTypes,
                                 .location = on_device.location};
    CUmemoryPool pool, imported;
    CUmemPoolPtrExportData handle;
    CUdeviceptr word, view;
    int descriptor;
    ASSERT_SUCCESS(cuMemPoolCreate(&pool, &properties));
    ASSERT_SUCCESS(cuMemPoolExportToShareableHandle(&descriptor, pool, properties.handleTypes, 0));
    ASSERT_SUCCESS(cuMemPoolImportFromShareableHandle(&imported, (void *)(intptr_t)descriptor,
                                                      properties.handleTypes, 0));
    ASSERT_SUCCESS(cuMemAllocFromPoolAsync(&word, 4, pool, NULL));
    ASSERT_SUCCESS(cuMemsetD32(word, 4, 1));
    ASSERT_SUCCESS(cuMemPoolExportPointer(&handle, word));
    ASSERT_SUCCESS(cuMemPoolImportPointer(&view, imported, &handle));
    ASSERT_SUCCESS(queue_step(NULL, view, 5));
    ASSERT_SUCCESS(cuMemFreeAsync(view, NULL));
    ck_assert_uint_eq(read_word(word), 45);
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TEST(suite, mappings_alias_and_join);
    ADD_TEST(suite, a_pointer_says_how_it_can_be_shared);
    ADD_TEST(suite, a_read_only_mapping_refuses_writes);
    ADD_TABLE_TEST(suite, another_process_opens_memory_and_an_event, shared_sizes);
    ADD_TEST(suite, a_pool_shares_its_pointers);
}
