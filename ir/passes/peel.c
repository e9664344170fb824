/* A constant bound on the thread's index, as in `if (thread < 36)`, leaves most warps whole or
 * idle, and cuts one. That warp gets a copy of the code behind the branch:
 *     if (warp is whole) { the code } else if (warp is the cut one && lane < 4) { the copy }
 * The first then needs no mask, and the copy only the vectors that have threads. Needs IR_TIDY. */
#include "ir/analysis/takers.h"
#include "ir/fold.h"
#include "ir/passes/passes.h"

enum {
    /* In operations */
    SMALLEST_PEELED = 16,
    LARGEST_GROWTH = 400,

    MOST_PEELS = 8,      /* each takes a new analysis of the whole function */
    MOST_CUT_LANES = 24, /* a warp with more leaves no vector idle */
};

/* Who takes one side of a branch. */
struct takers {
    uint32_t whole_warps, cut_warps; /* as sets */
    uint32_t lanes;                  /* of each cut warp */
};

static bool cuts_one_way(const struct ir_program *program, const struct ir_block *head,
                         uint32_t side, struct takers *takers) {
    *takers = (struct takers){0};
    for (uint32_t warp = 0; warp < ir_block_threads(program) / WARP_SIZE; warp++) {
        uint32_t lanes;
        if (!ir_find_takers(head, side, warp, &lanes))
            return false;
        if (lanes == UINT32_MAX) {
            takers->whole_warps |= 1U << warp;
        } else if (lanes != 0) {
            if (takers->cut_warps != 0 && lanes != takers->lanes)
                return false;
            takers->cut_warps |= 1U << warp;
            takers->lanes = lanes;
        }
    }
    return takers->whole_warps != 0 && takers->cut_warps != 0 &&
           __builtin_popcount(takers->lanes) <= MOST_CUT_LANES;
}

/* Lanes that run different copies must have no need to meet. */
static bool can_be_copied(const struct ir_value *value) {
    if (ir_is_access(value))
        return value->order == ORDER_WEAK;
    return ir_is_arithmetic(value) || ir_has_effect(value, E_LEAF | E_TERMINATOR) ||
           value->op == OP_FAULT_IF;
}

/* The blocks that `first` dominates. Their size is 0 if they can't be copied. */
static uint32_t find_region(struct ir_function *function, const struct ir_block *first,
                            ir_block_list *region) {
    uint32_t size = 0, count = first->dominance_last - first->dominance_first + 1;
    for (uint32_t index = first->index; region->count < count; index++) {
        struct ir_block *block = function->blocks.items[index];
        if (!ir_dominates(first, block))
            continue;
        ARRAY_PUSH(function->arena, *region, block);
        IR_FOR_EACH_VALUE (value, block)
            if (!can_be_copied(value) || ++size > LARGEST_GROWTH)
                return 0;
    }
    return size;
}

static struct ir_value *is_member(struct ir_builder *b, struct ir_value *index, uint32_t set) {
    struct ir_value *shifted = ir_binary(b, OP_LSHR, ir_constant(b, I32, set), index);
    return ir_compare_constant(b, CMP_NE, ir_binary_constant(b, OP_AND, shifted, 1), 0);
}

static void peel(const struct ir_routine *kernel, struct ir_block *head, uint32_t side,
                 struct takers takers, ir_block_list region) {
    struct ir_function *function = kernel->function;
    struct ir_block *first = head->successors[side], *other = head->successors[1 - side];
    ir_phis_to_variables(function, other);
    ir_resolve_function(function);
    struct ir_block *copy = ir_copy_region(function, region);
    struct ir_block *by_warp = ir_block_new(function), *by_lane = ir_block_new(function);
    struct ir_builder b = {function, head, NULL, head->last->location};
    ir_remove(head->last);
    ir_remove_edge(head, first);
    ir_remove_edge(head, other);

    struct ir_value *thread = ir_special(&b, SPECIAL_FLAT_THREAD);
    thread->possible_bits = ir_covering_mask(ir_block_threads(kernel->program) - 1);
    struct ir_value *warp = ir_binary_constant(&b, OP_UDIV, thread, WARP_SIZE);
    ir_branch(&b, is_member(&b, warp, takers.whole_warps), first, by_warp);
    b.block = by_warp;
    ir_branch(&b, is_member(&b, warp, takers.cut_warps), by_lane, other);
    b.block = by_lane;
    struct ir_value *lane = ir_binary_constant(&b, OP_UREM, thread, WARP_SIZE);
    ir_branch(&b, is_member(&b, lane, takers.lanes), copy, other);
}

static bool peel_first_branch(const struct ir_routine *kernel, uint32_t *growth) {
    IR_FOR_EACH_BLOCK (head, kernel->function) {
        for (uint32_t side = 0; side < 2 && head->last->op == OP_BRANCH; side++) {
            struct takers takers;
            if (head->successors[side]->predecessors.count != 1 ||
                head->successors[side]->first->op == OP_PHI ||
                !cuts_one_way(kernel->program, head, side, &takers))
                continue;
            ir_block_list region = {0};
            uint32_t size = find_region(kernel->function, head->successors[side], &region);
            if (size < SMALLEST_PEELED || *growth + size > LARGEST_GROWTH)
                continue;
            *growth += size;
            peel(kernel, head, side, takers, region);
            return true;
        }
    }
    return false;
}

bool ir_peel_cut_warps(struct ir_routine *kernel) {
    uint32_t count = 0, growth = 0;
    if (ir_block_threads(kernel->program) % WARP_SIZE != 0)
        return false;
    for (; count < MOST_PEELS && peel_first_branch(kernel, &growth); count++) {
        ir_build_ssa(kernel->function);
        ir_simplify(kernel->function);
    }
    return count > 0;
}
