/* A CUDA driver library, heddle's or a GPU's, opened at run time. */
#ifndef HEDDLE_CLI_DRIVER_H
#define HEDDLE_CLI_DRIVER_H

#include <cuda.h>

#define DRIVER_CALLS(X)         \
    X(cuInit)                   \
    X(cuGetErrorName)           \
    X(cuDriverGetVersion)       \
    X(cuDeviceGet)              \
    X(cuDeviceGetCount)         \
    X(cuDeviceGetName)          \
    X(cuDeviceGetAttribute)     \
    X(cuDeviceTotalMem_v2)      \
    X(cuDevicePrimaryCtxRetain) \
    X(cuCtxSetCurrent)          \
    X(cuCtxSynchronize)         \
    X(cuModuleLoad)             \
    X(cuModuleGetFunction)      \
    X(cuModuleGetGlobal_v2)     \
    X(cuFuncGetParamInfo)       \
    X(cuFuncSetAttribute)       \
    X(cuMemAlloc_v2)            \
    X(cuMemcpyHtoD_v2)          \
    X(cuMemcpyDtoH_v2)          \
    X(cuLaunchKernel)

struct driver {
#define AS_MEMBER(name) __typeof__(&name) name;
    DRIVER_CALLS(AS_MEMBER)
#undef AS_MEMBER
};

/* Opens the library (heddle's own for NULL) and initialises it, or quits. */
struct driver open_driver(const char *path);

const char *result_name(const struct driver *driver, CUresult result);

/* Makes a call that no input can spoil, and quits if it fails all the same. */
#define MUST(driver, call, ...) require_success(driver, (driver)->call(__VA_ARGS__), #call)
void require_success(const struct driver *driver, CUresult result, const char *call);

#endif
