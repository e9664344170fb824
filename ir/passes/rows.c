/* Decides to run one row of several blocks before the next row of any, so that contiguous accesses
 * make one long run and not a short one for each row. The same order serves a kernel that walks
 * down the columns of a matrix: a warp then runs in the blocks that have the next columns, while
 * their cache lines are at hand. */
#include "ir/analysis/strides.h"
#include "ir/fold.h"
#include "ir/passes/passes.h"

bool ir_walk_by_rows(struct ir_routine *kernel) {
    bool has_run = false;
    IR_FOR_EACH_BLOCK (block, kernel->function) {
        IR_FOR_EACH_VALUE (value, block) {
            if (value->op != OP_LOAD && value->op != OP_STORE)
                continue;
            /* Neighbouring rows may share what these touch. */
            if (ir_shape_of(kernel->divergence, value->operands[0])->kind == SHAPE_VARYING)
                return false;
            has_run |= ir_is_contiguous_access(kernel->divergence, value);
        }
    }
    kernel->program->runs_by_rows =
        has_run && ir_block_has_rows(kernel->program) && ir_blocks_have_no_state(kernel->function);
    return kernel->program->runs_by_rows;
}

enum {
    LONGEST_PERIOD = 64,
    /* Nearer lanes share their lines with the warps that follow, or are prefetched. */
    LEAST_LANE_DISTANCE = 2 * CACHE_LINE,
    LONGEST_STEP = CACHE_LINE / 4,
};

static bool is_within(uint64_t distance, uint64_t bytes) {
    return distance + bytes <= 2 * bytes;
}

/* How many blocks later the access has moved on by a few bytes, or 0. */
static uint32_t period_of(const struct ir_divergence *divergence, const struct ir_value *access) {
    const struct ir_value *address = access->operands[0];
    const struct shape *shape = ir_shape_of(divergence, address);
    if (ir_has_window(access->space) || access->block->loop != NULL ||
        shape->kind != SHAPE_LINEAR ||
        is_within((uint64_t)shape_distance(shape, I64, 0, 1), LEAST_LANE_DISTANCE - 1))
        return 0;
    for (uint32_t period = 1; period <= LONGEST_PERIOD; period++) {
        uint64_t step = ir_step_to_block(access, period);
        if (step != 0 && is_within(step, LONGEST_STEP))
            return period;
    }
    return 0;
}

bool ir_walk_by_columns(struct ir_routine *kernel) {
    struct ir_program *program = kernel->program;
    if (!ir_blocks_have_no_state(kernel->function))
        return false;
    IR_FOR_EACH_BLOCK (block, kernel->function)
        IR_FOR_EACH_VALUE (value, block)
            if (program->row_period == 0 && (value->op == OP_LOAD || value->op == OP_STORE))
                program->row_period = period_of(kernel->divergence, value);
    program->runs_by_rows |= program->row_period != 0;
    return program->row_period != 0;
}
