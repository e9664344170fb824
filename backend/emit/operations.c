/* Sends each value to its emitter, and holds those of registers, calls and services. */
#include "backend/emit/operations.h"

#include "backend/emit/control.h"
#include "backend/moves.h"

static LLVMValueRef read_special(struct emitter *e, const struct ir_value *value) {
    enum ir_special special = value->mode;
    size_t axis = special % 3, in_array = axis * sizeof(uint32_t);
    switch (special) {
    case SPECIAL_FLAT_THREAD:
        return e->first_thread;
    case SPECIAL_BLOCK_X:
    case SPECIAL_BLOCK_Y:
    case SPECIAL_BLOCK_Z:
        return e->block_index[axis];
    case SPECIAL_BLOCK_SIZE_X:
    case SPECIAL_BLOCK_SIZE_Y:
    case SPECIAL_BLOCK_SIZE_Z:
        return launch_field(e, offsetof(struct launch_state, block_size) + in_array, e->i32);
    case SPECIAL_PROCESSOR:
        return gang_field(e, offsetof(struct gang, processor), e->i32);
    case SPECIAL_PROCESSOR_COUNT:
        return launch_field(e, offsetof(struct launch_state, processor_count), e->i32);
    case SPECIAL_GRID_ID:
        return launch_field(e, offsetof(struct launch_state, grid_id), e->i64);
    case SPECIAL_DYNAMIC_SHARED_SIZE:
        return launch_field(e, offsetof(struct launch_state, dynamic_shared_size), e->i32);
    case SPECIAL_ALONE:
        return word(e, 0);
    case SPECIAL_ONE: {
        LLVMValueRef one = constant_bytes(e, &(float){1}, sizeof(float));
        LLVMSetExternallyInitialized(one, true);
        return prelude_load(e, one, 0, e->i32);
    }
    case SPECIAL_ENVIRONMENT:
        return launch_field(
            e, offsetof(struct launch_state, environment) + value->immediate * sizeof(uint32_t),
            e->i32);
    default: /* the others are gone since ir_specialise */
        return launch_field(e, offsetof(struct launch_state, grid_size) + in_array, e->i32);
    }
}

/* The index is data, which the loader may change: see backend/moves.h. */
static LLVMValueRef symbol_index(struct emitter *e, const struct ir_symbol *symbol) {
    char name[32];
    snprintf(name, sizeof name, "symbol.%u", symbol->index);
    LLVMValueRef index = LLVMGetNamedGlobal(e->module, name);
    if (index == NULL) {
        index = LLVMAddGlobal(e->module, e->i32, name);
        LLVMSetInitializer(index, word(e, symbol->index));
        LLVMSetGlobalConstant(index, true);
        LLVMSetExternallyInitialized(index, true);
        LLVMSetLinkage(index, LLVMPrivateLinkage);
        LLVMSetSection(index, SYMBOL_INDEX_SECTION);
    }
    return prelude_load(e, index, 0, e->i32);
}

static LLVMValueRef symbol_address(struct emitter *e, const struct ir_symbol *symbol) {
    LLVMValueRef table =
        launch_field(e, offsetof(struct launch_state, symbol_addresses), e->pointer);
    LLVMValueRef index = symbol_index(e, symbol);
    return prelude_load(e, LLVMBuildGEP2(e->prelude, e->i64, table, &index, 1, ""), 0, e->i64);
}

static LLVMTypeRef word_type(const struct emitter *e) {
    return e->plan->gang.lanes == 1 ? e->i64 : LLVMVectorType(e->i64, e->plan->gang.lanes);
}

static LLVMValueRef word_pointer(struct emitter *e, LLVMValueRef words, uint64_t index) {
    return byte_offset(e, words, (int64_t)(index * sizeof(uint64_t) * e->plan->gang.lanes));
}

static void read_word(struct emitter *e, LLVMValueRef words, const struct ir_value *value) {
    read_parts(e, word_pointer(e, words, value->immediate), e->i64, define(e, value)->parts);
}

static void write_words(struct emitter *e, LLVMValueRef words, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        write_lanes(e, word_pointer(e, words, i), value->operands[i]);
}

/* Arguments and results pass through one array of words, each as wide as the gang. */
static void emit_call(struct emitter *e, const struct ir_value *call) {
    const struct ir_routine *callee = ir_routine_of(e->program, call->symbol);
    if (e->call_words == NULL) {
        uint32_t most = 0;
        IR_FOR_EACH_ROUTINE (routine, e->program)
            most = MAX_OF(most, MAX_OF(routine->argument_count, routine->result_count));
        e->call_words = new_slot(e, LLVMArrayType2(word_type(e), most));
    }
    write_words(e, e->call_words, call);
    LLVMValueRef function = e->routines[callee->index];
    LLVMBuildCall2(e->b, LLVMGlobalGetValueType(function), function,
                   VALUES(e->gang, e->mask, e->call_words), "");
}

