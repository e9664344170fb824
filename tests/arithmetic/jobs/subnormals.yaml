# Flushing and plain instructions mix in one kernel, and a flush keeps the sign. By the manual,
# atom.add.f32 flushes in global memory but not in shared memory.
version: 1
module: edges.ptx
buffers:
  pairs:
    type: f32
    values: [
      0x00000001, 0x00000002,  # two subnormals
      0x80000001, 0x80000002,
      0x80800001, 0x00800000,  # normal numbers with a subnormal sum
      0x00800000, 0x00000001]
  sums: {type: f32, count: 16}
launches:
  - {kernel: add_subnormals, grid: 1, block: 4, args: [pairs, sums]}
expect:
  sums:
    values: [
      # plain     ftz         global      shared
      0x00000003, 0x00000000, 0x00000000, 0x00000003,
      0x80000003, 0x80000000, 0x80000000, 0x80000003,
      0x80000001, 0x80000000, 0x80000000, 0x80000001,
      0x00800001, 0x00800000, 0x00800000, 0x00800001]
