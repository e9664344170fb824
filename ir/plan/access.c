/* The rules that choose an access's methods. The first in the table that applies has its way. */
#include "ir/builder.h"
#include "ir/plan/steps.h"

enum { MOST_INLINE_MASKED = 6 }; /* in one kernel; the others are outlined */
enum { MOST_BY_LIVE_RUNS = 12 };

struct choice {
    struct routine_plan *r;
    const struct ir_value *access;
    const struct shape *shape; /* of its address */
    struct access_plan *plan;
};

/* Whether idle lanes may touch their linear addresses too. One worker owns a block's shared memory,
 * and it has a margin at each end. In local memory, they may if all have the same word of their
 * own.
 */
static bool stays_in_margin(const struct choice *c) {
    uint32_t length = shape_piece_length(c->shape->pieces);
    if (c->access->space == SPACE_LOCAL)
        return c->r->plan->program->interleaves_local && c->shape->pieces == 1 &&
               c->plan->layout->is_contiguous && ir_access_type(c->access) == I32 &&
               plan_allows(c->r, OPTIMISE_MARGIN);
    for (uint32_t first = 0; c->access->space == SPACE_SHARED && first < WARP_SIZE;
         first += length) {
        struct shape_span span = shape_span_of(c->shape, I32, first, length);
        if (span.greatest - span.least > c->r->plan->target.shared_margin - IR_MAX_ACCESS_COUNT * 8)
            return false;
    }
    return c->access->space == SPACE_SHARED && plan_allows(c->r, OPTIMISE_MARGIN);
}

static bool has_no_gaps(const struct ir_value *store, const struct layout *layout) {
    uint32_t sources[LONGEST_CHUNK * IR_MAX_ACCESS_COUNT];
    for (uint32_t i = 0; i < layout->run_count; i++)
        if (!find_sources(store, &layout->runs[i], sources))
            return false;
    return true;
}

static uint32_t possible_lanes(const struct choice *c) {
    return c->r->blocks[c->access->block->index].lanes;
}

/* One past the last of those. */
static uint32_t end_of_lanes(const struct choice *c) {
    return WARP_SIZE - (uint32_t)__builtin_clz(possible_lanes(c));
}

/* The last gang of a block may have fewer threads than lanes, and a callee is told its lanes. */
static bool has_constant_mask(const struct choice *c) {
    uint32_t threads = ir_block_threads(c->r->plan->program), lanes = c->r->plan->gang.lanes;
    return c->r == c->r->plan->routines &&
           c->r->divergence->blocks[c->access->block->index].parked.count == 0 && threads != 0 &&
           (threads % lanes == 0 || threads < lanes);
}

static void choose_runs(const struct choice *c) {
    bool is_contiguous = c->plan->layout->is_contiguous;
    c->plan->full = METHOD_RUNS;
    if (c->access->op == OP_LOAD && stays_in_margin(c))
        c->plan->full = c->plan->partial = METHOD_IDLE_TOO;
    else if (is_contiguous && stays_in_margin(c))
        c->plan->partial = METHOD_IDLE_TOO;
    else if (is_contiguous && ir_access_type(c->access) >= c->r->plan->target.least_masked_bits &&
             c->access->order == ORDER_WEAK)
        c->plan->partial = METHOD_MASKED;
}

static bool combine_updates(const struct choice *c) {
    if (c->access->op != OP_ATOMIC || c->r->plan->gang.lanes == 1 || !shape_is_uniform(c->shape))
        return false;
    c->plan->full = c->plan->partial = METHOD_COMBINED;
    return true;
}

static bool use_scalar(const struct choice *c) {
    if (c->access->op == OP_ATOMIC || !shape_is_uniform(c->shape))
        return false;
    c->plan->full = c->plan->partial = METHOD_SCALAR;
    return true;
}

/* An update of shared memory is one instruction, beside which a loop over the lanes is long. */
static bool unroll_updates(const struct choice *c) {
    uint32_t *used = &c->r->plan->unrolled_used[1];
    if (c->access->op != OP_ATOMIC || c->access->space != SPACE_SHARED ||
        c->access->mode > ATOMIC_SMAX || c->r->plan->gang.lanes == 1 ||
        c->access->block->loop == NULL || *used >= MOST_UNROLLED_IN_LOOPS)
        return false;
    ++*used;
    c->plan->full = METHOD_UNROLLED;
    return true;
}

/* A locked instruction waits for its cache line, and holds up the next. */
static bool claim_lines(const struct choice *c) {
    if (c->access->op != OP_ATOMIC || ir_has_window(c->access->space) ||
        !plan_is_varying(c->r, c->access->operands[0]))
        return false;
    c->plan->full = c->plan->partial = METHOD_CLAIMED;
    return true;
}

