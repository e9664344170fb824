/* A *probe* is a wait loop that polls another address in each iteration, as in a hash table. It
 * nearly always ends by itself after a few, but it may still be waiting, as for a free slot. So it
 * becomes two loops, and only the outer one pauses:
 *     repeat { for (turn = 0; turn < PATIENCE; turn++) probe(); pause(); }
 * The inner one has a single way out, so that it can be a solo (ir/plan/solos.c). */
#include "ir/analysis/form.h"
#include "ir/passes/passes.h"

enum { PATIENCE = 64, LONGEST_SEARCH = 16, MOST_EXITS = 8 };
enum { MOST_PROBES = 16 }; /* each takes a new analysis of the whole function */

/* The value in the loop's first iteration, worked out before it, or NULL if that can't be done. */
static struct ir_value *first_value(struct ir_builder *b, const struct ir_loop *loop,
                                    struct ir_value *value, uint32_t *budget) {
    if (value->block == NULL || !ir_loop_contains(loop, value->block))
        return value;
    if (value->op == OP_PHI && value->block == loop->header)
        return value->operands[ir_predecessor_index(loop->header, b->block)];
    if (!ir_is_integer_arithmetic(value) || *budget == 0)
        return NULL;
    --*budget;
    struct ir_value *operands[3], model = *value;
    for (uint32_t i = 0; i < value->operand_count; i++)
        if ((operands[i] = first_value(b, loop, value->operands[i], budget)) == NULL)
            return NULL;
    model.operands = operands;
    return ir_emit(b, &model);
}

static bool moves_on(const struct ir_value *value, const struct ir_loop *loop, uint32_t *budget) {
    if (value->block == NULL || !ir_loop_contains(loop, value->block))
        return false;
    if (!ir_is_arithmetic(value) || *budget == 0)
        return value->op == OP_PHI && value->block == loop->header;
    --*budget;
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (moves_on(value->operands[i], loop, budget))
            return true;
    return false;
}

struct probe {
    struct ir_value *polled, *pause;
    const struct ir_value *poll;
    ir_block_list exits; /* the blocks that its edges lead out to */
};

static void note_exits(struct arena *arena, struct probe *probe, const struct ir_block *block) {
    for (uint32_t i = 0; i < block->successor_count; i++) {
        bool is_new = !ir_loop_contains(probe->pause->block->loop, block->successors[i]);
        for (uint32_t j = 0; j < probe->exits.count; j++)
            is_new &= probe->exits.items[j] != block->successors[i];
        if (is_new)
            ARRAY_PUSH(arena, probe->exits, block->successors[i]);
    }
}

static bool survey(const struct ir_function *function, struct probe *probe) {
    const struct ir_block *latch = probe->pause->block;
    for (uint32_t index = latch->loop->header->index; index <= ir_latch_of(latch->loop)->index;
         index++) {
        IR_FOR_EACH_VALUE (value, function->blocks.items[index]) {
            if (ir_has_effect(value, E_COLLECTIVE) || value->op == OP_BARRIER ||
                value->op == OP_YIELD || value->op == OP_CALL ||
                (value->op == OP_PAUSE && value != probe->pause))
                return false;
            probe->polled = value->op == OP_POLLED ? value : probe->polled;
        }
        note_exits(function->arena, probe, function->blocks.items[index]);
        if (probe->exits.count > MOST_EXITS)
            return false;
    }
    const struct ir_value *poll = probe->polled != NULL ? probe->polled->operands[0] : probe->pause;
    probe->poll = poll = poll->op == OP_RESULT ? poll->operands[0] : poll;
    return ir_is_access(poll) &&
           moves_on(poll->operands[0], latch->loop, &(uint32_t){LONGEST_SEARCH});
}

/* What follows a probe mostly updates the place that it has found. In a solo, the wait for that
 * locked instruction overlaps the next lane's probe. Returns the block for all that comes
 * later, or NULL. */
static struct ir_block *take_updates_along(struct ir_function *function, struct ir_block *exit) {
    struct ir_value *rest = NULL, *value = ir_first_after_phis(exit);
    for (uint32_t steps = 0; steps < LONGEST_SEARCH; steps++, value = value->next) {
        if (value->op == OP_ATOMIC && value->order == ORDER_RELAXED &&
            value->mode < ATOMIC_EXCHANGE)
            rest = value->next;
        else if (!ir_is_arithmetic(value))
            break;
    }
    if (rest == NULL)
        return NULL;
    struct ir_builder b = {function, exit, NULL, rest->location};
    struct ir_block *later = ir_split_block(function, rest);
    ir_jump(&b, later);
    exit->ends_probe = true;
    return later;
}

