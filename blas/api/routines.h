/* The one description of cuBLAS's routines. It expands into their prototypes (cublas.h) and their
 * definitions (cublas/entry_points.c), in every precision and with 32- and 64-bit sizes.
 *
 * Read it from the end: an entry point names a signature, a signature lists arguments, and an
 * argument is one or more C parameters, each with the field of `struct call` that it fills. */
#ifndef HEDDLE_BLAS_API_ROUTINES_H
#define HEDDLE_BLAS_API_ROUTINES_H

/* clang-format off */

/* A parameter's kind gives its C type. The plural kinds are arrays of pointers, one for each item
 * of a batch. A REAL one is real even in a complex routine. */
#define C_TYPE_SIZE(integer)        integer
#define C_TYPE_INDEX(integer)       integer *
#define C_TYPE_STRIDE(integer)      long long
#define C_TYPE_OPTION(integer)      int
#define C_TYPE_INPUT(integer)       const void *
#define C_TYPE_INPUTS(integer)      const void *
#define C_TYPE_REAL_INPUT(integer)  const void *
#define C_TYPE_OUTPUT(integer)      void *
#define C_TYPE_OUTPUTS(integer)     const void *
#define C_TYPE_REAL_OUTPUT(integer) void *

/*                                 kind, parameter, field */
#define ARGUMENT_M(P)            P(SIZE, m, m)
#define ARGUMENT_N(P)            P(SIZE, n, n)
#define ARGUMENT_K(P)            P(SIZE, k, k)
#define ARGUMENT_BANDS(P)        P(SIZE, lower_bands, lower_bands) P(SIZE, upper_bands, upper_bands)
#define ARGUMENT_BATCH(P)        P(SIZE, batch_count, batch_count)
#define ARGUMENT_OP_A(P)         P(OPTION, op_a, op_a)
#define ARGUMENT_OP_B(P)         P(OPTION, op_b, op_b)
#define ARGUMENT_SIDE(P)         P(OPTION, side, side)
#define ARGUMENT_FILL(P)         P(OPTION, fill, fill)
#define ARGUMENT_TRIANGLE(P)     ARGUMENT_FILL(P) ARGUMENT_OP_A(P) P(OPTION, diagonal, diagonal)
#define ARGUMENT_COMPUTE(P)      P(OPTION, compute, compute) P(OPTION, algorithm, algorithm)
#define ARGUMENT_EXECUTION(P)    P(OPTION, execution_type, execution_type)
#define ARGUMENT_ALPHA(P)        P(INPUT, alpha, alpha)
#define ARGUMENT_BETA(P)         P(INPUT, beta, beta)
#define ARGUMENT_REAL_ALPHA(P)   P(REAL_INPUT, alpha, alpha)
#define ARGUMENT_REAL_BETA(P)    P(REAL_INPUT, beta, beta)
#define ARGUMENT_SCALAR_TYPE(P)  P(OPTION, scalar_type, alpha.type = call.beta.type)
#define ARGUMENT_RESULT(P)       P(OUTPUT, result, result)
#define ARGUMENT_REAL_RESULT(P)  P(REAL_OUTPUT, result, result)
#define ARGUMENT_INDEX(P)        P(INDEX, result, result)
#define ARGUMENT_PIVOTS(P)       P(INPUT, pivots, pivots)
#define ARGUMENT_NEW_PIVOTS(P)   P(OUTPUT, pivots, pivots)
#define ARGUMENT_PAIR_TYPE(P, first, second) P(OPTION, first##_type, first.type = call.second.type)

/* These take an operand's name: a, b and c are matrices, x and y vectors. */
#define ARGUMENT_BARE(P, kind, name)    P(kind, name, name)
#define ARGUMENT_TYPE(P, name)          P(OPTION, name##_type, name.type)
#define ARGUMENT_STEP(P, name)          P(SIZE, name##_step, name.step)
#define ARGUMENT_PLAIN(P, kind, name)   P(kind, name, name) ARGUMENT_STEP(P, name)
#define ARGUMENT_TYPED(P, kind, name)   P(kind, name, name) ARGUMENT_TYPE(P, name) ARGUMENT_STEP(P, name)
#define ARGUMENT_STRIDE(P, name)        P(STRIDE, name##_stride, name.batch_stride)
#define ARGUMENT_IN(P, name)            ARGUMENT_PLAIN(P, INPUT, name)
#define ARGUMENT_OUT(P, name)           ARGUMENT_PLAIN(P, OUTPUT, name)
#define ARGUMENT_INS(P, name)           ARGUMENT_PLAIN(P, INPUTS, name)
#define ARGUMENT_OUTS(P, name)          ARGUMENT_PLAIN(P, OUTPUTS, name)
#define ARGUMENT_IN_EX(P, name)         ARGUMENT_TYPED(P, INPUT, name)
#define ARGUMENT_OUT_EX(P, name)        ARGUMENT_TYPED(P, OUTPUT, name)

