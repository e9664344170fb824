/* Control flow under masks, as ir/analysis/divergence.h describes it. Lanes that take an edge join
 * the mask that waits at its target; the gang then goes to the first block where any may wait. */
#include <stdio.h>
#include <string.h>

#include "backend/emit/control.h"
#include "backend/emit/operations.h"

/* LLVM takes more than linear time on a long basic block. */
enum { LONGEST_STRAIGHT_RUN = 120 };

static LLVMValueRef waiting_slot(struct emitter *e, const struct ir_block *block) {
    struct block_state *state = &e->blocks[block->index];
    if (state->waiting == NULL)
        state->waiting = new_slot(e, e->i32);
    return state->waiting;
}

static LLVMValueRef *phi_slots(struct emitter *e, const struct ir_value *phi) {
    return slots_for(e, phi, &e->values[phi->id].slots);
}

/* The one slot of a phi that is kept as bits, or NULL for any other. */
static LLVMValueRef bits_slot(struct emitter *e, const struct ir_value *phi) {
    struct value_state *state = &e->values[phi->id];
    if (!e->own->values[phi->id].is_kept_as_bits)
        return NULL;
    if (state->slots == NULL) {
        state->slots = ARENA_NEW(e->arena, LLVMValueRef);
        state->slots[0] = new_slot(e, e->i32);
    }
    return state->slots[0];
}

static void write_bits(struct emitter *e, LLVMValueRef slot, LLVMValueRef bits,
                       LLVMValueRef blend) {
    if (blend != NULL)
        bits = binary(e, LLVMOr, binary(e, LLVMAnd, bits, blend),
                      binary(e, LLVMAnd, read_slot(e, slot), LLVMBuildNot(e->b, blend, "")));
    write_slot(e, slot, bits);
}

/* Writes the phis of `to`: in the lanes of `blend`, or with NULL in all. They get their operands,
 * unless their values are `given`. */
static void write_phis(struct emitter *e, const struct ir_block *to, LLVMValueRef blend,
                       const struct lanes *given) {
    IR_FOR_EACH_PHI (phi, to) {
        if (bits_slot(e, phi) != NULL) {
            write_bits(e, bits_slot(e, phi),
                       given != NULL
                           ? chunks_to_bits(e, given++->parts)
                           : predicate_bits(e, phi->operands[ir_predecessor_index(to, e->block)]),
                       blend);
            continue;
        }
        LLVMValueRef parts[2 * MOST_PIECES], *slots = phi_slots(e, phi);
        if (given != NULL)
            memcpy(parts, given++->parts, part_count(e, phi) * sizeof(LLVMValueRef));
        else
            convert_parts(e, phi->operands[ir_predecessor_index(to, e->block)], phi, parts);
        for (uint32_t i = 0; blend != NULL && i < e->width.chunk_count; i++)
            parts[i] = choose(e, bits_to_chunk(e, blend, i), parts[i], read_slot(e, slots[i]));
        for (uint32_t i = 0; i < part_count(e, phi); i++)
            write_slot(e, slots[i], parts[i]);
    }
}

static void take_edge(struct emitter *e, const struct ir_block *to, LLVMValueRef lanes,
                      bool may_be_empty, const struct lanes *given) {
    LLVMValueRef waiting = waiting_slot(e, to);
    if (!ir_is_parked(flow_of(e, e->block), to)) {
        write_slot(e, waiting, lanes);
        write_phis(e, to, NULL, given);
        return;
    }
    LLVMValueRef earlier = read_slot(e, waiting);
    write_slot(e, waiting, binary(e, LLVMOr, earlier, lanes));
    if (to->first->op != OP_PHI)
        return;
    LLVMBasicBlockRef done = may_be_empty
                                 ? enter_if(e, compare_constant(e, LLVMIntNE, lanes, 0), EITHER)
                                 : new_block(e, "joined");
    if (ir_loop_contains(e->block->loop, to)) {
        LLVMBasicBlockRef shared = enter_if(e, compare_constant(e, LLVMIntEQ, earlier, 0), EITHER);
        write_phis(e, to, NULL, given);
        jump_and_enter(e, done, shared);
    }
    write_phis(e, to, lanes, given);
    jump_and_enter(e, done, done);
}

