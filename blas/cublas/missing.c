/* The rest of the names that NVIDIA's libcublas exports. */
#include <complex.h>
#include <math.h>

#include "blas/missing.h"

/* clang-format off */
#define ONE(name)      MISSING(cublas##name)
#define TWINS(name)    ONE(name) ONE(name##_64)
#define SETTING(name)  ONE(Get##name) ONE(Set##name)
#define SD(X, name)    X(S##name) X(D##name)
#define CZ(X, name)    X(C##name) X(Z##name)
#define SDCZ(X, name)  SD(X, name) CZ(X, name)

/* Extensions. */
SD(TWINS, gemmGroupedBatched) TWINS(GemmGroupedBatchedEx)
TWINS(CsyrkEx) TWINS(Csyrk3mEx) TWINS(CherkEx) TWINS(Cherk3mEx)
SDCZ(ONE, geqrfBatched) SDCZ(ONE, gelsBatched) ONE(Uint8gemmBias)

/* Logging, and the settings of floating-point emulation. */
ONE(LoggerConfigure) SETTING(LoggerCallback)
SETTING(EmulationStrategy) SETTING(EmulationSpecialValuesSupport)
SETTING(FixedPointEmulationMantissaControl) SETTING(FixedPointEmulationMaxMantissaBitCount)
SETTING(FixedPointEmulationMantissaBitOffset) SETTING(FixedPointEmulationMantissaBitCountPointer)

/* cuBLASXt. */
#define XT(name) ONE(Xt##name)
XT(Create) XT(Destroy) XT(DeviceSelect) XT(GetNumBoards) XT(MaxBoards) XT(GetBlockDim)
XT(SetBlockDim) XT(GetPinningMemMode) XT(SetPinningMemMode) XT(SetCpuRatio) XT(SetCpuRoutine)
SDCZ(XT, gemm) SDCZ(XT, symm) SDCZ(XT, spmm) SDCZ(XT, syrk) SDCZ(XT, syr2k) SDCZ(XT, syrkx)
SDCZ(XT, trmm) SDCZ(XT, trsm) CZ(XT, hemm) CZ(XT, herk) CZ(XT, her2k) CZ(XT, herkx)

/* The interface from before handles. Its routines report through cublasGetError. */
ONE(Init) ONE(Shutdown) ONE(GetError) ONE(GetVersion) ONE(Alloc) ONE(Free) ONE(SetKernelStream)
ONE(Xerbla) ONE(Csscal) ONE(Zdscal) ONE(Csrot) ONE(Zdrot) SD(ONE, rotm) SD(ONE, rotmg)
SDCZ(ONE, axpy) SDCZ(ONE, copy) SDCZ(ONE, scal) SDCZ(ONE, swap) SDCZ(ONE, rot) SDCZ(ONE, rotg)
SDCZ(ONE, gemv) SDCZ(ONE, gbmv) SDCZ(ONE, trmv) SDCZ(ONE, tbmv) SDCZ(ONE, tpmv) SDCZ(ONE, trsv)
SDCZ(ONE, tbsv) SDCZ(ONE, tpsv) SD(ONE, symv) SD(ONE, sbmv) SD(ONE, spmv) SD(ONE, ger) SD(ONE, syr)
SD(ONE, spr) SD(ONE, syr2) SD(ONE, spr2) CZ(ONE, hemv) CZ(ONE, hbmv) CZ(ONE, hpmv) CZ(ONE, geru)
CZ(ONE, gerc) CZ(ONE, her) CZ(ONE, hpr) CZ(ONE, her2) CZ(ONE, hpr2) SDCZ(ONE, gemm) SDCZ(ONE, symm)
SDCZ(ONE, syrk) SDCZ(ONE, syr2k) SDCZ(ONE, trmm) SDCZ(ONE, trsm) CZ(ONE, hemm) CZ(ONE, herk)
CZ(ONE, her2k)

/* Those of its routines that return a number return one that can't pass for a result. */
#define NOT_A_NUMBER(type, name) MISSING_FUNCTION(type, cublas##name, (type)(NAN + NAN * I))
#define NORMS(name) NOT_A_NUMBER(float, S##name) NOT_A_NUMBER(double, D##name) \
                    NOT_A_NUMBER(float, Sc##name) NOT_A_NUMBER(double, Dz##name)
#define DOTS(name)  NOT_A_NUMBER(float complex, C##name) NOT_A_NUMBER(double complex, Z##name)
#define INDEXES(letter) MISSING_FUNCTION(int, cublasI##letter##amax, 0) \
                        MISSING_FUNCTION(int, cublasI##letter##amin, 0)
NORMS(asum) NORMS(nrm2) NOT_A_NUMBER(float, Sdot) NOT_A_NUMBER(double, Ddot) DOTS(dotu) DOTS(dotc)
INDEXES(s) INDEXES(d) INDEXES(c) INDEXES(z)

/* Undocumented. */
SDCZ(ONE, bdmm) SETTING(Backdoor) ONE(SetBackdoorEx) SETTING(EnvironmentMode)
    /* clang-format on */
