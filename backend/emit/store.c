/* Stores. Where several lanes write to one address, the highest wins. */
#include "backend/emit/address.h"
#include "backend/emit/operations.h"

static void store_element(struct emitter *e, const struct ir_value *store, LLVMValueRef value,
                          LLVMValueRef pointer, uint32_t index) {
    store_to(e, store, value, byte_offset(e, pointer, (int64_t)index * ir_access_type(store) / 8));
}

static LLVMValueRef highest_lane(struct emitter *e, LLVMValueRef mask) {
    LLVMValueRef above =
        intrinsic(e, "llvm.ctlz", VALUES(mask, LLVMConstAllOnes(integer_type(e, 1))));
    return binary_constant(e, LLVMXor, above, WARP_SIZE - 1);
}

/* Mending and flushing all lanes would keep alive the work of those that a reduction drops. */
static LLVMValueRef finish_in_lane(struct emitter *e, const struct ir_value *value,
                                   LLVMValueRef lane) {
    if (value->block == e->block && e->own->values[value->id].fused_in == NULL) {
        if (replaces_nan(value))
            return replace_nan(e, value, finish_in_lane(e, value->operands[2], lane));
        const struct ir_value *factor = value->op == OP_FMUL ? value->operands[1] : value;
        if (value->op == OP_FMUL && factor->op == OP_SPECIAL && factor->mode == SPECIAL_ONE)
            return emit_operation(e, value,
                                  (LLVMValueRef[]){finish_in_lane(e, value->operands[0], lane),
                                                   scalar_of(e, factor)});
    }
    if (!LLVMIsConstant(lane) || !is_varying(e, value))
        return read_lane(e, prepare_lanes(e, value), lane);
    uint32_t number = (uint32_t)LLVMConstIntGetZExtValue(lane);
    return LLVMBuildExtractElement(e->b, chunk_of(e, value, number / e->width.chunk_length),
                                   word(e, number % e->width.chunk_length), "");
}

static void store_highest_lane(struct emitter *e, const struct ir_value *store) {
    struct lane_addresses addresses = prepare_addresses(e, store);
    uint32_t lanes = e->own->blocks[e->block->index].lanes;
    LLVMValueRef lane =
        (lanes & (lanes - 1)) == 0 ? word(e, ir_trailing_zeros(lanes)) : highest_lane(e, e->mask);
    LLVMValueRef elements[IR_MAX_ACCESS_COUNT];
    for (uint32_t index = 0; index < store->count; index++)
        elements[index] = as_integer(e, finish_in_lane(e, store->operands[1 + index], lane));
    store_record(e, store, elements, lane_pointer(e, &addresses, lane));
}

static void store_lanes(struct emitter *e, const struct ir_value *store) {
    struct lane_addresses addresses = prepare_addresses(e, store);
    struct lane_reader values[IR_MAX_ACCESS_COUNT];
    uint32_t count = store->count;
    for (uint32_t index = 0; index < count; index++)
        values[index] = prepare_lanes(e, store->operands[1 + index]);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef pointer = lane_pointer(e, &addresses, loop.lane);
    LLVMValueRef elements[IR_MAX_ACCESS_COUNT];
    for (uint32_t index = 0; index < count; index++)
        elements[index] = read_lane(e, values[index], loop.lane);
    store_record(e, store, elements, pointer);
    end_lanes(e, loop);
}

static void scatter_by_routine(struct emitter *e, const struct ir_value *store, void *state) {
    (void)state;
    call_gather_routine(e, store, NULL);
}

/* In order of the lanes, eight at a time. */
static void store_fours(struct emitter *e, const struct ir_value *store,
                        const LLVMValueRef *pointers, const LLVMValueRef *vectors) {
    for (uint32_t first = 0; first < e->width.chunk_length; first += 8) {
        LLVMValueRef columns[4], rows[4];
        for (uint32_t i = 0; i < 4; i++)
            columns[i] = slice(e, as_integer(e, vectors[i]), first, 8);
        transpose_halves(e, columns, rows);
        for (uint32_t i = 0; i < 8; i++)
            store_to(e, store, slice(e, rows[i % 4], i / 4 * 4, 4), pointers[first + i]);
    }
}

