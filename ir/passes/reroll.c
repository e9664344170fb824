/* A compiler unrolls a loop into a main loop and a remainder, in either order. A lane that runs
 * them alone mispredicts the end of both. So a solo (ir/plan/solos.c) gets one loop in their place:
 *     if (alone && all is as foreseen) { every turn } else { the two loops }
 * ir/analysis/unrolled.h shows that the bodies do the same. What it leaves open, that their
 * counters agree, is tested here at run time. */
#include "ir/analysis/guesses.h"
#include "ir/analysis/unrolled.h"
#include "ir/passes/passes.h"

enum { MOST_REROLLED = 8 };
enum { MOST_TURNS = 1 << 24 }; /* of each loop, so that no count overflows */

/* Works out what the code between the head and the second loop will compute. */
struct forecast {
    struct ir_builder b;
    const struct unrolled *pair;
    struct ir_value *first_turns;
    bool skips_first;
};

static struct ir_value *advanced(struct ir_builder *b, struct ir_value *start,
                                 struct ir_value *turns, uint64_t step) {
    return ir_binary(b, OP_ADD, start,
                     ir_binary_constant(b, OP_MUL, ir_resize(b, turns, start->type, false), step));
}

/* Whether a thread goes from the guard into its loop. */
static struct ir_value *enters(struct ir_builder *b, const struct guarded_loop *loop,
                               struct ir_value *condition) {
    return loop->entry_side == 0 ? condition : ir_not(b, condition);
}

static struct ir_value *foresee(struct forecast *f, struct ir_value *value);

static struct ir_value *foresee_join(struct forecast *f, const struct ir_value *phi) {
    const struct guarded_loop *first = f->pair->first;
    struct ir_value *skipped = ir_value_if_skipped(first, phi);
    if (f->skips_first)
        return foresee(f, skipped);
    struct ir_value *ran = foresee(f, ir_value_if_run(first, phi));
    /* The remainder's guard is known to agree with its count, and the main loop is known to run. */
    if (first == &f->pair->main)
        return ran;
    struct counter counter;
    if (ir_find_counter(first->body, ir_value_if_run(first, phi), &counter) &&
        counter.offset == counter.step && ir_start_of(counter.phi) == skipped)
        return ran;
    return ir_select(&f->b, ir_compare_constant(&f->b, CMP_EQ, f->first_turns, 0),
                     foresee(f, skipped), ran);
}

static struct ir_value *foresee(struct forecast *f, struct ir_value *value) {
    const struct guarded_loop *first = f->pair->first;
    if (value->block == NULL || ir_dominates(value->block, f->pair->head))
        return value;
    if (value->op == OP_PHI && value->block != first->body)
        return foresee_join(f, value);
    struct counter counter;
    if (ir_find_counter(first->body, value, &counter)) {
        struct ir_value *end =
            advanced(&f->b, foresee(f, ir_start_of(counter.phi)), f->first_turns, counter.step);
        return ir_binary_constant(&f->b, OP_ADD, end, counter.offset - counter.step);
    }
    struct ir_value *operands[3], model = *value;
    for (uint32_t i = 0; i < value->operand_count; i++)
        operands[i] = foresee(f, value->operands[i]);
    model.operands = operands;
    return ir_emit(&f->b, &model);
}

static void require(struct ir_builder *b, struct ir_value **all, struct ir_value *condition) {
    *all = ir_binary(b, OP_AND, *all, condition);
}

/* The turns that a loop will take if it is entered. That is so if `holds`, and they are not 0. */
static struct ir_value *count_turns(struct forecast *f, const struct guarded_loop *loop,
                                    struct ir_value **holds) {
    struct ir_builder *b = &f->b;
    const struct counter *counter = &loop->counter;
    bool falls = ir_signed(counter->phi->type, counter->step) < 0;
    uint32_t shift = ir_trailing_zeros(counter->step);
    struct ir_value *bound = foresee(f, loop->bound);
    struct ir_value *start = ir_binary_constant(b, OP_ADD, foresee(f, ir_start_of(counter->phi)),
                                                counter->offset - counter->step);
    struct ir_value *low = falls ? bound : start, *high = falls ? start : bound;
    struct ir_value *distance = ir_binary(b, OP_SUB, high, low);
    struct ir_value *strays =
        ir_binary_constant(b, OP_AND, distance, ~((uint64_t)(MOST_TURNS - 1) << shift));
    require(b, holds, ir_compare_constant(b, CMP_EQ, strays, 0));
    if (loop->goes_on != CMP_NE)
        require(b, holds, ir_compare(b, loop->goes_on, low, high));
    return ir_resize(b, ir_binary_constant(b, OP_LSHR, distance, shift), I32, false);
}

