/* Carries values from block to block, as ir/plan/carried.c says. What is live at the end of a turn
 * has its home in an array with an element for each gang. The rest passes through slots. */
#include "backend/emit/control.h"
#include "backend/emit/operations.h"

static LLVMValueRef home_of_bits(struct emitter *e, const struct ir_value *predicate) {
    struct value_state *state = &e->values[predicate->id];
    bool outlives_turn = e->own->values[predicate->id].outlives_turn;
    if (state->homes == NULL) {
        state->homes = ARENA_NEW(e->arena, LLVMValueRef);
        state->homes[0] = outlives_turn ? new_gang_array(e, e->i32) : new_slot(e, e->i32);
    }
    return outlives_turn ? own_element(e, state->homes[0]) : state->homes[0];
}

static LLVMValueRef home_of(struct emitter *e, const struct ir_value *value, uint32_t part) {
    struct value_state *state = &e->values[value->id];
    if (!e->own->values[value->id].outlives_turn)
        return slots_for(e, value, &state->homes)[part];
    LLVMTypeRef types[2 * MOST_PIECES];
    for (uint32_t i = 0; i < part_count(e, value); i++)
        types[i] = part_type(e, value, i);
    LLVMTypeRef all_parts = LLVMStructTypeInContext(e->context, types, part_count(e, value), false);
    if (state->homes == NULL) {
        state->homes = ARENA_NEW(e->arena, LLVMValueRef);
        state->homes[0] = new_gang_array(e, all_parts);
    }
    return LLVMBuildStructGEP2(e->b, all_parts, own_element(e, state->homes[0]), part, "");
}

void import_value(struct emitter *e, const struct ir_value *value) {
    if (!has_regions(e) || value->op == OP_CONSTANT || value->block == e->block ||
        e->values[value->id].valid_in == e->block)
        return;
    if (e->own->values[value->id].recomputed_size > 0) {
        import_operands(e, value);
        emit_value(e, value);
        return;
    }
    if (e->own->values[value->id].is_kept_as_bits) {
        define_by_bits(e, value, LLVMBuildLoad2(e->b, e->i32, home_of_bits(e, value), ""));
        return;
    }
    struct lanes *lanes = define(e, value);
    for (uint32_t i = 0; i < part_count(e, value); i++) {
        lanes->parts[i] = LLVMBuildLoad2(e->b, part_type(e, value, i), home_of(e, value, i), "");
        LLVMSetAlignment(lanes->parts[i], 1);
    }
}

void import_operands(struct emitter *e, const struct ir_value *value) {
    if (!has_regions(e) || value->op == OP_PHI)
        return;
    for (uint32_t i = 0; i < value->operand_count; i++)
        import_value(e, value->operands[i]);
    for (uint32_t i = 0; value == e->block->last && i < e->block->successor_count; i++)
        IR_FOR_EACH_PHI (phi, e->block->successors[i])
            import_value(e, phi->operands[ir_predecessor_index(phi->block, e->block)]);
}

void export_value(struct emitter *e, const struct ir_value *value) {
    if (!e->own->values[value->id].leaves_block)
        return;
    if (e->own->values[value->id].is_kept_as_bits) {
        LLVMBuildStore(e->b, predicate_bits(e, value), home_of_bits(e, value));
        return;
    }
    for (uint32_t i = 0; i < part_count(e, value); i++) {
        LLVMValueRef part =
            LLVMBuildBitCast(e->b, lanes_of(e, value)->parts[i], part_type(e, value, i), "");
        LLVMSetAlignment(LLVMBuildStore(e->b, part, home_of(e, value, i)), 1);
    }
}