void store_apart(struct emitter *e, const struct ir_value *store, const LLVMValueRef *pointers,
                 const LLVMValueRef *vectors) {
    if (store->count == 4) {
        store_fours(e, store, pointers, vectors);
        return;
    }
    for (uint32_t lane = 0; lane < e->width.chunk_length; lane++)
        for (uint32_t index = 0; index < store->count; index++)
            store_element(e, store,
                          LLVMBuildExtractElement(e->b, vectors[index], word(e, lane), ""),
                          pointers[lane], index);
}

static void scatter_all_lanes(struct emitter *e, const struct ir_value *store, void *state) {
    (void)state;
    struct lane_addresses addresses = prepare_addresses(e, store);
    for (uint32_t chunk = 0; chunk < e->width.chunk_count; chunk++) {
        LLVMValueRef pointers[LONGEST_CHUNK], vectors[IR_MAX_ACCESS_COUNT];
        for (uint32_t i = 0; i < e->width.chunk_length; i++)
            pointers[i] = lane_pointer(e, &addresses, word(e, chunk * e->width.chunk_length + i));
        for (uint32_t index = 0; index < store->count; index++)
            vectors[index] = chunk_of(e, store->operands[1 + index], chunk);
        store_apart(e, store, pointers, vectors);
    }
}

static void store_runs(struct emitter *e, const struct ir_value *store, void *state) {
    (void)state;
    const struct layout *layout = plan_of(e, store)->layout;
    for (uint32_t i = 0; i < layout->run_count; i++) {
        const struct run *run = &layout->runs[i];
        LLVMValueRef pieces[IR_MAX_ACCESS_COUNT];
        for (uint32_t index = 0; index < store->count; index++) {
            LLVMValueRef chunk =
                chunk_of(e, store->operands[1 + index], run->first / e->width.chunk_length);
            pieces[index] = in_run(e, store->count > 1 ? as_integer(e, chunk) : chunk, run);
        }
        uint32_t count = store->count;
        for (; (count & (count - 1)) != 0; count++)
            pieces[count] = LLVMGetPoison(LLVMTypeOf(pieces[0]));
        LLVMValueRef whole = concatenate(e, pieces, count);
        uint32_t sources[LONGEST_CHUNK * IR_MAX_ACCESS_COUNT];
        if (!run->is_contiguous && !e->own->values[store->id].keeps_order &&
            find_sources(store, run, sources))
            whole = shuffle(e, whole, NULL, sources, run->extent);
        store_to(e, store, whole, byte_offset(e, run_pointer(e, store, run, false), run->lowest));
    }
}

/* A store that keeps the order of memory comes here only to pass a guard. */
static void scatter_in_loop(struct emitter *e, const struct ir_value *store, void *state) {
    if (e->own->values[store->id].keeps_order)
        store_runs(e, store, state);
    else
        store_lanes(e, store);
}

/* Masked stores are slow on some CPUs, so in shared memory idle lanes write back what they find. */
static void store_masked(struct emitter *e, const struct ir_value *store, void *state) {
    (void)state;
    const struct layout *layout = plan_of(e, store)->layout;
    bool blends = plan_of(e, store)->partial == METHOD_IDLE_TOO;

    for (uint32_t i = 0; i < layout->run_count; i++) {
        const struct run *run = &layout->runs[i];
        LLVMValueRef pointer = run_pointer(e, store, run, blends);
        LLVMValueRef values =
            in_run(e, chunk_of(e, store->operands[1], run->first / e->width.chunk_length), run);

        LLVMTypeRef type = LLVMTypeOf(values);
        if (blends)
            store_to(e, store,
                     choose(e, running_in(e, run), values, load_from(e, store, type, pointer)),
                     pointer);
        else
            masked_store(e, run, values, pointer);
    }
}

