/* Shapes decide which branches diverge, those decide where lanes are parked, and that decides which
 * phis vary. All three start from the best case, and only get worse until they agree. */
#include "ir/analysis/divergence.h"

#include <string.h>

static const struct shape unknown = {.kind = SHAPE_UNKNOWN}, varying = {.kind = SHAPE_VARYING};
static const struct shape uniform = {.kind = SHAPE_LINEAR, .pieces = 1};

/* Parked sets take memory by the square of the nesting, and the code for them likewise. */
enum { MOST_PARKED = 2048 };

struct analysis {
    const struct ir_function *function;
    struct ir_divergence *result;
    const bool *differs; /* NULL for all */
    bool changed;
};

bool ir_is_parked(const struct block_flow *flow, const struct ir_block *block) {
    for (uint32_t i = 0; i < flow->parked.count && flow->parked.items[i] <= block->index; i++)
        if (flow->parked.items[i] == block->index)
            return true;
    return false;
}

static void record(struct analysis *a, const struct ir_value *value, const struct shape *shape) {
    const struct shape **kept = &a->result->shapes[value->id];
    if (shape_equal(*kept, shape))
        return;
    if (shape->kind == SHAPE_VARYING || shape_equal(shape, &uniform))
        *kept = shape->kind == SHAPE_VARYING ? &varying : &uniform;
    else
        *kept = arena_copy(a->function->arena, shape, sizeof *shape);
    a->changed = true;
}

static const struct shape *operand_shape(struct analysis *a, const struct ir_value *value,
                                         uint32_t index) {
    const struct ir_value *operand = value->operands[index];
    if (operand->op == OP_CONSTANT && a->result->shapes[operand->id] == &unknown) {
        struct shape constant;
        shape_set_uniform(&constant, 64, operand->immediate);
        record(a, operand, &constant);
    }
    return a->result->shapes[operand->id];
}

static bool has_uniform(struct analysis *a, const struct ir_value *value, uint32_t index) {
    return shape_is_uniform(operand_shape(a, value, index));
}

static bool has_uniform_result(struct analysis *a, const struct ir_value *value) {
    switch (ir_op_table[value->op].uniformity) {
    case UNIFORM_ALWAYS:
    case UNIFORM_VOID:
        return true;
    case UNIFORM_ADDRESS:
        return value->space != SPACE_LOCAL && has_uniform(a, value, 0);
    case UNIFORM_MEMBERS:
        return has_uniform(a, value, value->operand_count - 1);
    case UNIFORM_OWN_RULE:
        if (value->op == OP_SHUFFLE)
            return has_uniform(a, value, 0) || has_uniform(a, value, 1);
        if (value->op == OP_RESULT)
            return value->operands[0]->op == OP_LOAD && has_uniform(a, value, 0);
        return value->op == OP_SPECIAL; /* ir_specialise leaves no other that names a thread */
    default:
        return false;
    }
}

static void find_arithmetic_shape(struct analysis *a, const struct ir_value *value,
                                  struct shape *shape) {
    const struct shape *operands[3] = {0};
    for (uint32_t i = 0; i < value->operand_count; i++) {
        operands[i] = operand_shape(a, value, i);
        if (operands[i]->kind != SHAPE_LINEAR) {
            shape->kind = SHAPE_VARYING;
            return;
        }
    }
    shape_of_operation(value, operands, shape);
}

/* As when ldmatrix hands the address of each line to the four lanes that read it. */
static bool shuffles_by_pieces(struct analysis *a, const struct ir_value *value) {
    return value->op == OP_SHUFFLE && ir_is_aligned_collective(value) &&
           !has_uniform_result(a, value) && shape_is_flat(operand_shape(a, value, 1), MOST_PIECES);
}

/* Such an address is mostly linear, and the lanes that it goes to are known. */
static void keep_offsets(struct analysis *a, const struct ir_value *value, struct shape *shape) {
    const struct shape *source = operand_shape(a, value, 0), *lanes = operand_shape(a, value, 1);
    if (source->kind != SHAPE_LINEAR || source->pieces != 1 || source->extension != NULL ||
        !shape_is_known(lanes, I32))
        return;
    *shape = *source;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        shape->offsets[lane] = source->offsets[lanes->offsets[lane] % WARP_SIZE];
}