/* Says that nobody waits at the block, so that nothing stale seems to flow there. */
static void clear_waiting(struct emitter *e, const struct ir_block *block) {
    write_slot(e, waiting_slot(e, block), word(e, 0));
    IR_FOR_EACH_PHI (phi, block) {
        if (bits_slot(e, phi) != NULL)
            write_slot(e, bits_slot(e, phi), word(e, 0));
        else
            for (uint32_t i = 0; i < part_count(e, phi); i++)
                write_slot(e, phi_slots(e, phi)[i], LLVMGetUndef(part_type(e, phi, i)));
    }
}

/* The lanes of `from` have gone to `targets`; with one target, it is sure to have some. */
static void go_on(struct emitter *e, const struct ir_block *from, struct ir_block *const *targets,
                  uint32_t target_count) {
    const struct block_flow *flow = flow_of(e, from);
    const struct ir_block *next =
        flow->parked.count > 0 ? block_at(e, flow->parked.items[0]) : NULL;
    for (uint32_t i = 0; i < target_count; i++)
        next = next == NULL || targets[i]->index < next->index ? targets[i] : next;
    if (next == NULL) {
        LLVMBuildUnreachable(e->b);
        return;
    }
    const struct block_flow *next_flow = flow_of(e, next);
    for (uint32_t i = 0, known = 0; i < next_flow->parked.count; i++) {
        const struct ir_block *other = block_at(e, next_flow->parked.items[i]);
        while (known < flow->parked.count && flow->parked.items[known] < other->index)
            known++;
        bool may_hold_lanes =
            known < flow->parked.count && flow->parked.items[known] == other->index;
        for (uint32_t j = 0; j < target_count; j++)
            may_hold_lanes |= targets[j] == other;
        if (!may_hold_lanes)
            clear_waiting(e, other);
    }
    bool has_lanes = (target_count == 1 && targets[0] == next) || next_flow->parked.count == 0;
    LLVMBuildBr(e->b, has_lanes ? e->blocks[next->index].body : e->blocks[next->index].check);
}

static void follow_edge(struct emitter *e, uint32_t side) {
    take_edge(e, e->block->successors[side], e->mask, false, NULL);
    go_on(e, e->block, &e->block->successors[side], 1);
}

static void emit_branch(struct emitter *e, const struct ir_value *condition) {
    const struct ir_block *block = e->block;
    if (!flow_of(e, block)->is_divergent) {
        LLVMBasicBlockRef otherwise = enter_if(e, scalar_of(e, condition), EITHER);
        follow_edge(e, 0);
        enter_block(e, otherwise);
        follow_edge(e, 1);
        return;
    }
    LLVMValueRef taken = true_lanes(e, condition);
    take_edge(e, block->successors[0], taken, true, NULL);
    take_edge(e, block->successors[1], binary(e, LLVMXor, taken, e->mask), true, NULL);
    go_on(e, block, block->successors, 2);
}

/* With lanes parked, there would be more to keep than is worth it. */
static void emit_yield(struct emitter *e) {
    uint32_t next = e->own->blocks[e->block->successors[0]->index].starts_region;
    if (e->own->regions.items[next].has_own_mask ||
        (e->block->last->previous->mode == YIELD_TO_READERS &&
         flow_of(e, e->block)->parked.count == 0)) {
        leave_region(e);
        return;
    }
    LLVMValueRef is_whole = LLVMBuildICmp(e->b, LLVMIntEQ, e->mask, e->entry_mask, "");
    LLVMBasicBlockRef goes_on = enter_if(e, is_whole, LIKELY);
    leave_region(e);
    enter_block(e, goes_on);
    follow_edge(e, 0);
}

static void emit_terminator(struct emitter *e, const struct ir_value *last) {
    if (last->op == OP_BRANCH)
        emit_branch(e, last->operands[0]);
    else if (has_regions(e) && (last->op == OP_RETURN || ir_ends_in(e->block, OP_BARRIER)))
        leave_region(e);
    else if (last->op == OP_JUMP && has_regions(e) && ir_ends_in(e->block, OP_YIELD))
        emit_yield(e);
    else if (last->op == OP_JUMP)
        follow_edge(e, 0);
    else if (last->op == OP_EXIT)
        LLVMBuildUnreachable(e->b);
    else if (e->gang_done != NULL)
        LLVMBuildBr(e->b, e->gang_done);
    else
        LLVMBuildRetVoid(e->b);
}