static bool keep_whole(const struct choice *c) {
    if (c->access->op != OP_ATOMIC && !must_stay_whole(c->access))
        return false;
    c->plan->full = c->plan->partial = METHOD_WHOLE;
    return true;
}

static bool suits_routine(const struct choice *c) {
    return c->access->order == ORDER_WEAK && c->access->count <= MOST_GATHERED_ELEMENTS &&
           plan_allows(c->r, OPTIMISE_GATHERS);
}

/* A test of the guess costs a third of a gather. */
static bool test_guess(const struct choice *c) {
    struct guess guess = c->r->guesses[c->access->operands[0]->id];
    bool is_scaled = guess.kind == GUESS_SCALED && c->access->block->loop == NULL;
    if (is_scaled)
        guess = (struct guess){GUESS_STRIDE, ir_access_type(c->access) / 8};
    bool repeats = guess.stride == 0 && c->access->op == OP_LOAD;
    bool follows_on = guess.stride == ir_access_type(c->access) / 8 && c->access->count == 1;
    if (guess.kind != GUESS_STRIDE || !(repeats || follows_on) ||
        !plan_is_varying(c->r, c->access->operands[0]) || c->plan->address.scale == 0 ||
        (uint64_t)guess.stride % c->plan->address.scale != 0 || c->plan->address.index->type < I32)
        return false;
    c->plan->full = METHOD_GUESSED;
    c->plan->partial = suits_routine(c) ? METHOD_ROUTINE : METHOD_LANE_LOOP;
    c->plan->may_repeat = is_scaled && c->access->op == OP_LOAD;
    c->plan->guessed_stride = guess.stride;
    return true;
}

/* An index that is clamped to a tile's edge is not contiguous, but its lanes still lie close. Idle
 * lanes do no harm in shared memory, so this needs no mask either. */
static bool permute_words(const struct choice *c) {
    const struct ir_value *address = c->access->operands[0];
    struct guess guess = c->r->guesses[address->id];
    if (c->access->op != OP_LOAD || c->access->space != SPACE_SHARED || c->access->type != I32 ||
        c->access->count != 1 || c->plan->address.index != address ||
        !plan_is_varying(c->r, address) || !c->r->plan->target.can_permute ||
        guess.kind != GUESS_STRIDE || guess.stride != sizeof(uint32_t) || !suits_routine(c))
        return false;
    c->plan->full = METHOD_PERMUTED;
    c->plan->partial = METHOD_ROUTINE;
    return true;
}

static bool outline_slow_path(const struct choice *c) {
    if (c->plan->layout == NULL || !c->plan->layout->is_contiguous || stays_in_margin(c) ||
        (possible_lanes(c) != UINT32_MAX && c->shape->extension == NULL) ||
        shape_is_known(c->shape, c->access->operands[0]->type))
        return false;
    if (c->shape->extension == NULL &&
        (has_constant_mask(c) || c->r->plan->inline_masked_count++ < MOST_INLINE_MASKED))
        return false;
    choose_runs(c);
    c->plan->full = METHOD_OUTLINED;
    return true;
}

/* A running lane vouches for the whole of its page. */
static void allow_idle_reads(const struct choice *c) {
    enum { LONGEST_SPAN = 1024 };
    if (c->access->op != OP_LOAD || c->access->order != ORDER_WEAK || c->shape->pieces != 1 ||
        ir_has_window(c->access->space) || has_constant_mask(c) ||
        c->plan->partial == METHOD_MASKED || !plan_allows(c->r, OPTIMISE_PAGES))
        return;
    uint32_t end = ROUND_UP(end_of_lanes(c), c->plan->layout->runs[0].length);
    struct shape_span span = shape_span_of(c->shape, I64, 0, end);
    if (span.least > -LONGEST_SPAN && span.greatest < LONGEST_SPAN + span.least)
        c->plan->span =
            (struct shape_span){span.least, span.greatest + ir_access_size(c->access) - 1};
}

static bool use_vectors(const struct choice *c) {
    if (c->plan->layout == NULL ||
        !(c->access->op == OP_LOAD ? c->plan->layout->is_compact || c->plan->layout->repeats
                                   : has_no_gaps(c->access, c->plan->layout)))
        return false;
    choose_runs(c);
    if (c->plan->partial == METHOD_LANE_LOOP && c->access->op == OP_LOAD &&
        c->plan->layout->is_compact && c->access->block->loop != NULL && !has_constant_mask(c) &&
        c->r->plan->live_runs_count++ < MOST_BY_LIVE_RUNS)
        c->plan->partial = METHOD_LIVE_RUNS;
    allow_idle_reads(c);
    return true;
}

static bool use_cover(const struct choice *c) {
    if (c->plan->layout == NULL || possible_lanes(c) != UINT32_MAX ||
        c->r->plan->used_lanes != WARP_SIZE)
        return false;
    c->plan->layout->cover = plan_cover(c->r, c->access);
    if (c->plan->layout->cover.count != 0)
        choose_runs(c);
    return c->plan->layout->cover.count != 0;
}

