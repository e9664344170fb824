#include "tests/common/driver.h"

#include <sched.h>
#include <stdlib.h>

#include "tests/common/guards.h"

static const char *result_name(CUresult result) {
    const char *name;
    return cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : format_text("%d", (int)result);
}

void assert_result(CUresult actual, CUresult expected, const char *call, const char *file,
                   int line) {
    if (actual != expected)
        ck_abort_msg("%s:%d: %s gave %s, not %s", file, line, call, result_name(actual),
                     result_name(expected));
}

const char *form_name(enum form form) {
    static const char *const names[FORM_COUNT] = {"wide", "thread", "interpreted"};
    return names[form];
}

static struct early_range {
    void *start;
    size_t size;
    struct early_range *next;
} *early_ranges;

void share_with_device(void *start, size_t size) {
    CUcontext context = NULL;
    if (size == 0)
        return;
    if (cuCtxGetCurrent(&context) == CUDA_SUCCESS && context != NULL) {
        ASSERT_SUCCESS(cuMemHostRegister_v2(start, size, CU_MEMHOSTREGISTER_DEVICEMAP));
        return;
    }
    struct early_range *range = test_allocate(sizeof *range);
    *range = (struct early_range){start, size, early_ranges};
    early_ranges = range;
}

void start_driver(void) {
    CUcontext context;
    ASSERT_SUCCESS(cuInit(0));
    ASSERT_SUCCESS(cuDevicePrimaryCtxRetain(&context, 0));
    ASSERT_SUCCESS(cuCtxSetCurrent(context));
    for (; early_ranges != NULL; early_ranges = early_ranges->next)
        share_with_device(early_ranges->start, early_ranges->size);
}

void start_driver_in_form(enum form form) {
    if (form == FORM_THREAD)
        setenv("HEDDLE_FORM", "thread", 1);
    else
        unsetenv("HEDDLE_FORM");
    const char *compiled = getenv("TEST_VARIANTS") != NULL ? "variant" : "compiled";
    setenv("HEDDLE_TIER", form == FORM_FIRST_TIER ? "first" : compiled, 1);
    start_driver();
}

void use_one_core(void) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    ck_assert_int_eq(sched_setaffinity(0, sizeof(set), &set), 0);
}

CUstream new_stream(unsigned flags) {
    CUstream stream;
    ASSERT_SUCCESS(cuStreamCreate(&stream, flags));
    return stream;
}

CUmodule load_ptx(const char *text) {
    CUmodule module;
    ASSERT_SUCCESS(cuModuleLoadData(&module, text));
    return module;
}

CUmodule load_ptx_file(const char *path) {
    CUmodule module;
    ASSERT_SUCCESS(cuModuleLoad(&module, path));
    return module;
}

CUfunction find_kernel(CUmodule module, const char *name) {
    CUfunction kernel;
    assert_result(cuModuleGetFunction(&kernel, module, name), CUDA_SUCCESS, name, __FILE__,
                  __LINE__);
    return kernel;
}

CUdeviceptr device_buffer(const void *bytes, size_t size) {
    CUdeviceptr address;
    ASSERT_SUCCESS(cuMemAlloc_v2(&address, MAX_OF(size, 1)));
    if (bytes != NULL)
        ASSERT_SUCCESS(cuMemcpyHtoD_v2(address, bytes, size));
    else
        ASSERT_SUCCESS(cuMemsetD8_v2(address, 0, size));
    return address;
}

void *read_device(CUdeviceptr address, size_t size) {
    void *bytes = test_allocate(size);
    ASSERT_SUCCESS(cuMemcpyDtoH_v2(bytes, address, size));
    return bytes;
}

static struct guarded_pages share_between_guards(size_t size) {
    struct guarded_pages pages = map_between_guards(size);
    share_with_device(pages.start, pages.end - pages.start);
    return pages;
}

void *buffer_before_guard(const void *bytes, size_t size) {
    char *start = share_between_guards(size).end - size;
    return bytes != NULL ? memcpy(start, bytes, size) : start;
}

void *buffer_after_guard(const void *bytes, size_t size) {
    char *start = share_between_guards(size).start;
    return bytes != NULL ? memcpy(start, bytes, size) : start;
}

CUresult launch_and_wait(CUfunction kernel, struct launch_shape shape, void **arguments) {
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] = MAX_OF(shape.grid[axis], 1);
        shape.block[axis] = MAX_OF(shape.block[axis], 1);
    }
    CUresult result =
        cuLaunchKernel(kernel, shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0],
                       shape.block[1], shape.block[2], shape.shared_size, NULL, arguments, NULL);
    return result != CUDA_SUCCESS ? result : cuCtxSynchronize();
}
