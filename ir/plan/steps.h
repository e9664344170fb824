/* The steps of planning, which ir/plan/plan.c takes in this order. */
#ifndef HEDDLE_IR_PLAN_STEPS_H
#define HEDDLE_IR_PLAN_STEPS_H

#include "ir/flow.h"
#include "ir/plan/plan.h"

/* False, with no regions, if the kernel's barriers are not all plain ones of the whole block. */
bool plan_regions(struct routine_plan *r);
void plan_carried_values(struct routine_plan *r);
/* Plans a group that starts at `first`, if there is one. */
void plan_group(struct routine_plan *r, const struct ir_value *first);
void plan_access(struct routine_plan *r, const struct ir_value *access);
void plan_records(struct routine_plan *r);
void plan_columns(struct routine_plan *r);
void plan_narrow_values(struct routine_plan *r);
void plan_chains(struct routine_plan *r);
void plan_solos(struct routine_plan *r);
void plan_guards(struct plan *plan);

struct layout plan_layout(const struct routine_plan *r, const struct ir_value *access);
struct cover plan_cover(const struct routine_plan *r, const struct ir_value *load);
struct address_plan plan_address(const struct routine_plan *r, const struct ir_value *access);

static inline bool plan_allows(const struct routine_plan *r, enum ir_optimisation rule) {
    return !ir_skips(r->plan->program, rule);
}

#endif
