/* The control-flow graph: edits, dominators and loops. No two edges join the same two blocks. */
#ifndef HEDDLE_IR_FLOW_H
#define HEDDLE_IR_FLOW_H

#include "ir/ir.h"

struct ir_loop {
    struct ir_block *header;
    struct ir_loop *parent;
    uint32_t depth; /* 1 for an outermost loop */
    uint32_t index; /* outer loops before inner ones */
};

/* The target's phis are the caller's business. */
void ir_add_edge(struct ir_function *function, struct ir_block *from, struct ir_block *to);
/* Also drops the edge's phi operands. The terminator is the caller's business. */
void ir_remove_edge(struct ir_block *from, struct ir_block *to);
uint32_t ir_predecessor_index(const struct ir_block *block, const struct ir_block *predecessor);
/* Hands all of `from`'s outgoing edges to `to`, which has none. */
void ir_move_edges(struct ir_block *from, struct ir_block *to);

/* Moves `first` and all after it, edges too, to a new block. The old one is left unterminated. */
struct ir_block *ir_split_block(struct ir_function *function, struct ir_value *first);

/* Leads the edges from the predecessors that are `chosen` (by position) through one new block. */
struct ir_block *ir_gather_edges(struct ir_function *function, struct ir_block *block,
                                 const bool *chosen);

/* Adds an edge that is never taken, from a branch's way out to `repeat`. It keeps `from` within the
 * loop that `repeat` is part of. */
void ir_enclose_exit(struct ir_function *function, struct ir_block *from, uint32_t side,
                     struct ir_block *repeat);

/* Drops unreachable blocks, sorts the rest in reverse postorder, and finds their dominators. */
void ir_find_dominators(struct ir_function *function);
/* The same, but of two branches, one that is marked in `late` (by block index) comes later. */
void ir_find_dominators_ordered(struct ir_function *function, const bool *late);

/* Needs dominators, and a reducible graph. Returns the number of loops. */
uint32_t ir_find_loops(struct ir_function *function);

static inline bool ir_dominates(const struct ir_block *a, const struct ir_block *b) {
    return a->dominance_first <= b->dominance_first && b->dominance_first <= a->dominance_last;
}

static inline bool ir_is_loop_header(const struct ir_block *block) {
    return block->loop != NULL && block->loop->header == block;
}

/* Needs closed loops, and blocks in order. */
static inline struct ir_block *ir_latch_of(const struct ir_loop *loop) {
    struct ir_block *const *sources = loop->header->predecessors.items;
    return sources[sources[1]->index > sources[0]->index];
}

/* A NULL loop is the whole function. */
bool ir_loop_contains(const struct ir_loop *loop, const struct ir_block *block);

#endif