/* Level 1. A rotation's cosine and sine are alpha and beta; a modified one's five values, alpha. */
#define SIGNATURE_INDEX(S)     S(N) S(IN, x) S(INDEX)
#define SIGNATURE_NORM(S)      S(N) S(IN, x) S(REAL_RESULT)
#define SIGNATURE_DOT(S)       S(N) S(IN, x) S(IN, y) S(RESULT)
#define SIGNATURE_AXPY(S)      S(N) S(ALPHA) S(IN, x) S(OUT, y)
#define SIGNATURE_SCAL(S)      S(N) S(ALPHA) S(OUT, x)
#define SIGNATURE_REAL_SCAL(S) S(N) S(REAL_ALPHA) S(OUT, x)
#define SIGNATURE_COPY(S)      S(N) S(IN, x) S(OUT, y)
#define SIGNATURE_SWAP(S)      S(N) S(OUT, x) S(OUT, y)
#define SIGNATURE_ROT(S)       SIGNATURE_SWAP(S) S(REAL_ALPHA) S(BETA)
#define SIGNATURE_REAL_ROT(S)  SIGNATURE_SWAP(S) S(REAL_ALPHA) S(REAL_BETA)
#define SIGNATURE_ROTM(S)      SIGNATURE_SWAP(S) S(ALPHA)
#define SIGNATURE_ROTG(S)      S(BARE, OUTPUT, a) S(BARE, OUTPUT, b) S(BARE, REAL_OUTPUT, c) S(BARE, OUTPUT, d)
#define SIGNATURE_ROTMG(S)     S(BARE, OUTPUT, a) S(BARE, OUTPUT, b) S(BARE, OUTPUT, x) S(BARE, INPUT, y) S(RESULT)
#define SIGNATURE_INDEX_EX(S)  S(N) S(IN_EX, x) S(INDEX)
#define SIGNATURE_NORM_EX(S)   S(N) S(IN_EX, x) S(RESULT) S(TYPE, result) S(EXECUTION)
#define SIGNATURE_DOT_EX(S)    S(N) S(IN_EX, x) S(IN_EX, y) S(RESULT) S(TYPE, result) S(EXECUTION)
#define SIGNATURE_AXPY_EX(S)   S(N) S(ALPHA) S(SCALAR_TYPE) S(IN_EX, x) S(OUT_EX, y) S(EXECUTION)
#define SIGNATURE_SCAL_EX(S)   S(N) S(ALPHA) S(SCALAR_TYPE) S(OUT_EX, x) S(EXECUTION)
#define SIGNATURE_COPY_EX(S)   S(N) S(IN_EX, x) S(OUT_EX, y)
#define SIGNATURE_SWAP_EX(S)   S(N) S(OUT_EX, x) S(OUT_EX, y)
#define SIGNATURE_ROT_EX(S)    SIGNATURE_SWAP_EX(S) S(ALPHA) S(BETA) S(SCALAR_TYPE) S(EXECUTION)
#define SIGNATURE_ROTM_EX(S)   SIGNATURE_SWAP_EX(S) S(ALPHA) S(SCALAR_TYPE) S(EXECUTION)
#define SIGNATURE_ROTG_EX(S)   S(BARE, OUTPUT, a) S(BARE, OUTPUT, b) S(PAIR_TYPE, a, b) \
                               S(BARE, OUTPUT, c) S(BARE, OUTPUT, d) S(PAIR_TYPE, c, d) S(EXECUTION)
#define SIGNATURE_ROTMG_EX(S)  S(BARE, OUTPUT, a) S(TYPE, a) S(BARE, OUTPUT, b) S(TYPE, b) \
                               S(BARE, OUTPUT, x) S(TYPE, x) S(BARE, INPUT, y) S(TYPE, y)  \
                               S(RESULT) S(TYPE, result) S(EXECUTION)

