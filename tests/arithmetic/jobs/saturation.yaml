# By the manual, a conversion to an integer saturates. NaN gives 0, but the top bit alone from an
# f64 or to 64 bits.
version: 1
module: edges.ptx
buffers:
  floats: {type: f32, values: [.nan, .inf, -.inf, 2147483648, -1.5]}
  integers: {type: u32, count: 20}
launches:
  - {kernel: truncate_floats, grid: 1, block: 5, args: [floats, integers]}
expect:
  integers:
    values: [
      # s32       u32         s64, high   s32 from f64
      0,          0,          0x80000000, 0x80000000,
      0x7fffffff, 0xffffffff, 0x7fffffff, 0x7fffffff,
      0x80000000, 0,          0x80000000, 0x80000000,
      0x7fffffff, 0x80000000, 0,          0x7fffffff,
      0xffffffff, 0,          0xffffffff, 0xffffffff]
