/* The rest of the names that NVIDIA's libcublasLt exports. */
#include "blas/missing.h"

/* clang-format off */
#define ONE(name) MISSING(cublasLt##name)

ONE(LoggerSetCallback) ONE(LoggerSetFile) ONE(LoggerOpenFile) ONE(LoggerSetLevel) ONE(LoggerSetMask)
ONE(LoggerForceDisable) ONE(HeuristicsCacheGetCapacity) ONE(HeuristicsCacheSetCapacity)
ONE(EmulationDescCreate) ONE(EmulationDescDestroy) ONE(EmulationDescInit_internal)
ONE(EmulationDescGetAttribute) ONE(EmulationDescSetAttribute)
MISSING_FUNCTION(unsigned, cublasLtDisableCpuInstructionsSetMask, 0)

/* Undocumented. */
#define TYPED(types) ONE(types##Matmul) ONE(types##MatmulAlgoCapGetAttribute)         \
                     ONE(types##MatmulAlgoCheck) ONE(types##MatmulAlgoGetHeuristic)   \
                     ONE(types##MatmulAlgoGetIds) ONE(types##MatmulAlgoInit)
#define LEGACY(types) TYPED(types) ONE(LegacyGemm##types)
#define REAL(types) LEGACY(types) ONE(_for_cublas_##types)
REAL(BII) REAL(BSS) REAL(DDD) REAL(HHH) REAL(HSH) REAL(HSS) REAL(SSS) REAL(TSS) REAL(TST)
LEGACY(ACC) LEGACY(CCC) LEGACY(ZZZ) TYPED(BSB) TYPED(KCC) TYPED(KCK) TYPED(VCC) TYPED(VCV)
ONE(AlgoCharacteristicGetAttribute) ONE(MatmulAlgoConfigGetAttributeRange) ONE(ClearNvjetCache)
ONE(CtxInit) ONE(ShutdownCtx) ONE(GetEnvironmentMode) ONE(SetEnvironmentMode)
ONE(HeuristicLutSerializeEntry) ONE(HeuristicsCacheCreate) ONE(HeuristicsCacheDestroy)
ONE(HeuristicsCacheGet) ONE(HeuristicsCachePut)
    /* clang-format on */
