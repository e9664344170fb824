#include "ir/analysis/unrolled.h"

enum {
    LARGEST_FACTOR = 16,
    LARGEST_STEP = 128,
    /* In operations */
    LARGEST_BODY = 256,
    LARGEST_FORECAST = 24,
    LONGEST_MATCH = 2048,
};

static struct ir_value *without_constant(struct ir_value *value, uint64_t *constant) {
    if (value->op != OP_ADD || value->operands[1]->op != OP_CONSTANT)
        return value;
    *constant += value->operands[1]->immediate;
    return value->operands[0];
}

bool ir_find_counter(const struct ir_block *body, struct ir_value *value, struct counter *counter) {
    *counter = (struct counter){0};
    struct ir_value *phi = counter->phi = without_constant(value, &counter->offset);
    return phi->op == OP_PHI && phi->block == body && phi->type >= I32 &&
           without_constant(ir_next_of(phi), &counter->step) == phi && counter->step != 0;
}

struct ir_value *ir_value_if_run(const struct guarded_loop *loop, const struct ir_value *phi) {
    struct ir_value *value = phi->operands[ir_predecessor_index(loop->join, loop->last)];
    while (value->op == OP_PHI && value->operand_count == 1)
        value = value->operands[0];
    return value;
}

/* Its loads, or -1 if it does more than load and compute. */
static int count_loads(const struct ir_block *block) {
    int loads = 0, size = 0;
    IR_FOR_EACH_VALUE (value, block) {
        bool is_load = value->op == OP_LOAD && value->order == ORDER_WEAK;
        if (++size > LARGEST_BODY ||
            !(is_load || ir_is_arithmetic(value) || ir_has_effect(value, E_LEAF | E_TERMINATOR)))
            return -1;
        loads += is_load;
    }
    return loads;
}

/* Passes the blocks that only compute and go on. `last` becomes the one before the result. */
static struct ir_block *pass_plain_blocks(struct ir_block *block, struct ir_block **last) {
    while (block->predecessors.count == 1 && block->successor_count == 1 &&
           count_loads(block) == 0) {
        *last = block;
        block = block->successors[0];
    }
    return block;
}

static bool find_bound(struct guarded_loop *loop, uint32_t repeating_side) {
    static const enum ir_comparison opposites[] = {CMP_NE,  CMP_EQ,  CMP_ULE,
                                                   CMP_ULT, CMP_SLE, CMP_SLT};
    const struct ir_value *test = loop->body->last->operands[0];
    if (test->op != OP_COMPARE || test->block != loop->body)
        return false;
    struct ir_value *low = test->operands[repeating_side], *high = test->operands[!repeating_side];
    loop->goes_on = repeating_side == 0 ? test->mode : opposites[test->mode];
    bool counts_low = ir_find_counter(loop->body, low, &loop->counter);
    if (!counts_low && !ir_find_counter(loop->body, high, &loop->counter))
        return false;
    loop->bound = counts_low ? high : low;
    int64_t step = ir_signed(low->type, loop->counter.step);
    bool is_ordered = (loop->goes_on == CMP_ULT || loop->goes_on == CMP_SLT);
    return loop->bound->block != loop->body && step >= -LARGEST_STEP && step <= LARGEST_STEP &&
           __builtin_popcountll((uint64_t)(step < 0 ? -step : step)) == 1 &&
           (loop->goes_on == CMP_NE || (is_ordered && counts_low == (step > 0)));
}

static bool find_loop(struct ir_block *guard, struct guarded_loop *loop) {
    for (uint32_t side = 0; side < 2 && guard->successor_count == 2; side++) {
        struct ir_block *before = guard,
                        *body = pass_plain_blocks(guard->successors[side], &before);
        if (!ir_is_loop_header(body) || body->dominator != before || body->successor_count != 2)
            continue;
        *loop = (struct guarded_loop){.guard = guard,
                                      .body = body,
                                      .join = guard->successors[1 - side],
                                      .last = body,
                                      .entry_side = side};
        uint32_t repeating = !ir_loop_contains(body->loop, body->successors[0]);
        return pass_plain_blocks(body->successors[repeating], &before) == body &&
               pass_plain_blocks(body->successors[!repeating], &loop->last) == loop->join &&
               loop->join->loop == guard->loop && !ir_is_loop_header(loop->join) &&
               count_loads(body) > 0 && find_bound(loop, repeating);
    }
    return false;
}

