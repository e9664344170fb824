// Prices of European calls and puts, one option per thread.
#include "portable.h"

// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
DEVICE float normal_cdf(float x) {
    float t = 1.0f / (1.0f + 0.2316419f * fabsf(x));
    float series = 1.330274429f;
    series = series * t - 1.821255978f;
    series = series * t + 1.781477937f;
    series = series * t - 0.356563782f;
    series = series * t + 0.319381530f;
    float tail = 0.3989422804f * expf(-0.5f * x * x) * series * t;
    return x > 0.0f ? 1.0f - tail : tail;
}

KERNEL black_scholes(GLOBAL const float *spot, GLOBAL const float *strike,
                     GLOBAL const float *years, GLOBAL float *call, GLOBAL float *put, float rate,
                     float volatility, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float s = spot[i], k = strike[i], t = years[i];
        float spread = volatility * sqrtf(t);
        float d1 = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
        float p1 = normal_cdf(d1);
        float p2 = normal_cdf(d1 - spread);
        float discounted = k * expf(-rate * t);
        call[i] = s * p1 - discounted * p2;
        put[i] = discounted * (1.0f - p2) - s * (1.0f - p1);
    }
}
