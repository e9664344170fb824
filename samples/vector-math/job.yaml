# The same kernels with no host program: heddle launch job.yaml
version: 1
module: kernels.ptx
buffers:
  x: {type: f32, count: 1024, range: {start: 0, step: 1}}
  y: {type: f32, count: 1024, range: {start: 0, step: 2}}
  scores: {type: f32, values: [-2, -1, 0, 1.5]}
  powers: {type: f32, count: 4}
launches:
  - kernel: saxpy
    grid: 4
    block: 256
    args: [x, y, {f32: 2}, {u32: 1024}]
  - kernel: softmax_exp
    grid: 1
    block: 256
    args: [scores, powers, {f32: 1.5}, {u32: 4}]
print: [powers]
expect:
  y:
    range: {start: 0, step: 4}
  powers:
    values: [0.030197383, 0.082084999, 0.22313016, 1]
    rtol: 1.0e-6
