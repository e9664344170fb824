# Directed rounding holds from integers to floats. The last place of 2^24 is 2.
version: 1
module: edges.ptx
buffers:
  integers: {type: s32, values: [2147483647, -2147483647, 16777217, -16777219, 0]}
  floats: {type: f32, count: 20}
launches:
  - {kernel: round_integers, grid: 1, block: 5, args: [integers, floats]}
expect:
  floats:
    values: [
      # nearest   zero        down        up
      0x4f000000, 0x4effffff, 0x4effffff, 0x4f000000,
      0xcf000000, 0xceffffff, 0xcf000000, 0xceffffff,
      16777216,   16777216,   16777216,   16777218,
      -16777220,  -16777218,  -16777220,  -16777218,
      0,          0,          0,          0]
