/* A kernel's entry: the loops over blocks and gangs that surround its body. */
#include "backend/emit/control.h"
#include "backend/emit/operations.h"

enum { LONGEST_ROW = 128, LEAST_PERIODS_IN_ROW = 32 };

static LLVMValueRef block_threads(struct emitter *e) {
    LLVMValueRef threads = word(e, MAX_OF(ir_block_threads(e->program), 1));
    for (size_t axis = 0; ir_block_threads(e->program) == 0 && axis < 3; axis++) {
        size_t offset = offsetof(struct launch_state, block_size) + axis * sizeof(uint32_t);
        threads = binary(e, LLVMMul, threads, launch_field(e, offset, e->i32));
    }
    return threads;
}

/* The last gang of a block may have fewer threads than lanes. */
static LLVMValueRef lanes_with_threads(struct emitter *e) {
    uint32_t known = ir_block_threads(e->program), width = e->plan->gang.lanes;
    if (width == 1 || (known != 0 && known % width == 0))
        return word(e, (uint32_t)ir_low_bits(width));
    if (known != 0 && known < width)
        return word(e, (uint32_t)ir_low_bits(known));
    LLVMValueRef idle =
        intrinsic(e, "llvm.usub.sat",
                  VALUES(binary_constant(e, LLVMAdd, e->first_thread, width), block_threads(e)));
    return binary(e, LLVMLShr, word(e, UINT32_MAX), idle);
}

static void publish(struct emitter *e, size_t offset, LLVMValueRef value) {
    LLVMSetVolatile(LLVMBuildStore(e->b, value, byte_offset(e, e->gang, (int64_t)offset)), true);
}

void locate_gang(struct emitter *e, LLVMValueRef gang_index) {
    const struct ir_program *program = e->program;
    e->first_thread = binary_constant(e, LLVMMul, gang_index, program->width);
    e->entry_mask = lanes_with_threads(e);
    if (has_regions(e))
        e->local = element_pointer(e, LLVMArrayType2(integer_type(e, 8), program->local_size),
                                   gang_field(e, offsetof(struct gang, local), e->pointer),
                                   e->first_thread);
}

void publish_gang(struct emitter *e) {
    if (e->plan->leaves_kernel)
        publish(e, offsetof(struct gang, first_thread), e->first_thread);
    if (e->program->routines.count > 1 || ir_has_flag(e->program, SPECIALISE_CHECK))
        publish(e, offsetof(struct gang, local), e->local);
}

struct counted_loop {
    LLVMBasicBlockRef top;
    LLVMValueRef slot, index;
};

static struct counted_loop begin_counting(struct emitter *e, const char *name, LLVMValueRef first) {
    struct counted_loop loop = {new_block(e, name), new_slot(e, e->i32), NULL};
    write_slot(e, loop.slot, first);
    jump_and_enter(e, loop.top, loop.top);
    loop.index = read_slot(e, loop.slot);
    return loop;
}

static void end_counting(struct emitter *e, struct counted_loop loop, uint32_t step,
                         LLVMValueRef end) {
    LLVMValueRef next = LLVMBuildNUWAdd(e->b, loop.index, word(e, step), "");
    write_slot(e, loop.slot, next);
    LLVMBasicBlockRef done = new_block(e, "counted");
    branch(e, LLVMBuildICmp(e->b, LLVMIntULT, next, end, ""), EITHER, loop.top, done);
    enter_block(e, done);
}

/* With `end_x`, each gang runs in the blocks up to there before the next gang runs in any. */
static void emit_gang_loop(struct emitter *e, LLVMValueRef gang_count, LLVMValueRef end_x) {
    struct counted_loop gangs = begin_counting(e, "each_gang", word(e, 0)), blocks = {0};
    struct counted_loop phases = {.index = e->block_index[0]};
    uint32_t period = end_x != NULL ? MAX_OF(e->program->row_period, 1) : 1;
    LLVMValueRef end_phase = binary_constant(e, LLVMAdd, phases.index, period);
    locate_gang(e, gangs.index);
    publish_gang(e);
    if (period > 1)
        phases = begin_counting(e, "each_phase", phases.index);
    if (end_x != NULL) {
        blocks = begin_counting(e, "along_row", phases.index);
        e->block_index[0] = blocks.index;
        publish(e, offsetof(struct gang, block_index), blocks.index);
    }
    e->gang_done = new_block(e, "gang_done");
    emit_body(e);
    enter_block(e, e->gang_done);
    if (end_x != NULL)
        end_counting(e, blocks, period, end_x);
    if (period > 1)
        end_counting(e, phases, 1, intrinsic(e, "llvm.umin", VALUES(end_phase, end_x)));
    end_counting(e, gangs, 1, gang_count);
}

void publish_block(struct emitter *e) {
    for (size_t axis = 0; axis < 3; axis++)
        publish(e, offsetof(struct gang, block_index) + axis * sizeof(uint32_t),
                e->block_index[axis]);
}

/* Slots for the blocks that are yet to run. */
struct block_range {
    LLVMValueRef count, first[3];
};