/* Level 2. A packed matrix is BARE: it has no leading dimension. */
#define COMMON_AXBY(S)         S(ALPHA) S(IN, a) S(IN, x) S(BETA) S(OUT, y)
#define SIGNATURE_GEMV(S)      S(OP_A) S(M) S(N) COMMON_AXBY(S)
#define SIGNATURE_GBMV(S)      S(OP_A) S(M) S(N) S(BANDS) COMMON_AXBY(S)
#define SIGNATURE_SYMV(S)      S(FILL) S(N) COMMON_AXBY(S)
#define SIGNATURE_SBMV(S)      S(FILL) S(N) S(K) COMMON_AXBY(S)
#define SIGNATURE_SPMV(S)      S(FILL) S(N) S(ALPHA) S(BARE, INPUT, a) S(IN, x) S(BETA) S(OUT, y)
#define SIGNATURE_TRMV(S)      S(TRIANGLE) S(N) S(IN, a) S(OUT, x)
#define SIGNATURE_TBMV(S)      S(TRIANGLE) S(N) S(K) S(IN, a) S(OUT, x)
#define SIGNATURE_TPMV(S)      S(TRIANGLE) S(N) S(BARE, INPUT, a) S(OUT, x)
#define SIGNATURE_GER(S)       S(M) S(N) S(ALPHA) S(IN, x) S(IN, y) S(OUT, a)
#define SIGNATURE_SYR(S)       S(FILL) S(N) S(ALPHA) S(IN, x) S(OUT, a)
#define SIGNATURE_HER(S)       S(FILL) S(N) S(REAL_ALPHA) S(IN, x) S(OUT, a)
#define SIGNATURE_HPR(S)       S(FILL) S(N) S(REAL_ALPHA) S(IN, x) S(BARE, OUTPUT, a)
#define SIGNATURE_HER2(S)      S(FILL) S(N) S(ALPHA) S(IN, x) S(IN, y) S(OUT, a)
#define SIGNATURE_HPR2(S)      S(FILL) S(N) S(ALPHA) S(IN, x) S(IN, y) S(BARE, OUTPUT, a)
#define SIGNATURE_GEMV_BATCHED(S) \
    S(OP_A) S(M) S(N) S(ALPHA) S(INS, a) S(INS, x) S(BETA) S(OUTS, y) S(BATCH)
#define SIGNATURE_GEMV_STRIDED(S) \
    S(OP_A) S(M) S(N) S(ALPHA) S(IN, a) S(STRIDE, a) S(IN, x) S(STRIDE, x) \
    S(BETA) S(OUT, y) S(STRIDE, y) S(BATCH)

/* Level 3, and the extensions. */
#define COMMON_PRODUCT(S)      S(OP_A) S(OP_B) S(M) S(N) S(K) S(ALPHA)
#define COMMON_RANK_K(S)       S(FILL) S(OP_A) S(N) S(K)
#define COMMON_SOLVE(S)        S(SIDE) S(TRIANGLE) S(M) S(N) S(ALPHA)
#define SIGNATURE_GEMM(S)      COMMON_PRODUCT(S) S(IN, a) S(IN, b) S(BETA) S(OUT, c)
#define SIGNATURE_SGEMM_EX(S)  COMMON_PRODUCT(S) S(IN_EX, a) S(IN_EX, b) S(BETA) S(OUT_EX, c)
#define SIGNATURE_GEMM_EX(S)   SIGNATURE_SGEMM_EX(S) S(COMPUTE)
#define SIGNATURE_GEMM_BATCHED(S) COMMON_PRODUCT(S) S(INS, a) S(INS, b) S(BETA) S(OUTS, c) S(BATCH)
#define SIGNATURE_GEMM_STRIDED(S) \
    COMMON_PRODUCT(S) S(IN, a) S(STRIDE, a) S(IN, b) S(STRIDE, b) S(BETA) S(OUT, c) S(STRIDE, c) S(BATCH)
#define SIGNATURE_GEMM_BATCHED_EX(S) \
    COMMON_PRODUCT(S) S(TYPED, INPUTS, a) S(TYPED, INPUTS, b) S(BETA) S(TYPED, OUTPUTS, c) S(BATCH) S(COMPUTE)
#define SIGNATURE_GEMM_STRIDED_EX(S) \
    COMMON_PRODUCT(S) S(IN_EX, a) S(STRIDE, a) S(IN_EX, b) S(STRIDE, b) S(BETA) S(OUT_EX, c) S(STRIDE, c) \
    S(BATCH) S(COMPUTE)
