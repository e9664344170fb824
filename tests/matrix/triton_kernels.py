"""Compiles kernels with Triton, launches their PTX, and compares with NumPy."""

import sys

import driver
import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

random = np.random.default_rng(1)


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < n) + tl.load(y + at, at < n), at < n)


@triton.jit
def softmax(x, out, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, columns < n, -float("inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, weights / tl.sum(weights, 0), columns < n)


@triton.jit
def matmul(a, b, c, m, n, k, BLOCK: tl.constexpr, SLICE: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    sums = tl.zeros((BLOCK, BLOCK), tl.float32)
    for first in range(0, k, SLICE):
        steps = first + tl.arange(0, SLICE)
        x = tl.load(a + rows * k + steps[None, :], (rows < m) & (steps[None, :] < k), 0)
        y = tl.load(b + steps[:, None] * n + columns, (steps[:, None] < k) & (columns < n), 0)
        sums = tl.dot(x, y, sums)
    tl.store(c + rows * n + columns, sums, (rows < m) & (columns < n))


@triton.jit
def attention(q, k, v, out, length, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    across = tl.arange(0, WIDTH)[None, :]
    queries = tl.load(q + rows * WIDTH + across)
    maximum = tl.full((BLOCK,), -float("inf"), tl.float32)
    total = tl.zeros((BLOCK,), tl.float32)
    sums = tl.zeros((BLOCK, WIDTH), tl.float32)
    for first in range(0, length, BLOCK):
        keys = first + tl.arange(0, BLOCK)
        at = keys[:, None] * WIDTH + across
        scores = tl.dot(queries, tl.trans(tl.load(k + at))) * WIDTH**-0.5
        scores = tl.where(keys[None, :] <= rows, scores, -float("inf"))
        greater = tl.maximum(maximum, tl.max(scores, 1))
        weights = tl.exp(scores - greater[:, None])
        shrink = tl.exp(maximum - greater)
        total = total * shrink + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.float16), tl.load(v + at), sums * shrink[:, None])
        maximum = greater
    tl.store(out + rows * WIDTH + across, sums / total[:, None])


def compile_for(target, kernel, arguments, constants):
    kinds = {"float16": "*fp16", "float32": "*fp32"}
    types = ["i32" if isinstance(x, int) else kinds[x.dtype.name] for x in arguments]
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    aligned = {
        (i,): [["tt.divisibility", 16]]
        for i, x in enumerate(arguments)
        if not isinstance(x, int) or x % 16 == 0
    }
    source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
    return triton.compile(source, target=GPUTarget("cuda", target, 32))


def check(target, kernel, grid, inputs, sizes, expected, tolerance, uses=(), **constants):
    out = np.full(expected.shape, np.nan, np.float32)
    arguments = [*inputs, out, *sizes]
    compiled = compile_for(target, kernel, arguments, constants)
    ptx, facts = compiled.asm["ptx"], compiled.metadata
    assert all(instruction in ptx for instruction in uses)

    arguments += [None, None]  # two scratch areas
    driver.launch(ptx, facts.name, grid, 32 * facts.num_warps, arguments, out, facts.shared)
    np.testing.assert_allclose(out, expected, rtol=0, atol=tolerance)
    print(f"sm_{target} {facts.name}: largest error {np.abs(out - expected).max():.2g}")


def normal(dtype, *shape):
    return random.standard_normal(shape).astype(dtype)


def plain_softmax(x):
    weights = np.exp(x - x.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def check_all(target):
    x, y = normal(np.float32, 2, 5001)
    check(target, add, (5, 1), [x, y], [5001], x + y, 0, BLOCK=1024)
    x = normal(np.float32, 37, 781)
    check(target, softmax, (37, 1), [x], [781], plain_softmax(x.astype(float)), 1e-7, BLOCK=1024)

    uses = ("mma.sync", "ldmatrix", "cp.async")
    m, n, k = 150, 208, 176
    for dtype in (np.float16, np.float32):  # the second is multiplied as tf32
        a, b = (normal(np.float16, *shape).astype(dtype) for shape in ((m, k), (k, n)))
        product = a.astype(float) @ b.astype(float)
        check(target, matmul, (3, 4), [a, b], [m, n, k], product, 1e-4, uses, BLOCK=64, SLICE=32)

    q, keys, v = inputs = normal(np.float16, 3, 256, 64)
    scores = np.where(np.tri(256), q.astype(float) @ keys.T / 8, -np.inf)
    mixed = plain_softmax(scores) @ v
    check(target, attention, (4, 1), inputs, [256], mixed, 2e-3, uses, WIDTH=64, BLOCK=64)


driver.start()
for name in sys.argv[1:]:
    check_all(int(name))
