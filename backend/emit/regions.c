/* Barriers without stacks. A region is all that a gang can reach from the start, or from one
 * barrier, without passing another; it becomes a loop over the block's gangs. Each gang notes the
 * region in which it goes on, and the values that it needs there. Once all have had their turn, the
 * barrier is open. Gangs need not agree on their path, so nothing has to be proved about it. */
#include "backend/emit/emitter.h"

enum {
    LARGEST_GROWTH = 3,           /* of the code, from blocks that lie in several regions */
    LARGEST_RECOMPUTED_SIZE = 16, /* operations */
    MOST_REGIONS = 1024,
};

struct carried_value {
    uint32_t recomputed_size; /* 0 if it must be kept */
    bool leaves_block;
    LLVMValueRef *slots;   /* between blocks */
    LLVMValueRef *storage; /* between regions: for each part, an array by gang */
};

struct region {
    const struct ir_block *entry;
    bool follows_yield;
    const bool *holds; /* by block */
    ARRAY(const struct ir_value *) live;
};

struct regions {
    ARRAY(struct region) list;
    uint32_t *starting_at; /* by block: the region, or 0 */
    struct carried_value *values;

    const struct region *current;
    uint32_t most_gangs;
    LLVMValueRef gang_index, next_regions, masks;
    LLVMValueRef yielded; /* a slot: the gangs that must have another turn before a barrier opens */
    LLVMBasicBlockRef turn_done;
};

static bool is_plain_barrier(const struct emitter *e, const struct ir_value *barrier,
                             const struct ir_value *first) {
    const struct block_flow *flow = &e->routine->divergence->blocks[barrier->block->index];
    const struct ir_function *function = e->routine->function;
    bool others_are_done = flow->parked.count == 0 ||
                           function->blocks.items[flow->parked.items[0]]->last->op == OP_RETURN;
    return others_are_done && barrier->mode == BARRIER_SYNC &&
           barrier->operands[0]->op == OP_CONSTANT && barrier->operands[0]->immediate < 16 &&
           barrier->operands[0] == first->operands[0] && ir_is_constant(barrier->operands[1], 0);
}

/* What follows from indexes and parameters alone is cheaper to work out again than to keep. */
static uint32_t recomputed_size(const struct emitter *e, const struct regions *r,
                                const struct ir_value *value) {
    bool is_fixed_load = value->op == OP_LOAD && value->space == SPACE_PARAMETER &&
                         value->count == 1 && value->operands[0]->op == OP_CONSTANT;
    if (is_fixed_load || value->op == OP_SPECIAL || value->op == OP_SYMBOL ||
        value->op == OP_WINDOW)
        return 1;
    bool is_slow = (value->op >= OP_UMULHI && value->op <= OP_SREM) || value->op >= OP_FADD;
    if (!ir_is_arithmetic(value) || is_slow)
        return 0;
    uint32_t size = shape_of(e, value)->kind == SHAPE_VARYING && value->type != I1 ? 4 : 1;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (value->operands[i]->op != OP_CONSTANT &&
            r->values[value->operands[i]->id].recomputed_size == 0)
            return 0;
        size += r->values[value->operands[i]->id].recomputed_size;
    }
    return size <= LARGEST_RECOMPUTED_SIZE ? size : 0;
}

typedef ARRAY(const struct ir_block *) block_list;

/* Walks back from the blocks that use a value to the one that makes it. */
static void mark_live(struct emitter *e, struct regions *r, const struct ir_value *value,
                      block_list *users, const struct ir_value **last_live_in) {
    while (users->count > 0) {
        const struct ir_block *block = ARRAY_POP(*users);
        if (block == value->block || last_live_in[block->index] == value)
            continue;
        last_live_in[block->index] = value;
        r->values[value->id].leaves_block = true;
        if (r->starting_at[block->index] != 0)
            ARRAY_PUSH(e->arena, r->list.items[r->starting_at[block->index]].live, value);
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            ARRAY_PUSH(e->arena, *users, block->predecessors.items[i]);
    }
}

static void find_live_values(struct emitter *e, struct regions *r) {
    const struct ir_function *function = e->routine->function;
    block_list *users = ARENA_ARRAY(e->arena, block_list, function->value_count);
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (value, block) {
            r->values[value->id].recomputed_size = recomputed_size(e, r, value);
            for (uint32_t i = 0; i < value->operand_count; i++)
                ARRAY_PUSH(e->arena, users[value->operands[i]->id],
                           value->op == OP_PHI ? block->predecessors.items[i] : block);
        }
    }
    const struct ir_value **last_live_in =
        ARENA_ARRAY(e->arena, const struct ir_value *, function->blocks.count);
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            if (r->values[value->id].recomputed_size == 0)
                mark_live(e, r, value, &users[value->id], last_live_in);
}

