/* Writes out a short loop of barriers or shuffles whose turns are known, as in
 *     for (s = blockDim.x / 2; s > 0; s /= 2) { if (thread < s) ...; barrier; }
 * nvcc can't, since it knows neither the block's size nor the warp's. Each turn's masks, offsets
 * and shuffles are then constants. The copies only go in front of the loop, and it is folding that
 * finds the loop itself dead. Needs IR_TIDY. */
#include "ir/fold.h"
#include "ir/passes/passes.h"

enum {
    MOST_TURNS = 11, /* as from 1,024 threads down to none */
    MOST_PHIS = 16,
    MOST_LOOPS = 8, /* each takes a new analysis of the whole function */
    /* In operations */
    LARGEST_EXPRESSION = 16,
    LARGEST_UNROLLED = 500,
    LARGEST_GROWTH = 1000,
};

struct short_loop {
    struct ir_block *header, *latch;
    ir_block_list blocks; /* the header first */
    uint32_t size;
};

/* What the header's phis hold in one turn. */
struct turn {
    struct known {
        bool is_known;
        uint64_t bits;
    } phis[MOST_PHIS];
};

static struct known evaluate(const struct ir_block *header, const struct turn *turn,
                             const struct ir_value *value, uint32_t *budget) {
    if (value->op == OP_CONSTANT)
        return (struct known){true, value->immediate};
    const struct ir_value *phi = header->first;
    for (uint32_t i = 0; i < MOST_PHIS && phi->op == OP_PHI; i++, phi = phi->next)
        if (phi == value)
            return turn->phis[i];
    struct known result = {0};
    uint64_t operands[3] = {0};
    if (!ir_is_integer_arithmetic(value) || *budget == 0)
        return result;
    --*budget;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        struct known operand = evaluate(header, turn, value->operands[i], budget);
        if (!operand.is_known)
            return result;
        operands[i] = operand.bits;
    }
    result.is_known = ir_evaluate(value, operands, &result.bits);
    return result;
}

static struct turn take_edge(const struct ir_block *header, const struct turn *turn,
                             uint32_t edge) {
    struct turn next = {0};
    const struct ir_value *phi = header->first;
    for (uint32_t i = 0; i < MOST_PHIS && phi->op == OP_PHI; i++, phi = phi->next)
        next.phis[i] = evaluate(header, turn, phi->operands[edge], &(uint32_t){LARGEST_EXPRESSION});
    return next;
}

static bool must_leave(const struct short_loop *loop, const struct turn *turn) {
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        const struct ir_block *block = loop->blocks.items[i];
        if (block->last->op != OP_BRANCH || !ir_dominates(block, loop->latch))
            continue;
        struct known test =
            evaluate(loop->header, turn, block->last->operands[0], &(uint32_t){LARGEST_EXPRESSION});
        if (test.is_known &&
            !ir_loop_contains(loop->header->loop, block->successors[test.bits == 0]))
            return true;
    }
    return false;
}

/* 0 if they are many, or not known. */
static uint32_t count_turns(const struct short_loop *loop) {
    uint32_t back = ir_predecessor_index(loop->header, loop->latch);
    struct turn turn = take_edge(loop->header, &(struct turn){0}, 1 - back);
    for (uint32_t count = 1; count <= MOST_TURNS; count++) {
        if (must_leave(loop, &turn))
            return count;
        turn = take_edge(loop->header, &turn, back);
    }
    return 0;
}

/* False unless it is an inner loop with a barrier or a shuffle. */
static bool survey(struct ir_function *function, struct ir_block *header, struct short_loop *loop) {
    if (!ir_is_loop_header(header) || header->predecessors.count != 2)
        return false;
    *loop = (struct short_loop){.header = header, .latch = ir_latch_of(header->loop)};
    bool has_meeting = false;
    for (uint32_t index = header->index; index <= loop->latch->index; index++) {
        struct ir_block *block = function->blocks.items[index];
        if (!ir_loop_contains(header->loop, block))
            continue;
        ARRAY_PUSH(function->arena, loop->blocks, block);
        IR_FOR_EACH_VALUE (value, block) {
            if (block->loop != header->loop || ++loop->size > LARGEST_UNROLLED)
                return false;
            has_meeting |= value->op == OP_BARRIER || value->op == OP_SHUFFLE;
        }
    }
    return has_meeting;
}

/* So that what comes later sees the values of whichever copy has led there. */
static void pass_results_by_variables(struct ir_function *function, const struct ir_loop *loop) {
    uint32_t *kept_in =
        ARENA_ARRAY(function->arena, uint32_t, function->value_count); /* plus one */
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (value, block) {
            for (uint32_t i = 0; i < value->operand_count; i++) {
                struct ir_value *operand = value->operands[i];
                struct ir_value *user =
                    value->op == OP_PHI ? block->predecessors.items[i]->last : value;
                if (operand->block == NULL || !ir_loop_contains(loop, operand->block) ||
                    ir_loop_contains(loop, user->block))
                    continue;
                if (kept_in[operand->id] == 0)
                    kept_in[operand->id] = ir_keep_in_variable(function, operand) + 1;
                struct ir_builder b = ir_builder_before(function, user);
                value->operands[i] = ir_get(&b, kept_in[operand->id] - 1);
            }
        }
    }
}

static void put_turns_in_front(struct ir_function *function, const struct short_loop *loop,
                               uint32_t turns) {
    struct ir_block *header = loop->header;
    ir_phis_to_variables(function, header);
    ir_resolve_function(function);
    pass_results_by_variables(function, header->loop);
    for (uint32_t i = 0; i < turns; i++) {
        uint32_t way_in = header->predecessors.items[0] == loop->latch;
        struct ir_block *from = header->predecessors.items[way_in];
        struct ir_block *copy = ir_copy_region(function, loop->blocks);
        header->predecessors.items[way_in] = ARRAY_POP(header->predecessors);
        from->successors[from->successors[0] != header] = copy;
        ARRAY_PUSH(function->arena, copy->predecessors, from);
    }
}

static bool unroll_first_loop(struct ir_function *function, uint32_t *growth) {
    ir_find_loops(function);
    IR_FOR_EACH_BLOCK (header, function) {
        struct short_loop loop;
        uint32_t turns = survey(function, header, &loop) ? count_turns(&loop) : 0;
        if (turns == 0 || turns * loop.size > MIN_OF(LARGEST_UNROLLED, LARGEST_GROWTH - *growth))
            continue;
        *growth += turns * loop.size;
        put_turns_in_front(function, &loop, turns);
        return true;
    }
    return false;
}

bool ir_unroll_short_loops(struct ir_routine *routine) {
    uint32_t count = 0, growth = 0;
    for (; count < MOST_LOOPS && unroll_first_loop(routine->function, &growth); count++) {
        ir_build_ssa(routine->function);
        ir_simplify(routine->function);
    }
    return count > 0;
}
