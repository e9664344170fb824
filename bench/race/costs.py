"""What a runtime costs besides its kernels' time: launches, idling, memory and compiling."""

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from case import Case
from entry import Entry, take_turns
from field import HEDDLE, Field, Record
from runtimes import RaceError
from sources import HERE, compile_ptx, large_module, long_kernel

REVERSE = HERE / "reverse.cu"
LAUNCHES = 2000
SETTLE_SECONDS = 0.25


def empty_launch_us(field: Field, build: Path, rounds: int) -> Record:
    helper = str(build / "bench/race/librace-repeat.so")
    times: dict[str, list[float]] = {label: [] for label in field.runtimes}
    for _ in range(rounds):
        for label, own in times.items():
            time.sleep(0.02)
            field.workers[label].call("repeat", helper, field.empty_kernels[label], LAUNCHES)
            own.append(field.workers[label].last_ms * 1e3 / LAUNCHES)
    return {label: min(own) for label, own in times.items()}


def idle_cpu_percent(field: Field) -> Record:
    time.sleep(SETTLE_SECONDS)
    before = {label: field.workers[label].call("cpu_seconds") for label in field.runtimes}
    time.sleep(1)
    return {
        label: 100 * (field.workers[label].call("cpu_seconds") - before[label]) for label in before
    }


def overhead_mib(field: Field, label: str, blocks: int) -> float:
    """How far a new worker's peak resident memory rises, less the kernel's buffer."""
    lanes = np.arange(255, -1, -1, dtype=np.int32)
    size = blocks * lanes.nbytes
    with closing(field.new_worker(label)) as worker:
        buffer = worker.call("allocate", size)
        code, arguments = field.code(label, REVERSE), [np.uint64(buffer).tobytes()]
        shape = [blocks, 1, 1], [lanes.size, 1, 1]
        worker.call("launch", worker.call("build", REVERSE.stem, code, *shape, arguments))
        if not np.array_equal(worker.read(buffer, lanes), lanes):
            raise RaceError(f"{label} got {REVERSE.stem} wrong")
        return (worker.call("memory_growth") - size) / 2**20


def cold_compile_ms(field: Field, steps: int) -> float:
    data = np.zeros(steps * 256, np.float32)
    times = []
    for _ in range(3):
        with closing(field.new_worker(HEDDLE)) as worker:
            field.first_build(worker, HEDDLE)
            entry = Entry(worker, "chain", long_kernel(steps), Case([1], [256], [data, data]))
            times.append(entry.build() + entry.launch(check=False))
    return min(times)


def large_module_ms(field: Field) -> float:
    code = large_module(compile_ptx(REVERSE), REVERSE.stem, 20_000_000)
    with closing(field.new_worker(HEDDLE)) as worker:
        worker.call("build", REVERSE.stem, code, [1, 1, 1], [256, 1, 1], [bytes(8)])
        return worker.last_ms


def sample_ms(build: Path) -> Record:
    """vector-math from start to exit: once on an empty cache, and then on the one that it left."""
    command = [
        build / "samples/vector-math/vector-math",
        HERE / "../../samples/vector-math/kernels.ptx",
    ]
    times = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(10):
            start = time.perf_counter()
            subprocess.check_output(command, env=os.environ | {"XDG_CACHE_HOME": cache})
            times.append((time.perf_counter() - start) * 1e3)
    return {"cold": times[0], "warm": statistics.median(times[1:])}


def two_core_speedup(field: Field, source: Path, case: Case, rounds: int) -> float:
    with closing(field.new_worker(HEDDLE, 1)) as one, closing(field.new_worker(HEDDLE, 2)) as two:
        entries = [Entry(worker, source.stem, compile_ptx(source), case) for worker in (one, two)]
        take_turns(entries, rounds)
    for entry in entries:
        if entry.error:
            raise RaceError(entry.error)
    return min(entries[0].times) / min(entries[1].times)


def measure_costs(field: Field, build: Path, rounds: int) -> Record:
    """Each value is a figure for each runtime or case, and is printed as one line."""
    return {
        "empty_launch_us": empty_launch_us(field, build, rounds),
        "idle_cpu_percent": idle_cpu_percent(field),
        "peak_mib_32768_blocks": {r: overhead_mib(field, r, 32_768) for r in field.runtimes},
        "peak_mib_327680_blocks": {r: overhead_mib(field, r, 327_680) for r in field.runtimes},
        "long_kernel_compile_ms": {f"{n} steps": cold_compile_ms(field, n) for n in (100, 1000)},
        "module_load_ms": {"20 MB": large_module_ms(field)},
        "vector_math_ms": sample_ms(build),
    }