static bool stays_small(struct emitter *e, struct regions *r) {
    uint64_t original = 0, copied = 0;
    for (uint32_t i = 0; i < r->list.count; i++)
        r->list.items[i].holds = find_reached_blocks(e, r->list.items[i].entry, true);
    IR_FOR_EACH_BLOCK (block, e->routine->function) {
        uint64_t size = 0;
        IR_FOR_EACH_VALUE (value, block)
            size++;
        original += size;
        for (uint32_t i = 0; i < r->list.count; i++)
            copied += r->list.items[i].holds[block->index] ? size : 0;
    }
    return copied <= LARGEST_GROWTH * original;
}

struct regions *plan_regions(struct emitter *e) {
    const struct ir_function *function = e->routine->function;
    struct regions *r = ARENA_NEW(e->arena, struct regions);
    r->starting_at = ARENA_ARRAY(e->arena, uint32_t, function->blocks.count);
    r->values = ARENA_ARRAY(e->arena, struct carried_value, function->value_count);
    ARRAY_PUSH(e->arena, r->list, (struct region){.entry = function->blocks.items[0]});
    const struct ir_value *first = NULL;
    IR_FOR_EACH_BLOCK (block, function) {
        bool is_barrier = ends_in(block, OP_BARRIER);
        if (!is_barrier && !ends_in(block, OP_YIELD))
            continue;
        first = first == NULL && is_barrier ? block->last->previous : first;
        if (r->list.count == MOST_REGIONS ||
            (is_barrier && !is_plain_barrier(e, block->last->previous, first)))
            return NULL;
        r->starting_at[block->successors[0]->index] = r->list.count;
        ARRAY_PUSH(e->arena, r->list,
                   (struct region){.entry = block->successors[0], .follows_yield = !is_barrier});
    }
    if (!stays_small(e, r))
        return NULL;
    find_live_values(e, r);
    e->result->region_count = r->list.count;
    return r;
}

void import_value(struct emitter *e, const struct ir_value *value) {
    struct carried_value *carried = &e->regions->values[value->id];
    if (value->op == OP_CONSTANT || value->block == e->block ||
        e->values[value->id].valid_in == e->block)
        return;
    if (carried->recomputed_size > 0) {
        for (uint32_t i = 0; i < value->operand_count; i++)
            import_value(e, value->operands[i]);
        emit_value(e, value);
        return;
    }
    struct lanes *lanes = define(e, value);
    for (uint32_t i = 0; i < part_count(e, value); i++)
        lanes->parts[i] = read_slot(e, slots_for(e, value, &carried->slots)[i]);
}

void export_value(struct emitter *e, const struct ir_value *value) {
    struct carried_value *carried = &e->regions->values[value->id];
    for (uint32_t i = 0; carried->leaves_block && i < part_count(e, value); i++)
        write_slot(e, slots_for(e, value, &carried->slots)[i], lanes_of(e, value)->parts[i]);
}

static LLVMValueRef new_gang_array(struct emitter *e, LLVMTypeRef type) {
    return new_slot(e, LLVMArrayType2(type, e->regions->most_gangs));
}

static LLVMValueRef own_element(struct emitter *e, LLVMValueRef array) {
    return element_pointer(e, LLVMGetElementType(LLVMGetAllocatedType(array)), array,
                           e->regions->gang_index);
}

/* Copies the gang's own elements of the value's storage to its slots, or back. */
static void transfer(struct emitter *e, const struct ir_value *value, bool saves) {
    struct carried_value *carried = &e->regions->values[value->id];
    if (carried->storage == NULL)
        carried->storage = ARENA_ARRAY(e->arena, LLVMValueRef, part_count(e, value));
    for (uint32_t i = 0; i < part_count(e, value); i++) {
        LLVMTypeRef type = part_type(e, value, i);
        if (carried->storage[i] == NULL)
            carried->storage[i] = new_gang_array(e, type);
        LLVMValueRef slot = slots_for(e, value, &carried->slots)[i];
        LLVMValueRef kept = own_element(e, carried->storage[i]);
        LLVMValueRef access = saves ? LLVMBuildStore(e->b, read_slot(e, slot), kept)
                                    : LLVMBuildLoad2(e->b, type, kept, "");
        LLVMSetAlignment(access, LLVMGetAlignment(slot));
        if (!saves)
            write_slot(e, slot, access);
    }
}

static bool is_masked(const struct emitter *e, const struct ir_block *block) {
    return e->routine->divergence->blocks[block->index].parked.count > 0;
}

