/* One unit, since starting the compiler takes longer than compiling any part. */
#include <assert.h>
#include <new>
#include <stdio.h>

#ifdef __clang__ /* which, unlike nvcc, leaves this to the program */
extern "C" __device__ void __cxa_pure_virtual() {
    __trap();
}
#endif

#include "barriers.cuh"
#include "calls.cuh"
#include "progress.cuh"
#include "system_calls.cuh"
#include "warps.cuh"
