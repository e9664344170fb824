"""Measures how far mma is from inner products that were recorded on tensor cores.

Usage: heddle run -- python recordings.py MATLAB-tensor-core/model_validation GPU...
"""

import sys
from pathlib import Path

import driver
import numpy as np

E4M3 = [(code % 8 + 8 * (code >= 8)) * 2.0 ** (max(code // 8, 1) - 10) for code in range(127)]


def encode(values, kind):
    bits = values.view(np.uint32)
    if kind == "e4m3":
        return (np.searchsorted(E4M3, np.abs(values)) | bits >> 31 << 7).astype(np.uint8)
    if kind == "e5m2":
        return (values.astype(np.float16).view(np.uint16) >> 8).astype(np.uint8)
    if kind == "bf16":
        return (bits >> 16).astype(np.uint16)
    return values.astype(np.float16) if kind == "f16" else values


def read(folder, pattern, base):
    lines = next(folder.glob(pattern)).read_text().splitlines()
    words = [[int(word, base) for word in line.split()] for line in lines]
    return np.array(words, np.uint32).view(np.float32)


def multiply(a, b, c, kind, sum_kind):
    """A warp does one inner product, in row 0 and column 0. A lane's registers are eight words."""
    a_words, b_words = (encode(x, kind).view(np.uint32).reshape(len(c), -1, 4) for x in (a, b))
    tiles = a_words.shape[1]
    registers = np.zeros((len(c), 32, 8), np.uint32)
    registers[:, :4, 0 : 2 * tiles : 2] = a_words.transpose(0, 2, 1)
    registers[:, :4, 4 : 4 + tiles] = b_words.transpose(0, 2, 1)
    sums = registers.view(c.dtype)[:, 0, 24 // c.itemsize]
    sums[:] = c
    a_list, b_list = ("r0, r1, r2, r3", "r4, r5") if tiles == 2 else ("r0, r1", "r4")
    c_list = "r6, r7" if sum_kind == "f16" else "r6, r7, r8, r9"
    ptx = f""".version 8.7
        .target sm_89
        .address_size 64
        .entry k(.param .u64 in) {{
            .reg .b32 r<10>, x, y; .reg .u64 p;
            mov.u32 x, %ctaid.x; mov.u32 y, %tid.x; mad.lo.u32 x, x, 32, y;
            ld.param.u64 p, [in]; mad.wide.u32 p, x, 32, p;
            ld.v4.b32 {{r0, r1, r2, r3}}, [p]; ld.v4.b32 {{r4, r5, r6, r7}}, [p+16];
            mov.b32 r8, 0; mov.b32 r9, 0;
            mma.sync.aligned.m16n8k{a.shape[1]}.row.col.{sum_kind}.{kind}.{kind}.{sum_kind}
                {{{c_list}}}, {{{a_list}}}, {{{b_list}}}, {{{c_list}}};
            st.b32 [p+24], r6;
        }}"""
    driver.launch(ptx, "k", (len(c), 1), 32, [registers], registers)
    return sums.astype(float)


def measure(folder, sum_name):
    kind, sum_kind = (name.lower().replace("fp", "f") for name in (folder.name, sum_name))
    a, b = read(folder, "a_*", 16), read(folder, "b_*", 16)
    c = encode(read(folder, "c_*", 2)[:, 0], sum_kind)
    recorded = read(folder, f"d_*_{sum_name}.txt", 2)[:, 0].astype(float)
    ours = multiply(a, b, c, kind, sum_kind)
    terms = np.column_stack([a.astype(float) * b, c])
    unit = np.spacing(np.abs(terms).sum(1).astype(c.dtype)).astype(float)
    distances = [ours - recorded, ours - terms.sum(1), recorded - terms.sum(1)]
    worst = " | ".join(f"{(np.abs(distance) / unit).max():.1f}" for distance in distances)
    equal = (ours == recorded).mean()
    print(f"| {folder.parent.name} | {kind} | {sum_kind} | {len(c)} | {equal:.1%} | {worst} |")


driver.start()
for gpu in sys.argv[2:]:
    for recording in sorted(Path(sys.argv[1], gpu).glob("*/d_*")):
        measure(recording.parent, recording.stem.rsplit("_", 1)[1])
