/* The functions of a program: its entry, with the loops over blocks and gangs, and its callees. */
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <string.h>

#include "backend/emit/emitter.h"

enum { LARGEST_BLOCK = 1024, LONGEST_ROW = 128 };

void add_attribute(struct emitter *e, LLVMValueRef function, const char *name, const char *value) {
    LLVMAttributeRef attribute =
        value != NULL ? LLVMCreateStringAttribute(e->context, name, (unsigned)strlen(name), value,
                                                  (unsigned)strlen(value))
                      : LLVMCreateEnumAttribute(
                            e->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
}

void set_attributes(struct emitter *e, LLVMValueRef function) {
    add_attribute(e, function, "nounwind", NULL);
    add_attribute(e, function, "null_pointer_is_valid", NULL); /* such an access must fault */
    add_attribute(e, function, "prefer-vector-width", "512");
    add_attribute(e, function, "warn-stack-size", "1"); /* the warning tells the frame's size */
}

/* The suffix keeps a user's `memcpy` or `fma` apart from the C library's, and lets debuggers
 * demangle the name all the same. */
const char *emitted_name(struct arena *arena, const struct ir_symbol *symbol) {
    size_t size = strlen(symbol->name) + sizeof ".kernel";
    char *name = arena_allocate(arena, size, 1);
    snprintf(name, size, "%s.%s", symbol->name,
             symbol->kind == SYMBOL_KERNEL ? "kernel" : "device");
    if (strncmp(name, "llvm.", 5) == 0)
        name[4] = '_';
    return name;
}

static LLVMValueRef declare(struct emitter *e, const struct ir_routine *routine) {
    LLVMTypeRef parameters[] = {e->pointer, routine->index == 0 ? e->i64 : e->i32, e->pointer};
    uint32_t count = routine->index > 0 ? 3 : 1 + e->result->runs_blocks;
    const char *name = emitted_name(e->arena, routine->function->symbol);
    LLVMValueRef function = LLVMAddFunction(
        e->module, name,
        LLVMFunctionType(LLVMVoidTypeInContext(e->context), parameters, count, false));
    if (routine->index > 0)
        LLVMSetLinkage(function, LLVMInternalLinkage);
    set_attributes(e, function);
    return function;
}

static void start_function(struct emitter *e, const struct ir_routine *routine) {
    const struct ir_function *function = routine->function;
    e->routine = routine;
    e->function = e->routines[routine->index];
    e->gang = LLVMGetParam(e->function, 0);
    e->values = ARENA_ARRAY(e->arena, struct value_state, function->value_count);
    e->blocks = ARENA_ARRAY(e->arena, struct block_state, function->blocks.count);
    e->guesses = ir_guess_strides(function, routine->divergence);
    e->lane_arrays.count = 0;
    e->fragment_buffers.count = 0;
    e->call_words = NULL;
    e->gang_done = NULL;
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            for (uint32_t i = 0; i < value->operand_count; i++)
                e->values[value->operands[i]->id].use_count++;

    LLVMPositionBuilderAtEnd(e->prelude, new_block(e, "prelude"));
    LLVMBasicBlockRef start = new_block(e, "start");
    LLVMPositionBuilderBefore(e->prelude, LLVMBuildBr(e->prelude, start));
    LLVMPositionBuilderAtEnd(e->b, start);
    describe_function(e);
    e->local = gang_field(e, offsetof(struct gang, local), e->pointer);
    e->first_thread = gang_field(e, offsetof(struct gang, first_thread), e->i32);
    for (size_t axis = 0; axis < 3; axis++)
        e->block_index[axis] =
            gang_field(e, offsetof(struct gang, block_index) + axis * sizeof(uint32_t), e->i32);
}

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
    uint32_t known = ir_block_threads(e->program);
    if (e->program->width == 1 || (known != 0 && known % GANG_WIDTH == 0))
        return word(e, (uint32_t)ir_low_bits(e->program->width));
    if (known != 0 && known < GANG_WIDTH)
        return word(e, (uint32_t)ir_low_bits(known));
    LLVMValueRef idle = intrinsic(
        e, "llvm.usub.sat",
        VALUES(binary_constant(e, LLVMAdd, e->first_thread, GANG_WIDTH), block_threads(e)));
    return binary(e, LLVMLShr, word(e, UINT32_MAX), idle);
}