static void call_builtin(struct emitter *e, const struct ir_value *value) {
    uint32_t count = value->operand_count;
    struct lane_reader *readers = ARENA_ARRAY(e->arena, struct lane_reader, count);
    for (uint32_t i = 0; i < count; i++)
        readers[i] = prepare_lanes(e, value->operands[i]);
    LLVMValueRef arguments = new_slot(e, LLVMArrayType2(e->i64, count));
    note_call_site(e, value->location);
    struct lane_writer result = begin_result(e, I64);
    struct lane_loop loop = begin_lanes(e, e->mask);
    for (uint32_t i = 0; i < count; i++)
        LLVMBuildStore(e->b, resize(e, read_lane(e, readers[i], loop.lane), 64, false),
                       element_pointer(e, e->i64, arguments, word(e, i)));
    write_lane(e, result, loop.lane,
               call_service(e, SERVICE(builtin), e->i64,
                            VALUES(e->gang, word(e, value->mode), loop.lane, arguments,
                                   location_word(e, value->location))));
    end_lanes(e, loop);
    end_result(e, result, define(e, value)->parts);
}

static LLVMValueRef first_running_lane(struct emitter *e, const struct ir_value *value) {
    return read_lane(e, prepare_lanes(e, value), lowest_lane(e, e->mask));
}

/* Each piece's base is what its first running lane implies. */
static void emit_linearise(struct emitter *e, const struct ir_value *value) {
    struct lane_reader key = prepare_lanes(e, value->operands[0]);
    struct lanes *lanes = define(e, value);
    uint32_t pieces = value->shape->pieces, length = shape_piece_length(pieces);
    for (uint32_t piece = 0; piece < pieces; piece++)
        lanes->parts[piece] = LLVMConstNull(integer_type(e, value->type));
    struct lane_reader distances = prepare_lanes(e, value);
    LLVMValueRef bases[MOST_PIECES];
    for (uint32_t piece = 0; piece < pieces; piece++) {
        uint32_t first = piece * length, last = first + length - 1;
        LLVMValueRef running = binary_constant(e, LLVMAnd, e->mask, ir_low_bits(length) << first);
        LLVMValueRef lane = lowest_lane(e, binary_constant(e, LLVMOr, running, 1ULL << last));
        LLVMValueRef found = LLVMBuildFreeze(e->b, read_lane(e, key, lane), "");
        bases[piece] = binary(e, LLVMSub, found, read_lane(e, distances, lane));
    }
    for (uint32_t piece = 0; piece < pieces; piece++)
        lanes->parts[piece] = bases[piece];
}

static LLVMValueRef arrive_at_barrier(struct emitter *e, const struct ir_value *value) {
    LLVMValueRef id = first_running_lane(e, value->operands[0]);
    LLVMValueRef threads = first_running_lane(e, value->operands[1]);
    LLVMValueRef votes = intrinsic(e, "llvm.ctpop", VALUES(true_lanes(e, value->operands[2])));
    LLVMValueRef lanes = intrinsic(e, "llvm.ctpop", VALUES(e->mask));
    return call_service(e, SERVICE(barrier), e->i32,
                        VALUES(e->gang, word(e, value->mode), id, threads, lanes, votes,
                               location_word(e, value->location)));
}

static void emit_tick(struct emitter *e, const struct ir_value *tick) {
    enum { TICKS_PER_CHECK = 4096 };
    LLVMValueRef counter = byte_offset(e, e->gang, offsetof(struct gang, ticks));
    LLVMValueRef ticks = LLVMBuildLoad2(e->b, e->i32, counter, "");
    LLVMBuildStore(e->b, binary_constant(e, LLVMAdd, ticks, 1), counter);
    ticks = binary_constant(e, LLVMAnd, ticks, TICKS_PER_CHECK - 1);
    LLVMBasicBlockRef done = enter_if(e, compare_constant(e, LLVMIntEQ, ticks, 0), UNLIKELY);
    call_service(e, SERVICE(check_time), NULL, VALUES(e->gang, location_word(e, tick->location)));
    jump_and_enter(e, done, done);
}

/* On x86 any locked instruction is a full fence, and far quicker than the one that LLVM picks. */
static void emit_fence(struct emitter *e, const struct ir_value *fence) {
    bool is_full = fence->order != ORDER_ACQUIRE_RELEASE;
    if (is_full && !e->target->reorders_loads)
        LLVMSetVolatile(LLVMBuildAtomicRMW(e->b, LLVMAtomicRMWBinOpXchg, new_slot(e, e->i32),
                                           word(e, 0), LLVMAtomicOrderingSequentiallyConsistent,
                                           false),
                        true);
    LLVMBuildFence(e->b,
                   is_full && e->target->reorders_loads ? LLVMAtomicOrderingSequentiallyConsistent
                                                        : LLVMAtomicOrderingAcquireRelease,
                   false, "");
}

