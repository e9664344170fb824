#include "tests/driver/kernels.h"

CUfunction test_kernel(const char *name) {
    return find_kernel(load_ptx_file(KERNELS_PATH), name);
}

CUevent new_event(unsigned flags) {
    CUevent event;
    ASSERT_SUCCESS(cuEventCreate(&event, flags));
    return event;
}

uint32_t read_word(CUdeviceptr address) {
    return *(uint32_t *)read_device(address, sizeof(uint32_t));
}

_Atomic uint32_t *new_flags(size_t count) {
    void *flags = NULL;
    ASSERT_SUCCESS(cuMemAllocHost(&flags, count * sizeof(uint32_t)));
    memset(flags, 0, count * sizeof(uint32_t));
    return flags;
}

_Atomic uint32_t *hold_stream(CUstream stream) {
    _Atomic uint32_t *gate = new_flags(1);
    ASSERT_SUCCESS(cuStreamWaitValue32(stream, (uintptr_t)gate, 1, CU_STREAM_WAIT_VALUE_EQ));
    return gate;
}