static void publish(struct emitter *e, size_t offset, LLVMValueRef value) {
    LLVMSetVolatile(LLVMBuildStore(e->b, value, byte_offset(e, e->gang, (int64_t)offset)), true);
}

void locate_gang(struct emitter *e, LLVMValueRef gang_index) {
    const struct ir_program *program = e->program;
    e->first_thread = binary_constant(e, LLVMMul, gang_index, program->width);
    e->entry_mask = lanes_with_threads(e);
    if (e->regions != NULL)
        e->local = element_pointer(e, LLVMArrayType2(integer_type(e, 8), program->local_size),
                                   gang_field(e, offsetof(struct gang, local), e->pointer),
                                   e->first_thread);
}

void publish_gang(struct emitter *e) {
    if (e->leaves_kernel)
        publish(e, offsetof(struct gang, first_thread), e->first_thread);
    if (e->program->routines.count > 1 || e->program->options.is_checked)
        publish(e, offsetof(struct gang, local), e->local);
}

static void emit_body(struct emitter *e) {
    update_builtin_variables(e);
    declare_blocks(e);
    start_at(e, e->routine->function->blocks.items[0], e->entry_mask);
    emit_blocks(e);
    set_location(e, (struct ir_location){0});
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

static void end_counting(struct emitter *e, struct counted_loop loop, LLVMValueRef end) {
    LLVMValueRef next = LLVMBuildNUWAdd(e->b, loop.index, word(e, 1), "");
    write_slot(e, loop.slot, next);
    LLVMBasicBlockRef done = new_block(e, "counted");
    branch(e, LLVMBuildICmp(e->b, LLVMIntULT, next, end, ""), EITHER, loop.top, done);
    enter_block(e, done);
}

/* With `end_x`, each gang runs in the blocks up to there before the next gang runs in any. */
static void emit_gang_loop(struct emitter *e, LLVMValueRef gang_count, LLVMValueRef end_x) {
    struct counted_loop gangs = begin_counting(e, "each_gang", word(e, 0)), blocks = {0};
    locate_gang(e, gangs.index);
    publish_gang(e);
    if (end_x != NULL) {
        blocks = begin_counting(e, "along_row", e->block_index[0]);
        e->block_index[0] = blocks.index;
        publish(e, offsetof(struct gang, block_index), blocks.index);
    }
    e->gang_done = new_block(e, "gang_done");
    emit_body(e);
    enter_block(e, e->gang_done);
    if (end_x != NULL)
        end_counting(e, blocks, end_x);
    end_counting(e, gangs, gang_count);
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
    count = intrinsic(e, "llvm.umin", VALUES(count, constant_like(count, LONGEST_ROW)));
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

static void emit_block_loop(struct emitter *e) {
    uint32_t width = e->program->width;
    LLVMValueRef first_local = e->local;
    struct block_range range = {.count = new_slot(e, e->i64)};
    write_slot(e, range.count, LLVMGetParam(e->function, 1));
    for (size_t axis = 0; axis < 3; axis++) {
        range.first[axis] = new_slot(e, e->i32);
        write_slot(e, range.first[axis], e->block_index[axis]);
    }
    LLVMValueRef gang_count = binary_constant(
        e, LLVMUDiv, binary_constant(e, LLVMAdd, block_threads(e), width - 1), width);
    LLVMValueRef all_gangs =
        e->regions == NULL
            ? NULL
            : binary(e, LLVMLShr, word(e, UINT32_MAX), binary(e, LLVMSub, word(e, 32), gang_count));
    LLVMBasicBlockRef top = new_block(e, "each_block");
    jump_and_enter(e, top, top);
    LLVMBasicBlockRef done = enter_if(e, has_blocks(e, &range), LIKELY);
    LLVMValueRef end_x = NULL;
    if (e->team != NULL)
        take_team(e, &range, all_gangs);
    else if (e->regions == NULL && e->program->runs_by_rows)
        end_x = take_row(e, &range);
    else
        take_block(e, &range);
    publish_block(e);
    if (e->regions != NULL)
        emit_regions(e, all_gangs);
    else
        emit_gang_loop(e, gang_count, end_x);
    jump_and_enter(e, top, done);
    for (size_t axis = 0; axis < 3; axis++)
        e->block_index[axis] = read_slot(e, range.first[axis]);
    publish_block(e);
    publish(e, offsetof(struct gang, local), first_local);
    if (e->program->bypasses_cache)
        LLVMBuildFence(e->b, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    LLVMBuildRetVoid(e->b);
}

static void emit_callee(struct emitter *e) {
    const struct ir_function *function = e->routine->function;
    e->words = LLVMGetParam(e->function, 2);
    e->entry_mask = e->program->width == 1 ? word(e, 1) : LLVMGetParam(e->function, 1);
    LLVMValueRef stack = call_intrinsic(e, "llvm.stacksave", &e->pointer, 1, NULL, 0);
    LLVMValueRef limit = gang_field(e, offsetof(struct gang, stack_limit), e->pointer);
    LLVMValueRef overflows = LLVMBuildICmp(e->b, LLVMIntULT, stack, limit, "");
    fault_in_lanes(e, choose(e, overflows, e->entry_mask, word(e, 0)), FAULT_STACK_OVERFLOW,
                   function->symbol->location);
    emit_body(e);
}

struct needs {
    bool has_barrier, has_yield, must_suspend, leaves_kernel;
};

static struct needs find_needs(const struct ir_program *program) {
    struct needs needs = {0};
    IR_FOR_EACH_ROUTINE (routine, program) {
        IR_FOR_EACH_BLOCK (block, routine->function) {
            IR_FOR_EACH_VALUE (value, block) {
                bool is_barrier = value->op == OP_BARRIER;
                bool meets_lanes =
                    is_barrier || ir_has_effect(value, E_COLLECTIVE) ||
                    value->op == OP_ACTIVE_MASK ||
                    (value->order != ORDER_WEAK && (value->op == OP_LOAD || value->op == OP_STORE));
                needs.has_barrier |= is_barrier;
                needs.has_yield |= value->op == OP_YIELD;
                needs.must_suspend |= value->op == OP_PAUSE || (is_barrier && routine->index > 0) ||
                                      (meets_lanes && program->width == 1);
                needs.leaves_kernel |= value->op == OP_CALL || value->op == OP_BUILTIN ||
                                       value->op == OP_TEXTURE || value->op == OP_FAULT_IF;
            }
        }
    }
    needs.must_suspend |= program->options.is_shuffled;
    return needs;
}

struct emitted_program emit_program(const struct ir_program *program, const struct target *target,
                                    LLVMModuleRef module, struct emit_builders builders) {
    struct emitted_program result = {.local_gangs = 1};
    struct emitter e = {.program = program,
                        .target = target,
                        .arena = program->arena,
                        .result = &result,
                        .context = LLVMGetModuleContext(module),
                        .module = module,
                        .b = builders.body,
                        .prelude = builders.prelude,
                        .debug_builder = builders.debug,
                        .routine = program->routines.items[0]};
    e.chunk_length = MAX_OF(target->vector_bits / 32, GANG_WIDTH / MOST_CHUNKS);
    e.chunk_count = MAX_OF(program->width / e.chunk_length, 1);
    e.i32 = integer_type(&e, 32);
    e.i64 = integer_type(&e, 64);
    e.pointer = LLVMPointerTypeInContext(e.context, 0);

    begin_debug_info(&e);
    struct needs needs = find_needs(program);
    e.leaves_kernel = needs.leaves_kernel || program->options.is_checked;
    e.regions =
        (needs.has_barrier || needs.has_yield) && !needs.must_suspend ? plan_regions(&e) : NULL;
    result.runs_blocks = e.regions != NULL || !(needs.has_barrier || needs.must_suspend);
    uint32_t threads = ir_block_threads(program);
    if (e.regions != NULL)
        result.local_gangs =
            ROUND_UP(threads != 0 ? threads : LARGEST_BLOCK, GANG_WIDTH) / GANG_WIDTH;

    e.team = e.regions != NULL ? plan_team(&e) : NULL;
    result.team_size = team_size(&e);
    e.routines = ARENA_ARRAY(e.arena, LLVMValueRef, program->routines.count);
    IR_FOR_EACH_ROUTINE (routine, program)
        e.routines[routine->index] = declare(&e, routine);
    IR_FOR_EACH_ROUTINE (routine, program) {
        start_function(&e, routine);
        if (routine->index > 0) {
            emit_callee(&e);
        } else if (result.runs_blocks) {
            emit_block_loop(&e);
        } else {
            e.entry_mask = lanes_with_threads(&e);
            emit_body(&e);
        }
        e.regions = NULL;
    }
    LLVMDIBuilderFinalize(e.debug_builder);
    return result;
}