static void emit_polled(struct emitter *e, const struct ir_value *value) {
    LLVMValueRef field = byte_offset(e, e->gang, offsetof(struct gang, polled));
    LLVMValueRef found =
        resize(e, as_integer(e, first_running_lane(e, value->operands[0])), 32, false);
    found = binary_constant(e, LLVMOr, resize(e, found, 64, false), POLL_MARK);
    LLVMBuildStore(e->b, binary(e, LLVMAdd, LLVMBuildLoad2(e->b, e->i64, field, ""), found), field);
}

/* Returns the value's scalar, or NULL if there is nothing more to define. */
static LLVMValueRef emit_plain(struct emitter *e, const struct ir_value *value) {
    switch (value->op) {
    case OP_ARGUMENT:
        read_word(e, e->words, value);
        return NULL;
    case OP_RESULT:
        if (value->operands[0]->op == OP_CALL) /* the others define their own parts */
            read_word(e, e->call_words, value);
        return NULL;
    case OP_SPECIAL:
        return read_special(e, value);
    case OP_SYMBOL:
        return symbol_address(e, value->symbol);
    case OP_WINDOW:
        return LLVMBuildPtrToInt(e->b, window_pointer(e, value->space), e->i64, "");
    case OP_CLOCK:
        return call_service(e, SERVICE(clock), e->i64, NULL, 0);
    case OP_TEXTURE:
        emit_texture(e, value);
        return NULL;
    case OP_REQUEST:
        emit_request(e, value);
        return NULL;
    case OP_BUILTIN:
        call_builtin(e, value);
        return NULL;
    case OP_BARRIER:
        return has_regions(e) || e->plan->skips_barriers ? word(e, 0) : arrive_at_barrier(e, value);
    case OP_FENCE:
        emit_fence(e, value);
        return NULL;
    case OP_PREFETCH:
        emit_prefetch(e, value);
        return NULL;
    case OP_CHECK:
    case OP_TAINT:
        emit_check(e, value);
        return NULL;
    case OP_COUNT_RUN:
    case OP_COUNT_ACCESS:
        emit_count(e, value);
        return NULL;
    case OP_SHOW:
        show_variable(e, value);
        return NULL;
    case OP_TICK:
        emit_tick(e, value);
        return NULL;
    case OP_YIELD: /* with regions, it counts at the jump that follows */
        if (value->mode == YIELD_TO_READERS && e->plan->needs_stacks)
            call_service(e, SERVICE(pause), NULL, VALUES(e->gang));
        return NULL;
    case OP_POLLED:
        emit_polled(e, value);
        return NULL;
    case OP_STEP:
        return call_service(
            e, SERVICE(step), e->i32,
            VALUES(e->gang, word(e, value->mode), word(e, (uint32_t)value->immediate)));
    case OP_PAUSE:
        note_call_site(e, value->location);
        call_service(e, SERVICE(pause), NULL, VALUES(e->gang));
        return NULL;
    case OP_FAULT_IF:
        fault_in_lanes(e, true_lanes(e, value->operands[0]), value->mode, value->location);
        return NULL;
    case OP_CALL:
        emit_call(e, value);
        return NULL;
    case OP_RETURN:
        write_words(e, e->words, value);
        return NULL;
    default:
        if (!ir_has_effect(value, E_TERMINATOR))
            ir_fail(e->routine->function, value->location, DIAGNOSTIC_INTERNAL,
                    "`%s` reached the backend", ir_op_table[value->op].name);
        return NULL;
    }
}

void emit_value(struct emitter *e, const struct ir_value *value) {
    e->lane_arrays_in_use = 0;
    if (ir_is_access(value))
        emit_guard(e, value);
    e->lane_arrays_in_use = 0;
    if (ir_is_arithmetic(value)) {
        emit_arithmetic(e, value);
    } else if (value->op == OP_LINEARISE) {
        emit_linearise(e, value);
    } else if (value->op == OP_LOAD) {
        emit_load(e, value);
    } else if (value->op == OP_STORE) {
        emit_store(e, value);
    } else if (value->op == OP_ATOMIC) {
        emit_atomic(e, value);
    } else if (ir_has_effect(value, E_COLLECTIVE) || value->op == OP_ACTIVE_MASK) {
        emit_collective(e, value);
    } else {
        LLVMValueRef result = emit_plain(e, value);
        if (result != NULL)
            define_as(e, value, result);
    }
}