#define SIGNATURE_SYMM(S)      S(SIDE) S(FILL) S(M) S(N) S(ALPHA) S(IN, a) S(IN, b) S(BETA) S(OUT, c)
#define SIGNATURE_SYRK(S)      COMMON_RANK_K(S) S(ALPHA) S(IN, a) S(BETA) S(OUT, c)
#define SIGNATURE_HERK(S)      COMMON_RANK_K(S) S(REAL_ALPHA) S(IN, a) S(REAL_BETA) S(OUT, c)
#define SIGNATURE_SYR2K(S)     COMMON_RANK_K(S) S(ALPHA) S(IN, a) S(IN, b) S(BETA) S(OUT, c)
#define SIGNATURE_HER2K(S)     COMMON_RANK_K(S) S(ALPHA) S(IN, a) S(IN, b) S(REAL_BETA) S(OUT, c)
#define SIGNATURE_TRMM(S)      COMMON_SOLVE(S) S(IN, a) S(IN, b) S(OUT, c)
#define SIGNATURE_TRSM(S)      COMMON_SOLVE(S) S(IN, a) S(OUT, b)
#define SIGNATURE_TRSM_BATCHED(S) COMMON_SOLVE(S) S(INS, a) S(OUTS, b) S(BATCH)
#define SIGNATURE_GEAM(S)      S(OP_A) S(OP_B) S(M) S(N) S(ALPHA) S(IN, a) S(BETA) S(IN, b) S(OUT, c)
#define SIGNATURE_DGMM(S)      S(SIDE) S(M) S(N) S(IN, a) S(IN, x) S(OUT, c)
#define SIGNATURE_TPTTR(S)     S(FILL) S(N) S(BARE, INPUT, b) S(OUT, a)
#define SIGNATURE_TRTTP(S)     S(FILL) S(N) S(IN, a) S(BARE, OUTPUT, b)
#define SIGNATURE_GETRF(S)     S(N) S(OUTS, a) S(NEW_PIVOTS) S(INDEX) S(BATCH)
#define SIGNATURE_GETRI(S)     S(N) S(INS, a) S(PIVOTS) S(OUTS, b) S(INDEX) S(BATCH)
#define SIGNATURE_MATINV(S)    S(N) S(INS, a) S(OUTS, b) S(INDEX) S(BATCH)
#define SIGNATURE_GETRS(S)     S(OP_A) S(N) S(K) S(INS, a) S(PIVOTS) S(OUTS, b) S(INDEX) S(BATCH)

/* An entry point is X(name, routine, signature, input type, output type, scalar type). These give
 * it in one precision, or in several. An Ex call takes its types as arguments. */
