/* The functions of a program: its entry and its callees. */
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <string.h>

#include "backend/emit/control.h"
#include "backend/emit/operations.h"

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
    if (e->program->uses_flush_mode)
        add_attribute(e, function, "denormal-fp-math", "ieee,preserve-sign");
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
    uint32_t count = routine->index > 0 ? 3 : 1 + !e->plan->needs_stacks;
    const char *name = emitted_name(e->arena, routine->function->symbol);
    LLVMValueRef function = LLVMAddFunction(
        e->module, name,
        LLVMFunctionType(LLVMVoidTypeInContext(e->context), parameters, count, false));
    if (routine->index > 0)
        LLVMSetLinkage(function, LLVMInternalLinkage);
    set_attributes(e, function);
    /* LLVM would learn too late that it must spill, and then let vectors straddle cache lines. */
    unsigned kind = LLVMGetEnumAttributeKindForName("alignstack", strlen("alignstack"));
    if (e->plan->gang.lanes > 1)
        LLVMAddAttributeAtIndex(
            function, LLVMAttributeFunctionIndex,
            LLVMCreateEnumAttribute(e->context, kind, e->target->vector_bits / 8));
    return function;
}

/* It comes before every load, and so before all arithmetic. The runtime restores the mode. */
static void enter_flush_mode(struct emitter *e) {
    LLVMValueRef mode = constant_bytes(e, &e->target->flush_mode, sizeof e->target->flush_mode);
    LLVMPositionBuilderAtEnd(e->b, LLVMGetInsertBlock(e->prelude));
    LLVMSetCurrentDebugLocation2(e->b, NULL);
    call_intrinsic(e, e->target->set_float_mode, NULL, 0, VALUES(mode));
}

static void start_function(struct emitter *e, const struct ir_routine *routine) {
    const struct ir_function *function = routine->function;
    e->routine = routine;
    e->function = e->routines[routine->index];
    e->gang = LLVMGetParam(e->function, 0);
    e->values = ARENA_ARRAY(e->arena, struct value_state, function->value_count);
    e->blocks = ARENA_ARRAY(e->arena, struct block_state, function->blocks.count);
    e->own = &e->plan->routines[routine->index];
    e->width = e->plan->gang;
    e->lane_arrays.count = 0;
    e->fragment_buffers.count = 0;
    e->call_words = NULL;
    e->gang_done = NULL;

    LLVMPositionBuilderAtEnd(e->prelude, new_block(e, "prelude"));
    if (routine->index == 0 && e->program->uses_flush_mode)
        enter_flush_mode(e);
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
    e->entry_mask = e->plan->gang.lanes == 1 ? word(e, 1) : LLVMGetParam(e->function, 1);
    LLVMValueRef stack = call_intrinsic(e, "llvm.stacksave", &e->pointer, 1, NULL, 0);
    LLVMValueRef limit = gang_field(e, offsetof(struct gang, stack_limit), e->pointer);
    LLVMValueRef overflows = LLVMBuildICmp(e->b, LLVMIntULT, stack, limit, "");
    fault_in_lanes(e, choose(e, overflows, e->entry_mask, word(e, 0)), FAULT_STACK_OVERFLOW,
                   function->symbol->location);
    emit_body(e);
}

void emit_program(const struct plan *plan, const struct target *target, LLVMModuleRef module,
                  struct emit_builders builders) {
    const struct ir_program *program = plan->program;
    struct emitter e = {.program = program,
                        .plan = plan,
                        .target = target,
                        .arena = program->arena,
                        .context = LLVMGetModuleContext(module),
                        .module = module,
                        .b = builders.body,
                        .prelude = builders.prelude,
                        .debug_builder = builders.debug,
                        .routine = program->routines.items[0]};
    e.i32 = integer_type(&e, 32);
    e.i64 = integer_type(&e, 64);
    e.pointer = LLVMPointerTypeInContext(e.context, 0);

    begin_debug_info(&e);
    e.routines = ARENA_ARRAY(e.arena, LLVMValueRef, program->routines.count);
    IR_FOR_EACH_ROUTINE (routine, program)
        e.routines[routine->index] = declare(&e, routine);
    IR_FOR_EACH_ROUTINE (routine, program) {
        start_function(&e, routine);
        if (routine->index == 0)
            begin_guards(&e);
        if (routine->index > 0)
            emit_callee(&e);
        else if (!plan->needs_stacks)
            emit_block_loop(&e);
        else
            emit_one_gang(&e);
    }
    LLVMDIBuilderFinalize(e.debug_builder);
}
