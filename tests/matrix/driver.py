"""The few driver calls that this folder's scripts need, through ctypes."""

import ctypes

cuda = ctypes.CDLL("libcuda.so.1")
MAX_DYNAMIC_SHARED_SIZE = 8


def call(name, *arguments):
    result = getattr(cuda, name)(*arguments)
    assert result == 0, f"{name} returned {result}"


def start():
    context = ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)


def host_memory(array):
    return ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)


def to_device(value):
    if value is None:
        return ctypes.c_void_p()
    if isinstance(value, int):
        return ctypes.c_int(value)
    address = ctypes.c_void_p()
    call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(value.nbytes))
    call("cuMemcpyHtoD_v2", address, *host_memory(value))
    return address


def launch(ptx, name, grid, threads, arguments, output, shared=0):
    """Takes arrays, ints and None for a null pointer, and copies the array `output` back."""
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
    call("cuModuleGetFunction", ctypes.byref(function), module, name.encode())
    call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE, shared)
    values = [to_device(argument) for argument in arguments]
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    call("cuLaunchKernel", function, *grid, 1, threads, 1, 1, shared, None, pointers, None)
    source = next(value for value, x in zip(values, arguments, strict=True) if x is output)
    destination, size = host_memory(output)
    call("cuMemcpyDtoH_v2", destination, source, size)
