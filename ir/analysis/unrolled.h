/* Recognises a loop that a compiler has unrolled, in either order:
 *     if (guard) { the remainder }  if (guard) { the main loop }
 * One turn of the main loop computes what `factor` turns of the remainder do, provided that their
 * counters agree. Both are one basic block that only reads. Needs IR_ORDER. */
#ifndef HEDDLE_IR_ANALYSIS_UNROLLED_H
#define HEDDLE_IR_ANALYSIS_UNROLLED_H

#include "ir/flow.h"

/* The value is `phi + offset`, and each turn adds `step` to the phi. */
struct counter {
    struct ir_value *phi;
    uint64_t offset, step;
};

struct guarded_loop {
    struct ir_block *guard, *body, *join;
    struct ir_block *last; /* by which the loop's threads come to the join */
    uint32_t entry_side;   /* of the guard's branch */
    /* It goes on while the counter is unequal to the bound, or has not reached it. */
    struct counter counter;
    struct ir_value *bound;
    enum ir_comparison goes_on;
};

/* Two phis that stand for one variable. A counter's values must start so that main + lead = rest.
 */
struct twins {
    struct ir_value *rest, *main;
    uint64_t step; /* of the remainder's, or 0 if they are no counters */
    uint64_t lead;
};

enum { MOST_TWINS = 12 };

/* The guards, the bounds and the counters' starts follow by arithmetic from what is known at the
 * end of the head. */
struct unrolled {
    struct guarded_loop rest, main;
    const struct guarded_loop *first;
    struct ir_block *head; /* the first guard, or the block before it if the guard only computes */
    uint32_t factor, twin_count;
    struct twins twins[MOST_TWINS];
};

/* `guard` is the first loop's. */
bool ir_find_unrolled(const struct ir_function *function, struct ir_block *guard,
                      struct unrolled *pair);
bool ir_find_counter(const struct ir_block *body, struct ir_value *value, struct counter *counter);

/* Of a loop's phi. */
static inline struct ir_value *ir_start_of(const struct ir_value *phi) {
    return phi->operands[ir_predecessor_index(phi->block, phi->block->dominator)];
}

static inline struct ir_value *ir_next_of(const struct ir_value *phi) {
    return phi->operands[1 - ir_predecessor_index(phi->block, phi->block->dominator)];
}

/* What the remainder's last turn leaves for a phi that follows both loops. */
struct ir_value *ir_result_of_rest(const struct unrolled *pair, const struct ir_value *phi);

/* Of a phi at the loop's join. */
struct ir_value *ir_value_if_run(const struct guarded_loop *loop, const struct ir_value *phi);

static inline struct ir_value *ir_value_if_skipped(const struct guarded_loop *loop,
                                                   const struct ir_value *phi) {
    return phi->operands[ir_predecessor_index(loop->join, loop->guard)];
}

#endif