#define IN_S(X, name, ...)  X(name, __VA_ARGS__, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F)
#define IN_D(X, name, ...)  X(name, __VA_ARGS__, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F)
#define IN_C(X, name, ...)  X(name, __VA_ARGS__, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F)
#define IN_Z(X, name, ...)  X(name, __VA_ARGS__, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F)
#define IN_H(X, name, ...)  X(name, __VA_ARGS__, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F)
#define IN_ANY(X, name, ...) X(name, __VA_ARGS__, NO_TYPE, NO_TYPE, NO_TYPE)
#define IN_SD(X, name, ...) IN_S(X, S##name, __VA_ARGS__) IN_D(X, D##name, __VA_ARGS__)
#define IN_CZ(X, name, ...) IN_C(X, C##name, __VA_ARGS__) IN_Z(X, Z##name, __VA_ARGS__)
#define IN_SDCZ(X, ...)     IN_SD(X, __VA_ARGS__) IN_CZ(X, __VA_ARGS__)
#define IN_HSDCZ(X, name, ...) IN_H(X, H##name, __VA_ARGS__) IN_SDCZ(X, name, __VA_ARGS__)
#define AS_NORM(X, name, ...) \
    IN_SD(X, name, __VA_ARGS__) IN_C(X, Sc##name, __VA_ARGS__) IN_Z(X, Dz##name, __VA_ARGS__)
#define AS_INDEX(X, name, ...) \
    IN_S(X, Is##name, __VA_ARGS__) IN_D(X, Id##name, __VA_ARGS__) \
    IN_C(X, Ic##name, __VA_ARGS__) IN_Z(X, Iz##name, __VA_ARGS__)
#define AS_REAL_FACTOR(X, name, ...) IN_C(X, Cs##name, __VA_ARGS__) IN_Z(X, Zd##name, __VA_ARGS__)
#define IN_MIXED(X, name, ...) \
    X(HSH##name, __VA_ARGS__, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F)   \
    X(HSS##name, __VA_ARGS__, CUDA_R_16F, CUDA_R_32F, CUDA_R_32F)   \
    X(TST##name, __VA_ARGS__, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F) \
    X(TSS##name, __VA_ARGS__, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F)

/* Each has a twin whose name ends in _64. A real symmetric routine is the Hermitian one. */
#define TWINNED_ENTRY_POINTS(X)                                \
    AS_INDEX(X, amax_v2, IAMAX, INDEX)                         \
    AS_INDEX(X, amin_v2, IAMIN, INDEX)                         \
    AS_NORM(X, asum_v2, ASUM, NORM)                            \
    AS_NORM(X, nrm2_v2, NRM2, NORM)                            \
    IN_SD(X, dot_v2, DOTU, DOT)                                \
    IN_CZ(X, dotu_v2, DOTU, DOT)                               \
    IN_CZ(X, dotc_v2, DOTC, DOT)                               \
    IN_SDCZ(X, axpy_v2, AXPY, AXPY)                            \
    IN_SDCZ(X, scal_v2, SCAL, SCAL)                            \
    AS_REAL_FACTOR(X, scal_v2, SCAL, REAL_SCAL)                \
    IN_SDCZ(X, copy_v2, COPY, COPY)                            \
    IN_SDCZ(X, swap_v2, SWAP, SWAP)                            \
    IN_SDCZ(X, rot_v2, ROT, ROT)                               \
    AS_REAL_FACTOR(X, rot_v2, ROT, REAL_ROT)                   \
    IN_SD(X, rotm_v2, ROTM, ROTM)                              \
    IN_ANY(X, IamaxEx, IAMAX, INDEX_EX)                        \
    IN_ANY(X, IaminEx, IAMIN, INDEX_EX)                        \
    IN_ANY(X, AsumEx, ASUM, NORM_EX)                           \
    IN_ANY(X, Nrm2Ex, NRM2, NORM_EX)                           \
    IN_ANY(X, DotEx, DOTU, DOT_EX)                             \
    IN_ANY(X, DotcEx, DOTC, DOT_EX)                            \
    IN_ANY(X, AxpyEx, AXPY, AXPY_EX)                           \
    IN_ANY(X, ScalEx, SCAL, SCAL_EX)                           \
    IN_ANY(X, CopyEx, COPY, COPY_EX)                           \
    IN_ANY(X, SwapEx, SWAP, SWAP_EX)                           \
    IN_ANY(X, RotEx, ROT, ROT_EX)                              \
    IN_ANY(X, RotmEx, ROTM, ROTM_EX)                           \
    IN_SDCZ(X, gemv_v2, GEMV, GEMV)                            \
    IN_SDCZ(X, gemvBatched, GEMV, GEMV_BATCHED)                \
    IN_MIXED(X, gemvBatched, GEMV, GEMV_BATCHED)               \
    IN_SDCZ(X, gemvStridedBatched, GEMV, GEMV_STRIDED)         \
    IN_MIXED(X, gemvStridedBatched, GEMV, GEMV_STRIDED)        \
    IN_SDCZ(X, gbmv_v2, GBMV, GBMV)                            \
    IN_SD(X, symv_v2, HEMV, SYMV)                              \
    IN_CZ(X, hemv_v2, HEMV, SYMV)                              \
    IN_CZ(X, symv_v2, SYMV, SYMV)                              \
    IN_SD(X, sbmv_v2, HBMV, SBMV)                              \
    IN_CZ(X, hbmv_v2, HBMV, SBMV)                              \
    IN_SD(X, spmv_v2, HPMV, SPMV)                              \
    IN_CZ(X, hpmv_v2, HPMV, SPMV)                              \
    IN_SDCZ(X, trmv_v2, TRMV, TRMV)                            \
    IN_SDCZ(X, trsv_v2, TRSV, TRMV)                            \
    IN_SDCZ(X, tbmv_v2, TBMV, TBMV)                            \
    IN_SDCZ(X, tbsv_v2, TBSV, TBMV)                            \
    IN_SDCZ(X, tpmv_v2, TPMV, TPMV)                            \
    IN_SDCZ(X, tpsv_v2, TPSV, TPMV)                            \
    IN_SD(X, ger_v2, GERU, GER)                                \
    IN_CZ(X, geru_v2, GERU, GER)                               \
    IN_CZ(X, gerc_v2, GERC, GER)                               \
    IN_SD(X, syr_v2, HER, HER)                                 \
    IN_CZ(X, her_v2, HER, HER)                                 \
    IN_CZ(X, syr_v2, SYR, SYR)                                 \
    IN_SD(X, spr_v2, HPR, HPR)                                 \
    IN_CZ(X, hpr_v2, HPR, HPR)                                 \
    IN_SD(X, syr2_v2, HER2, HER2)                              \
    IN_CZ(X, her2_v2, HER2, HER2)                              \
    IN_CZ(X, syr2_v2, SYR2, HER2)                              \
    IN_SD(X, spr2_v2, HPR2, HPR2)                              \
    IN_CZ(X, hpr2_v2, HPR2, HPR2)                              \
    IN_SDCZ(X, gemm_v2, GEMM, GEMM)                            \
    IN_H(X, Hgemm, GEMM, GEMM)                                 \
    IN_CZ(X, gemm3m, GEMM, GEMM)                               \
    IN_S(X, SgemmEx, GEMM, SGEMM_EX)                           \
    IN_C(X, CgemmEx, GEMM, SGEMM_EX)                           \
    IN_C(X, Cgemm3mEx, GEMM, SGEMM_EX)                         \
    IN_ANY(X, GemmEx, GEMM, GEMM_EX)                           \
    IN_HSDCZ(X, gemmBatched, GEMM, GEMM_BATCHED)               \
    IN_C(X, Cgemm3mBatched, GEMM, GEMM_BATCHED)                \
    IN_ANY(X, GemmBatchedEx, GEMM, GEMM_BATCHED_EX)            \
    IN_HSDCZ(X, gemmStridedBatched, GEMM, GEMM_STRIDED)        \
    IN_C(X, Cgemm3mStridedBatched, GEMM, GEMM_STRIDED)         \
    IN_ANY(X, GemmStridedBatchedEx, GEMM, GEMM_STRIDED_EX)     \
    IN_SDCZ(X, symm_v2, SYMM, SYMM)                            \
    IN_CZ(X, hemm_v2, HEMM, SYMM)                              \
    IN_SDCZ(X, syrk_v2, SYRK, SYRK)                            \
    IN_CZ(X, herk_v2, HERK, HERK)                              \
    IN_SDCZ(X, syr2k_v2, SYR2K, SYR2K)                         \
    IN_CZ(X, her2k_v2, HER2K, HER2K)                           \
    IN_SDCZ(X, syrkx, SYRKX, SYR2K)                            \
    IN_CZ(X, herkx, HERKX, HER2K)                              \
    IN_SDCZ(X, trmm_v2, TRMM, TRMM)                            \
    IN_SDCZ(X, trsm_v2, TRSM, TRSM)                            \
    IN_SDCZ(X, trsmBatched, TRSM, TRSM_BATCHED)                \
    IN_SDCZ(X, geam, GEAM, GEAM)                               \
    IN_SDCZ(X, dgmm, DGMM, DGMM)

#define SINGLE_ENTRY_POINTS(X)               \
    IN_SDCZ(X, rotg_v2, ROTG, ROTG)          \
    IN_SD(X, rotmg_v2, ROTMG, ROTMG)         \
    IN_ANY(X, RotgEx, ROTG, ROTG_EX)         \
    IN_ANY(X, RotmgEx, ROTMG, ROTMG_EX)      \
    IN_SDCZ(X, tpttr, TPTTR, TPTTR)          \
    IN_SDCZ(X, trttp, TRTTP, TRTTP)          \
    IN_SDCZ(X, getrfBatched, GETRF, GETRF)   \
    IN_SDCZ(X, getriBatched, GETRI, GETRI)   \
    IN_SDCZ(X, getrsBatched, GETRS, GETRS)   \
    IN_SDCZ(X, matinvBatched, MATINV, MATINV)

/* clang-format on */

#define PARAMETER_32(kind, name, field) , C_TYPE_##kind(int) name
#define PARAMETER_64(kind, name, field) , C_TYPE_##kind(int64_t) name
#define PARAMETERS_32(argument, ...) ARGUMENT_##argument(PARAMETER_32, ##__VA_ARGS__)
#define PARAMETERS_64(argument, ...) ARGUMENT_##argument(PARAMETER_64, ##__VA_ARGS__)

#define PROTOTYPE_32(name, signature) \
    CUBLAS_FUNCTION cublas##name(cublasHandle_t handle SIGNATURE_##signature(PARAMETERS_32))
#define PROTOTYPE_64(name, signature) \
    CUBLAS_FUNCTION cublas##name##_64(cublasHandle_t handle SIGNATURE_##signature(PARAMETERS_64))

#endif
