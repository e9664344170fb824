/* The plan as `heddle ir` prints it, with the numbers of the listing above it. */
#include "ir/plan/steps.h"

#define AS_TEXT(id, text) text,
static const char *const methods[] = {ACCESS_METHODS(AS_TEXT)};

static void print_access(FILE *output, const struct ir_value *access,
                         const struct access_plan *plan) {
    const char *verb = access->op == OP_LOAD ? "reads" : "writes";
    fprintf(output, "    line %u %s", access->location.line,
            access->op == OP_ATOMIC ? "updates" : verb);
    if (access->operands[0]->op != OP_CONSTANT)
        fprintf(output, " at %%%u", access->operands[0]->id);
    fprintf(output, ": %s%s", plan->bypasses_cache ? "past the cache, or " : "",
            methods[plan->full]);
    if (plan->partial != plan->full)
        fprintf(output, "; with idle lanes, %s", methods[plan->partial]);
    fprintf(output, " [%s]\n", plan->rule);
    const struct guard_plan *guard = &plan->guard;
    if (guard->doubt != 0 || guard->tests_alignment || guard->range_of != NULL)
        fprintf(output, "      after a test of%s%s%s\n", guard->doubt != 0 ? " [parameter]" : "",
                guard->tests_alignment ? " [alignment]" : "",
                guard->range_of != NULL ? " [range]" : "");
}

static void print_block(FILE *output, const struct routine_plan *r, const struct ir_block *block) {
    const struct block_plan *own = &r->blocks[block->index];
    fprintf(output, "  in b%u", block->index);
    if (own->starts_region != 0)
        fprintf(output, ", which starts region %u", own->starts_region);
    if (ir_is_loop_header(block))
        fprintf(output, ", which repeats at width %u", own->width.lanes);
    if (own->lanes != UINT32_MAX)
        fprintf(output, ", for lanes %#x", own->lanes);
    if (own->solo_join != NULL)
        fprintf(output, ", after which each lane may run alone until b%u", own->solo_join->index);
    fputc('\n', output);
    IR_FOR_EACH_VALUE (value, block) {
        const struct value_plan *plan = &r->values[value->id];
        if (plan->last_fused != NULL)
            fprintf(output, "    %%%u to %%%u are %s\n", value->id, plan->last_fused->id,
                    plan->is_rolled ? "rolled" : "fused");
        if (ir_is_access(value) && value->space != SPACE_PARAMETER)
            print_access(output, value, plan->access);
        if (plan->has_scalar_tests)
            fprintf(output, "    %%%u has scalar tests\n", value->id);
        if (plan->pairs_chunks)
            fprintf(output, "    %%%u takes its vectors in pairs\n", value->id);
        if (plan->starts_stretch)
            fprintf(output, "    %%%u starts another stretch of its chain\n", value->id);
        if (plan->outlives_turn)
            fprintf(output, "    %%%u is kept for each gang%s\n", value->id,
                    plan->is_kept_as_bits ? ", as bits" : "");
    }
}

void print_plan(FILE *output, const struct plan *plan) {
    fprintf(output, "\nplan: gangs of %u", plan->gang.lanes);
    if (plan->gang.lanes > 1)
        fprintf(output, " in %u vectors", plan->gang.chunk_count);
    fprintf(output, ", %s%s", plan->needs_stacks ? "a stack for each" : "no stacks",
            plan->runs_by_rows ? ", by rows" : "");
    if (plan->routines[0].regions.count > 0)
        fprintf(output, ", %u regions", plan->routines[0].regions.count);
    if (plan->skips_barriers)
        fputs(", no barriers", output);
    if (plan->used_lanes < WARP_SIZE)
        fprintf(output, ", %u lanes in use", plan->used_lanes);
    if (plan->program->uses_flush_mode)
        fputs(", in flush mode", output);
    if (plan->team_size > 1)
        fprintf(output, ", teams of %u blocks", plan->team_size);
    fprintf(output, "\nunroll budget: %u of %d used in loops, %u of %d elsewhere\n",
            plan->unrolled_used[1], MOST_UNROLLED_IN_LOOPS, plan->unrolled_used[0],
            MOST_UNROLLED_ELSEWHERE);
    IR_FOR_EACH_ROUTINE (routine, plan->program) {
        fprintf(output, "for %s\n", routine->function->symbol->name);
        IR_FOR_EACH_BLOCK (block, routine->function)
            print_block(output, &plan->routines[routine->index], block);
    }
}
