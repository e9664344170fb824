#include "ir/analysis/strides.h"

#include "ir/flow.h"
#include "ir/fold.h"

enum { LARGEST_ADDRESS = 64 }; /* in operations */
enum { DEEPEST_SEARCH = 8, NEAR_BYTES = 256, CONSTANT_STRIDE_BYTES = 16 << 10 };

bool ir_is_contiguous_access(const struct ir_divergence *divergence, const struct ir_value *value) {
    if ((value->op != OP_LOAD && value->op != OP_STORE) || ir_has_window(value->space))
        return false;
    const struct shape *shape = ir_shape_of(divergence, value->operands[0]);
    int64_t stride;
    return shape->kind == SHAPE_LINEAR && shape_has_stride(shape, I64, &stride) &&
           stride == ir_access_size(value);
}

/* Whether an iteration may move the value by more than `near`. */
static bool moves_far(const struct ir_value *value, const struct ir_loop *loop, uint64_t near,
                      uint32_t depth) {
    if (value->block == NULL || !ir_loop_contains(loop, value->block) || depth == DEEPEST_SEARCH)
        return false;
    if (value->op == OP_PHI && value->block == loop->header) {
        const struct ir_value *next =
            value->operands[ir_predecessor_index(loop->header, ir_latch_of(loop))];
        if (next->op != OP_ADD || next->operands[1]->op != OP_CONSTANT)
            return true;
        int64_t step = ir_signed(next->type, next->operands[1]->immediate);
        return step > (int64_t)near || step < -(int64_t)near;
    }
    if (!ir_is_arithmetic(value))
        return false;
    if (value->op == OP_MUL || value->op == OP_SHL) {
        const struct ir_value *by = value->operands[1];
        if (by->op != OP_CONSTANT)
            near = 0;
        else
            near = value->op == OP_MUL ? near / MAX_OF(by->immediate, 1)
                                       : near >> (by->immediate % 64);
    }
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (moves_far(value->operands[i], loop, near, depth + 1))
            return true;
    return false;
}

static bool depends_on_grid_size(const struct ir_value *value, uint32_t depth) {
    if (value->op == OP_SPECIAL)
        return value->mode == SPECIAL_GRID_SIZE_X;
    for (uint32_t i = 0;
         ir_is_arithmetic(value) && depth < DEEPEST_SEARCH && i < value->operand_count; i++)
        if (depends_on_grid_size(value->operands[i], depth + 1))
            return true;
    return false;
}

enum stride ir_stride_of(const struct ir_divergence *divergence, const struct ir_value *value) {
    const struct ir_loop *loop = value->block->loop;
    if (loop == NULL || !ir_is_contiguous_access(divergence, value))
        return STRIDE_NONE;
    uint64_t warp_bytes = (uint64_t)ir_access_size(value) * WARP_SIZE;
    if (!moves_far(value->operands[0], loop, MAX_OF(NEAR_BYTES, warp_bytes), 0))
        return STRIDE_NONE;
    if (!moves_far(value->operands[0], loop, CONSTANT_STRIDE_BYTES, 0))
        return STRIDE_SHORT;
    uint32_t from_latch = ir_predecessor_index(loop->header, ir_latch_of(loop));
    IR_FOR_EACH_PHI (phi, loop->header)
        if (depends_on_grid_size(phi->operands[from_latch], 0))
            return STRIDE_GRID;
    return STRIDE_LONG;
}

bool ir_blocks_have_no_state(const struct ir_function *kernel) {
    IR_FOR_EACH_BLOCK (block, kernel)
        IR_FOR_EACH_VALUE (value, block)
            if (value->op == OP_BARRIER || value->op == OP_CALL || value->space == SPACE_SHARED ||
                value->space == SPACE_LOCAL)
                return false;
    return true;
}

/* For thread 0 of a block in the grid's first row, with 0 for whatever is loaded. */
static uint64_t value_in_block(const struct ir_value *value, uint32_t block, uint32_t *budget) {
    if (value->op == OP_CONSTANT)
        return value->immediate;
    if (value->op == OP_SPECIAL)
        return value->mode == SPECIAL_BLOCK_X ? block : 0;
    uint64_t operands[3] = {0}, result = 0;
    if (!ir_is_integer_arithmetic(value) || value->operand_count == 0 || *budget == 0)
        return 0;
    --*budget;
    for (uint32_t i = 0; i < value->operand_count && i < COUNT_OF(operands); i++)
        operands[i] = value_in_block(value->operands[i], block, budget);
    return ir_evaluate(value, operands, &result) ? result : 0;
}

uint64_t ir_step_to_block(const struct ir_value *access, uint32_t block) {
    const struct ir_value *address = access->operands[0];
    return value_in_block(address, block, &(uint32_t){LARGEST_ADDRESS}) -
           value_in_block(address, 0, &(uint32_t){LARGEST_ADDRESS});
}
