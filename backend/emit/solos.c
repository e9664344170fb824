/* The scalar code of a solo (ir/plan/solos.c), and the trial that chooses between it and the vector
 * code. */
#include "backend/emit/address.h"
#include "backend/emit/control.h"

struct scalar {
    LLVMValueRef value;
    LLVMValueRef slot;         /* of a phi */
    struct lane_reader input;  /* of a value from before the solo */
    LLVMValueRef bits;         /* in place of that, for a predicate */
    struct lane_writer output; /* of a varying phi of the join */
};

struct solo {
    const struct ir_block *head, *join;
    struct table scalars; /* by value id */
    ARRAY(const struct ir_value *) inputs;
    LLVMBasicBlockRef *blocks; /* by index, from the head's to the join's */
    LLVMValueRef lane;
};

/* Tells a kernel's solos from those of most other kernels and versions. */
static uint32_t trial_key(const struct emitter *e, const struct ir_block *join) {
    enum { MULTIPLIER = 16777619 };
    uint32_t key = ir_block_threads(e->program);
    for (const char *at = ir_kernel_of(e->program)->symbol->name; *at != '\0'; at++)
        key = (key ^ (uint8_t)*at) * MULTIPLIER;
    return (key ^ key >> 16) + e->own->blocks[join->index].ends_solo;
}

static LLVMValueRef find_trial(struct emitter *e, const struct ir_block *join) {
    return byte_offset(e, gang_field(e, offsetof(struct gang, trials), e->pointer),
                       (int64_t)(trial_key(e, join) % TRIAL_COUNT * sizeof(struct trial)));
}

static LLVMValueRef trial_field(struct emitter *e, LLVMValueRef trial, size_t offset) {
    return LLVMBuildLoad2(e->b, e->i32, byte_offset(e, trial, (int64_t)offset), "");
}

static uint32_t doubts_within(const struct emitter *e, const struct ir_block *join) {
    uint32_t doubts = 0;
    for (uint32_t index = e->block->index + 1; index < join->index; index++)
        IR_FOR_EACH_VALUE (value, block_at(e, index))
            if (ir_is_access(value))
                doubts |= plan_of(e, value)->guard.doubt;
    return doubts;
}

LLVMBasicBlockRef enter_unless_solo(struct emitter *e, const struct ir_block *join) {
    LLVMValueRef trial = find_trial(e, join), key = word(e, trial_key(e, join));
    LLVMValueRef rest = trial_field(e, trial, offsetof(struct trial, rest));
    LLVMBuildStore(e->b, binary_constant(e, LLVMSub, rest, 1),
                   byte_offset(e, trial, offsetof(struct trial, rest)));
    LLVMValueRef is_foreign =
        LLVMBuildICmp(e->b, LLVMIntNE, trial_field(e, trial, offsetof(struct trial, key)), key, "");
    LLVMBasicBlockRef chosen = enter_if(
        e, binary(e, LLVMOr, is_foreign, compare_constant(e, LLVMIntEQ, rest, 0)), UNLIKELY);
    call_service(e, SERVICE(start_sample), NULL, VALUES(trial, key));
    jump_and_enter(e, chosen, chosen);

    LLVMValueRef is_wide =
        compare_constant(e, LLVMIntEQ, trial_field(e, trial, offsetof(struct trial, is_solo)), 0);
    uint32_t doubts = doubts_within(e, join);
    if (doubts != 0) /* only the vector code asks about parameters */
        is_wide = binary(
            e, LLVMOr, is_wide,
            compare_constant(e, LLVMIntNE, binary_constant(e, LLVMAnd, e->doubts, doubts), 0));
    return enter_if(e, is_wide, EITHER);
}

void end_solo_sample(struct emitter *e) {
    LLVMValueRef trial = find_trial(e, e->block);
    LLVMValueRef is_timed = trial_field(e, trial, offsetof(struct trial, is_timed));
    LLVMBasicBlockRef done = enter_if(e, compare_constant(e, LLVMIntNE, is_timed, 0), UNLIKELY);
    call_service(e, SERVICE(end_sample), NULL, VALUES(trial));
    jump_and_enter(e, done, done);
}

static struct scalar *scalar_for(struct emitter *e, struct solo *s, const struct ir_value *value) {
    void **slot = table_slot(e->arena, &s->scalars, &value->id, sizeof value->id);
    if (*slot == NULL)
        *slot = ARENA_NEW(e->arena, struct scalar);
    return *slot;
}

