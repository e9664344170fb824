/* How values get from block to block when a gang's turn may end in between (see regions.c).
 * What follows from indexes and parameters alone is worked out again. What is live at the end of a
 * turn has its home in an array with an element for each gang. The rest passes through slots. */
#include "backend/emit/emitter.h"

enum { LARGEST_RECOMPUTED_SIZE = 16 }; /* operations */

struct carried_value {
    uint32_t recomputed_size; /* 0 if it must be kept */
    bool leaves_block, outlives_turn;
    LLVMValueRef *homes; /* for each part */
};

static uint32_t recomputed_size(const struct emitter *e, const struct ir_value *value) {
    bool is_fixed_load = value->op == OP_LOAD && value->space == SPACE_PARAMETER &&
                         value->count == 1 && value->operands[0]->op == OP_CONSTANT;
    if (is_fixed_load || value->op == OP_SPECIAL || value->op == OP_SYMBOL ||
        value->op == OP_WINDOW)
        return 1;
    if (!ir_is_integer_arithmetic(value) || ir_has_effect(value, E_NO_VECTOR))
        return 0;
    uint32_t size = is_varying(e, value) && value->type != I1 ? 4 : 1;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        uint32_t operand_size = e->carried[value->operands[i]->id].recomputed_size;
        if (operand_size == 0 && value->operands[i]->op != OP_CONSTANT)
            return 0;
        size += operand_size;
    }
    return size <= LARGEST_RECOMPUTED_SIZE ? size : 0;
}

/* Walks back from the blocks that use a value to the one that makes it. */
static void mark_live(struct emitter *e, const struct ir_value *value, ir_block_list *users,
                      const struct ir_value **last_live_in) {
    struct carried_value *carried = &e->carried[value->id];
    while (users->count > 0 && !carried->outlives_turn) {
        const struct ir_block *block = ARRAY_POP(*users);
        if (block == value->block || last_live_in[block->index] == value)
            continue;
        last_live_in[block->index] = value;
        carried->leaves_block = true;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            struct ir_block *from = block->predecessors.items[i];
            carried->outlives_turn |= ends_in(from, OP_BARRIER) || ends_in(from, OP_YIELD);
            ARRAY_PUSH(e->arena, *users, from);
        }
    }
}

void find_carried_values(struct emitter *e) {
    const struct ir_function *function = e->routine->function;
    e->carried = ARENA_ARRAY(e->arena, struct carried_value, function->value_count);
    ir_block_list *users = ARENA_ARRAY(e->arena, ir_block_list, function->value_count);
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (value, block) {
            e->carried[value->id].recomputed_size = recomputed_size(e, value);
            for (uint32_t i = 0; i < value->operand_count; i++)
                ARRAY_PUSH(e->arena, users[value->operands[i]->id],
                           value->op == OP_PHI ? block->predecessors.items[i] : block);
        }
    }
    const struct ir_value **last_live_in =
        ARENA_ARRAY(e->arena, const struct ir_value *, function->blocks.count);
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            if (e->carried[value->id].recomputed_size == 0)
                mark_live(e, value, &users[value->id], last_live_in);
}

static LLVMValueRef home_of(struct emitter *e, const struct ir_value *value, uint32_t part) {
    struct carried_value *carried = &e->carried[value->id];
    if (!carried->outlives_turn)
        return slots_for(e, value, &carried->homes)[part];
    if (carried->homes == NULL)
        carried->homes = ARENA_ARRAY(e->arena, LLVMValueRef, part_count(e, value));
    if (carried->homes[part] == NULL)
        carried->homes[part] = new_gang_array(e, part_type(e, value, part));
    return own_element(e, carried->homes[part]);
}

static void import_value(struct emitter *e, const struct ir_value *value) {
    if (value->op == OP_CONSTANT || value->block == e->block ||
        e->values[value->id].valid_in == e->block)
        return;
    if (e->carried[value->id].recomputed_size > 0) {
        import_operands(e, value);
        emit_value(e, value);
        return;
    }
    struct lanes *lanes = define(e, value);
    for (uint32_t i = 0; i < part_count(e, value); i++) {
        lanes->parts[i] = LLVMBuildLoad2(e->b, part_type(e, value, i), home_of(e, value, i), "");
        LLVMSetAlignment(lanes->parts[i], 1);
    }
}

void import_operands(struct emitter *e, const struct ir_value *value) {
    if (e->regions == NULL || value->op == OP_PHI)
        return;
    for (uint32_t i = 0; i < value->operand_count; i++)
        import_value(e, value->operands[i]);
    for (uint32_t i = 0; value == e->block->last && i < e->block->successor_count; i++)
        IR_FOR_EACH_PHI (phi, e->block->successors[i])
            import_value(e, phi->operands[ir_predecessor_index(phi->block, e->block)]);
}

void export_value(struct emitter *e, const struct ir_value *value) {
    if (e->regions == NULL || !e->carried[value->id].leaves_block)
        return;
    for (uint32_t i = 0; i < part_count(e, value); i++) {
        LLVMValueRef part =
            LLVMBuildBitCast(e->b, lanes_of(e, value)->parts[i], part_type(e, value, i), "");
        LLVMSetAlignment(LLVMBuildStore(e->b, part, home_of(e, value, i)), 1);
    }
}