static void emit_both_ways(struct emitter *e, const struct ir_block *join) {
    LLVMBasicBlockRef alone = enter_unless_solo(e, join);
    emit_terminator(e, e->block->last);
    enter_block(e, alone);
    take_edge(e, join, e->mask, false, emit_solo(e, join));
    go_on(e, e->block, &e->routine->function->blocks.items[join->index], 1);
}

/* A branch that is never taken, though LLVM can't know it. Its arms join again: else LLVM would
 * sink each run into the next, in quadratic time. */
static void cut_straight_run(struct emitter *e) {
    set_location(e, (struct ir_location){.file = e->routine->function->symbol->location.file});
    LLVMValueRef launch = LLVMBuildLoad2(e->b, e->pointer, e->gang, "");
    LLVMSetVolatile(launch, true);
    LLVMBasicBlockRef rest = enter_if(e, LLVMBuildIsNull(e->b, launch, ""), UNLIKELY);
    LLVMSetVolatile(LLVMBuildLoad2(e->b, e->pointer, e->gang, ""), true);
    LLVMBuildBr(e->b, rest);
    enter_block(e, rest);
}

static void read_phi(struct emitter *e, const struct ir_value *phi) {
    if (bits_slot(e, phi) != NULL) {
        define_by_bits(e, phi, read_slot(e, bits_slot(e, phi)));
        return;
    }
    struct lanes *lanes = define(e, phi);
    for (uint32_t i = 0; i < part_count(e, phi); i++)
        lanes->parts[i] = read_slot(e, phi_slots(e, phi)[i]);
}

static void emit_block(struct emitter *e, const struct ir_block *block) {
    const struct block_state *state = &e->blocks[block->index];
    bool is_masked = flow_of(e, block)->parked.count > 0;
    e->block = block;
    e->width = e->own->blocks[block->index].width;
    if (is_masked) {
        enter_block(e, state->check);
        LLVMBasicBlockRef skip = new_block(e, "skip");
        branch(e, compare_constant(e, LLVMIntNE, read_slot(e, waiting_slot(e, block)), 0), EITHER,
               state->body, skip);
        enter_block(e, skip);
        go_on(e, block, NULL, 0);
    }
    enter_block(e, state->body);
    if (has_regions(e))
        resume_gang(e);
    e->mask = is_masked ? read_slot(e, waiting_slot(e, block)) : e->entry_mask;
    if (e->own->blocks[block->index].lanes != UINT32_MAX)
        e->mask = binary_constant(e, LLVMAnd, e->mask, e->own->blocks[block->index].lanes);
    if (e->own->blocks[block->index].ends_solo != 0)
        end_solo_sample(e);
    for (const struct ir_value *value = block->first; value != NULL; value = value->next) {
        const struct value_plan *plan = &e->own->values[value->id];
        if (e->straight_length >= LONGEST_STRAIGHT_RUN || plan->starts_stretch)
            cut_straight_run(e);
        set_location(e, value->location);
        if (plan->copy_store != NULL) {
            emit_copy(e, value, plan->copy_store);
            value = plan->copy_store;
            continue;
        }
        if (plan->last_fused != NULL) {
            emit_group(e, value, plan->last_fused);
            value = plan->last_fused;
            continue;
        }
        import_operands(e, value);
        if (value->op == OP_PHI)
            read_phi(e, value);
        else
            emit_value(e, value);
        export_value(e, value);
    }
    if (e->own->blocks[block->index].solo_join != NULL)
        emit_both_ways(e, e->own->blocks[block->index].solo_join);
    else
        emit_terminator(e, block->last);
}

void declare_blocks(struct emitter *e) {
    IR_FOR_EACH_BLOCK (block, e->routine->function) {
        char name[16];
        snprintf(name, sizeof name, "b%u", block->index);
        e->blocks[block->index].body = new_block(e, name);
        if (flow_of(e, block)->parked.count > 0)
            e->blocks[block->index].check = new_block(e, "any_lane");
    }
}

void start_at(struct emitter *e, const struct ir_block *entry, LLVMValueRef mask) {
    write_slot(e, waiting_slot(e, entry), mask);
    for (uint32_t i = 0; i < flow_of(e, entry)->parked.count; i++)
        clear_waiting(e, block_at(e, flow_of(e, entry)->parked.items[i]));
    LLVMBuildBr(e->b, e->blocks[entry->index].body);
}

void emit_blocks(struct emitter *e) {
    IR_FOR_EACH_BLOCK (block, e->routine->function)
        emit_block(e, block);
}