static bool asks_if_alone(const struct ir_value *value) {
    return value->op == OP_SPECIAL && value->mode == SPECIAL_ALONE;
}

static void note_use(struct emitter *e, struct solo *s, const struct ir_value *value) {
    bool is_own = value->op != OP_CONSTANT && value->block->index > s->head->index;
    if ((is_own && (!plan_is_leaf(value) || asks_if_alone(value))) ||
        scalar_for(e, s, value)->input.value != NULL)
        return;
    scalar_for(e, s, value)->input.value = value;
    ARRAY_PUSH(e->arena, s->inputs, value);
    if (is_own)
        emit_value(e, value);
    else
        import_value(e, value);
}

static void prepare_inputs(struct emitter *e, struct solo *s) {
    for (uint32_t index = s->head->index; index < s->join->index; index++) {
        const struct ir_block *block = block_at(e, index);
        for (const struct ir_value *value = block == s->head ? block->last : block->first;
             value != NULL; value = value->next)
            for (uint32_t i = 0; i < value->operand_count && value->op != OP_PHI; i++)
                note_use(e, s, value->operands[i]);
        for (uint32_t i = 0; i < block->successor_count; i++)
            IR_FOR_EACH_PHI (phi, block->successors[i])
                note_use(e, s, phi->operands[ir_predecessor_index(phi->block, block)]);
    }
    e->lane_arrays_in_use = 0;
    for (uint32_t i = 0; i < s->inputs.count; i++) {
        const struct ir_value *value = s->inputs.items[i];
        if (value->type == I1 && !is_uniform(e, value))
            scalar_for(e, s, value)->bits = predicate_bits(e, value);
        else
            scalar_for(e, s, value)->input = prepare_lanes(e, value);
    }
}

static void read_inputs(struct emitter *e, struct solo *s) {
    for (uint32_t i = 0; i < s->inputs.count; i++) {
        struct scalar *scalar = scalar_for(e, s, s->inputs.items[i]);
        scalar->value = scalar->bits != NULL
                            ? resize(e, binary(e, LLVMLShr, scalar->bits, s->lane), 1, false)
                            : read_lane(e, scalar->input, s->lane);
    }
}

static LLVMValueRef slot_of(struct emitter *e, struct solo *s, const struct ir_value *phi) {
    struct scalar *scalar = scalar_for(e, s, phi);
    if (scalar->slot == NULL)
        scalar->slot = new_slot(e, integer_type(e, phi->type));
    return scalar->slot;
}

static LLVMValueRef operand_of(struct emitter *e, struct solo *s, const struct ir_value *value,
                               uint32_t index) {
    return scalar_for(e, s, value->operands[index])->value;
}

static void take_edge(struct emitter *e, struct solo *s, const struct ir_block *from,
                      const struct ir_block *to) {
    IR_FOR_EACH_PHI (phi, to)
        write_slot(e, slot_of(e, s, phi), operand_of(e, s, phi, ir_predecessor_index(to, from)));
    LLVMBuildBr(e->b, s->blocks[to->index - s->head->index]);
}

static void leave_block(struct emitter *e, struct solo *s, const struct ir_block *block) {
    if (block->last->op == OP_BRANCH) {
        LLVMBasicBlockRef otherwise = enter_if(e, operand_of(e, s, block->last, 0), EITHER);
        take_edge(e, s, block, block->successors[0]);
        enter_block(e, otherwise);
    }
    take_edge(e, s, block, block->successors[block->successor_count - 1]);
}

/* As a base and an offset, LLVM can fit it to the CPU's ways of addressing. */
static LLVMValueRef pointer_alone(struct emitter *e, struct solo *s,
                                  const struct ir_value *access) {
    const struct ir_value *address = access->operands[0];
    if (address->op != OP_ADD || address->type != I64 || address->block->index <= s->head->index)
        return pointer_from(e, access, as_integer(e, operand_of(e, s, access, 0)));
    LLVMValueRef base = pointer_from(e, access, as_integer(e, operand_of(e, s, address, 0)));
    return element_pointer(e, integer_type(e, 8), base,
                           as_integer(e, operand_of(e, s, address, 1)));
}

