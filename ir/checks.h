/* What a kernel that was compiled for the checker says about itself. These structures become
 * constants in its object, so they hold no pointer. */
#ifndef HEDDLE_IR_CHECKS_H
#define HEDDLE_IR_CHECKS_H

#include "ir/module.h"

enum check_kind {
    CHECK_LOAD,
    CHECK_STORE, /* for races, with the values that it stores */
    CHECK_ATOMIC,
    /* The rest are for races only. */
    CHECK_FENCE,
    CHECK_BARRIER_ARRIVAL,   /* values: the barrier's id, and its count of threads */
    CHECK_BARRIER_DEPARTURE, /* the same */
    CHECK_COLLECTIVE,        /* follows one; values: its members, and a shuffle's source lane */
};

enum check_flag {
    SITE_ORDERED = 1 << 0,  /* atomic, volatile, or with a memory order */
    SITE_RELEASES = 1 << 1, /* as if a fence came first */
    SITE_ACQUIRES = 1 << 2, /* an ordered access whose result is used */
    SITE_ALIGNED = 1 << 3,  /* a barrier that all threads must reach by the same instruction */
    SITE_IN_STEP = 1 << 4,  /* the offsets are all multiples of the size */
    SITE_DENSE = 1 << 5,    /* in each piece, every lane starts where the one before ends */
};

struct check_site {
    struct ir_location location;
    uint32_t number;    /* from 1, in the order of execution */
    uint32_t loop_end;  /* the last number in its outermost loop, or else its own */
    uint32_t avoidable; /* the last barrier or collective that only some paths to here pass */
    int32_t displacement;
    int32_t least_offset;
    uint32_t extent; /* the bytes from a piece's least offset to the end of its last access */
    uint8_t kind, flags, space, size;
    uint8_t value_count, value_size;
    uint8_t piece_length, padding;
    /* A bit for each loaded byte that is computed with, and for each that is stored again */
    uint64_t used_bytes, copied_bytes;
    int32_t offsets[32]; /* of each lane's address from the first of its piece */
};

/* A shared variable, or a slot of the kernel's own frame. */
struct check_variable {
    uint32_t space, offset;
    uint32_t size;   /* CHECK_DYNAMIC_SIZE if the launch gives it */
    uint32_t symbol; /* its index, or CHECK_NO_SYMBOL */
};

#define CHECK_DYNAMIC_SIZE UINT32_MAX
#define CHECK_NO_SYMBOL UINT32_MAX

#endif
