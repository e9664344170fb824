/* Plans the kernel as a whole, and then each value in order, as budgets go to the first comers. */
#include "ir/analysis/takers.h"
#include "ir/plan/steps.h"
#include "ir/request.h"

enum { MOST_TEAM_BLOCKS = 32, MOST_TEAM_GANGS = 256 };

struct needs {
    bool has_barrier, has_yield, must_suspend, leaves_kernel;
};

static struct needs find_needs(const struct ir_program *program) {
    struct needs needs = {0};
    IR_FOR_EACH_ROUTINE (routine, program) {
        IR_FOR_EACH_BLOCK (block, routine->function) {
            IR_FOR_EACH_VALUE (value, block) {
                bool is_barrier = value->op == OP_BARRIER;
                needs.has_barrier |= is_barrier;
                needs.has_yield |= value->op == OP_YIELD;
                needs.must_suspend |= value->op == OP_PAUSE || value->op == OP_STEP ||
                                      (is_barrier && (routine->index > 0 || program->width == 1));
                needs.must_suspend |= value->op == OP_REQUEST && value->mode == REQUEST_GROUP_WAIT;
                needs.leaves_kernel |= value->op == OP_REQUEST || value->op == OP_CALL ||
                                       value->op == OP_BUILTIN || value->op == OP_TEXTURE ||
                                       value->op == OP_FAULT_IF;
            }
        }
    }
    needs.must_suspend |= ir_has_flag(program, SPECIALISE_SHUFFLED);
    return needs;
}

static void forget_regions(struct routine_plan *r) {
    r->regions.count = 0;
    IR_FOR_EACH_BLOCK (block, r->function)
        r->blocks[block->index].starts_region = r->blocks[block->index].region = 0;
}

static void plan_gangs(struct plan *plan) {
    const struct ir_program *program = plan->program;
    struct routine_plan *kernel = &plan->routines[0];
    struct needs needs = find_needs(program);
    plan->leaves_kernel = needs.leaves_kernel || ir_has_flag(program, SPECIALISE_CHECK);
    if (!(needs.has_barrier || needs.has_yield) || needs.must_suspend ||
        !plan_allows(kernel, OPTIMISE_REGIONS) || !plan_regions(kernel)) {
        plan->needs_stacks = needs.has_barrier || needs.must_suspend;
        plan->runs_by_rows = program->runs_by_rows && !plan->needs_stacks;
        return;
    }
    plan->local_gangs = ir_most_block_lanes(program) / WARP_SIZE;
    if (program->strides_by_grid && plan_allows(kernel, OPTIMISE_TEAMS))
        plan->team_size = MIN_OF(MOST_TEAM_BLOCKS, MOST_TEAM_GANGS / plan->local_gangs);
    plan->skips_barriers =
        plan->local_gangs * plan->team_size == 1 && plan_allows(kernel, OPTIMISE_LONE_WARP);
    if (plan->skips_barriers)
        forget_regions(kernel);
    else
        plan_carried_values(kernel);
}

static uint32_t count_used_lanes(const struct plan *plan) {
    uint32_t threads = ir_block_threads(plan->program);
    bool is_short = threads != 0 && threads < plan->gang.lanes &&
                    threads % plan->gang.chunk_length == 0 &&
                    plan_allows(plan->routines, OPTIMISE_SHORT_WARP);
    return is_short ? threads : WARP_SIZE;
}

/* A branch on the thread's index, such as `thread < 8`, keeps some lanes out in every warp. */
static uint32_t find_lanes(const struct routine_plan *r, const struct ir_block *block) {
    if (block->index == 0 || r->plan->gang.lanes == 1 || !plan_allows(r, OPTIMISE_KNOWN_LANES))
        return UINT32_MAX;
    const struct ir_block *above = block->dominator;
    uint32_t lanes = r->blocks[above->index].lanes, takers = 0;
    uint32_t warp_count = ir_most_block_lanes(r->plan->program) / WARP_SIZE;
    for (uint32_t warp = 0, own; warp < warp_count && (takers & lanes) != lanes; warp++) {
        if (block->predecessors.count != 1 ||
            !ir_find_takers(above, above->successors[0] != block, warp, &own))
            return lanes;
        takers |= own;
    }
    return (takers & lanes) != 0 ? takers & lanes : lanes;
}

