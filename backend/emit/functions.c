/* The functions of a program: its entry and its callees. */
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <string.h>

#include "backend/emit/emitter.h"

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

void emit_body(struct emitter *e) {
    update_builtin_variables(e);
    declare_blocks(e);
    start_at(e, e->routine->function->blocks.items[0], e->entry_mask);
    emit_blocks(e);
    set_location(e, (struct ir_location){0});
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
    needs.must_suspend |= ir_has_flag(program, SPECIALISE_SHUFFLED);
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
    e.leaves_kernel = needs.leaves_kernel || ir_has_flag(program, SPECIALISE_CHECK);
    e.regions =
        (needs.has_barrier || needs.has_yield) && !needs.must_suspend ? plan_regions(&e) : NULL;
    result.runs_blocks = e.regions != NULL || !(needs.has_barrier || needs.must_suspend);
    if (e.regions != NULL)
        result.local_gangs = ir_most_block_lanes(program) / GANG_WIDTH;

    e.team = e.regions != NULL ? plan_team(&e) : NULL;
    result.team_size = team_size(&e);
    e.routines = ARENA_ARRAY(e.arena, LLVMValueRef, program->routines.count);
    IR_FOR_EACH_ROUTINE (routine, program)
        e.routines[routine->index] = declare(&e, routine);
    IR_FOR_EACH_ROUTINE (routine, program) {
        start_function(&e, routine);
        if (routine->index > 0)
            emit_callee(&e);
        else if (result.runs_blocks)
            emit_block_loop(&e);
        else
            emit_one_gang(&e);
        e.regions = NULL;
    }
    LLVMDIBuilderFinalize(e.debug_builder);
    return result;
}