static void update_shape(struct analysis *a, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        operand_shape(a, value, i);
    if (a->result->shapes[value->id] == &varying)
        return;
    struct shape shape;
    if (value->op == OP_PHI) {
        bool is_blended = a->result->blocks[value->block->index].is_join &&
                          (a->differs == NULL || a->differs[value->id]);
        shape = is_blended ? varying : *a->result->shapes[value->id];
        for (uint32_t i = 0; i < value->operand_count; i++)
            shape_merge(&shape, operand_shape(a, value, i), value->type);
    } else if (value->op == OP_SPECIAL && value->mode == SPECIAL_FLAT_THREAD) {
        shape_set_uniform(&shape, ir_trailing_zeros(WARP_SIZE), 0);
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
            shape.offsets[lane] = lane;
    } else if (value->op == OP_LINEARISE) {
        shape = *value->shape;
    } else if (ir_op_table[value->op].uniformity == UNIFORM_OPERANDS) {
        find_arithmetic_shape(a, value, &shape);
    } else if (shuffles_by_pieces(a, value)) {
        shape = uniform;
        shape.pieces = MOST_PIECES;
        keep_offsets(a, value, &shape);
    } else {
        shape = has_uniform_result(a, value) ? uniform : varying;
    }
    record(a, value, &shape);
}

static void park(struct analysis *a, uint32_t running, uint32_t parked) {
    struct block_flow *flow = &a->result->blocks[running];
    uint32_t position = flow->parked.count;
    while (position > 0 && flow->parked.items[position - 1] > parked)
        position--;
    if (parked == running || (position > 0 && flow->parked.items[position - 1] == parked))
        return;
    if (flow->parked.count == MOST_PARKED)
        ir_fail(a->function, a->function->blocks.items[running]->last->location,
                DIAGNOSTIC_NEEDS_FIRST_TIER, "divergent branches nest more than %d deep",
                MOST_PARKED);
    ARRAY_PUSH(a->function->arena, flow->parked, parked);
    memmove(&flow->parked.items[position + 1], &flow->parked.items[position],
            (flow->parked.count - 1 - position) * sizeof parked);
    flow->parked.items[position] = parked;
    a->changed = true;
}

/* The lanes of `block` have gone to `targets`: the first place that holds any runs next. */
static void pass_on(struct analysis *a, const struct ir_block *block,
                    struct ir_block *const *targets, uint32_t target_count) {
    const struct block_flow *flow = &a->result->blocks[block->index];
    uint32_t next = flow->parked.count > 0 ? flow->parked.items[0] : UINT32_MAX;
    for (uint32_t i = 0; i < target_count; i++)
        next = MIN_OF(next, targets[i]->index);
    for (uint32_t i = 0; i < flow->parked.count; i++)
        park(a, next, flow->parked.items[i]);
    for (uint32_t i = 0; i < target_count; i++)
        park(a, next, targets[i]->index);
}

static void raise_flag(struct analysis *a, bool *flag, bool condition) {
    a->changed |= condition && !*flag;
    *flag |= condition;
}

static void update_flow(struct analysis *a, const struct ir_block *block) {
    struct block_flow *flow = &a->result->blocks[block->index];
    raise_flag(a, &flow->is_divergent,
               block->last->op == OP_BRANCH && !has_uniform(a, block->last, 0));
    pass_on(a, block, NULL, 0); /* the block is skipped */
    if (flow->is_divergent)
        pass_on(a, block, block->successors, 2);
    /* Even a divergent branch often sends all its lanes one way. */
    for (uint32_t i = 0; i < block->successor_count; i++) {
        pass_on(a, block, &block->successors[i], 1);
        raise_flag(a, &a->result->blocks[block->successors[i]->index].is_join,
                   ir_is_parked(flow, block->successors[i]));
    }
}

static struct ir_divergence *analyse(const struct ir_function *function, uint32_t width,
                                     const bool *differs) {
    struct arena *arena = function->arena;
    struct ir_divergence *result = ARENA_NEW(arena, struct ir_divergence);
    result->blocks = ARENA_ARRAY(arena, struct block_flow, function->blocks.count);
    result->shapes = ARENA_ARRAY(arena, const struct shape *, function->value_count);
    for (uint32_t i = 0; i < function->value_count; i++)
        result->shapes[i] = width == 1 ? &uniform : &unknown;
    struct analysis a = {function, result, differs, width > 1};
    while (a.changed) {
        a.changed = false;
        IR_FOR_EACH_BLOCK (block, function) {
            IR_FOR_EACH_VALUE (value, block)
                update_shape(&a, value);
            update_flow(&a, block);
        }
    }
    return result;
}

struct ir_divergence *ir_find_divergence(const struct ir_function *function, uint32_t width) {
    return analyse(function, width, NULL);
}

struct ir_divergence *ir_find_hoped_shapes(const struct ir_function *function,
                                           const bool *differs) {
    return analyse(function, WARP_SIZE, differs);
}
