/* How a gang does a load, a store or an atomic. */
#ifndef HEDDLE_IR_PLAN_ACCESS_H
#define HEDDLE_IR_PLAN_ACCESS_H

#include "ir/analysis/shape.h"

enum { MOST_CHUNKS = 4, LONGEST_CHUNK = 16 }; /* see struct width */

/* Of accesses written out lane by lane in one kernel, which is fast but slow to compile. */
enum { MOST_UNROLLED_IN_LOOPS = 8, MOST_UNROLLED_ELSEWHERE = 4 };

enum { MOST_GATHERED_ELEMENTS = 4 }; /* for each lane, by the shared routine */

/* Lane l points to base + extend(index[l]) * scale. */
struct address_plan {
    const struct ir_value *base, *index; /* the base is uniform, or NULL */
    uint64_t scale;
    bool is_signed;
};

enum { COVER_LENGTH = 8 };    /* in words */
enum { QUAD = 4, PAIRS = 4 }; /* the words of 16 bytes, and the pairs of lanes in a run of 8 */

/* How a run of lanes with linear addresses lies in memory, in elements from the lowest address. */
struct run {
    uint32_t first, length;
    int64_t lowest;                    /* in bytes, from the first lane's address */
    uint32_t extent;                   /* 0 if the lanes are too far apart to share one access */
    uint32_t positions[LONGEST_CHUNK]; /* of each lane's first element */
    bool is_contiguous;                /* one element for each lane, in order */
    bool lies_in_pairs; /* a load's words are far apart, but for each two lanes lie in one quad */
};

/* A few vectors of shared memory that hold all the lanes' words, as for a tensor core's fragment.
 */
struct cover {
    uint32_t count;              /* 0 if there is none */
    int64_t starts[MOST_CHUNKS]; /* in bytes, from the first lane's address */
    uint32_t places[WARP_SIZE];  /* of each lane's word, with the vectors side by side */
};

struct layout {
    struct cover cover; /* of a load that is not compact */
    struct run runs[MOST_PIECES];
    uint32_t run_count;
    bool is_contiguous, is_compact; /* of all runs; compact means that each has an extent */
    bool repeats;                   /* all runs have the same addresses */
};

#define ACCESS_METHODS(X)                                   \
    X(LANE_LOOP, "a loop over the lanes")                   \
    X(WHOLE, "one whole access for each lane")              \
    X(SCALAR, "one scalar")                                 \
    X(RUNS, "vectors")                                      \
    X(MASKED, "masked vectors")                             \
    X(IDLE_TOO, "vectors that take in idle lanes")          \
    X(LIVE_RUNS, "vectors where each is all on or all off") \
    X(UNROLLED, "lane by lane, unrolled")                   \
    X(HARDWARE, "the CPU's gathers or scatters")            \
    X(ROUTINE, "a shared routine")                          \
    X(GUESSED, "vectors where a guess holds")               \
    X(PERMUTED, "permuted vectors where lanes lie close")   \
    X(COLUMNS, "vectors that are kept for later blocks")    \
    X(OUTLINED, "vectors, with the slow path outlined")     \
    X(CLAIMED, "a loop that prefetches, and then another")  \
    X(COMBINED, "one update for all lanes")                 \
    X(GROUPED, "its group's loop over the lanes")

#define AS_METHOD(id, text) METHOD_##id,
enum access_method { ACCESS_METHODS(AS_METHOD) METHOD_COUNT };

/* What is tested before an access: see ir/plan/guards.c. */
struct guard_plan {
    uint32_t doubt; /* the bit for its use of a parameter, or 0 */
    bool tests_alignment;
    bool lanes_agree; /* any running lane can stand for all */
    /* This or a later access at the same address, whose range is tested; or NULL */
    const struct ir_value *range_of;
    int64_t range_displacement;
};

/* Where an index wraps or a guess fails, any method gives way to a loop over the lanes. */
struct access_plan {
    const char *rule;                 /* the name of the one that chose the methods */
    enum access_method full, partial; /* if every lane runs, and if not */
    bool bypasses_cache;              /* first, where a store fills whole cache lines */
    struct address_plan address;
    struct layout *layout; /* NULL unless the address is linear, and not uniform */
    int64_t guessed_stride;
    /* Of a load. If not empty, the bytes of all lanes, from the first lane's address. Where those
     * lie in one page, idle lanes are read too. */
    struct shape_span span;
    bool may_repeat; /* its stride may be 0 as well */
    struct guard_plan guard;
};

/* For each element of the run's extent, which stored value goes there. False if there are gaps. */
bool find_sources(const struct ir_value *store, const struct run *run, uint32_t *sources);

static inline bool fits_one_access(const struct ir_value *access) {
    uint32_t bits = access->count * ir_access_type(access);
    return access->count > 1 && bits <= 128 && (bits & (bits - 1)) == 0;
}

/* A GPU moves an aligned vector of up to 16 bytes in one piece, and CUB's look-back relies on that
 * to publish a flag together with a value. Such an access must go lane by lane. */
static inline bool must_stay_whole(const struct ir_value *access) {
    return (access->order != ORDER_WEAK || access->mode == STORE_STAYS_WHOLE) &&
           fits_one_access(access);
}

#endif
