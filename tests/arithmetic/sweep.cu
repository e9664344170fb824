// Thread i applies a function to the float whose bits are first + i * stride.
#define KERNEL(name, ...)                                                          \
    extern "C" __global__ void name(float *out, unsigned first, unsigned stride) { \
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                        \
        float x = __uint_as_float(first + i * stride), y;                          \
        __VA_ARGS__;                                                               \
        out[i] = y;                                                                \
    }
#define INSTRUCTION(name, spelling) KERNEL(name, asm(spelling " %0, %1;" : "=f"(y) : "f"(x)))

INSTRUCTION(sweep_ex2, "ex2.approx.f32")
INSTRUCTION(sweep_ex2_ftz, "ex2.approx.ftz.f32")
INSTRUCTION(sweep_lg2, "lg2.approx.f32")
INSTRUCTION(sweep_sin, "sin.approx.f32")
INSTRUCTION(sweep_cos, "cos.approx.f32")
INSTRUCTION(sweep_tanh, "tanh.approx.f32")
INSTRUCTION(sweep_rsqrt, "rsqrt.approx.f32")
KERNEL(sweep_expf, y = expf(x))
KERNEL(sweep_expf_of_negation, y = expf(-x))
KERNEL(sweep_expf_plus_one, y = expf(x) + 1)
