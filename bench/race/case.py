"""What a kernel's entry in cases.py is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


class Out:
    """A buffer that the kernel writes, and the values that it must then hold.

    `initial` is for a kernel that also reads the buffer. `outliers` is the share of elements that
    may miss the tolerance; none may stay unwritten.
    """

    def __init__(
        self,
        expected: np.ndarray,
        atol: float = 0,
        rtol: float = 0,
        initial: np.ndarray | None = None,
        outliers: float = 0,
    ) -> None:
        self.expected = expected.ravel()
        self.low = self.high = self.expected
        if atol or rtol:
            slack = atol + rtol * np.abs(self.expected) if rtol else atol
            self.low, self.high = self.expected - slack, self.expected + slack
        self.allowed = int(outliers * expected.size)
        self.is_read = initial is not None
        # All bits set: NaN as a float, so an element that the kernel skips fails the check.
        unwritten = np.full(expected.nbytes, 0xFF, np.uint8).view(expected.dtype)
        self.initial = unwritten if initial is None else initial.ravel()

    def fault(self, got: np.ndarray) -> str | None:
        wrong = np.flatnonzero(~((got >= self.low) & (got <= self.high)))
        skipped = wrong[(got[wrong] == self.initial[wrong]) | np.isnan(got[wrong])]
        if wrong.size <= self.allowed and not skipped.size:
            return None
        at = skipped[0] if skipped.size else wrong[0]
        return f"{wrong.size} of {got.size} wrong; [{at}] is {got[at]}, not {self.expected[at]}"


Argument = np.ndarray | Out | np.generic


@dataclass
class Case:
    """One launch. Arguments are input arrays, Out buffers and NumPy scalars, in the kernel's order.

    `twins` are macros that select OpenCL forms of something that only CUDA has. For a kernel that
    only moves memory, `streams_like` names the loop of limits.c with the same pattern of access.
    """

    grid: Sequence[int]
    block: Sequence[int]
    args: Sequence[Argument]
    twins: Sequence[str] = ()
    streams_like: str = ""
    is_compute_bound: bool = False

    def __post_init__(self) -> None:
        self.grid = [*self.grid, 1, 1][:3]
        self.block = [*self.block, 1, 1][:3]

    def traffic(self) -> int:
        """The bytes that a launch reads and writes, if it passes over each buffer once."""
        inputs = sum(arg.nbytes for arg in self.args if isinstance(arg, np.ndarray))
        outputs = [arg for arg in self.args if isinstance(arg, Out)]
        return inputs + sum(out.expected.nbytes * (1 + out.is_read) for out in outputs)


def blocks(n: int, size: int) -> int:
    return (n + size - 1) // size


def single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)


def uniform(
    rng: np.random.Generator, shape: int | tuple[int, ...], low: float = -1, high: float = 1
) -> np.ndarray:
    values = rng.random(shape, np.float32)
    values *= high - low
    values += low
    return values