/* Makes the first of them the current block; x moves fastest. */
static void take_block(struct emitter *e, const struct block_range *range) {
    write_slot(e, range->count, binary_constant(e, LLVMSub, read_slot(e, range->count), 1));
    LLVMValueRef carry = word(e, 1);
    for (size_t axis = 0; axis < 3; axis++) {
        size_t offset = offsetof(struct launch_state, grid_size) + axis * sizeof(uint32_t);
        e->block_index[axis] = read_slot(e, range->first[axis]);
        LLVMValueRef next = binary(e, LLVMAdd, e->block_index[axis], carry);
        LLVMValueRef wraps =
            LLVMBuildICmp(e->b, LLVMIntEQ, next, launch_field(e, offset, e->i32), "");
        write_slot(e, range->first[axis], choose(e, wraps, word(e, 0), next));
        carry = resize(e, wraps, 32, false);
    }
}

static LLVMValueRef has_blocks(struct emitter *e, const struct block_range *range) {
    return compare_constant(e, LLVMIntNE, read_slot(e, range->count), 0);
}

/* Takes blocks that lie side by side, and returns the x index after the last. */
static LLVMValueRef take_row(struct emitter *e, const struct block_range *range) {
    LLVMValueRef first = read_slot(e, range->first[0]), remaining = read_slot(e, range->count);
    LLVMValueRef room = binary(
        e, LLVMSub, launch_field(e, offsetof(struct launch_state, grid_size), e->i32), first);
    LLVMValueRef count = intrinsic(e, "llvm.umin", VALUES(resize(e, room, 64, false), remaining));
    uint32_t longest = MAX_OF(LONGEST_ROW, LEAST_PERIODS_IN_ROW * e->program->row_period);
    if (e->plan->runs_by_rows)
        count = intrinsic(e, "llvm.umin", VALUES(count, constant_like(count, longest)));
    LLVMValueRef others = binary_constant(e, LLVMSub, count, 1);
    LLVMValueRef last = binary(e, LLVMAdd, first, resize(e, others, 32, false));
    write_slot(e, range->count, binary(e, LLVMSub, remaining, others));
    write_slot(e, range->first[0], last);
    take_block(e, range);
    e->block_index[0] = first;
    return binary_constant(e, LLVMAdd, last, 1);
}

static void take_team(struct emitter *e, const struct block_range *range, LLVMValueRef all_gangs) {
    LLVMBasicBlockRef top = new_block(e, "each_member"), done = new_block(e, "team_formed");
    start_team(e);
    jump_and_enter(e, top, top);
    take_block(e, range);
    LLVMValueRef has_room = add_to_team(e, all_gangs);
    branch(e, binary(e, LLVMAnd, has_room, has_blocks(e, range)), EITHER, top, done);
    enter_block(e, done);
    switch_member(e, word(e, 0));
}

static void emit_gangs(struct emitter *e, LLVMValueRef gang_count, LLVMValueRef all_gangs) {
    if (has_regions(e))
        emit_regions(e, all_gangs);
    else
        emit_gang_loop(e, gang_count, NULL);
}

/* Only x changes from one block to the next, so what follows from y and z is worked out once. */
static void emit_row(struct emitter *e, LLVMValueRef gang_count, LLVMValueRef all_gangs,
                     LLVMValueRef end_x) {
    struct counted_loop blocks = begin_counting(e, "along_row", e->block_index[0]);
    e->block_index[0] = blocks.index;
    publish(e, offsetof(struct gang, block_index), blocks.index);
    emit_gangs(e, gang_count, all_gangs);
    end_counting(e, blocks, 1, end_x);
}

void emit_block_loop(struct emitter *e) {
    uint32_t width = e->plan->gang.lanes;
    LLVMValueRef first_local = e->local;
    struct block_range range = {.count = new_slot(e, e->i64)};
    write_slot(e, range.count, LLVMGetParam(e->function, 1));
    for (size_t axis = 0; axis < 3; axis++) {
        range.first[axis] = new_slot(e, e->i32);
        write_slot(e, range.first[axis], e->block_index[axis]);
    }
    LLVMValueRef gang_count = binary_constant(
        e, LLVMUDiv, binary_constant(e, LLVMAdd, block_threads(e), width - 1), width);
    LLVMValueRef all_gangs = !has_regions(e) ? NULL
                                             : binary(e, LLVMLShr, word(e, UINT32_MAX),
                                                      binary(e, LLVMSub, word(e, 32), gang_count));
    LLVMBasicBlockRef top = new_block(e, "each_block");
    jump_and_enter(e, top, top);
    LLVMBasicBlockRef done = enter_if(e, has_blocks(e, &range), LIKELY);
    LLVMValueRef end_x = NULL;
    if (e->plan->team_size > 1)
        take_team(e, &range, all_gangs);
    else
        end_x = take_row(e, &range);
    publish_block(e);
    if (e->plan->team_size > 1)
        emit_gangs(e, gang_count, all_gangs);
    else if (e->plan->runs_by_rows)
        emit_gang_loop(e, gang_count, end_x);
    else
        emit_row(e, gang_count, all_gangs, end_x);
    jump_and_enter(e, top, done);
    for (size_t axis = 0; axis < 3; axis++)
        e->block_index[axis] = read_slot(e, range.first[axis]);
    publish_block(e);
    publish(e, offsetof(struct gang, local), first_local);
    if (e->program->bypasses_cache && e->target->drain != NULL)
        call_intrinsic(e, e->target->drain, NULL, 0, NULL, 0);
    else if (e->program->bypasses_cache)
        LLVMBuildFence(e->b, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    LLVMBuildRetVoid(e->b);
}

void emit_one_gang(struct emitter *e) {
    e->entry_mask = lanes_with_threads(e);
    emit_body(e);
}
