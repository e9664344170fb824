/* Lets warps take turns in loops that stride through global memory.
 *
 * In `for (i = thread; i < n; i += stride)` one warp alone touches a cache line or two in each
 * stride. With a yield at the back edge, the block as a whole walks through memory in order. Each
 * thread keeps its own order, so any such yield is safe. */
#include "ir/analysis/strides.h"
#include "ir/passes/passes.h"

/* Each turn saves and restores what the loop carries. One that carries as much as a float4 goes on
 * until it has moved several times that, though the block then walks as many streams. */
enum { HEAVY_BYTES = 16, MOVED_PER_CARRIED = 4, LONGEST_TURN = 4 /* iterations */ };

struct loop_survey {
    enum stride longest;
    uint32_t moved, carried; /* by a thread in each iteration, in bytes */
    bool refuses; /* it has a barrier, where warps take turns already, or an inner loop */
};

static struct loop_survey *survey_loops(const struct ir_function *function,
                                        const struct ir_divergence *divergence) {
    struct loop_survey *by_header =
        ARENA_ARRAY(function->arena, struct loop_survey, function->blocks.count);
    IR_FOR_EACH_BLOCK (block, function) {
        if (block->loop == NULL)
            continue;
        if (block->loop->parent != NULL)
            by_header[block->loop->parent->header->index].refuses = true;
        struct loop_survey *survey = &by_header[block->loop->header->index];
        IR_FOR_EACH_VALUE (value, block) {
            enum stride stride = ir_stride_of(divergence, value);
            survey->longest = MAX_OF(survey->longest, stride);
            survey->moved += stride != STRIDE_NONE ? ir_access_size(value) : 0;
            if (value->op == OP_PHI && ir_is_loop_header(block) &&
                ir_shape_of(divergence, value)->kind == SHAPE_VARYING)
                survey->carried += value->type / 8;
            survey->refuses |= value->op == OP_BARRIER;
        }
    }
    return by_header;
}

/* Only the copies that pass the yield are saved, and not the values of each iteration. */
static void carry_copies(const struct ir_routine *kernel, const struct ir_block *header,
                         struct ir_block *yields, struct ir_block *latch) {
    uint32_t back = ir_predecessor_index(header, latch);
    IR_FOR_EACH_PHI (phi, header) {
        struct ir_value *next = phi->operands[back];
        if (next->op == OP_ADD || ir_shape_of(kernel->divergence, phi)->kind != SHAPE_VARYING)
            continue;
        struct ir_value *copy = ir_phi_new(kernel->function, yields, phi->type);
        copy->operands[0] = next;
        phi->operands[back] = ir_phi_new(kernel->function, latch, phi->type);
        phi->operands[back]->operands[0] = next;
        phi->operands[back]->operands[1] = copy;
    }
}

static void add_yield(const struct ir_routine *kernel, const struct ir_loop *loop,
                      const struct loop_survey *survey) {
    struct ir_function *function = kernel->function;
    struct ir_block *end = ir_latch_of(loop);
    uint32_t back = ir_predecessor_index(loop->header, end), iterations = 1;
    while (survey->carried >= HEAVY_BYTES && iterations < LONGEST_TURN &&
           iterations * survey->moved < MOVED_PER_CARRIED * survey->carried)
        iterations *= 2;
    struct ir_builder b = {function, end, NULL, end->last->location};
    struct ir_block *latch = ir_split_block(function, end->last), *resumes = latch;
    if (iterations > 1) {
        struct ir_block *yields = ir_block_new(function);
        struct ir_value *count = ir_phi_new(function, loop->header, I32);
        struct ir_value *next = ir_binary_constant(&b, OP_ADD, count, 1);
        count->operands[1 - back] = ir_constant(&b, I32, 0);
        count->operands[back] = next;
        struct ir_value *phase = ir_binary_constant(&b, OP_UREM, next, iterations);
        ir_branch(&b, ir_compare_constant(&b, CMP_EQ, phase, 0), yields, latch);
        b.block = resumes = ir_block_new(function);
        ir_jump(&b, latch);
        carry_copies(kernel, loop->header, yields, latch);
        b.block = yields;
    }
    IR_EMIT(&b, .op = OP_YIELD);
    ir_jump(&b, resumes);
}

bool ir_interleave_warps(struct ir_routine *kernel) {
    struct ir_program *program = kernel->program;
    struct ir_function *function = kernel->function;
    const struct loop_survey *surveys = survey_loops(function, kernel->divergence);
    bool can_team_up = ir_blocks_have_no_state(function) && !ir_skips(program, OPTIMISE_TEAMS);
    bool changed = false;
    bool is_one_warp = ir_block_threads(program) != 0 && ir_block_threads(program) <= WARP_SIZE;
    for (uint32_t index = 0, count = function->blocks.count; index < count; index++) {
        bool teams_up = can_team_up && surveys[index].longest == STRIDE_GRID;
        if (surveys[index].refuses || surveys[index].longest < STRIDE_LONG ||
            (is_one_warp && !teams_up))
            continue;
        program->strides_by_grid |= teams_up;
        add_yield(kernel, function->blocks.items[index]->loop, &surveys[index]);
        changed = true;
    }
    return changed;
}