static bool is_known_before(const struct unrolled *pair, const struct ir_value *value) {
    return value->block == NULL || ir_dominates(value->block, pair->head);
}

static bool can_foresee(const struct unrolled *pair, struct ir_value *value, uint32_t *budget) {
    const struct guarded_loop *first = pair->first;
    struct counter counter;
    if (is_known_before(pair, value))
        return true;
    if (*budget == 0)
        return false;
    --*budget;
    if (value->op == OP_PHI && value->block == first->join)
        return can_foresee(pair, ir_value_if_skipped(first, value), budget) &&
               can_foresee(pair, ir_value_if_run(first, value), budget);
    if (ir_find_counter(first->body, value, &counter))
        return can_foresee(pair, ir_start_of(counter.phi), budget);
    if (!ir_is_integer_arithmetic(value))
        return false;
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (!can_foresee(pair, value->operands[i], budget))
            return false;
    return true;
}

static bool is_foreseen(const struct unrolled *pair, struct ir_value *value) {
    return can_foresee(pair, value, &(uint32_t){LARGEST_FORECAST});
}

struct matcher {
    struct unrolled *pair;
    uint32_t budget;
};

static bool note_twins(struct unrolled *pair, struct twins twins) {
    for (uint32_t i = 0; i < pair->twin_count; i++)
        if (pair->twins[i].rest == twins.rest && pair->twins[i].main == twins.main)
            return pair->twins[i].lead == twins.lead;
    if (pair->twin_count == MOST_TWINS)
        return false;
    pair->twins[pair->twin_count++] = twins;
    return true;
}

static bool match(struct matcher *m, struct ir_value *rest, uint32_t turn, struct ir_value *main,
                  uint64_t gap);

/* Only a sum can take in a gap, by handing it to an operand. */
static bool match_operands(struct matcher *m, const struct ir_value *rest, uint32_t turn,
                           const struct ir_value *main, uint64_t gap) {
    uint32_t twin_count = m->pair->twin_count;
    uint32_t orders = ir_has_effect(rest, E_COMMUTES) || rest->op == OP_FMA ? 2 : 1;
    for (uint32_t swaps = 0; swaps < orders; swaps++) {
        bool matches = true;
        uint32_t moving = is_known_before(m->pair, rest->operands[0]);
        for (uint32_t i = 0; i < rest->operand_count && matches; i++)
            matches = match(m, rest->operands[i], turn, main->operands[i < 2 ? i ^ swaps : i],
                            i == moving ? gap : 0);
        if (matches)
            return true;
        m->pair->twin_count = twin_count;
    }
    return false;
}

/* Whether `rest`, in that turn of those that one of the main loop stands for, is `main + gap`. */
static bool match(struct matcher *m, struct ir_value *rest, uint32_t turn, struct ir_value *main,
                  uint64_t gap) {
    struct unrolled *pair = m->pair;
    uint64_t mask = ir_type_mask(rest->type);
    struct counter x, y;
    if (m->budget == 0 || rest->type != main->type)
        return false;
    m->budget--;
    if (is_known_before(pair, rest))
        return rest == main && (gap & mask) == 0;
    if (ir_find_counter(pair->rest.body, rest, &x))
        return ir_find_counter(pair->main.body, main, &y) &&
               (x.step * pair->factor & mask) == y.step &&
               note_twins(pair, (struct twins){x.phi, y.phi, x.step,
                                               (y.offset + gap - x.offset - turn * x.step) & mask});
    if ((gap & mask) != 0 && rest->op != OP_ADD)
        return false;
    if (rest->op == OP_PHI && rest->block == pair->rest.body)
        return turn > 0 ? match(m, ir_next_of(rest), turn - 1, main, 0)
                        : main->op == OP_PHI && main->block == pair->main.body &&
                              note_twins(pair, (struct twins){rest, main, 0, 0});
    if (rest->op != main->op || rest->mode != main->mode || rest->space != main->space ||
        rest->count != main->count || rest->operand_count != main->operand_count)
        return false;
    if (rest->op == OP_LOAD)
        return match(m, rest->operands[0], turn, main->operands[0],
                     main->immediate - rest->immediate);
    return (ir_is_arithmetic(rest) || rest->op == OP_RESULT) &&
           rest->immediate == main->immediate && match_operands(m, rest, turn, main, gap);
}

/* The last turn of each must leave the same behind. */
static bool match_ends(struct matcher *m, struct ir_value *of_first, struct ir_value *of_second) {
    bool rest_is_first = m->pair->first == &m->pair->rest;
    return match(m, rest_is_first ? of_first : of_second, m->pair->factor - 1,
                 rest_is_first ? of_second : of_first, 0);
}

