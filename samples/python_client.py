"""Compile a kernel with NVRTC and launch it through the driver API, from Python.

pip install numpy cuda-bindings nvidia-cuda-nvrtc
heddle run -- python samples/python_client.py
"""

import sys
from typing import Any

import numpy as np
from cuda.bindings import driver, nvrtc

SOURCE = b"""
extern "C" __global__ void moving_sum(const int *values, int *sums, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 2 < count)
        sums[i] = values[i] + values[i + 1] + values[i + 2];
}
"""


def check(result: tuple[Any, ...]) -> Any:
    """Each call returns its error first, and then what it made."""
    error, *made = result
    if error.value != 0:
        sys.exit(f"a call failed with {error.name}")
    return made[0] if made else None


def compile_for(device: Any) -> bytes:
    """Make a cubin, as most clients do. Under `heddle run` it carries its PTX."""
    attribute = driver.CUdevice_attribute
    major, minor = (
        check(driver.cuDeviceGetAttribute(part, device))
        for part in (
            attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        )
    )
    program = check(nvrtc.nvrtcCreateProgram(SOURCE, b"moving_sum.cu", 0, [], []))
    check(nvrtc.nvrtcCompileProgram(program, 1, [f"-arch=sm_{major}{minor}".encode()]))
    cubin = bytes(check(nvrtc.nvrtcGetCUBINSize(program)))
    check(nvrtc.nvrtcGetCUBIN(program, cubin))
    return cubin


def main() -> int:
    check(driver.cuInit(0))
    device = check(driver.cuDeviceGet(0))
    check(driver.cuCtxSetCurrent(check(driver.cuDevicePrimaryCtxRetain(device))))
    module = check(driver.cuModuleLoadData(compile_for(device)))
    kernel = check(driver.cuModuleGetFunction(module, b"moving_sum"))

    values = np.random.default_rng(1).integers(-1000, 1000, 100_000, dtype=np.int32)
    sums = np.empty(values.size - 2, dtype=np.int32)
    device_values = check(driver.cuMemAlloc(values.nbytes))
    device_sums = check(driver.cuMemAlloc(sums.nbytes))
    check(driver.cuMemcpyHtoD(device_values, values, values.nbytes))

    arguments: list[np.ndarray] = [
        np.array(int(device_values), dtype=np.uint64),
        np.array(int(device_sums), dtype=np.uint64),
        np.array(values.size, dtype=np.int32),
    ]
    addresses = np.array([each.ctypes.data for each in arguments], dtype=np.uint64)
    grid, block = ((values.size + 255) // 256, 1, 1), (256, 1, 1)
    check(driver.cuLaunchKernel(kernel, *grid, *block, 0, 0, addresses.ctypes.data, 0))
    check(driver.cuMemcpyDtoH(sums, device_sums, sums.nbytes))

    is_right = np.array_equal(sums, values[:-2] + values[1:-1] + values[2:])
    print(f"{sums.size} moving sums:", "passed" if is_right else "FAILED")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
