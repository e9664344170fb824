/* A block's reduction often ends like this:
 *     if (warp == 0) sum = reduce(partial_sums); if (thread == 0) store(sum);
 * The other warps bring their own `sum` to the join, and never read it. With a zero in its place,
 * they keep nothing across the barrier, and compute only the lanes that they have stored.
 * Needs IR_TIDY. */
#include "ir/analysis/takers.h"
#include "ir/passes/passes.h"

/* Each word is a set of a block's warps. */
struct warp_sets {
    uint32_t (*leaving)[2]; /* by block and side */
    uint32_t *entering;     /* by block */
    uint32_t *reading;      /* by value */
};

static uint32_t find_leaving(const struct ir_program *program, const struct ir_block *block,
                             uint32_t side, uint32_t entering) {
    uint32_t leaving = 0;
    for (uint32_t warp = 0, lanes; warp < ir_most_block_lanes(program) / WARP_SIZE; warp++) {
        if (!ir_find_takers(block, side, warp, &lanes))
            return entering;
        leaving |= (uint32_t)(lanes != 0) << warp;
    }
    return leaving & entering;
}

static uint32_t warps_on_edge(const struct warp_sets *sets, const struct ir_block *from,
                              const struct ir_block *to) {
    uint32_t warps = 0;
    for (uint32_t side = 0; side < from->successor_count; side++)
        warps |= from->successors[side] == to ? sets->leaving[from->index][side] : 0;
    return warps;
}

static void find_paths(const struct ir_routine *kernel, const struct warp_sets *sets) {
    IR_FOR_EACH_BLOCK (block, kernel->function) {
        uint32_t entering = block->index == 0 ? UINT32_MAX
                            : block->predecessors.count == 1
                                ? warps_on_edge(sets, block->predecessors.items[0], block)
                                : sets->entering[block->dominator->index];
        sets->entering[block->index] = entering;
        for (uint32_t side = 0; side < block->successor_count; side++)
            sets->leaving[block->index][side] =
                find_leaving(kernel->program, block, side, entering);
    }
}

/* The walk goes backwards, and would meet a loop's values before the phis that read them. */
static void read_on_back_edges(const struct ir_function *function, const struct warp_sets *sets) {
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_PHI (phi, block) {
            for (uint32_t i = 0; i < phi->operand_count; i++)
                if (block->predecessors.items[i]->index >= block->index)
                    sets->reading[phi->operands[i]->id] = UINT32_MAX;
        }
    }
}

static bool read_operands(struct ir_function *function, const struct warp_sets *sets,
                          struct ir_value *value) {
    const struct ir_block *block = value->block;
    bool changed = false;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        uint32_t warps = value->op == OP_PHI
                             ? warps_on_edge(sets, block->predecessors.items[i], block)
                             : sets->entering[block->index];
        if (value->op == OP_PHI || ir_is_arithmetic(value))
            warps &= sets->reading[value->id];
        if (value->operands[i]->block == NULL)
            continue;
        sets->reading[value->operands[i]->id] |= warps;
        if (value->op == OP_PHI && warps == 0) {
            value->operands[i] = ir_constant_of(function, value->type, 0);
            changed = true;
        }
    }
    return changed;
}

bool ir_drop_unread_values(struct ir_routine *kernel) {
    struct ir_function *function = kernel->function;
    ir_resolve_function(function);
    struct warp_sets sets = {
        (uint32_t(*)[2])ARENA_ARRAY(function->arena, uint32_t, 2 * (size_t)function->blocks.count),
        ARENA_ARRAY(function->arena, uint32_t, function->blocks.count),
        ARENA_ARRAY(function->arena, uint32_t, function->value_count)};
    find_paths(kernel, &sets);
    read_on_back_edges(function, &sets);
    bool changed = false;
    for (uint32_t index = function->blocks.count; index-- > 0;)
        for (struct ir_value *value = function->blocks.items[index]->last; value != NULL;
             value = value->previous)
            changed |= read_operands(function, &sets, value);
    if (changed)
        ir_simplify(function);
    return changed;
}
