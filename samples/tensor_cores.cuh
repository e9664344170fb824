/* The tensor-core instructions of sm_80, as functions. */
#pragma once

#include <cuda_fp16.h>

/* sums (16 by 8) += a (16 by 16) times b (16 by 8), each spread over the warp. */
__device__ inline void mma(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/* Loads the 16 by 16 matrix at `corner`, in shared memory, as four tiles of 8 by 8: down, and then
 * across. Plain tiles are a fragment of A; transposed ones are two fragments of a row-major B. */
template <bool transposes>
__device__ inline void load_tiles(unsigned (&tiles)[4], const half *corner, int stride) {
    int lane = threadIdx.x % 32;
    unsigned row = __cvta_generic_to_shared(corner + lane % 16 * stride + lane / 16 * 8);
    if (transposes)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(tiles[0]), "=r"(tiles[1]), "=r"(tiles[2]), "=r"(tiles[3])
                     : "r"(row));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(tiles[0]), "=r"(tiles[1]), "=r"(tiles[2]), "=r"(tiles[3])
                     : "r"(row));
}

/* The block starts to fill `to` from a row-major matrix. Its rows end in 8 halves of padding. */
template <int threads, int rows, int padded>
__device__ inline void start_copy(half (&to)[rows][padded], const half *from, int stride) {
    constexpr int pieces = padded / 8 - 1;
#pragma unroll
    for (int first = 0; first < rows * pieces; first += threads) {
        int row = (first + threadIdx.x) / pieces, column = threadIdx.x % pieces * 8;
        unsigned place = __cvta_generic_to_shared(&to[row][column]);
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place),
                     "l"(from + row * stride + column)
                     : "memory");
    }
}

__device__ inline void finish_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
}
