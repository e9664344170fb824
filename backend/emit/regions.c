/* Barriers without stacks. A region is all that a gang can reach from the start, or from one
 * barrier or yield, without passing a barrier. The block's gangs take turns: each runs a region and
 * notes the one in which it goes on. Once all have had their turn, the barrier is open. Gangs need
 * not agree on their path, so nothing has to be proved about it; where they do agree, a region is a
 * plain loop. */
#include "backend/emit/emitter.h"

enum { UNOWNED = UINT32_MAX, SHARED = UINT32_MAX - 1, BARRIER_IDS = 16 };

struct region {
    const struct ir_block *entry;
    bool follows_yield;
    LLVMBasicBlockRef turn;
};

struct regions {
    ARRAY(struct region) list;
    uint32_t *starting_at; /* by block: a region, or 0 */
    uint32_t *owners;      /* by block: the only region that holds it, or SHARED */

    /* Slots. Three are sets of gangs: those yet to run in this round, those that must have another
     * turn before a barrier opens, and those that haven't finished. */
    LLVMValueRef current, due, yielded, alive;
    LLVMValueRef next_regions, masks; /* by gang */
    LLVMBasicBlockRef dispatch, round_done;
};

static bool is_plain_barrier(const struct emitter *e, const struct ir_value *barrier,
                             const struct ir_value *first) {
    const struct block_flow *flow = flow_of(e, barrier->block);
    const struct ir_value *id = barrier->operands[0];
    bool others_are_done =
        flow->parked.count == 0 || block_at(e, flow->parked.items[0])->last->op == OP_RETURN;
    return others_are_done && barrier->mode == BARRIER_SYNC && id->op == OP_CONSTANT &&
           id->immediate < BARRIER_IDS && id == first->operands[0] &&
           ir_is_constant(barrier->operands[1], 0);
}

static bool add_owner(struct regions *r, uint32_t block, uint32_t owner) {
    uint32_t before = r->owners[block];
    if (owner != UNOWNED)
        r->owners[block] = before == UNOWNED || before == owner ? owner : SHARED;
    return r->owners[block] != before;
}

static void find_owners(const struct emitter *e, struct regions *r) {
    const struct ir_function *function = e->routine->function;
    r->owners = ARENA_ARRAY(e->arena, uint32_t, function->blocks.count);
    for (uint32_t i = 1; i < function->blocks.count; i++)
        r->owners[i] = r->starting_at[i] != 0 ? r->starting_at[i] : UNOWNED;
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_EACH_BLOCK (block, function) {
            uint32_t owner = r->owners[block->index];
            if (flow_of(e, block)->parked.count > 0)
                changed |= add_owner(r, flow_of(e, block)->parked.items[0], owner);
            for (uint32_t i = 0; i < block->successor_count && !ends_in(block, OP_BARRIER); i++)
                changed |= add_owner(r, block->successors[i]->index, owner);
        }
    }
}

struct regions *plan_regions(struct emitter *e) {
    const struct ir_function *function = e->routine->function;
    struct regions *r = ARENA_NEW(e->arena, struct regions);
    r->starting_at = ARENA_ARRAY(e->arena, uint32_t, function->blocks.count);
    ARRAY_PUSH(e->arena, r->list, (struct region){.entry = function->blocks.items[0]});
    const struct ir_value *first = NULL;
    IR_FOR_EACH_BLOCK (block, function) {
        bool is_barrier = ends_in(block, OP_BARRIER);
        if (!is_barrier && !ends_in(block, OP_YIELD))
            continue;
        first = first == NULL && is_barrier ? block->last->previous : first;
        if (is_barrier && !is_plain_barrier(e, block->last->previous, first))
            return NULL;
        r->starting_at[block->successors[0]->index] = r->list.count;
        ARRAY_PUSH(e->arena, r->list, (struct region){block->successors[0], !is_barrier, NULL});
    }
    find_owners(e, r);
    find_carried_values(e);
    return r;
}

LLVMValueRef new_gang_array(struct emitter *e, LLVMTypeRef type) {
    return new_slot(e, LLVMArrayType2(type, (uint64_t)e->result->local_gangs * team_size(e)));
}

LLVMValueRef own_element(struct emitter *e, LLVMValueRef array) {
    LLVMValueRef first = binary_constant(e, LLVMMul, team_member(e), e->result->local_gangs);
    return element_pointer(e, LLVMGetElementType(LLVMGetAllocatedType(array)), array,
                           binary(e, LLVMAdd, read_slot(e, e->regions->current), first));
}

void resume_gang(struct emitter *e) {
    if (e->team != NULL)
        locate_member(e);
    locate_gang(e, read_slot(e, e->regions->current));
}

static void toggle_own_bit(struct emitter *e, LLVMValueRef set) {
    LLVMValueRef own = binary(e, LLVMShl, word(e, 1), read_slot(e, e->regions->current));
    write_slot(e, set, binary(e, LLVMXor, read_slot(e, set), own));
}

