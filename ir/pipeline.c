/* The passes from a module's kernel to what the backend emits, in order, and their runner. */
#include <string.h>

#include "ir/analysis/divergence.h"
#include "ir/analysis/form.h"
#include "ir/passes/passes.h"

struct pass {
    const char *name;
    unsigned needs; /* the runner establishes these facts first */
    unsigned keeps; /* the facts that outlast a change */
    /* One of these is set. It returns whether it changed anything. */
    bool (*on_program)(struct ir_program *program);
    bool (*on_each)(struct ir_routine *routine);
    bool (*on_kernel)(struct ir_routine *routine);
    uint32_t only_with, not_with; /* specialisation flags */
    uint64_t skipped_by;
    bool is_wide_only; /* and not for the first tier */
};

#define OPTIONAL(id) .skipped_by = UINT64_C(1) << OPTIMISE_##id
#define WIDE .is_wide_only = true

/* clang-format off */
static const struct pass passes[] = {
    {"lower",        0,         0,         .on_program = ir_collect_functions},
    {"shared",       0,         0,         .on_program = ir_lay_out_shared},
    {"clusters",     0,         0,         .on_each = ir_add_cluster_ranks,
                     .only_with = SPECIALISE_CLUSTERS},
    {"contract",     IR_SSA,    IR_SSA,    .on_each = ir_contract_products},
    {"arrays",       IR_SSA,    IR_SSA,    .on_program = ir_tell_shared_arrays},
    {"specialise",   0,         IR_SSA,    .on_each = ir_specialise},
    {"slots",        IR_TIDY,   IR_TIDY,   .on_each = ir_promote_slots},
    {"inline",       IR_TIDY,   IR_TIDY,   .on_program = ir_inline_calls},
    {"accumulators", IR_TIDY,   0,         .on_each = ir_note_accumulator_uses,
                     .only_with = SPECIALISE_CHECK | SPECIALISE_CHECK_RACES},
    {"exits",        IR_SSA,    IR_SSA,    .on_program = ir_return_from_exits},
    {"frames",       IR_SSA,    IR_SSA,    .on_program = ir_lay_out_frames},

    {"variants",     IR_TIDY,   IR_TIDY,   .on_kernel = ir_fix_values, OPTIONAL(VARIANTS)},
    {"short-loops",  IR_TIDY,   IR_TIDY,   .on_each = ir_unroll_short_loops, OPTIONAL(SHORT_LOOPS), WIDE,
                                           .not_with = SPECIALISE_CHECK | SPECIALISE_COUNT},
    {"retests",      IR_TIDY,   IR_SSA,    .on_each = ir_skip_retests, OPTIONAL(RETESTS), WIDE},
    {"quotients",    IR_TIDY,   IR_SSA,    .on_each = ir_recover_quotients,
                     OPTIONAL(QUOTIENTS), WIDE},
    {"ranges",       IR_TIDY,   IR_SSA,    .on_each = ir_apply_ranges, OPTIONAL(RANGES), WIDE},
    {"snapshots",    IR_SSA,    IR_SSA,    .on_kernel = ir_read_snapshots},
    {"nans",         IR_TIDY,   IR_TIDY,   .on_each = ir_mend_nans},
    {"flush-mode",   IR_TIDY,   IR_TIDY,   .on_program = ir_choose_flush_mode,
                     OPTIONAL(FLUSH_MODE),
                     .not_with = SPECIALISE_CHECK | SPECIALISE_THREAD_FORM | SPECIALISE_DEBUG},
    {"math",         IR_TIDY,   IR_SSA,    .on_each = ir_expand_math,
                     .not_with = SPECIALISE_KEEP_MATH},
    {"small-tables", IR_TIDY,   IR_TIDY,   .on_each = ir_select_from_small_tables,
                     OPTIONAL(SMALL_TABLES), .not_with = SPECIALISE_DEBUG | SPECIALISE_CHECK},
    {"unread",       IR_TIDY,   IR_TIDY,   .on_kernel = ir_drop_unread_values, OPTIONAL(UNREAD), WIDE,
                                           .not_with = SPECIALISE_CHECK},
    {"flatten",      IR_TIDY,   IR_TIDY,   .on_each = ir_flatten_short_branches,
                     OPTIONAL(FLATTEN), .not_with = SPECIALISE_DEBUG},
    {"peel",         IR_TIDY,   IR_TIDY,   .on_kernel = ir_peel_cut_warps, OPTIONAL(PEEL), WIDE,
                                           .not_with = SPECIALISE_CHECK | SPECIALISE_COUNT},
    {"flags",        IR_TIDY,   IR_SSA,    .on_each = ir_turn_flags_into_predicates,
                     OPTIONAL(FLAGS), WIDE},
    /* No later pass may need IR_TIDY, which would join the blocks that these two make. */
    {"barriers",     IR_TIDY,   IR_SSA,    .on_each = ir_split_at_barriers},
    {"returns",      IR_SSA,    IR_SSA,    .on_each = ir_unify_returns},
    /* The checker and shuffled schedules are meant to show the race that this hides. */
    {"readers",      IR_ORDER,  IR_LOOPS,  .on_program = ir_yield_to_readers,
                     .not_with = SPECIALISE_CHECK | SPECIALISE_SHUFFLED | SPECIALISE_COUNT_ACCESSES},
    {"ticks",        IR_ORDER,  IR_ORDER,  .on_each = ir_add_ticks,
                     .only_with = SPECIALISE_TIME_LIMIT},
    {"pauses",       IR_ORDER,  IR_ORDER,  .on_program = ir_pause_in_wait_loops},
    {"sink",         IR_SHAPES, IR_SSA,    .on_each = ir_sink_addresses, OPTIONAL(SINK), WIDE},
    {"probes",       IR_ORDER,  IR_ORDER,  .on_each = ir_nest_probes, OPTIONAL(PROBES), WIDE,
                     .not_with = SPECIALISE_CHECK | SPECIALISE_SHUFFLED},
    /* The checker and shuffled schedules must see a kernel's lanes as they are. */
    {"rounds",       IR_SHAPES, IR_SHAPES, .on_program = ir_wait_in_rounds,
                     OPTIONAL(ROUNDS), WIDE, .not_with = SPECIALISE_CHECK | SPECIALISE_SHUFFLED},
    {"form",         IR_SHAPES, IR_SHAPES, .on_program = ir_require_wide_form, WIDE},

    {"reroll",       IR_SHAPES, IR_SSA,    .on_each = ir_reroll_loops, OPTIONAL(REROLL), WIDE,
                                           .not_with = SPECIALISE_CHECK},
    {"regroup",      IR_SHAPES, IR_SSA,    .on_each = ir_regroup_lanes, OPTIONAL(REGROUP), WIDE,
                     .not_with = SPECIALISE_COUNT_ACCESSES},
    {"idle-sources", IR_SHAPES, IR_ORDER,  .on_each = ir_zero_idle_sources, WIDE},
    {"interleave",   IR_SHAPES, IR_LOOPS,  .on_kernel = ir_interleave_warps,
                     OPTIONAL(INTERLEAVE), WIDE},
    {"merge",        IR_SHAPES, IR_ORDER,  .on_each = ir_merge_accesses,
                     OPTIONAL(MERGE), WIDE, .not_with = SPECIALISE_CHECK},
    {"offsets",      IR_SHAPES, IR_ORDER,  .on_each = ir_gather_offsets, OPTIONAL(OFFSETS), WIDE},
    {"bypass",       IR_SHAPES, IR_SHAPES, .on_kernel = ir_bypass_cache, OPTIONAL(BYPASS), WIDE,
                     .only_with = SPECIALISE_HUGE_GRID, .not_with = SPECIALISE_CHECK},
    {"rows",         IR_SHAPES, IR_SHAPES, .on_kernel = ir_walk_by_rows, OPTIONAL(ROWS), WIDE},
    {"columns",      IR_SHAPES, IR_SHAPES, .on_kernel = ir_walk_by_columns,
                     OPTIONAL(COLUMNS), WIDE},
    {"prefetch",     IR_SHAPES, IR_ORDER,  .on_kernel = ir_prefetch, OPTIONAL(PREFETCH), WIDE},

    {"steps",        IR_ORDER,  IR_ORDER,  .on_program = ir_add_steps},
    {"checks",       IR_ORDER,  IR_ORDER,  .on_program = ir_add_checks,
                     .only_with = SPECIALISE_CHECK},
    {"taints",       IR_ORDER,  IR_ORDER,  .on_each = ir_add_taints,
                     .only_with = SPECIALISE_CHECK | SPECIALISE_CHECK_TAINTS},
    {"windows",      IR_ORDER,  IR_ORDER,  .on_program = ir_lower_windows},
    {"repeats",      IR_ORDER,  IR_ORDER,  .on_each = ir_drop_repeats, OPTIONAL(REPEATS),
                     .only_with = SPECIALISE_FIRST_TIER, .not_with = SPECIALISE_CHECK},
};
/* clang-format on */