/* All lanes leave the inner loop for `join`, which sends each on its way. Returns the block for
 * those that have run out of turns. */
static struct ir_block *join_exits(struct ir_function *function, const struct probe *probe,
                                   struct ir_block *join, uint32_t way) {
    const struct ir_loop *loop = probe->pause->block->loop;
    struct ir_block *chooser = join;
    for (uint32_t i = 0; i < probe->exits.count; i++) {
        struct ir_block *exit = probe->exits.items[i], *rest = ir_block_new(function);
        bool *leaves = ARENA_ARRAY(function->arena, bool, exit->predecessors.count);
        bool is_own = true;
        for (uint32_t j = 0; j < exit->predecessors.count; j++)
            is_own &= leaves[j] = ir_loop_contains(loop, exit->predecessors.items[j]);
        struct ir_block *later = is_own ? take_updates_along(function, exit) : NULL;
        exit = later != NULL ? later : exit;
        ir_phis_to_variables(function, exit);
        struct ir_block *gathering = ir_gather_edges(function, exit, leaves);
        struct ir_builder b = ir_builder_before(function, gathering->last);
        ir_set(&b, way, ir_constant(&b, I32, i + 1));
        ir_remove_edge(gathering, exit);
        ir_add_edge(function, gathering, join);
        b = (struct ir_builder){function, chooser, NULL, probe->pause->location};
        ir_branch(&b, ir_compare_constant(&b, CMP_EQ, ir_get(&b, way), i + 1), exit, rest);
        chooser = rest;
    }
    return chooser;
}

/* The lanes' first cache misses then overlap, however the loop is run. */
static void prefetch_first_places(struct ir_function *function, const struct probe *probe) {
    const struct ir_loop *loop = probe->pause->block->loop;
    const struct ir_value *poll = probe->poll;
    struct ir_builder b = ir_builder_before(function, loop->header->dominator->last);
    struct ir_value *address =
        first_value(&b, loop, poll->operands[0], &(uint32_t){LONGEST_SEARCH});
    if (address != NULL && !ir_has_window(poll->space))
        IR_EMIT(&b, .op = OP_PREFETCH, .immediate = poll->immediate, .count = ir_access_size(poll),
                IR_OPERANDS(address));
}

static void nest(struct ir_function *function, const struct probe *probe) {
    struct ir_block *header = probe->pause->block->loop->header, *latch = ir_latch_of(header->loop);
    struct ir_block *const *sources = header->predecessors.items;
    header->starts_probe = true;
    ir_phis_to_variables(function, header);
    struct ir_block *outer =
        ir_gather_edges(function, header, (bool[]){sources[0] != latch, sources[1] != latch});
    uint32_t turns = ir_variable_new(function, I32), way = ir_variable_new(function, I32);
    uint32_t found = ir_keep_in_variable(function, probe->polled->operands[0]);
    struct ir_builder b = ir_builder_before(function, outer->last);
    ir_set(&b, turns, ir_constant(&b, I32, PATIENCE));
    ir_set(&b, way, ir_constant(&b, I32, 0));
    ir_set(&b, found, ir_constant(&b, probe->polled->operands[0]->type, 0));

    struct ir_block *join = ir_block_new(function);
    struct ir_block *waiter = join_exits(function, probe, join, way);
    struct ir_block *again = ir_split_block(function, latch->last);
    b = (struct ir_builder){function, latch, NULL, probe->pause->location};
    struct ir_value *left = ir_binary_constant(&b, OP_SUB, ir_get(&b, turns), 1);
    ir_set(&b, turns, left);
    ir_branch(&b, ir_compare_constant(&b, CMP_NE, left, 0), again, join);

    ir_remove(probe->polled);
    ir_remove(probe->pause);
    b.block = waiter;
    IR_EMIT(&b, .op = OP_POLLED, IR_OPERANDS(ir_get(&b, found)));
    ir_insert(waiter, NULL, probe->pause);
    ir_jump(&b, outer);
}

static bool nest_first_probe(struct ir_function *function) {
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (value, block) {
            struct probe probe = {.pause = value};
            if (ir_is_wait(value) && survey(function, &probe)) {
                prefetch_first_places(function, &probe);
                nest(function, &probe);
                ir_mend_ssa(function);
                return true;
            }
        }
    }
    return false;
}

bool ir_nest_probes(struct ir_routine *routine) {
    uint32_t count = 0;
    for (; count < MOST_PROBES && nest_first_probe(routine->function); count++) {
        routine->facts = IR_SSA;
        ir_establish(routine, IR_ORDER);
    }
    return count > 0;
}
