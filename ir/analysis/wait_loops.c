/* A wait loop is one whose end may depend on a read that can see another thread's write. */
#include "ir/analysis/divergence.h"
#include "ir/analysis/form.h"
#include "ir/flow.h"

struct search {
    const struct ir_program *program;
    const struct ir_function *function;
    const bool *polls;
    uint32_t *seen_in; /* by value: the last loop that met it, plus one */
    ir_value_list work;
};

/* A compare-and-swap that expects what it last found fails only when another thread succeeds. */
static bool is_retry(const struct ir_value *atomic) {
    if (atomic->mode != ATOMIC_COMPARE_SWAP)
        return false;
    const struct ir_value *expected = atomic->operands[2];
    bool is_carried = false;
    for (;;) {
        if (expected->op == OP_TRUNC || expected->op == OP_ZEXT) {
            expected = expected->operands[0];
        } else if (expected->op == OP_PHI && !is_carried && expected->block->loop != NULL &&
                   expected->block == atomic->block->loop->header) {
            expected = expected->operands[ir_is_back_edge(expected->block->predecessors.items[1],
                                                          expected->block)];
            is_carried = true;
        } else {
            return expected == atomic;
        }
    }
}

static bool is_poll(const struct search *s, const struct ir_value *value, bool rereads) {
    switch (value->op) {
    case OP_LOAD:
        return value->order != ORDER_WEAK || (rereads && value->space <= SPACE_SHARED);
    case OP_ATOMIC:
        return !is_retry(value);
    case OP_CALL:
        return rereads || s->polls[ir_routine_of(s->program, value->symbol)->index];
    default:
        return false;
    }
}

struct loop_survey {
    ir_value_list exits, other_branches;
    bool rereads; /* something in it, such as a fence, lets plain loads see new values */
    bool has_conditional_exit, has_poll, has_barrier;
};

static struct loop_survey survey_loop(struct search *s, const struct ir_loop *loop) {
    struct loop_survey survey = {0};
    const struct ir_block *header = loop->header, *latch = ir_latch_of(loop);
    for (uint32_t index = header->index; index <= latch->index; index++) {
        const struct ir_block *block = s->function->blocks.items[index];
        IR_FOR_EACH_VALUE (value, block) {
            survey.rereads |= value->op == OP_FENCE || value->op == OP_PAUSE ||
                              value->order > ORDER_RELAXED ||
                              (value->op == OP_CALL && is_poll(s, value, false));
            survey.has_barrier |= value->op == OP_BARRIER || value->op == OP_WARP_SYNC;
            survey.has_poll |= is_poll(s, value, false);
        }
        if (block->last->op != OP_BRANCH)
            continue;
        bool exits = block->successors[0]->index > latch->index ||
                     block->successors[1]->index > latch->index;
        ir_value_list *list = exits ? &survey.exits : &survey.other_branches;
        ARRAY_PUSH(s->function->arena, *list, block->last);
        survey.has_conditional_exit |= exits && !ir_dominates(block, latch);
    }
    return survey;
}

static void follow(struct search *s, ir_value_list *values) {
    while (values->count > 0)
        ARRAY_PUSH(s->function->arena, s->work, ARRAY_POP(*values));
}

/* What a plain load finds may have come from a poll: the thread's own, or that of another thread
 * which polls for the whole block. */
static bool may_relay_poll(const struct loop_survey *survey, const struct ir_value *value) {
    if (value->op != OP_LOAD || !survey->has_poll)
        return false;
    return value->space == SPACE_LOCAL ||
           (survey->has_barrier && (value->space == SPACE_SHARED || value->space == SPACE_GENERIC));
}

static bool is_wait_loop(struct search *s, const struct ir_loop *loop) {
    struct loop_survey survey = survey_loop(s, loop);
    if (!survey.has_poll && !survey.rereads)
        return false;
    s->work.count = 0;
    follow(s, &survey.exits);
    if (survey.has_conditional_exit)
        follow(s, &survey.other_branches);
    while (s->work.count > 0) {
        const struct ir_value *value = ARRAY_POP(s->work);
        if (value->block == NULL || s->seen_in[value->id] == loop->index + 1 ||
            !ir_loop_contains(loop, value->block))
            continue;
        s->seen_in[value->id] = loop->index + 1;
        if (is_poll(s, value, survey.rereads) || may_relay_poll(&survey, value))
            return true;
        if (value->op == OP_PHI && value->block != loop->header)
            follow(s, &survey.other_branches); /* they choose among its operands */
        for (uint32_t i = 0; i < value->operand_count; i++)
            ARRAY_PUSH(s->function->arena, s->work, value->operands[i]);
    }
    return false;
}

bool *ir_find_wait_loops(const struct ir_program *program, const struct ir_function *function,
                         const bool *polls) {
    bool *waits = ARENA_ARRAY(function->arena, bool, function->blocks.count);
    struct search s = {program,
                       function,
                       polls,
                       ARENA_ARRAY(function->arena, uint32_t, function->value_count),
                       {0}};
    IR_FOR_EACH_BLOCK (block, function)
        if (ir_is_loop_header(block))
            waits[block->loop->index] = is_wait_loop(&s, block->loop);
    return waits;
}
