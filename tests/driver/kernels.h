/* The kernels in kernels.ptx, and other things that several of the driver's suites use. */
#ifndef HEDDLE_TESTS_DRIVER_KERNELS_H
#define HEDDLE_TESTS_DRIVER_KERNELS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "tests/common/driver.h"

#define PTX_HEADER ".version 8.0\n.target sm_75\n.address_size 64\n"
#define KERNELS_PATH HEDDLE_SOURCE_DIR "/tests/driver/kernels.ptx"
#define ASSERT_INVALID(call) ASSERT_RESULT(call, CUDA_ERROR_INVALID_VALUE)
#define ASSERT_BAD_HANDLE(call) ASSERT_RESULT(call, CUDA_ERROR_INVALID_HANDLE)

/* Loads the module anew, in the current context. */
CUfunction test_kernel(const char *name);

/* Queues a launch in one dimension. */
#define QUEUE(kernel, blocks, threads, stream, ...) \
    cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, (void *[]){__VA_ARGS__}, NULL)

CUevent new_event(unsigned flags);
uint32_t read_word(CUdeviceptr address);
/* Zeroed, pinned words, which kernels and the host both use directly. */
_Atomic uint32_t *new_flags(size_t count);

/* Holds up the stream until the word that this returns is set to 1. */
_Atomic uint32_t *hold_stream(CUstream stream);

#endif
