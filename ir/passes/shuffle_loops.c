/* Writes out a short loop of shuffles whose turns are known, as in
 *     for (offset = warpSize / 2; offset > 0; offset /= 2)
 * nvcc can't, since it doesn't know the warp's size or the block's. Each shuffle's lanes are then
 * constants. Needs IR_TIDY. */
#include "ir/fold.h"
#include "ir/passes/passes.h"

enum { MOST_TURNS = 8, LARGEST_BODY = 64 /* operations */ };

/* What each value of the body stands for in the current turn, by its place there. */
struct turn {
    struct ir_value *values[LARGEST_BODY];
    uint32_t count;
};

static bool is_loop_of_shuffles(const struct ir_block *block, struct turn *body) {
    bool has_shuffle = false;
    if (block->successor_count != 2 || block->predecessors.count != 2 ||
        (block->successors[0] != block && block->successors[1] != block))
        return false;
    IR_FOR_EACH_VALUE (value, block) {
        if (body->count == LARGEST_BODY || value->operand_count > 3 ||
            !(ir_is_arithmetic(value) || value->op == OP_SHUFFLE || value->op == OP_SPECIAL ||
              value->op == OP_FAULT_IF || value->op == OP_PHI || value == block->last))
            return false;
        has_shuffle |= value->op == OP_SHUFFLE;
        body->values[body->count++] = value;
    }
    return has_shuffle;
}

static struct ir_value *in_turn(const struct turn *body, const struct turn *turn,
                                struct ir_value *value) {
    for (uint32_t i = 0; i < body->count; i++)
        if (body->values[i] == value)
            return turn->values[i];
    return value;
}

/* NULL unless its operands make it a constant. */
static struct ir_value *evaluate(struct ir_builder *b, const struct ir_value *model) {
    uint64_t operands[3] = {0}, result;
    for (uint32_t i = 0; i < model->operand_count; i++) {
        if (model->operands[i] == NULL || model->operands[i]->op != OP_CONSTANT)
            return NULL;
        operands[i] = model->operands[i]->immediate;
    }
    return ir_is_arithmetic(model) && ir_evaluate(model, operands, &result)
               ? ir_constant(b, model->type, result)
               : NULL;
}

/* Takes the turns, each value by way of `make`. False if their end is not known. */
static bool take_turns(struct ir_builder *b, const struct turn *body, struct turn *turn,
                       struct ir_value *(*make)(struct ir_builder *b,
                                                const struct ir_value *model)) {
    const struct ir_block *loop = body->values[0]->block;
    uint32_t back = ir_predecessor_index(loop, loop);
    for (uint32_t number = 0; number < MOST_TURNS; number++) {
        struct turn earlier = *turn;
        for (uint32_t i = 0; i + 1 < body->count; i++) {
            struct ir_value *operands[3], model = *body->values[i];
            if (model.op == OP_PHI) {
                turn->values[i] = number == 0 ? model.operands[1 - back]
                                              : in_turn(body, &earlier, model.operands[back]);
                continue;
            }
            for (uint32_t j = 0; j < model.operand_count; j++)
                operands[j] = in_turn(body, turn, model.operands[j]);
            model.operands = operands;
            b->location = model.location;
            turn->values[i] = make(b, &model);
        }
        const struct ir_value *test = in_turn(body, turn, loop->last->operands[0]);
        if (test == NULL || test->op != OP_CONSTANT)
            return false;
        if (loop->successors[test->immediate == 0] != loop)
            return true;
    }
    return false;
}

bool ir_unroll_shuffles(struct ir_routine *routine) {
    bool changed = false;
    IR_FOR_EACH_BLOCK (block, routine->function) {
        struct turn body = {0}, turn = {0};
        struct ir_builder b = ir_builder_before(routine->function, block->last);
        if (!is_loop_of_shuffles(block, &body) || !take_turns(&b, &body, &turn, evaluate))
            continue;
        take_turns(&b, &body, &turn, ir_emit);
        for (uint32_t i = 0; i + 1 < body.count; i++)
            ir_replace(body.values[i], turn.values[i]);
        ir_remove_edge(block, block);
        block->last->op = OP_JUMP;
        block->last->operand_count = 0;
        changed = true;
    }
    ir_resolve_function(routine->function);
    return changed;
}