/* Makes the first gang that is due the current one, and returns the region that it wants. */
static LLVMValueRef take_next_gang(struct emitter *e) {
    write_slot(e, e->regions->current, lowest_lane(e, read_slot(e, e->regions->due)));
    return LLVMBuildLoad2(e->b, e->i32, own_element(e, e->regions->next_regions), "");
}

static void end_turn(struct emitter *e) {
    struct regions *r = e->regions;
    LLVMValueRef due = read_slot(e, r->due);
    due = binary(e, LLVMAnd, due, binary_constant(e, LLVMSub, due, 1));
    write_slot(e, r->due, due);
    uint32_t owner = r->owners[e->block->index];
    LLVMBasicBlockRef more = owner == SHARED ? r->dispatch : new_block(e, "next_gang");
    branch(e, compare_constant(e, LLVMIntNE, due, 0), EITHER, more, r->round_done);
    if (owner == SHARED)
        return;
    enter_block(e, more);
    LLVMValueRef wanted = take_next_gang(e);
    /* Every gang starts in the first region. */
    LLVMValueRef agrees = compare_constant(e, LLVMIntEQ, owner == 0 ? word(e, 0) : wanted, owner);
    branch(e, agrees, LIKELY, r->list.items[owner].turn, r->dispatch);
}

void leave_region(struct emitter *e) {
    struct regions *r = e->regions;
    if (e->block->last->op == OP_RETURN) {
        toggle_own_bit(e, r->alive);
    } else {
        uint32_t index = r->starting_at[e->block->successors[0]->index];
        if (r->list.items[index].follows_yield)
            toggle_own_bit(e, r->yielded);
        else if (flow_of(e, r->list.items[index].entry)->parked.count > 0)
            LLVMBuildStore(e->b, e->mask, own_element(e, r->masks));
        LLVMBuildStore(e->b, word(e, index), own_element(e, r->next_regions));
    }
    end_turn(e);
}

static void emit_turn(struct emitter *e, const struct region *region, bool is_first) {
    enter_block(e, region->turn);
    resume_gang(e);
    publish_gang(e);
    bool has_own_mask =
        !is_first && !region->follows_yield && flow_of(e, region->entry)->parked.count > 0;
    start_at(e, region->entry,
             has_own_mask ? LLVMBuildLoad2(e->b, e->i32, own_element(e, e->regions->masks), "")
                          : e->entry_mask);
}

static void emit_dispatch(struct emitter *e, LLVMBasicBlockRef block_done) {
    struct regions *r = e->regions;
    enter_block(e, r->round_done);
    LLVMValueRef alive = read_slot(e, r->alive), yielded = read_slot(e, r->yielded);
    if (e->team != NULL) { /* it has no barriers, so all its unfinished gangs have yielded */
        yielded = alive = pass_round_on(e, alive, block_done);
        write_slot(e, r->alive, alive);
    }
    write_slot(e, r->due, choose(e, compare_constant(e, LLVMIntNE, yielded, 0), yielded, alive));
    write_slot(e, r->yielded, word(e, 0));
    branch(e, compare_constant(e, LLVMIntNE, alive, 0), EITHER, r->dispatch, block_done);
    LLVMBasicBlockRef never = new_block(e, "never");
    enter_block(e, never);
    LLVMBuildUnreachable(e->b);
    enter_block(e, r->dispatch);
    LLVMValueRef choice = LLVMBuildSwitch(e->b, take_next_gang(e), never, r->list.count);
    for (uint32_t index = 0; index < r->list.count; index++)
        LLVMAddCase(choice, word(e, index), r->list.items[index].turn);
}

void emit_regions(struct emitter *e, LLVMValueRef all_gangs) {
    struct regions *r = e->regions;
    r->next_regions = new_gang_array(e, e->i32);
    r->masks = new_gang_array(e, e->i32);
    LLVMValueRef *slots[] = {&r->current, &r->yielded, &r->due, &r->alive};

    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        *slots[i] = new_slot(e, e->i32);
        write_slot(e, *slots[i], i < 2 ? word(e, 0) : all_gangs);
    }
    LLVMBuildMemSet(e->b, r->next_regions, LLVMConstNull(integer_type(e, 8)),
                    word(e, e->result->local_gangs * team_size(e) * 4), 4);
    r->dispatch = new_block(e, "dispatch");
    r->round_done = new_block(e, "round_done");
    for (uint32_t index = 0; index < r->list.count; index++)
        r->list.items[index].turn = new_block(e, "turn");
    LLVMBuildBr(e->b, r->dispatch);

    LLVMBasicBlockRef block_done = new_block(e, "block_done");
    declare_blocks(e);
    emit_dispatch(e, block_done);
    for (uint32_t index = 0; index < r->list.count; index++)
        emit_turn(e, &r->list.items[index], index == 0);
    emit_blocks(e);
    enter_block(e, block_done);
}
