/* From a texel's bytes to the word that a kernel gets. */
#include <math.h>

#include "runtime/texture/sampler.h"

enum { ALPHA = 3 };

/* The border reads the first texel, which is replaced afterwards. */
#define LOAD_ALL(type)                                                    \
    for (uint32_t i = 0; i < count; i++) {                                \
        type element;                                                     \
        memcpy(&element, first + MAX_OF(offsets[i], 0), sizeof(element)); \
        values[i] = (uint32_t)(int64_t)element;                           \
    }

static void load(struct texel_layout layout, const char *first, const int64_t *offsets,
                 uint32_t count, uint32_t *values) {
    bool is_signed = layout.kind == CHANNEL_SIGNED || layout.kind == CHANNEL_SIGNED_NORMALISED;
    if (layout.channel_size == 4) {
        LOAD_ALL(uint32_t)
    } else if (layout.channel_size == 2 && is_signed) {
        LOAD_ALL(int16_t)
    } else if (layout.channel_size == 2) {
        LOAD_ALL(uint16_t)
    } else if (is_signed) {
        LOAD_ALL(int8_t)
    } else {
        LOAD_ALL(uint8_t)
    }
}

/* The least signed value is -1, like the next. */
VECTORISED static void normalise(float largest, uint32_t count, uint32_t *values) {
    for (uint32_t i = 0; i < count; i++) {
        float value = (float)(int32_t)values[i] / largest;
        values[i] = bits_of(MAX_OF(value, -1.0F));
    }
}

VECTORISED static void widen_halves(uint32_t count, uint32_t *values) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t magnitude = values[i] & 0x7fff;
        uint32_t rebiased = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
        uint32_t subnormal = bits_of((float)(int32_t)magnitude * 0x1p-24F);
        values[i] = (magnitude < 0x400 ? subnormal : rebiased) | (values[i] & 0x8000) << 16;
    }
}

static void decode_srgb(uint32_t count, uint32_t *values) {
    for (uint32_t i = 0; i < count; i++) {
        double value = values[i] / 255.0;
        values[i] =
            bits_of((float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4)));
    }
}

static void convert(const struct texture *texture, uint32_t channel, uint32_t count,
                    uint32_t *values) {
    uint32_t bits = 8U * texture->layout.channel_size;
    switch (texture->layout.kind) {
    case CHANNEL_UNSIGNED_NORMALISED:
        if ((texture->sampling.flags & SAMPLE_SRGB) != 0 && bits == 8 && channel != ALPHA)
            decode_srgb(count, values);
        else
            normalise((float)((1U << bits) - 1), count, values);
        break;
    case CHANNEL_SIGNED_NORMALISED:
        normalise((float)((1U << (bits - 1)) - 1), count, values);
        break;
    case CHANNEL_FLOAT:
        if (bits == 16)
            widen_halves(count, values);
        break;
    default:
        break;
    }
}

VECTORISED static void paint_border(uint32_t colour, const int64_t *offsets, uint32_t count,
                                    uint32_t *values) {
    for (uint32_t i = 0; i < count; i++)
        values[i] = offsets[i] < 0 ? colour : values[i];
}

void read_channel(const struct texture *texture, const char *texels, uint32_t channel,
                  const int64_t *offsets, uint32_t count, uint32_t *values) {
    struct texel_layout layout = texture->layout;
    if (channel >= layout.channel_count) {
        uint32_t one = is_integer_channel(layout.kind) ? 1 : bits_of(1);
        for (uint32_t i = 0; i < count; i++)
            values[i] = channel == ALPHA ? one : 0;
        return;
    }
    load(layout, texels + channel * layout.channel_size, offsets, count, values);
    convert(texture, channel, count, values);
    paint_border(bits_of(texture->sampling.border[channel]), offsets, count, values);
}
