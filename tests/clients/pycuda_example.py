"""PyCUDA's usual first steps: a SourceModule, and GPU arrays."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import SourceModule

SOURCE = """
__global__ void subtract(float *result, const float *a, const float *b) {
    result[threadIdx.x] = a[threadIdx.x] - b[threadIdx.x];
}
"""

a, b = np.random.default_rng(1).integers(-99, 99, (2, 500)).astype(np.float32)
result = np.empty_like(a)
subtract = SourceModule(SOURCE).get_function("subtract")
subtract(driver.Out(result), driver.In(a), driver.In(b), block=(a.size, 1, 1))
np.testing.assert_array_equal(result, a - b)

on_device = gpuarray.to_gpu(a)
np.testing.assert_array_equal((2 * on_device + 1).get(), 2 * a + 1)
assert gpuarray.sum(on_device).get() == a.sum()