static bool is_phi_of(const struct ir_value *value, const struct ir_block *block) {
    return value->op == OP_PHI && value->block == block;
}

static bool match_twins(struct matcher *m, const struct twins *twins) {
    const struct guarded_loop *first = m->pair->first;
    const struct ir_value *earlier = first == &m->pair->rest ? twins->rest : twins->main;
    const struct ir_value *later = first == &m->pair->rest ? twins->main : twins->rest;
    const struct ir_value *handed = ir_start_of(later);
    if (twins->step != 0)
        return is_foreseen(m->pair, ir_start_of(earlier)) &&
               is_foreseen(m->pair, ir_start_of(later));
    return is_phi_of(handed, first->join) &&
           ir_value_if_skipped(first, handed) == ir_start_of(earlier) &&
           ir_value_if_run(first, handed) == ir_next_of(earlier) &&
           match_ends(m, ir_next_of(earlier), ir_next_of(later));
}

static bool match_results(struct unrolled *pair, const struct guarded_loop *second) {
    struct matcher m = {pair, LONGEST_MATCH};
    IR_FOR_EACH_PHI (phi, second->join) {
        const struct ir_value *skipped = ir_value_if_skipped(second, phi);
        struct ir_value *ran = ir_value_if_run(second, phi);
        if (skipped == ran && is_known_before(pair, ran))
            continue;
        if (!is_phi_of(skipped, second->guard) ||
            !match_ends(&m, ir_value_if_run(pair->first, skipped), ran))
            return false;
    }
    for (uint32_t i = 0; i < pair->twin_count; i++)
        if (!match_twins(&m, &pair->twins[i]))
            return false;
    return true;
}

struct ir_value *ir_result_of_rest(const struct unrolled *pair, const struct ir_value *phi) {
    if (pair->first == &pair->main)
        return ir_value_if_run(&pair->rest, phi);
    struct ir_value *handed = ir_value_if_skipped(&pair->main, phi);
    return is_phi_of(handed, pair->rest.join) ? ir_value_if_run(&pair->rest, handed) : handed;
}

static bool has_foreseen_turns(const struct unrolled *pair, const struct guarded_loop *loop) {
    return is_foreseen(pair, loop->guard->last->operands[0]) && is_foreseen(pair, loop->bound) &&
           is_foreseen(pair, ir_start_of(loop->counter.phi));
}

/* Whether a value from between the loops is used after them, other than by their join's phis. */
static bool leaks_between(const struct ir_function *function, const struct guarded_loop *second) {
    const struct ir_block *end = second->join;
    if (!ir_dominates(second->guard, end))
        return false;
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (user, block) {
            for (uint32_t i = 0; i < user->operand_count; i++)
                if (user->operands[i]->block == second->guard &&
                    ir_dominates(end, user->op == OP_PHI ? block->predecessors.items[i] : block))
                    return true;
        }
    }
    return false;
}

bool ir_find_unrolled(const struct ir_function *function, struct ir_block *guard,
                      struct unrolled *pair) {
    struct guarded_loop first, second;
    if (!find_loop(guard, &first) || first.join->predecessors.count != 2 ||
        count_loads(first.join) != 0 || !find_loop(first.join, &second))
        return false;
    bool rest_is_first = count_loads(first.body) < count_loads(second.body);
    *pair = (struct unrolled){.rest = rest_is_first ? first : second,
                              .main = rest_is_first ? second : first};
    pair->first = rest_is_first ? &pair->rest : &pair->main;
    bool only_computes = guard->predecessors.count == 1 && guard->dominator->loop == guard->loop;
    for (const struct ir_value *value = guard->first; only_computes && value != guard->last;
         value = value->next)
        only_computes = ir_is_arithmetic(value);
    pair->head = only_computes ? guard->dominator : guard;
    const struct guarded_loop *rest = &pair->rest, *main = &pair->main;
    pair->factor = (uint32_t)(count_loads(main->body) / count_loads(rest->body));
    return pair->factor > 1 && pair->factor <= LARGEST_FACTOR &&
           count_loads(main->body) % count_loads(rest->body) == 0 &&
           has_foreseen_turns(pair, rest) && has_foreseen_turns(pair, main) &&
           match_results(pair, rest_is_first ? main : rest) && !leaks_between(function, &second);
}
