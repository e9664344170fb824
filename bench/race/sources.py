"""A kernel's text for each kind of runtime."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent


@cache
def compile_ptx(source: Path) -> str:
    nvcc = shutil.which("nvcc") or f"{os.environ.get('CUDA_HOME', '')}/bin/nvcc"
    command = [nvcc, "-ptx", "-arch=compute_80", f"-I{HERE}", "-o", "-", str(source)]
    try:
        return subprocess.check_output(command, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"nvcc (from PATH or CUDA_HOME) failed on {source}: {error}")


def opencl_source(source: Path, twin: str) -> str:
    text = source.read_text().replace('#include "portable.h"', (HERE / "portable.h").read_text())
    return f"#define {twin}\n{text}" if twin else text


def long_kernel(steps: int) -> str:
    """CUDA for a kernel `chain` with no loop: each step is a load, ten operations and a store."""
    step = """
        x = in[i + {k} * 256];
        y = fmaf(y, x, {k}.5f); z = fmaxf(z, y) - x; y = y * z + x; z = z * 0.5f + fabsf(y);
        y = x > z ? y : fminf(y, z); out[i + {k} * 256] = y + z;"""
    body = "".join(step.format(k=k) for k in range(steps))
    return f"""extern "C" __global__ void chain(const float *in, float *out) {{
        int i = threadIdx.x; float x, y = 0, z = 0; {body} }}"""


def large_module(ptx: str, name: str, size: int) -> str:
    """At least `size` bytes of PTX: a module, and copies of its one kernel under other names."""
    kernel = ptx[ptx.index(".visible .entry") :]
    return ptx + "".join(kernel.replace(name, f"{name}{i}") for i in range(size // len(kernel) + 1))
