/* Finds the loops that each lane may run alone, as scalar code, one lane after another.
 *
 * That wins where lanes leave a loop at different times or take different paths through it, and
 * where all its loads are gathers. It loses where the CPU mispredicts those paths, or waits for
 * each load in turn. Only the data can tell, so a solo is emitted beside the vector code, and the
 * two are timed (runtime/exec/trials.c).
 *
 * A solo runs from the end of a head block to the start of a join. It writes nothing that another
 * lane could read, so the order of the lanes can't be seen. The one exception is the atomics in and
 * right after a probe (ir/passes/probes.c), whose lanes compete for places in any order. */
#include "ir/plan/steps.h"

enum {
    /* In operations */
    LARGEST_SOLO = 1000,
    LARGEST_BETWEEN_LOOPS = 64,
    SOLO_BUDGET = 3000,
};

enum { MANY_BRANCHES = 3 };

static bool is_in_probe(const struct ir_value *value) {
    return value->block->loop != NULL && value->block->loop->header->starts_probe;
}

static bool can_run_alone(const struct ir_value *value) {
    switch (value->op) {
    case OP_ATOMIC:
        return is_in_probe(value) || value->block->ends_probe;
    case OP_LOAD:
        return value->order == ORDER_WEAK || (value->order == ORDER_RELAXED && is_in_probe(value));
    case OP_STORE:
        return value->space == SPACE_LOCAL;
    case OP_RESULT:
        return value->operands[0]->op == OP_LOAD;
    case OP_PHI:
    case OP_JUMP:
    case OP_BRANCH:
    case OP_FAULT_IF:
    case OP_TICK:
    case OP_PREFETCH:
    case OP_LINEARISE:
        return true;
    default:
        return ir_is_arithmetic(value) || plan_is_leaf(value);
    }
}

static bool is_scattered(const struct routine_plan *r, const struct ir_value *access) {
    const struct access_plan *plan = r->values[access->id].access;
    return plan->layout != NULL ? !plan->layout->is_compact && plan->layout->cover.count == 0
                                : plan->full != METHOD_GUESSED;
}

/* A solo costs the vector code some registers. Plain arithmetic with one way out, as in a fractal,
 * would only pay that. */
static bool may_gain(const struct routine_plan *r, const struct ir_loop *loop) {
    uint32_t scattered = 0, whole = 0, data_branches = 0;
    for (uint32_t index = loop->header->index; index <= ir_latch_of(loop)->index; index++) {
        const struct ir_block *block = r->function->blocks.items[index];
        data_branches += r->divergence->blocks[index].is_divergent &&
                         r->guesses[block->last->operands[0]->id].kind == GUESS_DATA;
        IR_FOR_EACH_VALUE (value, block)
            if (ir_is_access(value) && r->values[value->id].access->full != METHOD_SCALAR)
                ++*(is_scattered(r, value) ? &scattered : &whole);
    }
    return scattered > whole || (scattered > 0 && data_branches > 0) ||
           data_branches >= MANY_BRANCHES;
}

/* By value id, the index of the last block that uses it. */
static const uint32_t *find_last_uses(const struct ir_function *function) {
    uint32_t *last_uses = ARENA_ARRAY(function->arena, uint32_t, function->value_count);
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (value, block) {
            for (uint32_t i = 0; i < value->operand_count; i++) {
                uint32_t *last = &last_uses[value->operands[i]->id];
                *last = MAX_OF(*last,
                               (value->op == OP_PHI ? block->predecessors.items[i] : block)->index);
            }
        }
    }
    return last_uses;
}

struct survey {
    const struct ir_block *head;
    uint32_t size, between_loops, loop_count;
    uint32_t least_join; /* no edge goes further, and no value is used there or later */
};

static bool follow_edges(struct survey *s, const struct ir_block *block) {
    for (uint32_t i = 0; i < block->successor_count; i++) {
        if (block->successors[i]->index <= s->head->index)
            return false;
        s->least_join = MAX_OF(s->least_join, block->successors[i]->index);
    }
    return block->successor_count > 0;
}

static bool take_in(const struct routine_plan *r, const uint32_t *last_uses, struct survey *s,
                    const struct ir_block *block) {
    if (!ir_dominates(s->head, block) || !ir_loop_contains(s->head->loop, block) ||
        !follow_edges(s, block))
        return false;
    IR_FOR_EACH_VALUE (value, block) {
        s->between_loops += block->loop == s->head->loop;
        s->least_join = MAX_OF(s->least_join, last_uses[value->id] + 1);
        if (!can_run_alone(value) || ++s->size > LARGEST_SOLO)
            return false;
    }
    if (ir_is_loop_header(block) && block->loop->parent == s->head->loop) {
        if (!may_gain(r, block->loop))
            return false;
        s->loop_count++;
    }
    return s->between_loops <= LARGEST_BETWEEN_LOOPS;
}

static bool can_join_at(const struct routine_plan *r, const struct survey *s,
                        const struct ir_block *join) {
    if (s->least_join != join->index || join->loop != s->head->loop)
        return false;
    IR_FOR_EACH_PHI (phi, join)
        if (!plan_is_varying(r, phi) && !shape_is_uniform(ir_shape_of(r->divergence, phi)))
            return false;
    return true;
}

/* The earliest join after the most loops, or NULL. */
static const struct ir_block *find_join(const struct routine_plan *r, const uint32_t *last_uses,
                                        const struct ir_block *head, uint32_t *size) {
    struct survey s = {.head = head};
    const struct ir_block *join = NULL;
    uint32_t loop_count = 0;
    if (ir_ends_in(head, OP_BARRIER) || ir_ends_in(head, OP_YIELD) || !follow_edges(&s, head))
        return NULL;
    for (const struct ir_block *block = ir_next_block(r->function, head); block != NULL;
         block = ir_next_block(r->function, block)) {
        if (s.loop_count > loop_count && can_join_at(r, &s, block)) {
            join = block;
            loop_count = s.loop_count;
            *size = s.size;
        }
        if (!take_in(r, last_uses, &s, block))
            break;
    }
    return join;
}

void plan_solos(struct routine_plan *r) {
    struct plan *plan = r->plan;
    if (plan->gang.lanes == 1 || !plan_allows(r, OPTIMISE_SOLOS))
        return;
    const uint32_t *last_uses = find_last_uses(r->function);
    for (uint32_t index = 0; index < r->function->blocks.count;) {
        uint32_t size = 0;
        const struct ir_block *join =
            find_join(r, last_uses, r->function->blocks.items[index], &size);
        if (join == NULL || plan->solo_size + size > SOLO_BUDGET) {
            index++;
            continue;
        }
        plan->solo_size += size;
        r->blocks[index].solo_join = join;
        r->blocks[join->index].ends_solo = ++plan->solo_count;
        index = join->index;
    }
}
