/* Keeps the wide form for a kernel whose lanes may wait on memory for each other, as at a lock.
 * All that a parked lane may do before its warp must meet again becomes one loop of *rounds*:
 *     do taken = try_lock(); while (!taken);  update(); unlock();
 * becomes
 *     repeat { if (try_lock()) { update(); unlock(); break; } }
 * A lane that has to wait notes its place, and goes on from there in the next round, so the others
 * get their turn in between. The idea is ElTantawy and Aamodt's (MICRO 2016). Lanes then drift
 * apart, so a collective in the loop waits in the same way for its members. */
#include "ir/analysis/divergence.h"
#include "ir/analysis/form.h"
#include "ir/passes/passes.h"

enum { MOST_LOOPS = 64 }; /* each takes a new analysis of the whole kernel */

/* A block that a round may start at. */
struct place {
    struct ir_block *block;
    struct ir_block *waiter; /* whose jump to it is to wait for the next round, or NULL */
    struct ir_block *entry;  /* which gathers its edges from outside, or NULL */
};

struct rounds {
    struct ir_function *function;
    struct ir_location location;
    bool *holds; /* by block; those from `block_count` on are new, and inside */
    uint32_t block_count;
    const struct ir_loop *outer; /* the innermost loop that is not wholly inside */
    ARRAY(struct place) places;  /* those of collectives come last */
    uint32_t first_collective;
    struct ir_block *header, *latch;
    struct ir_value *present; /* the lanes that take part in this round */
};

static bool holds(const struct rounds *r, const struct ir_block *block) {
    return block->index >= r->block_count || r->holds[block->index];
}

/* So that the loop can end right before such a place. */
static void split_before_syncs(struct ir_function *function) {
    for (uint32_t index = 0, count = function->blocks.count; index < count; index++) {
        struct ir_block *block = function->blocks.items[index];
        struct ir_value *value = block->first;
        while (value != NULL && !ir_stops_whole_warp(value))
            value = value->next;
        if (value != NULL && value != ir_first_after_phis(block))
            ir_jump(&(struct ir_builder){function, block, NULL, value->location},
                    ir_split_block(function, value));
    }
}

static void find_blocks(struct rounds *r, const struct ir_divergence *divergence,
                        const struct ir_conflicts *conflicts) {
    struct arena *arena = r->function->arena;
    struct ir_block **blocks = r->function->blocks.items, *latch = conflicts->wait->block;
    const struct block_flow *flow = &divergence->blocks[latch->index];
    ir_block_list work = {0};
    for (uint32_t i = 0; i < flow->parked.count; i++)
        ARRAY_PUSH(arena, work, blocks[flow->parked.items[i]]);
    for (uint32_t i = latch->loop->header->index; i <= latch->index; i++)
        ARRAY_PUSH(arena, work, blocks[i]);
    while (work.count > 0) {
        struct ir_block *block = ARRAY_POP(work);
        if (r->holds[block->index] ||
            !(conflicts->writes_ahead[block->index] || ir_loop_contains(latch->loop, block)))
            continue;
        r->holds[block->index] = true;
        for (uint32_t i = 0; i < block->successor_count; i++)
            ARRAY_PUSH(arena, work, block->successors[i]);
    }
}

static bool has_sync(const struct ir_block *block) {
    return block->starts_round || ir_stops_whole_warp(ir_first_after_phis(block));
}

/* Otherwise the new loop would cross another, or take in a place where the whole warp meets. */
static bool can_be_loop(struct rounds *r, const struct ir_loop *wait_loop) {
    r->outer = wait_loop;
    while (r->outer != NULL && holds(r, r->outer->header))
        r->outer = r->outer->parent;
    bool *follows = ARENA_ARRAY(r->function->arena, bool, r->block_count);
    IR_FOR_EACH_BLOCK (block, r->function) {
        bool is_inside = holds(r, block);
        const struct ir_loop *loop = block->loop;
        while (loop != NULL && holds(r, loop->header))
            loop = loop->parent;
        if (is_inside ? loop != r->outer || has_sync(block) : loop != block->loop)
            return false;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            const struct ir_block *from = block->predecessors.items[i];
            if (is_inside && follows[from->index])
                return false;
            follows[block->index] |= !is_inside && !ir_is_back_edge(from, block) &&
                                     (holds(r, from) || follows[from->index]);
        }
    }
    return true;
}

static bool can_run_at(const struct ir_value *value, const struct ir_block *block) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (value->operands[i]->block != NULL && !ir_dominates(value->operands[i]->block, block))
            return false;
    if (value->op == OP_LOAD)
        return value->space == SPACE_PARAMETER && value->count == 1 &&
               value->operands[0]->op == OP_CONSTANT;
    return ir_is_integer_arithmetic(value) || value->op == OP_SPECIAL || value->op == OP_SYMBOL;
}

