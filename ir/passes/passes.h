/* The passes, each described in its own file. ir/pipeline.c says what each needs and keeps. */
#ifndef HEDDLE_IR_PASSES_PASSES_H
#define HEDDLE_IR_PASSES_PASSES_H

#include "ir/builder.h"
#include "ir/flow.h"
#include "ir/program.h"

bool ir_collect_functions(struct ir_program *program);
bool ir_lay_out_shared(struct ir_program *program);
bool ir_add_cluster_ranks(struct ir_routine *routine);
bool ir_contract_products(struct ir_routine *routine);
bool ir_tell_shared_arrays(struct ir_program *program);
bool ir_specialise(struct ir_routine *routine);
bool ir_promote_slots(struct ir_routine *routine);
bool ir_inline_calls(struct ir_program *program);
bool ir_note_accumulator_uses(struct ir_routine *routine);
bool ir_return_from_exits(struct ir_program *program);
bool ir_lay_out_frames(struct ir_program *program);
bool ir_fix_values(struct ir_routine *kernel);
bool ir_unroll_short_loops(struct ir_routine *routine);
bool ir_recover_quotients(struct ir_routine *routine);
bool ir_apply_ranges(struct ir_routine *routine);
bool ir_drop_unread_values(struct ir_routine *kernel);
bool ir_peel_cut_warps(struct ir_routine *kernel);
bool ir_read_snapshots(struct ir_routine *kernel);
bool ir_mend_nans(struct ir_routine *routine);
bool ir_choose_flush_mode(struct ir_program *program);
bool ir_expand_math(struct ir_routine *routine);
bool ir_select_from_small_tables(struct ir_routine *routine);
bool ir_turn_flags_into_predicates(struct ir_routine *routine);
bool ir_skip_retests(struct ir_routine *routine);
bool ir_flatten_short_branches(struct ir_routine *routine);
bool ir_split_at_barriers(struct ir_routine *routine);
bool ir_unify_returns(struct ir_routine *routine);
bool ir_yield_to_readers(struct ir_program *program);
bool ir_add_ticks(struct ir_routine *routine);
bool ir_sink_addresses(struct ir_routine *routine);
bool ir_nest_probes(struct ir_routine *routine);
bool ir_wait_in_rounds(struct ir_program *program);
bool ir_reroll_loops(struct ir_routine *routine);
bool ir_regroup_lanes(struct ir_routine *routine);
bool ir_zero_idle_sources(struct ir_routine *routine);
bool ir_add_steps(struct ir_program *program);
bool ir_interleave_warps(struct ir_routine *kernel);
bool ir_gather_offsets(struct ir_routine *routine);
bool ir_merge_accesses(struct ir_routine *routine);
bool ir_bypass_cache(struct ir_routine *kernel);
bool ir_walk_by_rows(struct ir_routine *kernel);
bool ir_walk_by_columns(struct ir_routine *kernel);
bool ir_prefetch(struct ir_routine *kernel);
bool ir_add_checks(struct ir_program *program);
bool ir_add_taints(struct ir_routine *routine);
bool ir_drop_repeats(struct ir_routine *routine);
bool ir_lower_windows(struct ir_program *program);

/* These four establish facts. */
void ir_build_ssa(struct ir_function *function);
void ir_simplify(struct ir_function *function);
void ir_close_loops(struct ir_function *function);
void ir_order_blocks(struct ir_function *function);

struct ir_routine *ir_add_routine(struct ir_program *program, const struct ir_symbol *symbol);
void ir_make_reducible(struct ir_function *function);
void ir_remove_dead_values(struct ir_function *function);

/* For a pass that moves edges. The first assigns a value to a new variable, and the second frees a
 * block of its phis. The last restores SSA, also where a value no longer dominates a use. */
uint32_t ir_keep_in_variable(struct ir_function *function, struct ir_value *value);
void ir_phis_to_variables(struct ir_function *function, struct ir_block *block);
void ir_mend_ssa(struct ir_function *function);
/* The first of `region` has no phis, and is the only way into it. Returns that block's copy, to
 * which no edge leads yet. The copies leave by the same edges, and one back to the first counts as
 * such. */
struct ir_block *ir_copy_region(struct ir_function *function, ir_block_list region);

/* Whether the block ends in a fault, so that no thread gets past it. */
bool ir_is_dead_end(const struct ir_block *block);

#endif
