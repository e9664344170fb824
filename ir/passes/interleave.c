/* Lets the warps of a block take turns in loops that stride through global memory.
 *
 * In `for (i = thread; i < n; i += stride)` one warp alone touches a cache line or two in each
 * stride, which no prefetcher follows. With a yield at the back edge, the block as a whole walks
 * through memory in order. Each thread keeps its own order, so any such yield is safe. */
#include "ir/analysis/divergence.h"
#include "ir/passes/passes.h"

enum { DEEPEST_SEARCH = 8, NEAR_BYTES = 256 };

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

static bool strides(const struct ir_divergence *divergence, const struct ir_value *access) {
    if ((access->op != OP_LOAD && access->op != OP_STORE) || ir_has_window(access->space))
        return false;
    const struct shape *shape = ir_shape_of(divergence, access->operands[0]);
    uint64_t lane_bytes = (uint64_t)access->count * ir_access_type(access) / 8;
    int64_t stride;
    return shape->kind == SHAPE_LINEAR && shape_has_stride(shape, I64, &stride) &&
           stride == (int64_t)lane_bytes &&
           moves_far(access->operands[0], access->block->loop,
                     MAX_OF(NEAR_BYTES, lane_bytes * GANG_WIDTH), 0);
}

bool ir_interleave_warps(struct ir_function *function) {
    const struct ir_divergence *divergence = ir_find_divergence(function, GANG_WIDTH);
    /* By header. A barrier makes the warps take turns already, and an inner loop would be copied.
     */
    enum { WANTS_YIELD = 1, REFUSES_YIELD = 2 };
    uint8_t *wishes = ARENA_ARRAY(function->arena, uint8_t, function->blocks.count);
    IR_FOR_EACH_BLOCK (block, function) {
        if (block->loop == NULL)
            continue;
        if (block->loop->parent != NULL)
            wishes[block->loop->parent->header->index] |= REFUSES_YIELD;
        IR_FOR_EACH_VALUE (value, block) {
            wishes[block->loop->header->index] |= strides(divergence, value) ? WANTS_YIELD : 0;
            wishes[block->loop->header->index] |= value->op == OP_BARRIER ? REFUSES_YIELD : 0;
        }
    }
    bool changed = false;
    for (uint32_t index = 0, count = function->blocks.count; index < count; index++) {
        if (wishes[index] != WANTS_YIELD)
            continue;
        struct ir_block *latch = ir_latch_of(function->blocks.items[index]->loop);
        struct ir_builder b = {function, latch, NULL, latch->last->location};
        struct ir_block *rest = ir_split_block(function, latch->last);
        IR_EMIT(&b, .op = OP_YIELD);
        ir_jump(&b, rest);
        changed = true;
    }
    return changed;
}
