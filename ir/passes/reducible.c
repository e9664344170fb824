/* Gives each loop that has several entries one header, which dispatches on a new variable.
 * Runs before SSA construction, so there are no phis to mend. */
#include "ir/passes/passes.h"

/* The target of an edge that goes back without closing a natural loop. */
static struct ir_block *find_side_entry(const struct ir_function *function) {
    IR_FOR_EACH_BLOCK (block, function) {
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            const struct ir_block *from = block->predecessors.items[i];
            if (from->index >= block->index && !ir_dominates(block, from))
                return block;
        }
    }
    return NULL;
}

/* What `start` reaches, or is reached from, strictly below its dominator. */
static bool *find_reach(struct ir_function *function, struct ir_block *start, bool forward) {
    bool *reached = ARENA_ARRAY(function->arena, bool, function->blocks.count);
    ir_block_list stack = {0};
    ARRAY_PUSH(function->arena, stack, start);
    while (stack.count > 0) {
        struct ir_block *block = ARRAY_POP(stack);
        if (reached[block->index] || block == start->dominator ||
            !ir_dominates(start->dominator, block))
            continue;
        reached[block->index] = true;
        struct ir_block **next = forward ? block->successors : block->predecessors.items;
        for (uint32_t i = forward ? block->successor_count : block->predecessors.count; i-- > 0;)
            ARRAY_PUSH(function->arena, stack, next[i]);
    }
    return reached;
}

static ir_block_list find_cycle_entries(struct ir_function *function, struct ir_block *member) {
    const bool *after = find_reach(function, member, true);
    const bool *before = find_reach(function, member, false);
    ir_block_list entries = {0};
    IR_FOR_EACH_BLOCK (block, function) {
        bool is_entered = false;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            uint32_t from = block->predecessors.items[i]->index;
            is_entered |= !after[from] || !before[from];
        }
        if (is_entered && after[block->index] && before[block->index])
            ARRAY_PUSH(function->arena, entries, block);
    }
    return entries;
}

static void dispatch_to(struct ir_function *function, ir_block_list entries) {
    uint32_t choice = ir_variable_new(function, I32);
    struct ir_block *header = ir_block_new(function);
    struct ir_builder b = {.function = function};
    for (uint32_t i = 0; i < entries.count; i++) {
        struct ir_block *entry = entries.items[i];
        b.location = entry->first->location;
        /* A block for each edge: one shared with the outside would be a new side entry. */
        while (entry->predecessors.count > 0) {
            struct ir_block *from = ARRAY_POP(entry->predecessors);
            b.block = ir_block_new(function);
            from->successors[from->successors[0] != entry] = b.block;
            ARRAY_PUSH(function->arena, b.block->predecessors, from);
            ir_set(&b, choice, ir_constant(&b, I32, i));
            ir_jump(&b, header);
        }
    }
    b.block = header;
    for (uint32_t i = 0; i + 1 < entries.count; i++) {
        struct ir_block *rest =
            i + 2 < entries.count ? ir_block_new(function) : entries.items[i + 1];
        ir_branch(&b, ir_compare_constant(&b, CMP_EQ, ir_get(&b, choice), i), entries.items[i],
                  rest);
        b.block = rest;
    }
}

void ir_make_reducible(struct ir_function *function) {
    enum { MOST_IRREDUCIBLE_LOOPS = 1000 };
    for (uint32_t count = 0;; count++) {
        ir_find_dominators(function);
        struct ir_block *entry = find_side_entry(function);
        if (entry == NULL)
            return;
        if (count == MOST_IRREDUCIBLE_LOOPS)
            ir_fail(function, entry->first->location, DIAGNOSTIC_INVALID_PTX,
                    "more than %d loops with several entries", MOST_IRREDUCIBLE_LOOPS);
        dispatch_to(function, find_cycle_entries(function, entry));
    }
}
