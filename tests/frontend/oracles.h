/* The integer instructions as the PTX manual's pseudocode has them, bit by bit or in 128 bits. */
#ifndef HEDDLE_TESTS_FRONTEND_ORACLES_H
#define HEDDLE_TESTS_FRONTEND_ORACLES_H

#include <stdbool.h>
#include <stdint.h>

struct operation {
    const char *text;  /* the instruction; an oracle looks for its modifiers here */
    unsigned bits;     /* of its first type */
    bool is_signed[3]; /* each of its types */
    uint64_t a, b, c, e;
};

/* The result may have bits past the destination's width. */
typedef uint64_t oracle(const struct operation *operation);

oracle oracle_arithmetic, oracle_pairs, oracle_multiply, oracle_carry, oracle_dot_product;
oracle oracle_logic, oracle_shift, oracle_count, oracle_find_nth, oracle_field, oracle_permute;
oracle oracle_compare, oracle_video, oracle_video_multiply, oracle_video_lanes;

#endif
