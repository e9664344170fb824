/* Runs a few texture or surface instructions, with other operands in each thread. */
#ifndef HEDDLE_TESTS_TEXTURES_PROBE_H
#define HEDDLE_TESTS_TEXTURES_PROBE_H

#include <stdbool.h>

#include "tests/common/driver.h"

union word {
    float f;
    int32_t i;
};

/* One thread's registers: `image`, a0 to a7, and d0 to d3. */
struct probe {
    unsigned long long image;
    union word a[8], d[4];
};

#define TEXEL "{d0, d1, d2, d3}"

CUfunction probe_kernel(const char *instructions);
CUresult run_probes(CUfunction kernel, struct probe *probes, unsigned count);
/* Returns the one thread's registers afterwards. */
struct probe run_probe(const char *instructions, struct probe probe);

/* From rows without gaps. */
void fill_array(CUarray array, const void *texels, size_t texel_size);
CUarray make_array(CUDA_ARRAY3D_DESCRIPTOR shape, const void *texels, size_t texel_size);
CUDA_RESOURCE_DESC array_resource(CUarray array);
CUtexObject make_texture(CUDA_RESOURCE_DESC resource, CUDA_TEXTURE_DESC sampling);

/* 0, 1, 2 and so on. */
float *count_up(size_t count);

#endif