static void verify_if_asked(const struct ir_routine *routine, const char *step) {
    if (ir_has_flag(routine->program, SPECIALISE_VERIFY))
        ir_verify(routine->function, routine->facts, step);
}

void ir_establish(struct ir_routine *routine, unsigned facts) {
    static const struct {
        const char *name;
        unsigned leaves;
        void (*run)(struct ir_function *function);
    } steps[] = {{"ssa", IR_SSA, ir_build_ssa},
                 {"simplify", IR_TIDY, ir_simplify},
                 {"loops", IR_LOOPS, ir_close_loops},
                 {"order", IR_ORDER, ir_order_blocks}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (!ir_includes(facts, steps[i].leaves) || ir_includes(routine->facts, steps[i].leaves))
            continue;
        steps[i].run(routine->function);
        routine->facts = steps[i].leaves;
        verify_if_asked(routine, steps[i].name);
    }
    if (ir_includes(facts, IR_SHAPES) && !ir_includes(routine->facts, IR_SHAPES)) {
        routine->divergence = ir_find_divergence(routine->function, routine->program->width);
        routine->facts |= IR_SHAPES;
    }
}

static bool is_wanted(const struct ir_program *program, const struct pass *pass) {
    const struct specialisation *given = &program->specialisation;
    bool is_wide = program->width > 1 && !ir_has_flag(program, SPECIALISE_FIRST_TIER);
    return ir_includes(given->flags, pass->only_with) && (given->flags & pass->not_with) == 0 &&
           (given->skipped & pass->skipped_by) == 0 && (!pass->is_wide_only || is_wide);
}

