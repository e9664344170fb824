"""NumPy multiplies on one thread while cuBLAS does on another. Takes the path of libcublas."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor

try:
    import numpy
except ImportError:
    print("needs NumPy")
    sys.exit(77)

SIZE, ROUNDS = 200, 20
cublas = ctypes.CDLL(sys.argv[1])
a, b = numpy.random.default_rng(1).integers(-9, 10, (2, SIZE, SIZE))
expected = a @ b  # whole numbers, which NumPy multiplies without BLAS
a, b = a.astype(numpy.float64), b.astype(numpy.float64)


def with_numpy():
    return all(numpy.array_equal(a @ b, expected) for _ in range(ROUNDS))


def with_cublas():
    handle, one, c = ctypes.c_void_p(), ctypes.byref(ctypes.c_double(1)), numpy.zeros_like(a)
    assert cublas.cublasCreate_v2(ctypes.byref(handle)) == 0
    for _ in range(ROUNDS):
        inputs = (b.ctypes, SIZE, a.ctypes, SIZE)  # swapped, as NumPy is row-major
        status = cublas.cublasDgemm_v2(
            handle, 0, 0, SIZE, SIZE, SIZE, one, *inputs, one, c.ctypes, SIZE
        )
        assert status == 0
    assert cublas.cublasDestroy_v2(handle) == 0
    return numpy.array_equal(c, ROUNDS * expected)


with ThreadPoolExecutor(2) as threads:
    results = [threads.submit(with_numpy), threads.submit(with_cublas)]
    assert [result.result() for result in results] == [True, True]