/* A value that leaves the loop has lost its shape, which a later barrier may depend on. A
 * scattered address has none to lose, and stays where ir/passes/sink.c has put it. */
static void hoist_invariants(const struct rounds *r, const struct ir_divergence *divergence) {
    struct ir_block *above = NULL;
    IR_FOR_EACH_BLOCK (block, r->function) {
        if (holds(r, block) && above == NULL)
            above = block->dominator;
        while (holds(r, block) && !ir_dominates(above, block))
            above = above->dominator;
    }
    IR_FOR_EACH_BLOCK (block, r->function) {
        IR_FOR_EACH_VALUE (value, block) {
            if (holds(r, block) && can_run_at(value, above) &&
                (value->type != I64 || ir_shape_of(divergence, value)->kind != SHAPE_VARYING)) {
                ir_remove(value);
                ir_insert(above, above->last, value);
            }
        }
    }
}

static bool needs_members(const struct ir_value *value) {
    return ir_has_effect(value, E_COLLECTIVE) && !ir_has_all_members(value);
}

/* A round can't start within a loop, so each loop in which lanes wait is dissolved into rounds. */
static void add_places(struct rounds *r) {
    bool *waits = ARENA_ARRAY(r->function->arena, bool, r->block_count); /* by loop */
    IR_FOR_EACH_BLOCK (block, r->function)
        IR_FOR_EACH_VALUE (value, block)
            if (holds(r, block) && (ir_is_wait(value) || needs_members(value)))
                for (const struct ir_loop *loop = block->loop; loop != r->outer;
                     loop = loop->parent)
                    waits[loop->index] = true;
    IR_FOR_EACH_BLOCK (block, r->function) {
        struct place place = {.block = block};
        if (ir_is_loop_header(block) && waits[block->loop->index])
            place.waiter = ir_latch_of(block->loop);
        bool is_entered = false;
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            is_entered |= !holds(r, block->predecessors.items[i]);
        if (holds(r, block) && (is_entered || place.waiter != NULL))
            ARRAY_PUSH(r->function->arena, r->places, place);
    }
}

/* A member that comes with another mask is at another collective, such as that of an earlier
 * iteration. One that has left the loop isn't coming, and a lane outside its own mask is alone. */
static struct ir_value *has_members(const struct rounds *r, struct ir_builder *b,
                                    struct ir_value *members) {
    struct ir_value *here = IR_EMIT(b, .op = OP_ACTIVE_MASK, .type = I32);
    if (members->op != OP_CONSTANT)
        here = IR_EMIT(b, .op = OP_MATCH, .type = I32, IR_OPERANDS(members, here));
    struct ir_value *awaited = ir_binary(b, OP_AND, members, r->present);
    struct ir_value *missing = ir_binary(b, OP_AND, awaited, ir_not(b, here));
    struct ir_value *lane =
        ir_binary_constant(b, OP_AND, ir_special(b, SPECIAL_FLAT_THREAD), WARP_SIZE - 1);
    struct ir_value *own = ir_binary_constant(b, OP_AND, ir_binary(b, OP_LSHR, members, lane), 1);
    return ir_binary(b, OP_OR, ir_compare_constant(b, CMP_EQ, missing, 0),
                     ir_compare_constant(b, CMP_EQ, own, 0));
}

static void guard_collective(struct rounds *r, struct ir_value *collective) {
    struct ir_function *function = r->function;
    struct ir_builder b = {function, collective->block, NULL, collective->location};
    struct ir_block *rest = ir_split_block(function, collective);
    struct place place = {.block = ir_block_new(function), .waiter = ir_block_new(function)};
    ir_jump(&b, place.block);
    b.block = place.block;
    ir_branch(&b, has_members(r, &b, collective->operands[collective->operand_count - 1]), rest,
              place.waiter);
    b.block = place.waiter;
    ir_jump(&b, place.block);
    ARRAY_PUSH(function->arena, r->places, place);
}

static void guard_collectives(struct rounds *r) {
    r->first_collective = r->places.count;
    for (uint32_t i = 0; i < r->block_count; i++)
        IR_FOR_EACH_VALUE (value, r->function->blocks.items[i])
            if (r->holds[i] && needs_members(value))
                guard_collective(r, value);
}

static void enclose_exits(const struct rounds *r) {
    for (uint32_t i = 0, count = r->function->blocks.count; i < count; i++) {
        struct ir_block *block = r->function->blocks.items[i];
        for (uint32_t side = 0; holds(r, block) && side < block->successor_count; side++)
            if (!holds(r, block->successors[side]))
                ir_enclose_exit(r->function, block, side, r->latch);
    }
}