static void access_alone(struct emitter *e, struct solo *s, const struct ir_value *access) {
    LLVMValueRef address = as_integer(e, operand_of(e, s, access, 0));
    LLVMValueRef elements[IR_MAX_ACCESS_COUNT];
    guard_lane(e, access, address);
    if (access->op == OP_ATOMIC) {
        LLVMValueRef expected =
            access->mode == ATOMIC_COMPARE_SWAP ? operand_of(e, s, access, 2) : NULL;
        scalar_for(e, s, access)->value = update_alone(e, access, pointer_alone(e, s, access),
                                                       operand_of(e, s, access, 1), expected);
        return;
    }
    if (access->op == OP_STORE) {
        for (uint32_t i = 0; i < access->count; i++)
            elements[i] = operand_of(e, s, access, 1 + i);
        store_record(e, access, elements, pointer_alone(e, s, access));
        return;
    }
    load_record(e, access, pointer_alone(e, s, access), elements);
    end_access(e, access);
    scalar_for(e, s, access)->value = elements[0];
    for (const struct ir_value *part = access->next; part->op == OP_RESULT; part = part->next)
        scalar_for(e, s, part)->value = elements[part->immediate];
}

static void emit_alone(struct emitter *e, struct solo *s, const struct ir_value *value) {
    struct scalar *scalar = scalar_for(e, s, value);
    set_location(e, value->location);
    if (ir_is_arithmetic(value)) {
        LLVMValueRef operands[3] = {0};
        for (uint32_t i = 0; i < value->operand_count; i++)
            operands[i] = operand_of(e, s, value, i);
        scalar->value = emit_operation(e, value, operands);
    } else if (ir_is_access(value)) {
        access_alone(e, s, value);
    } else if (value->op == OP_PHI) {
        scalar->value = read_slot(e, slot_of(e, s, value));
    } else if (asks_if_alone(value)) {
        scalar->value = word(e, 1);
    } else if (value->op == OP_LINEARISE) {
        scalar->value = operand_of(e, s, value, 0);
    } else if (value->op == OP_FAULT_IF) {
        LLVMValueRef faults = resize(e, operand_of(e, s, value, 0), 32, false);
        fault_in_lanes(e, binary(e, LLVMShl, faults, s->lane), value->mode, value->location);
    } else if (value->op == OP_TICK) {
        emit_value(e, value);
    }
}

/* A predicate takes a whole word. */
static enum ir_type stored_type(const struct ir_value *phi) {
    return phi->type == I1 ? I32 : phi->type;
}

static struct lanes *collect_results(struct emitter *e, struct solo *s, uint32_t count) {
    struct lanes *results = ARENA_ARRAY(e->arena, struct lanes, count), *result = results;
    IR_FOR_EACH_PHI (phi, s->join) {
        LLVMValueRef *parts = ARENA_ARRAY(e->arena, LLVMValueRef, part_count(e, phi));
        result++->parts = parts;
        if (!is_varying(e, phi)) {
            parts[0] = read_slot(e, slot_of(e, s, phi));
            continue;
        }
        end_result(e, scalar_for(e, s, phi)->output, parts);
        for (uint32_t i = 0; i < e->width.chunk_count; i++)
            parts[i] = resize(e, parts[i], phi->type, false);
    }
    return results;
}

const struct lanes *emit_solo(struct emitter *e, const struct ir_block *join) {
    uint32_t length = join->index - e->block->index, phi_count = 0;
    struct solo s = {.head = e->block,
                     .join = join,
                     .blocks = ARENA_ARRAY(e->arena, LLVMBasicBlockRef, length + 1)};
    prepare_inputs(e, &s);
    IR_FOR_EACH_PHI (phi, join) {
        phi_count++;
        if (is_varying(e, phi))
            scalar_for(e, &s, phi)->output = begin_result(e, stored_type(phi));
    }
    for (uint32_t i = 1; i <= length; i++)
        s.blocks[i] = new_block(e, "alone");

    struct lane_loop loop = begin_lanes(e, e->mask);
    s.lane = loop.lane;
    read_inputs(e, &s);
    leave_block(e, &s, s.head);
    for (uint32_t i = 1; i < length; i++) {
        const struct ir_block *block = block_at(e, s.head->index + i);
        enter_block(e, s.blocks[i]);
        IR_FOR_EACH_VALUE (value, block)
            emit_alone(e, &s, value);
        leave_block(e, &s, block);
    }
    enter_block(e, s.blocks[length]);
    IR_FOR_EACH_PHI (phi, join)
        if (is_varying(e, phi))
            write_lane(e, scalar_for(e, &s, phi)->output, s.lane,
                       resize(e, read_slot(e, slot_of(e, &s, phi)), stored_type(phi), false));
    end_lanes(e, loop);
    return collect_results(e, &s, phi_count);
}
