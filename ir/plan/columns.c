/* Where a warp walks down a column in block after block (ir/passes/rows.c), each lane would visit
 * its cache line once for each block, and lines a power of two apart push each other out. So a load
 * takes four columns at once, and keeps the other three for the blocks that follow.
 *
 * Those blocks may then miss what another block has stored since, as they may on a GPU. They must
 * see their own stores, so each store before such a load drops the columns that it may touch. */
#include "ir/analysis/strides.h"
#include "ir/plan/steps.h"

static bool has_plain_address(const struct routine_plan *r, const struct ir_value *access) {
    const struct shape *shape = ir_shape_of(r->divergence, access->operands[0]);
    return shape->kind == SHAPE_LINEAR && shape->pieces == 1 && access->space == SPACE_GLOBAL;
}

static bool walks_column(const struct routine_plan *r, const struct ir_value *load) {
    const struct access_plan *plan = r->values[load->id].access;
    int64_t stride;
    return load->op == OP_LOAD && load->type == I32 && load->count == 1 &&
           has_plain_address(r, load) && plan->full == METHOD_RUNS && !plan->layout->is_compact &&
           shape_has_stride(ir_shape_of(r->divergence, load->operands[0]), I64, &stride) &&
           stride > 0 && stride <= INT32_MAX && stride % (KEPT_COLUMNS * sizeof(uint32_t)) == 0 &&
           ir_step_to_block(load, r->plan->program->row_period) == sizeof(uint32_t);
}

/* Whether a block could learn that another has stored, or might store where nothing tests for it.
 */
static bool needs_fresh_loads(const struct routine_plan *r) {
    IR_FOR_EACH_BLOCK (block, r->function) {
        IR_FOR_EACH_VALUE (value, block) {
            bool is_tested_store = value->op == OP_STORE && has_plain_address(r, value) &&
                                   r->values[value->id].access->full != METHOD_GROUPED;
            if (block->loop != NULL || value->order != ORDER_WEAK ||
                (ir_has_effect(value, E_WRITES) && !is_tested_store && value->op != OP_PREFETCH &&
                 value->op != OP_FAULT_IF))
                return true;
        }
    }
    return false;
}

void plan_columns(struct routine_plan *r) {
    struct plan *plan = r->plan;
    if (r != plan->routines || !plan->runs_by_rows || plan->program->row_period == 0 ||
        !plan_allows(r, OPTIMISE_KEPT_COLUMNS) || needs_fresh_loads(r))
        return;
    IR_FOR_EACH_BLOCK (block, r->function) {
        IR_FOR_EACH_VALUE (value, block) {
            if (plan->column_load_count == MOST_COLUMN_LOADS || !walks_column(r, value))
                continue;
            r->values[value->id].access->full = METHOD_COLUMNS;
            r->values[value->id].access->rule = "kept-columns";
            plan->column_loads[plan->column_load_count++] = value;
        }
    }
}
