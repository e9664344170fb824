// Four element-wise kernels, one element to a thread. kernels.ptx is what nvcc makes of them:
//     nvcc -ptx -arch=sm_86 kernels.cu

extern "C" __global__ void saxpy(const float *x, float *y, float a, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

extern "C" __global__ void elementwise_mul(const float *x, const float *y, float *out, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = x[i] * y[i];
}

// e^x is 2^(x log2 e), and the GPU has an instruction for the power of two.
extern "C" __global__ void softmax_exp(const float *in, float *out, float max, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float exponent = (in[i] - max) * 1.442695041f, power;
        asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
        out[i] = power;
    }
}

extern "C" __global__ void softmax_normalize(float *data, float sum, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        data[i] /= sum;
}
