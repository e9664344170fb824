/* The steps of a fetch. Each works on arrays by lane, in loops that the C compiler vectorises. They
 * run for idle lanes too, so any operand, even a NaN, leads to a texel that exists. */
#ifndef HEDDLE_RUNTIME_TEXTURE_SAMPLER_H
#define HEDDLE_RUNTIME_TEXTURE_SAMPLER_H

#include "runtime/texture/texture.h"

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* The offset of a texel outside the image. The sum of three of these is still negative. */
#define BORDER_OFFSET (-((int64_t)1 << 60))

/* What one instruction asks of one object. */
struct fetch {
    const struct texture *texture;
    struct ir_texture_detail detail;
    uint32_t lanes;                                  /* those that name this object */
    uint32_t count;                                  /* up to the last of them */
    const uint32_t *operands[TEXTURE_OPERAND_COUNT]; /* none is NULL */
    uint32_t *results[TEXTURE_RESULT_COUNT];         /* NULL if unused */
};

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

/* These two write the results of the first `count` lanes, idle or not. */
void sample_texture(const struct fetch *fetch);
void gather_texture(const struct fetch *fetch);

/* One channel of the texels at `offsets`, in the form that a kernel gets. */
void read_channel(const struct texture *texture, const char *texels, uint32_t channel,
                  const int64_t *offsets, uint32_t count, uint32_t *values);

#endif