static void run_pass(struct ir_program *program, const struct pass *pass) {
    IR_FOR_EACH_ROUTINE (routine, program)
        ir_establish(routine, pass->needs);
    bool has_changed_all = pass->on_program != NULL && pass->on_program(program);
    IR_FOR_EACH_ROUTINE (routine, program) {
        if (has_changed_all || (pass->on_each != NULL && pass->on_each(routine)) ||
            (pass->on_kernel != NULL && routine->index == 0 && pass->on_kernel(routine)))
            routine->facts &= pass->keeps;
        verify_if_asked(routine, pass->name);
    }
}

void ir_start_program(struct ir_program *program, const struct ir_symbol *kernel) {
    *program = (struct ir_program){.arena = program->arena,
                                   .module = program->module,
                                   .specialisation = program->specialisation};
    bool is_narrow = ir_has_flag(program, SPECIALISE_THREAD_FORM | SPECIALISE_DEBUG);
    program->width = is_narrow ? 1 : WARP_SIZE;
    ir_add_routine(program, kernel);
}

static uint32_t find_pass(struct arena *arena, const char *name) {
    char names[COUNT_OF(passes) * 16] = "";
    for (uint32_t i = 0, used = 0; i < COUNT_OF(passes); i++) {
        if (strcmp(passes[i].name, name) == 0)
            return i;
        used += (uint32_t)snprintf(names + used, sizeof names - used, " %.14s", passes[i].name);
    }
    fail(arena->failure, DIAGNOSTIC_UNSUPPORTED, "'%.64s' is no pass; these are:%s", name, names);
}

void ir_run_passes(struct ir_program *program, const char *last) {
    uint32_t end = last != NULL ? find_pass(program->arena, last) : COUNT_OF(passes) - 1;
    while (program->next_pass <= end) {
        const struct pass *pass = &passes[program->next_pass++];
        if (is_wanted(program, pass))
            run_pass(program, pass);
    }
}

struct ir_program *ir_load_program(struct arena *arena, const struct ir_module *module,
                                   const struct ir_symbol *kernel,
                                   const struct specialisation *specialisation) {
    struct ir_program *program = ARENA_NEW(arena, struct ir_program);
    *program =
        (struct ir_program){.arena = arena, .module = module, .specialisation = *specialisation};
    ir_start_program(program, kernel);
    ir_run_passes(program, "frames");
    return program;
}

void ir_schedule_program(struct ir_program *program, bool expands_math) {
    program->specialisation.flags |= expands_math ? 0 : SPECIALISE_KEEP_MATH;
    ir_run_passes(program, NULL);
    IR_FOR_EACH_ROUTINE (routine, program) {
        ir_establish(routine, IR_SHAPES);
        ir_verify(routine->function, routine->facts, "the last pass");
    }
}