static void gather_entries(const struct rounds *r, struct place *place) {
    const ir_block_list *sources = &place->block->predecessors;
    bool *chosen = ARENA_ARRAY(r->function->arena, bool, sources->count), is_entered = false;
    for (uint32_t i = 0; i < sources->count; i++)
        is_entered |= chosen[i] = !holds(r, sources->items[i]);
    if (is_entered)
        place->entry = ir_gather_edges(r->function, place->block, chosen);
}

static void divert(const struct rounds *r, struct ir_block *from, struct ir_block *to,
                   uint32_t variable, uint32_t number) {
    if (from == NULL)
        return;
    struct ir_builder b = ir_builder_before(r->function, from->last);
    ir_set(&b, variable, ir_constant(&b, I32, number));
    ir_remove_edge(from, from->successors[0]);
    ir_add_edge(r->function, from, to);
}

/* If every lane ends the round at the collective where it began, so will it the next. */
static void refuse_deadlock(const struct rounds *r, struct ir_builder *b, struct ir_value *start,
                            struct ir_value *end) {
    struct ir_value *may_go_on =
        ir_binary(b, OP_OR, ir_compare(b, CMP_NE, start, end),
                  ir_compare_constant(b, CMP_ULT, end, r->first_collective));
    struct ir_value *here = IR_EMIT(b, .op = OP_ACTIVE_MASK, .type = I32);
    struct ir_value *stuck =
        IR_EMIT(b, .op = OP_BALLOT, .type = I32, IR_OPERANDS(ir_not(b, may_go_on), here));
    ir_fault_if(b, ir_compare(b, CMP_EQ, stuck, r->present), FAULT_UNEQUAL_MASKS);
}

static void dispatch(struct rounds *r) {
    struct ir_function *function = r->function;
    uint32_t variable = ir_variable_new(function, I32);
    struct ir_builder b = {function, r->header, NULL, r->location};
    struct ir_value *number = ir_get(&b, variable);
    for (uint32_t i = 0; i < r->places.count; i++) {
        struct place *place = &r->places.items[i];
        ir_phis_to_variables(function, place->block);
        gather_entries(r, place);
        divert(r, place->entry, r->header, variable, i);
        divert(r, place->waiter, r->latch, variable, i);
        if (i + 1 == r->places.count) {
            ir_jump(&b, place->block);
            break;
        }
        struct ir_block *rest = ir_block_new(function);
        ir_branch(&b, ir_compare_constant(&b, CMP_EQ, number, i), place->block, rest);
        b.block = rest;
    }
    b.block = r->latch;
    if (r->first_collective < r->places.count)
        refuse_deadlock(r, &b, number, ir_get(&b, variable));
    ir_jump(&b, r->header);
}

static bool make_rounds(struct ir_routine *kernel, const struct ir_conflicts *conflicts) {
    struct ir_function *function = kernel->function;
    struct rounds r = {.function = function,
                       .location = conflicts->wait->location,
                       .holds = ARENA_ARRAY(function->arena, bool, function->blocks.count),
                       .block_count = function->blocks.count};
    find_blocks(&r, kernel->divergence, conflicts);
    if (!can_be_loop(&r, conflicts->wait->block->loop))
        return false;
    hoist_invariants(&r, kernel->divergence);
    add_places(&r);
    r.header = ir_block_new(function);
    r.latch = ir_block_new(function);
    r.header->starts_round = true;
    struct ir_builder b = {function, r.header, NULL, r.location};
    r.present = IR_EMIT(&b, .op = OP_ACTIVE_MASK, .type = I32);
    guard_collectives(&r);
    enclose_exits(&r);
    dispatch(&r);
    ir_mend_ssa(function);
    return true;
}

/* Whether rounds settle every conflict shows only once they are made. The next pass finds any that
 * is left. */
bool ir_wait_in_rounds(struct ir_program *program) {
    struct ir_routine *kernel = program->routines.items[0];
    if (!program->waits_on_memory || ir_find_conflicts(program).wait == NULL)
        return false;
    split_before_syncs(kernel->function);
    kernel->facts = IR_LOOPS;
    for (uint32_t count = 0; count <= MOST_LOOPS; count++) {
        ir_establish(kernel, IR_SHAPES);
        struct ir_conflicts conflicts = ir_find_conflicts(program);
        if (conflicts.wait == NULL || !make_rounds(kernel, &conflicts))
            break;
        kernel->facts = IR_SSA;
    }
    return true;
}