static void require_agreement(struct forecast *f, struct ir_value *rest_turns,
                              struct ir_value **holds) {
    struct ir_builder *b = &f->b;
    const struct unrolled *pair = f->pair;
    for (uint32_t i = 0; i < pair->twin_count; i++) {
        const struct twins *twins = &pair->twins[i];
        if (twins->step == 0)
            continue;
        struct ir_value *main = foresee(f, ir_start_of(twins->main));
        struct ir_value *rest = foresee(f, ir_start_of(twins->rest)), *due = rest;
        main = ir_binary_constant(b, OP_ADD, main, twins->lead);
        if (pair->first == &pair->rest) {
            due = advanced(b, rest, rest_turns, twins->step);
        } else {
            f->skips_first = true;
            due = foresee(f, ir_start_of(twins->rest));
            f->skips_first = false;
            struct ir_value *later = advanced(b, due, f->first_turns, twins->step * pair->factor);
            require(b, holds, ir_compare(b, CMP_EQ, rest, later));
        }
        require(b, holds, ir_compare(b, CMP_EQ, main, due));
    }
}

/* The turns of the remainder's body that both loops stand for, if `holds`. */
static struct ir_value *count_all_turns(struct forecast *f, struct ir_value **holds) {
    struct ir_builder *b = &f->b;
    const struct guarded_loop *main = &f->pair->main, *rest = &f->pair->rest;
    bool main_is_first = f->pair->first == main;
    f->first_turns = count_turns(f, f->pair->first, holds);
    struct ir_value *second_turns = count_turns(f, main_is_first ? rest : main, holds);
    struct ir_value *main_turns = main_is_first ? f->first_turns : second_turns;
    struct ir_value *rest_turns = main_is_first ? second_turns : f->first_turns;
    require(b, holds, ir_compare_constant(b, CMP_NE, main_turns, 0));
    require(b, holds, enters(b, main, foresee(f, main->guard->last->operands[0])));
    struct ir_value *enters_rest = enters(b, rest, foresee(f, rest->guard->last->operands[0]));
    require(b, holds,
            ir_binary(b, OP_XOR, enters_rest, ir_compare_constant(b, CMP_EQ, rest_turns, 0)));
    require_agreement(f, rest_turns, holds);
    return advanced(b, rest_turns, main_turns, f->pair->factor);
}

/* The loop that takes every turn. */
struct rolled {
    struct forecast *before;
    struct ir_builder b;
    struct ir_value *turn;
    struct table copies; /* by the ids of the remainder's values */
};

static struct ir_value *copy_of(struct rolled *r, struct ir_value *value) {
    if (value->block != r->before->pair->rest.body)
        return foresee(r->before, value);
    return *table_slot(r->b.function->arena, &r->copies, &value->id, sizeof value->id);
}

/* Counters follow from the turn's number, so that the loop has little to keep up. */
static struct ir_value *copy_phi(struct rolled *r, struct ir_value *phi) {
    const struct unrolled *pair = r->before->pair;
    for (uint32_t i = 0; i < pair->twin_count; i++) {
        if (pair->twins[i].rest != phi)
            continue;
        struct ir_value *start = foresee(r->before, ir_start_of(phi));
        if (pair->twins[i].step != 0)
            return advanced(&r->b, start, r->turn, pair->twins[i].step);
        struct ir_value *copy = ir_phi_new(r->b.function, r->b.block, phi->type);
        copy->operands[0] = start;
        return copy;
    }
    return NULL;
}

