#include "tests/matrix/layouts.h"

struct place place_in_a(struct shape shape, unsigned bits, unsigned lane, unsigned i) {
    unsigned group = lane >> 2, thread = lane % 4;
    if (shape.m == 8) /* k is 4, 16, 32 or 128 */
        return (struct place){group, thread * (shape.k / 4) + i};
    if (shape.k == 4)
        return (struct place){i == 0 ? group : group + 8, thread};
    if (bits >= 32)
        return i % 2 == 0 ? (struct place){group, i * 2 + thread}
                          : (struct place){group + 8, i * 2 - 2 + thread};
    if (bits == 16)
        return (struct place){i < 2 || (i >= 4 && i < 6) ? group : group + 8,
                              thread * 2 + (i & 1) + (i >= 4 ? 8 : 0)};
    if (bits == 8)
        return (struct place){i < 4 || (i >= 8 && i < 12) ? group : group + 8,
                              thread * 4 + (i & 3) + (i >= 8 ? 16 : 0)};
    if (bits == 4)
        return (struct place){i < 8 || (i >= 16 && i < 24) ? group : group + 8,
                              thread * 8 + (i & 7) + (i >= 16 ? 32 : 0)};
    return (struct place){i < 32 || (i >= 64 && i < 96) ? group : group + 8,
                          thread * 32 + (i & 31) + (i >= 64 ? 128 : 0)};
}

struct place place_in_b(struct shape shape, unsigned bits, unsigned lane, unsigned i) {
    unsigned group = lane >> 2, thread = lane % 4;
    if (shape.m == 8)
        return (struct place){thread * (shape.k / 4) + i, group};
    if (bits >= 32)
        return (struct place){thread + i * 4, group};
    if (bits == 16)
        return (struct place){thread * 2 + (i & 1) + (i >= 2 ? 8 : 0), group};
    if (bits == 8)
        return (struct place){thread * 4 + (i & 3) + (i >= 4 ? 16 : 0), group};
    if (bits == 4)
        return (struct place){thread * 8 + (i & 7) + (i >= 8 ? 32 : 0), group};
    return (struct place){thread * 32 + (i & 31) + (i >= 32 ? 128 : 0), group};
}

struct place place_in_c(unsigned lane, unsigned i) {
    return (struct place){(lane >> 2) + (i >= 2 ? 8 : 0), lane % 4 * 2 + (i & 1)};
}

unsigned quad_of(unsigned lane) {
    return lane % 16 / 4;
}

static unsigned high_group(unsigned lane) {
    return lane < 16 ? 0 : 4;
}

struct place place_in_quad_a(bool by_rows, unsigned lane, unsigned i) {
    return by_rows ? (struct place){lane % 4 + high_group(lane), i}
                   : (struct place){i % 4 + high_group(lane), lane % 4};
}

struct place place_in_quad_b(bool by_rows, unsigned lane, unsigned i) {
    return by_rows ? (struct place){lane % 4, i + high_group(lane)}
                   : (struct place){i, lane % 4 + high_group(lane)};
}

struct place place_in_quad_c(unsigned bits, unsigned lane, unsigned i) {
    if (bits == 16)
        return (struct place){lane % 4 + high_group(lane), i};
    return (struct place){(lane & 1) + (i & 2) + high_group(lane), (i & 4) + (lane & 2) + (i & 1)};
}