static void start_routine(struct plan *plan, const struct ir_routine *routine) {
    const struct ir_function *function = routine->function;
    struct routine_plan *r = &plan->routines[routine->index];
    *r = (struct routine_plan){
        .plan = plan,
        .function = function,
        .divergence = routine->divergence,
        .guesses = ir_guess_strides(function, routine->divergence),
        .values = ARENA_ARRAY(function->arena, struct value_plan, function->value_count),
        .blocks = ARENA_ARRAY(function->arena, struct block_plan, function->blocks.count)};
    IR_FOR_EACH_BLOCK (block, function) {
        r->blocks[block->index].width = plan->gang;
        r->blocks[block->index].lanes = find_lanes(r, block);
        IR_FOR_EACH_VALUE (value, block) {
            for (uint32_t i = 0; i < value->operand_count; i++)
                r->values[value->operands[i]->id].use_count++;
            if (ir_is_access(value) || value->op == OP_PREFETCH)
                r->values[value->id].access = ARENA_NEW(function->arena, struct access_plan);
        }
    }
}

/* `i < n` holds in every lane if it holds in the last, and that is nearly always so. */
static bool has_scalar_tests(const struct routine_plan *r, const struct ir_value *value) {
    return value->op == OP_COMPARE && value->operands[0]->type != I1 && plan_is_varying(r, value) &&
           !plan_is_varying(r, value->operands[0]) && !plan_is_varying(r, value->operands[1]) &&
           plan_allows(r, OPTIMISE_GUARDS);
}

/* Vectors of one-bit lanes are slow to store, and to blend where paths join. */
static bool is_kept_as_bits(const struct routine_plan *r, const struct ir_value *value) {
    return value->type == I1 && (value->op == OP_PHI || r->values[value->id].outlives_turn) &&
           plan_is_varying(r, value) && plan_allows(r, OPTIMISE_KEPT_BITS);
}

static void plan_values(struct routine_plan *r) {
    IR_FOR_EACH_BLOCK (block, r->function) {
        IR_FOR_EACH_VALUE (value, block) {
            plan_group(r, value);
            if (ir_is_access(value))
                plan_access(r, value);
            else if (value->op == OP_PREFETCH)
                r->values[value->id].access->address = plan_address(r, value);
            r->values[value->id].has_scalar_tests = has_scalar_tests(r, value);
            r->values[value->id].is_kept_as_bits = is_kept_as_bits(r, value);
        }
    }
    plan_records(r);
    plan_columns(r);
    plan_narrow_values(r);
    plan_chains(r);
    plan_solos(r);
}

const struct plan *plan_program(const struct ir_program *program, struct plan_target target) {
    uint32_t chunk_length = MAX_OF(target.vector_bits / 32, WARP_SIZE / MOST_CHUNKS);
    struct plan *plan = ARENA_NEW(program->arena, struct plan);
    *plan = (struct plan){
        .program = program,
        .target = target,
        .routines = ARENA_ARRAY(program->arena, struct routine_plan, program->routines.count),
        .gang = {program->width, MAX_OF(program->width / chunk_length, 1), chunk_length},
        .local_gangs = 1,
        .team_size = 1};
    IR_FOR_EACH_ROUTINE (routine, program)
        start_routine(plan, routine);
    plan_gangs(plan);
    plan->used_lanes = count_used_lanes(plan);
    IR_FOR_EACH_ROUTINE (routine, program)
        plan_values(&plan->routines[routine->index]);
    plan_guards(plan);
    return plan;
}