static void store_as_guessed(struct emitter *e, const struct ir_value *store) {
    LLVMValueRef pointers[MOST_CHUNKS];
    LLVMBasicBlockRef otherwise = enter_if_guess_holds(e, store, plan_of(e, store)->guessed_stride,
                                                       pointers),
                      done = new_block(e, "stored");
    for (uint32_t i = 0; i < e->width.chunk_count; i++)
        store_to(e, store, chunk_of(e, store->operands[1], i), pointers[i]);
    jump_and_enter(e, done, otherwise);
    if (plan_of(e, store)->partial == METHOD_ROUTINE)
        call_gather_routine(e, store, NULL);
    else
        store_lanes(e, store);
    jump_and_enter(e, done, done);
}

static void store_outlined(struct emitter *e, const struct ir_value *store) {
    const struct layout *layout = plan_of(e, store)->layout;
    struct diversion diversion = begin_outlined(e, store);
    for (uint32_t i = 0; i < layout->run_count && has_threads(e, &layout->runs[i]); i++) {
        const struct run *run = &layout->runs[i];
        LLVMValueRef chunk = chunk_of(e, store->operands[1], run->first / e->width.chunk_length);
        store_to(e, store, in_run(e, chunk, run), diversion.pointers[i]);
    }
    end_outlined_store(e, store, &diversion);
}

/* Stores whole, aligned cache lines without reading them. Goes on where that isn't possible, and
 * returns the block where both ways meet. */
static LLVMBasicBlockRef bypass_cache(struct emitter *e, const struct ir_value *store) {
    const struct ir_value *address = store->operands[0];
    LLVMValueRef pointer = pointer_from(e, store, lane_of(e, address, 0));
    LLVMValueRef within_line =
        binary_constant(e, LLVMAnd, LLVMBuildPtrToInt(e->b, pointer, e->i64, ""), CACHE_LINE - 1);
    LLVMValueRef is_whole =
        binary(e, LLVMAnd, does_not_wrap(e, address), may_take_fast_path(e, store));
    LLVMBasicBlockRef otherwise = enter_if(
        e, binary(e, LLVMAnd, is_whole, compare_constant(e, LLVMIntEQ, within_line, 0)), LIKELY);
    LLVMMetadataRef one = LLVMValueAsMetadata(word(e, 1));
    for (uint32_t i = 0; i < e->width.chunk_count; i++) {
        LLVMValueRef chunk = chunk_of(e, store->operands[1], i);
        LLVMValueRef instruction =
            LLVMBuildStore(e->b, chunk, element_pointer(e, LLVMTypeOf(chunk), pointer, word(e, i)));
        LLVMSetAlignment(instruction, e->width.chunk_length * sizeof(uint32_t));
        attach_metadata(e, instruction, "nontemporal", &one, 1);
    }
    LLVMBasicBlockRef done = new_block(e, "stored");
    jump_and_enter(e, done, otherwise);
    return done;
}

void emit_store(struct emitter *e, const struct ir_value *store) {
    static access_function *const methods[METHOD_COUNT] = {
        [METHOD_LANE_LOOP] = scatter_in_loop,   [METHOD_RUNS] = store_runs,
        [METHOD_MASKED] = store_masked,         [METHOD_IDLE_TOO] = store_masked,
        [METHOD_UNROLLED] = scatter_all_lanes,  [METHOD_ROUTINE] = scatter_by_routine,
        [METHOD_HARDWARE] = scatter_by_hardware};
    const struct access_plan *plan = plan_of(e, store);
    begin_access(e, store);
    drop_stored_columns(e, store);
    LLVMBasicBlockRef done = plan->bypasses_cache ? bypass_cache(e, store) : NULL;
    if (plan->full == METHOD_SCALAR)
        store_highest_lane(e, store);
    else if (plan->full == METHOD_GUESSED)
        store_as_guessed(e, store);
    else if (plan->full == METHOD_OUTLINED)
        store_outlined(e, store);
    else
        emit_access(e, store, methods, NULL);
    if (done != NULL)
        jump_and_enter(e, done, done);
}