void leave_region(struct emitter *e, const struct ir_block *block) {
    struct regions *r = e->regions;
    uint32_t index = r->starting_at[block->successors[0]->index];
    const struct region *next = &r->list.items[index];
    for (uint32_t i = 0; i < next->live.count; i++)
        if (r->current->holds[next->live.items[i]->block->index])
            transfer(e, next->live.items[i], true);
    if (next->follows_yield)
        write_slot(e, r->yielded,
                   binary(e, LLVMOr, read_slot(e, r->yielded),
                          binary(e, LLVMShl, word(e, 1), r->gang_index)));
    else if (is_masked(e, next->entry))
        LLVMBuildStore(e->b, e->mask, own_element(e, r->masks));
    LLVMBuildStore(e->b, word(e, index), own_element(e, r->next_regions));
    LLVMBuildBr(e->b, r->turn_done);
}

struct turns {
    LLVMValueRef due, alive; /* slots: the gangs yet to run in this round, and those not finished */
    LLVMBasicBlockRef dispatch, round_done;
    void (*start_gang)(struct emitter *e, LLVMValueRef gang_index);
};

static LLVMValueRef next_region_due(struct emitter *e, const struct turns *turns) {
    e->regions->gang_index = lowest_lane(e, read_slot(e, turns->due));
    return LLVMBuildLoad2(e->b, e->i32, own_element(e, e->regions->next_regions), "");
}

static void emit_region(struct emitter *e, uint32_t index, const struct turns *turns) {
    struct regions *r = e->regions;
    const struct region *region = r->current = &r->list.items[index];
    LLVMBasicBlockRef top = new_block(e, "each_gang"), turn = new_block(e, "turn");
    jump_and_enter(e, top, top);
    LLVMValueRef wanted = next_region_due(e, turns);
    if (index == 0)
        LLVMBuildBr(e->b, turn);
    else
        branch(e, compare_constant(e, LLVMIntEQ, wanted, index), LIKELY, turn, turns->dispatch);
    enter_block(e, turn);
    r->turn_done = new_block(e, "turn_done");
    e->gang_done = new_block(e, "gang_done");
    turns->start_gang(e, r->gang_index);
    for (uint32_t i = 0; i < e->routine->function->value_count; i++)
        e->values[i].valid_in = NULL;
    for (uint32_t i = 0; i < region->live.count; i++)
        transfer(e, region->live.items[i], false);
    emit_body(e, region->entry,
              is_masked(e, region->entry) && !region->follows_yield
                  ? LLVMBuildLoad2(e->b, e->i32, own_element(e, r->masks), "")
                  : e->entry_mask);

    enter_block(e, e->gang_done);
    LLVMValueRef own_bit = binary(e, LLVMShl, word(e, 1), r->gang_index);
    write_slot(e, turns->alive, binary(e, LLVMXor, read_slot(e, turns->alive), own_bit));
    jump_and_enter(e, r->turn_done, r->turn_done);
    LLVMValueRef due = read_slot(e, turns->due);
    due = binary(e, LLVMAnd, due, binary_constant(e, LLVMSub, due, 1));
    write_slot(e, turns->due, due);
    branch(e, compare_constant(e, LLVMIntNE, due, 0), EITHER, top, turns->round_done);
}

void emit_regions(struct emitter *e, LLVMValueRef gang_count,
                  void (*start_gang)(struct emitter *e, LLVMValueRef gang_index)) {
    struct regions *r = e->regions;
    r->most_gangs = e->result->local_gangs;
    r->next_regions = new_gang_array(e, e->i32);
    r->masks = new_gang_array(e, e->i32);
    struct turns turns = {new_slot(e, e->i32), new_slot(e, e->i32), new_block(e, "dispatch"),
                          new_block(e, "round_done"), start_gang};
    LLVMValueRef all =
        binary(e, LLVMLShr, word(e, UINT32_MAX), binary(e, LLVMSub, word(e, 32), gang_count));
    r->yielded = new_slot(e, e->i32);
    write_slot(e, r->yielded, word(e, 0));
    write_slot(e, turns.due, all);
    write_slot(e, turns.alive, all);
    emit_region(e, 0, &turns);

    enter_block(e, turns.round_done);
    LLVMBasicBlockRef block_done = new_block(e, "block_done"), never = new_block(e, "never");
    LLVMValueRef alive = read_slot(e, turns.alive);
    LLVMValueRef yielded = read_slot(e, r->yielded);
    write_slot(e, turns.due, choose(e, compare_constant(e, LLVMIntNE, yielded, 0), yielded, alive));
    write_slot(e, r->yielded, word(e, 0));
    branch(e, compare_constant(e, LLVMIntNE, alive, 0), EITHER, turns.dispatch, block_done);
    enter_block(e, never);
    LLVMBuildUnreachable(e->b);
    enter_block(e, turns.dispatch);
    LLVMValueRef dispatch = LLVMBuildSwitch(e->b, next_region_due(e, &turns), never, r->list.count);
    for (uint32_t index = 1; index < r->list.count; index++) {
        LLVMBasicBlockRef start = new_block(e, "region");
        LLVMAddCase(dispatch, word(e, index), start);
        enter_block(e, start);
        emit_region(e, index, &turns);
    }
    enter_block(e, block_done);
}
