// The GELU activation, in its tanh form.
#include "portable.h"

KERNEL gelu(GLOBAL const float *in, GLOBAL float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float x = in[i];
    out[i] = 0.5f * x * (1.0f + tanhf(0.7978845608f * (x + 0.044715f * x * x * x)));
}
