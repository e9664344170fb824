// The benchmark's kernels as one module.
// clang-format off
#include "portable.h"
#include "kernels/bitonic.cu"
#include "kernels/black_scholes.cu"
#include "kernels/gelu.cu"
#include "kernels/histogram.cu"
#include "kernels/layernorm.cu"
#undef THREADS
#include "kernels/mandelbrot.cu"
#include "kernels/nbody.cu"
#undef TILE
#include "kernels/reduce_tree.cu"
#undef THREADS
#include "kernels/reduce_warp.cu"
#undef THREADS
#include "kernels/saxpy.cu"
#include "kernels/scan.cu"
#undef THREADS
#include "kernels/sgemm_tiled.cu"
#undef TILE
#include "kernels/softmax.cu"
#undef THREADS
#include "kernels/spmv.cu"
#include "kernels/stencil.cu"
#include "kernels/transpose.cu"
#undef TILE
#include "kernels/triad.cu"
