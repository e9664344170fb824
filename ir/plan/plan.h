/* How a scheduled program is to be emitted: the choices that change its speed, but not its results.
 * The emitter obeys the plan, and `heddle ir` prints it. */
#ifndef HEDDLE_IR_PLAN_PLAN_H
#define HEDDLE_IR_PLAN_PLAN_H

#include "ir/analysis/guesses.h"
#include "ir/plan/access.h"
#include "ir/pointer_use.h"

struct plan_target {
    uint32_t vector_bits;
    uint32_t least_masked_bits; /* of an element that masked loads and stores exist for */
    uint32_t shared_margin;     /* bytes on each side of shared memory that idle lanes may touch */
    bool can_permute;           /* the words of a vector, by a vector of indexes */
    bool can_gather, can_scatter; /* faster than lane by lane */
};

/* The lanes that run in step. A varying value is a few vectors, or chunks, each as long as a
 * register of 32-bit lanes: LLVM compiles those far better than one long vector. */
struct width {
    uint32_t lanes, chunk_count, chunk_length;
};

struct value_plan {
    uint32_t use_count;
    struct access_plan *access; /* of a load, a store, an atomic or a prefetch */
    bool keeps_order;           /* of an access: see ir/plan/records.c */
    bool has_scalar_tests;      /* of a comparison, which they mostly settle for all lanes */
    bool pairs_chunks;          /* see ir/plan/narrow.c */
    bool starts_stretch;        /* of a long chain: see ir/plan/chains.c */

    /* A group is a stretch of values that one loop over the lanes does: a copy, or fused gathers.
     * A rolled one is a loop over the chunks. Its other values come before the loop. */
    const struct ir_value *copy_store, *last_fused; /* set in the group's first value */
    const struct ir_value *fused_in;                /* that first value, for those in the loop */
    uint32_t fused_use_count;                       /* its uses within that loop */
    bool is_rolled;                                 /* set in the first value too */
    /* While a roll is weighed: its first value, and the uses of this one that are yet to come */
    const struct ir_value *surveyed_in;
    uint32_t unseen_uses;

    /* With regions, a value that another block uses is worked out again there, or else kept. */
    uint32_t recomputed_size; /* in operations; 0 if it must be kept */
    bool leaves_block, outlives_turn;
    bool is_kept_as_bits; /* of a varying predicate */
};

/* All that a gang can reach from the start, or from one barrier or yield, without passing a
 * barrier. */
struct region {
    const struct ir_block *entry;
    bool follows_yield;
    bool has_own_mask; /* some lanes may have finished before it starts, and the rest go on */
};

enum { SEVERAL_REGIONS = UINT32_MAX - 1 };

struct block_plan {
    struct width width;               /* the same throughout a loop; so far always the gang's */
    uint32_t lanes;                   /* those that can ever run it, as a set */
    uint32_t starts_region;           /* or 0 */
    uint32_t region;                  /* the only one that holds the block, or SEVERAL_REGIONS */
    const struct ir_block *solo_join; /* if a solo starts at the block's end */
    uint32_t ends_solo;               /* its number in the program, or 0 */
};

struct routine_plan {
    struct plan *plan;
    const struct ir_function *function;
    const struct ir_divergence *divergence;
    const struct guess *guesses;
    struct value_plan *values;        /* by id */
    struct block_plan *blocks;        /* by index */
    ARRAY(struct region) regions;     /* none unless it is a kernel whose gangs take turns */
    const struct ir_value *group_end; /* of the group that is being planned, or NULL */
};

enum { KEPT_COLUMNS = 4, MOST_COLUMN_LOADS = 8 }; /* see ir/plan/columns.c */

struct plan {
    const struct ir_program *program;
    struct plan_target target;
    struct routine_plan *routines; /* by index */
    struct width gang;
    bool needs_stacks;    /* one for each gang, which a service may suspend */
    bool skips_barriers;  /* as a block has one gang, which has nobody to wait for */
    uint32_t used_lanes;  /* the chunks past these never have a thread */
    bool leaves_kernel;   /* for a callee or a service, which reads the gang from memory */
    bool runs_by_rows;    /* each gang runs in a row of blocks before the next gang runs in any */
    uint32_t local_gangs; /* that need local memory at once */
    uint32_t team_size;   /* blocks that take turns; 1 for no team */
    ARRAY(struct pointer_use) pointer_uses;
    const struct ir_value *column_loads[MOST_COLUMN_LOADS];
    uint32_t column_load_count;

    uint32_t gather_count;        /* accesses that go lane by lane even with every lane on */
    uint32_t unrolled_used[2];    /* of the budgets, outside and inside loops */
    uint32_t inline_masked_count; /* accesses that had the choice of being outlined */
    uint32_t live_runs_count;     /* and of skipping whole runs of idle lanes */
    uint32_t solo_count, solo_size;
};

const struct plan *plan_program(const struct ir_program *program, struct plan_target target);
void print_plan(FILE *output, const struct plan *plan);

static inline bool plan_is_varying(const struct routine_plan *r, const struct ir_value *value) {
    return ir_shape_of(r->divergence, value)->kind == SHAPE_VARYING;
}

/* Such a value exists only as a scalar in the loop of its fused gathers. */
static inline bool plan_stays_in_loop(const struct value_plan *value) {
    return value->fused_in != NULL && value->fused_use_count == value->use_count;
}

/* One that needs nothing but the gang's place in the launch. */
static inline bool plan_is_leaf(const struct ir_value *value) {
    return value->op == OP_SPECIAL || value->op == OP_SYMBOL || value->op == OP_WINDOW;
}

static inline bool ir_ends_in(const struct ir_block *block, enum ir_op op) {
    return block->last->previous != NULL && block->last->previous->op == op;
}

#endif