/* Linear addresses need no indexes, and so are as fast lane by lane. */
static bool use_hardware(const struct choice *c) {
    const struct plan_target *target = &c->r->plan->target;
    if (!(c->access->op == OP_LOAD ? target->can_gather : target->can_scatter) ||
        c->plan->layout != NULL || c->access->order != ORDER_WEAK || c->access->count != 1 ||
        ir_access_type(c->access) < I32)
        return false;
    c->r->plan->gather_count++;
    c->plan->full = c->plan->partial = METHOD_HARDWARE;
    return true;
}

static bool unroll_lanes(const struct choice *c) {
    bool is_in_loop = c->access->block->loop != NULL;
    uint32_t *used = &c->r->plan->unrolled_used[is_in_loop];
    uint32_t count = c->access->count, threads = ir_block_threads(c->r->plan->program);
    uint32_t cost = c->access->op == OP_LOAD || count == 4 ? (count + 1) / 2 : count;
    bool has_runs = c->access->op == OP_LOAD && c->plan->layout != NULL;
    if (has_runs)
        allow_idle_reads(c);
    bool never_all_run = (threads != 0 && threads < WARP_SIZE) || possible_lanes(c) != UINT32_MAX;
    bool reads_idle =
        has_runs && (stays_in_margin(c) || c->plan->span.greatest != c->plan->span.least);
    cost = cost * end_of_lanes(c) / WARP_SIZE;
    if ((never_all_run && !reads_idle) ||
        *used + cost > (is_in_loop ? MOST_UNROLLED_IN_LOOPS : MOST_UNROLLED_ELSEWHERE)) {
        c->plan->span = (struct shape_span){0};
        return false;
    }
    *used += cost;
    c->r->plan->gather_count++;
    c->plan->full = METHOD_UNROLLED;
    if (has_runs && !c->plan->layout->is_compact)
        choose_runs(c); /* the scattered runs have constant offsets */
    return true;
}

static bool call_routine(const struct choice *c) {
    if (!suits_routine(c))
        return false;
    c->r->plan->gather_count++;
    c->plan->full = METHOD_ROUTINE;
    if (c->plan->layout == NULL) /* a loop finds linear addresses sooner than they are listed */
        c->plan->partial = METHOD_ROUTINE;
    return true;
}

enum { ALWAYS = OPTIMISATION_COUNT };

static const struct access_rule {
    const char *name;
    uint32_t optimisation; /* that skips it */
    bool (*applies)(const struct choice *c);
} rules[] = {
    {"atomics", OPTIMISE_ATOMICS, combine_updates},
    {"uniform", ALWAYS, use_scalar},
    {"unroll", OPTIMISE_UNROLL, unroll_updates},
    {"claims", OPTIMISE_CLAIMS, claim_lines},
    {"indivisible", ALWAYS, keep_whole},
    {"permute", OPTIMISE_PERMUTE, permute_words},
    {"guesses", OPTIMISE_GUESSES, test_guess},
    {"outline", OPTIMISE_OUTLINE, outline_slow_path},
    {"vectors", OPTIMISE_VECTORS, use_vectors},
    {"covers", OPTIMISE_COVERS, use_cover},
    {"hardware-gathers", OPTIMISE_HARDWARE_GATHERS, use_hardware},
    {"unroll", OPTIMISE_UNROLL, unroll_lanes},
    {"gathers", OPTIMISE_GATHERS, call_routine},
};

static const char *apply_first_rule(const struct choice *c) {
    for (const struct access_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if ((rule->optimisation == ALWAYS || plan_allows(c->r, rule->optimisation)) &&
            rule->applies(c))
            return rule->name;
    c->r->plan->gather_count++;
    return "last resort";
}

void plan_access(struct routine_plan *r, const struct ir_value *access) {
    struct access_plan *plan = r->values[access->id].access;
    const struct shape *shape = ir_shape_of(r->divergence, access->operands[0]);
    plan->address = plan_address(r, access);
    if (plan->rule != NULL) /* its group has chosen */
        return;
    if (shape->kind == SHAPE_LINEAR && !shape_is_uniform(shape) && access->op != OP_ATOMIC) {
        plan->layout = ARENA_NEW(r->function->arena, struct layout);
        *plan->layout = plan_layout(r, access);
    }
    plan->rule = apply_first_rule(&(struct choice){r, access, shape, plan});
    plan->bypasses_cache = access->op == OP_STORE && access->mode == STORE_BYPASSES_CACHE &&
                           plan->layout != NULL && !r->plan->needs_stacks &&
                           r->plan->used_lanes == WARP_SIZE;
}