/* What no result needs is left out. */
static struct ir_value *copy_operation(struct rolled *r, const struct ir_value *value) {
    struct ir_value *operands[3], model = *value;
    for (uint32_t i = 0; i < value->operand_count; i++)
        if ((operands[i] = copy_of(r, value->operands[i])) == NULL)
            return NULL;
    model.operands = operands;
    return ir_emit(&r->b, &model);
}

static void fill_rolled(struct rolled *r, struct ir_value *turns) {
    struct ir_builder *b = &r->b;
    const struct unrolled *pair = r->before->pair;
    r->turn = ir_phi_new(b->function, b->block, I64);
    r->turn->operands[0] = ir_constant(b, I64, 0);
    for (struct ir_value *value = pair->rest.body->first; value->next != NULL;
         value = value->next) {
        struct ir_value *copy = value->op == OP_PHI ? copy_phi(r, value) : copy_operation(r, value);
        *table_slot(b->function->arena, &r->copies, &value->id, sizeof value->id) = copy;
    }
    for (uint32_t i = 0; i < pair->twin_count; i++)
        if (pair->twins[i].step == 0)
            copy_of(r, pair->twins[i].rest)->operands[1] =
                copy_of(r, ir_next_of(pair->twins[i].rest));
    r->turn->operands[1] = ir_binary_constant(b, OP_ADD, r->turn, 1);
    IR_EMIT(b, .op = OP_BRANCH, IR_OPERANDS(ir_compare(b, CMP_NE, r->turn->operands[1], turns)));
}

static void reroll(struct ir_function *function, const struct unrolled *pair) {
    const struct guarded_loop *second = pair->first == &pair->rest ? &pair->main : &pair->rest;
    struct ir_block *guard = pair->first->guard, *test = ir_block_new(function);
    struct ir_block *body = ir_block_new(function);
    /* The head comes before the solo, so vector code makes the forecast. */
    struct forecast f = {ir_builder_before(function, pair->head->last), pair, NULL, false};
    struct ir_value *holds = ir_constant(&f.b, I1, 1);
    struct ir_value *turns = count_all_turns(&f, &holds);

    f.b = (struct ir_builder){function, test, NULL, guard->last->location};
    f.skips_first = true;
    struct rolled r = {.before = &f, .b = {function, body, NULL, pair->rest.body->last->location}};
    ir_add_edge(function, test, body);
    ir_add_edge(function, body, body);
    fill_rolled(&r, ir_resize(&f.b, turns, I64, false));
    IR_FOR_EACH_PHI (phi, second->join)
        ir_append_operand(function, phi, copy_of(&r, ir_result_of_rest(pair, phi)));
    ir_add_edge(function, body, second->join);

    struct ir_block *apart = ir_split_block(function, guard->last);
    IR_EMIT(&f.b, .op = OP_BRANCH, IR_OPERANDS(holds));
    ir_add_edge(function, test, apart);
    f.b.block = guard;
    ir_branch(&f.b, ir_compare_constant(&f.b, CMP_NE, ir_special(&f.b, SPECIAL_ALONE), 0), test,
              apart);
}

/* Any other loop has no solo, and its shapes would suffer. */
static bool may_run_alone(const struct ir_divergence *divergence, const struct guess *guesses,
                          const struct ir_block *body) {
    IR_FOR_EACH_VALUE (value, body)
        if (value->op == OP_LOAD &&
            ir_shape_of(divergence, value->operands[0])->kind != SHAPE_VARYING)
            return false;
    return guesses[body->last->operands[0]->id].kind == GUESS_DATA;
}

bool ir_reroll_loops(struct ir_routine *routine) {
    struct ir_function *function = routine->function;
    const struct guess *guesses = ir_guess_strides(function, routine->divergence);
    uint32_t count = 0;
    struct unrolled *pairs = ARENA_ARRAY(function->arena, struct unrolled, MOST_REROLLED);
    IR_FOR_EACH_BLOCK (block, function)
        count += count < MOST_REROLLED && ir_find_unrolled(function, block, &pairs[count]) &&
                 may_run_alone(routine->divergence, guesses, pairs[count].rest.body);
    /* From the last, since a change adds blocks between a guard and those that it dominates. */
    for (uint32_t i = count; i-- > 0;)
        reroll(function, &pairs[i]);
    ir_remove_dead_values(function);
    return count > 0;
}
