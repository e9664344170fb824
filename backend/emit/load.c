/* Loads: one scalar for a uniform address, vectors for linear ones, and a gather as the last
 * resort. */
#include "backend/emit/address.h"

struct load {
    const struct layout *layout;
    bool is_guarded, skips_idle_runs;
    LLVMValueRef slots[IR_MAX_ACCESS_COUNT][MOST_CHUNKS];
};

static LLVMValueRef load_element(struct emitter *e, const struct ir_value *load,
                                 LLVMValueRef pointer, uint32_t index) {
    return load_from(e, load, integer_type(e, load->type),
                     byte_offset(e, pointer, (int64_t)index * load->type / 8));
}

static void load_uniform(struct emitter *e, const struct ir_value *load, LLVMValueRef *elements) {
    const struct ir_value *address = load->operands[0];
    uint64_t offset = address->immediate + load->immediate, size = load->type / 8;
    uint64_t parameter_size = ir_kernel_of(e->program)->symbol->kernel.parameter_size;
    if (load->space != SPACE_PARAMETER || address->op != OP_CONSTANT || offset >= parameter_size ||
        offset + load->count * size > parameter_size) {
        load_record(e, load, pointer_from(e, load, scalar_of(e, address)), elements);
        return;
    }
    for (uint32_t i = 0; i < load->count; i++)
        elements[i] = prelude_load(e, window_pointer(e, SPACE_PARAMETER), offset + i * size,
                                   integer_type(e, load->type));
}

/* As the CPU's own shuffles do it */
void transpose_halves(struct emitter *e, const LLVMValueRef *rows, LLVMValueRef *columns) {
    static const uint32_t picks[4][8] = {{0, 8, 1, 9, 4, 12, 5, 13},
                                         {2, 10, 3, 11, 6, 14, 7, 15},
                                         {0, 1, 8, 9, 4, 5, 12, 13},
                                         {2, 3, 10, 11, 6, 7, 14, 15}};
    LLVMValueRef pairs[4];
    for (uint32_t i = 0; i < 4; i++)
        pairs[i] = shuffle(e, rows[i & 2], rows[(i & 2) + 1], picks[i % 2], 8);
    for (uint32_t i = 0; i < 4; i++)
        columns[i] = shuffle(e, pairs[i / 2], pairs[i / 2 + 2], picks[2 + i % 2], 8);
}

/* Takes a vector of elements for each lane, and makes a vector of lanes for each element. */
static void transpose(struct emitter *e, LLVMValueRef *records, uint32_t length, uint32_t count,
                      LLVMValueRef *vectors) {
    if (count == 4 && length == 8) {
        LLVMValueRef rows[4];
        for (uint32_t i = 0; i < 4; i++)
            rows[i] = concatenate(e, (LLVMValueRef[]){records[i], records[i + 4]}, 2);
        transpose_halves(e, rows, vectors);
        return;
    }
    LLVMValueRef whole = concatenate(e, records, length);
    for (uint32_t index = 0; index < count; index++) {
        uint32_t picks[LONGEST_CHUNK];
        for (uint32_t i = 0; i < length; i++)
            picks[i] = i * count + index;
        vectors[index] = shuffle(e, whole, NULL, picks, length);
    }
}

void load_apart(struct emitter *e, const struct ir_value *load, const LLVMValueRef *pointers,
                uint32_t length, LLVMValueRef *vectors) {
    LLVMTypeRef element = integer_type(e, load->type);
    if (load->count == 2 || load->count == 4) {
        LLVMValueRef records[LONGEST_CHUNK];
        for (uint32_t i = 0; i < length; i++)
            records[i] = load_from(e, load, LLVMVectorType(element, load->count), pointers[i]);
        transpose(e, records, length, load->count, vectors);
        return;
    }
    for (uint32_t index = 0; index < load->count; index++) {
        vectors[index] = LLVMGetPoison(LLVMVectorType(element, length));
        for (uint32_t i = 0; i < length; i++)
            vectors[index] = LLVMBuildInsertElement(
                e->b, vectors[index], load_element(e, load, pointers[i], index), word(e, i), "");
    }
}

static void load_scattered_run(struct emitter *e, const struct ir_value *load,
                               const struct run *run, LLVMValueRef pointer, LLVMValueRef *vectors) {
    const struct ir_value *address = load->operands[0];
    LLVMValueRef pointers[LONGEST_CHUNK];
    for (uint32_t i = 0; i < run->length; i++)
        pointers[i] = byte_offset(
            e, pointer,
            shape_distance(shape_of(e, address), address->type, run->first, run->first + i));
    load_apart(e, load, pointers, run->length, vectors);
}

/* LLVM would insert a narrow element into a short vector once for each lane. */
static LLVMValueRef repeat(struct emitter *e, LLVMValueRef element, enum ir_type type,
                           uint32_t length) {
    uint32_t bits = type * length;
    if (type >= I32 || bits > 64)
        return splat(e, element, length);
    LLVMValueRef copies = binary_constant(e, LLVMMul, resize(e, element, bits, false),
                                          ir_low_bits(bits) / ir_type_mask(type));
    return LLVMBuildBitCast(e->b, copies, LLVMVectorType(integer_type(e, type), length), "");
}

/* Left to itself, LLVM would pick them from whole vectors, in many more steps. */
static void load_pairs(struct emitter *e, const struct ir_value *load, const struct run *run,
                       LLVMValueRef pointer, LLVMValueRef *vectors) {
    LLVMValueRef quads[PAIRS];
    uint32_t picks[2 * PAIRS];
    for (uint32_t lane = 0; lane < run->length; lane++) {
        uint32_t pair = lane / 2, slot = pair % 2 * 2 + pair / 2;
        uint32_t start = MIN_OF(run->positions[lane - lane % 2], run->extent - QUAD);
        if (lane % 2 == 0)
            quads[slot] = load_from(e, load, LLVMVectorType(e->i32, QUAD),
                                    byte_offset(e, pointer, run->lowest + (int64_t)start * 4));
        picks[lane] = slot * QUAD + run->positions[lane] - start;
    }
    LLVMValueRef even = concatenate(e, quads, 2), odd = concatenate(e, quads + 2, 2);
    for (uint32_t index = 0; index < load->count; index++) {
        vectors[index] = shuffle(e, even, odd, picks, run->length);
        for (uint32_t lane = 0; lane < run->length; lane++)
            picks[lane]++;
    }
}

/* Gaps are read too: they lie between addresses that are in use, less than a page apart. */
static void load_run(struct emitter *e, const struct ir_value *load, const struct run *run,
                     LLVMValueRef pointer, LLVMValueRef *vectors) {
    if (e->own->values[load->id].keeps_order) {
        for (uint32_t index = 0; index < load->count; index++)
            vectors[index] =
                load_from(e, load, chunk_type(e, load->type),
                          byte_offset(e, pointer, (int64_t)index * run->length * load->type / 8));
        return;
    }
    if (run->extent == 0 || (load->count == 4 && run->extent > load->count)) {
        load_scattered_run(e, load, run, pointer, vectors);
        return;
    }
    if (run->lies_in_pairs) {
        load_pairs(e, load, run, pointer, vectors);
        return;
    }
    LLVMValueRef whole = NULL;
    if (run->extent > load->count)
        whole = load_from(e, load, LLVMVectorType(integer_type(e, load->type), run->extent),
                          byte_offset(e, pointer, run->lowest));
    for (uint32_t index = 0; index < load->count; index++) {
        uint32_t picks[LONGEST_CHUNK];
        for (uint32_t i = 0; i < run->length; i++)
            picks[i] = run->positions[i] + index;
        if (whole == NULL)
            vectors[index] =
                repeat(e, load_element(e, load, pointer, index), load->type, run->length);
        else
            vectors[index] =
                run->is_contiguous ? whole : shuffle(e, whole, NULL, picks, run->length);
    }
}

/* Overwrites `runs`. */
static void keep_runs(struct emitter *e, const LLVMValueRef *slots, LLVMValueRef *runs,
                      size_t count) {
    size_t per_chunk = count / e->width.chunk_count;
    for (uint32_t i = 0; i < e->width.chunk_count; i++)
        write_slot(e, slots[i], concatenate(e, runs + i * per_chunk, (uint32_t)per_chunk));
}

/* Shared memory has a margin, so there is always something to read around its start. */
static LLVMValueRef pointer_unless_idle(struct emitter *e, const struct run *run,
                                        LLVMValueRef pointer) {
    LLVMValueRef running = binary_constant(e, LLVMAnd, e->mask, 1U << run->first);
    return LLVMBuildSelect(e->b, compare_constant(e, LLVMIntNE, running, 0), pointer,
                           window_pointer(e, SPACE_SHARED), "");
}

/* As the scale of each block of quantised weights. One vector collects them, out of LLVM's sight,
 * since it would insert each once for every lane that wants it. */
static bool has_one_narrow_element_each(const struct ir_value *load, const struct layout *layout) {
    bool is_flat = load->type < I32 && load->count == 1 && layout->run_count == MOST_PIECES;
    for (uint32_t i = 0; i < layout->run_count; i++)
        is_flat &= layout->runs[i].extent == 1;
    return is_flat;
}

static void load_narrow_elements(struct emitter *e, const struct ir_value *load,
                                 const struct load *l) {
    LLVMValueRef pointers[MOST_PIECES], elements;
    for (uint32_t i = 0; i < MOST_PIECES; i++) {
        const struct run *run = &l->layout->runs[i];
        pointers[i] = i == 0 || may_run_from(e, run->first)
                          ? run_pointer(e, load, run, l->is_guarded)
                          : pointers[0];
    }
    load_apart(e, load, pointers, MOST_PIECES, &elements);
    LLVMValueRef slot = new_slot(e, LLVMTypeOf(elements));
    write_slot(e, slot, elements);
    LLVMSetVolatile(elements = read_slot(e, slot), true);
    for (uint32_t chunk = 0; chunk < e->width.chunk_count; chunk++) {
        uint32_t picks[LONGEST_CHUNK];
        for (uint32_t i = 0; i < e->width.chunk_length; i++)
            picks[i] = (chunk * e->width.chunk_length + i) / shape_piece_length(MOST_PIECES);
        write_slot(e, l->slots[0][chunk], shuffle(e, elements, NULL, picks, e->width.chunk_length));
    }
}

/* What a vector holds past its last wanted word is within the margin. */
static void load_cover(struct emitter *e, const struct ir_value *load, const struct load *l) {
    const struct cover *cover = &l->layout->cover;
    LLVMValueRef first = run_pointer(e, load, &l->layout->runs[0], false), vectors[MOST_CHUNKS];
    for (uint32_t i = 0; i < MOST_CHUNKS; i++)
        vectors[i] = i >= cover->count ? vectors[0]
                                       : load_from(e, load, LLVMVectorType(e->i32, COVER_LENGTH),
                                                   byte_offset(e, first, cover->starts[i]));
    LLVMValueRef words = concatenate(e, vectors, MOST_CHUNKS);
    for (size_t i = 0; i < e->width.chunk_count; i++)
        write_slot(e, l->slots[0][i],
                   shuffle(e, words, NULL, &cover->places[i * e->width.chunk_length],
                           e->width.chunk_length));
}

static void load_runs(struct emitter *e, const struct ir_value *load, void *state) {
    const struct load *l = state;
    if (l->layout->cover.count != 0) {
        load_cover(e, load, l);
        return;
    }
    if (!l->skips_idle_runs && has_one_narrow_element_each(load, l->layout)) {
        load_narrow_elements(e, load, l);
        return;
    }
    LLVMValueRef pieces[IR_MAX_ACCESS_COUNT][MOST_PIECES], vectors[IR_MAX_ACCESS_COUNT];
    for (uint32_t i = 0; i < l->layout->run_count; i++) {
        const struct run *run = &l->layout->runs[i];
        LLVMValueRef pointer = run_pointer(e, load, run, l->is_guarded);
        if (i == 0 || (may_run_from(e, run->first) && (!l->layout->repeats || l->skips_idle_runs)))
            load_run(e, load, run,
                     l->skips_idle_runs ? pointer_unless_idle(e, run, pointer) : pointer, vectors);
        for (uint32_t index = 0; index < load->count; index++)
            pieces[index][i] = vectors[index];
    }
    for (uint32_t index = 0; index < load->count; index++)
        keep_runs(e, l->slots[index], pieces[index], l->layout->run_count);
}

static void load_masked(struct emitter *e, const struct ir_value *load, void *state) {
    const struct load *l = state;
    LLVMValueRef pieces[MOST_PIECES];
    for (uint32_t i = 0; i < l->layout->run_count; i++) {
        const struct run *run = &l->layout->runs[i];
        LLVMTypeRef type = LLVMVectorType(integer_type(e, load->type), run->length);
        pieces[i] = masked_load(e, run, type, run_pointer(e, load, run, false));
    }
    keep_runs(e, l->slots[0], pieces, l->layout->run_count);
}

static void gather_all_lanes(struct emitter *e, const struct ir_value *load, void *state) {
    const struct load *l = state;
    struct lane_addresses addresses = prepare_addresses(e, load);
    for (uint32_t chunk = 0; chunk < e->width.chunk_count; chunk++) {
        LLVMValueRef pointers[LONGEST_CHUNK], vectors[IR_MAX_ACCESS_COUNT];
        for (uint32_t i = 0; i < e->width.chunk_length; i++)
            pointers[i] = lane_pointer(e, &addresses, word(e, chunk * e->width.chunk_length + i));
        load_apart(e, load, pointers, e->width.chunk_length, vectors);
        for (uint32_t index = 0; index < load->count; index++)
            write_slot(e, l->slots[index][chunk], vectors[index]);
    }
}

static void keep_results(struct emitter *e, const struct ir_value *load, const struct load *l,
                         const struct lane_writer *results) {
    for (uint32_t index = 0; index < load->count; index++) {
        LLVMValueRef chunks[MOST_CHUNKS];
        end_result(e, results[index], chunks);
        keep_runs(e, l->slots[index], chunks, e->width.chunk_count);
    }
}

static void gather_in_loop(struct emitter *e, const struct ir_value *load, void *state) {
    struct lane_addresses addresses = prepare_addresses(e, load);
    struct lane_writer results[IR_MAX_ACCESS_COUNT];
    uint32_t count = load->count;
    for (uint32_t index = 0; index < count; index++)
        results[index] = begin_result(e, load->type);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef pointer = lane_pointer(e, &addresses, loop.lane);
    LLVMValueRef elements[IR_MAX_ACCESS_COUNT];
    load_record(e, load, pointer, elements);
    for (uint32_t index = 0; index < count; index++)
        write_lane(e, results[index], loop.lane, elements[index]);
    end_lanes(e, loop);
    keep_results(e, load, state, results);
}

/* A row that ends within a warp mostly ends between two runs. */
static void load_live_runs(struct emitter *e, const struct ir_value *load, void *state) {
    struct load l = *(struct load *)state;
    uint32_t run_mask = (uint32_t)ir_low_bits(l.layout->runs[0].length);
    LLVMValueRef firsts = binary_constant(e, LLVMAnd, e->mask, UINT32_MAX / run_mask);
    LLVMValueRef filled = binary_constant(e, LLVMMul, firsts, run_mask);
    LLVMBasicBlockRef ragged =
        enter_if(e, LLVMBuildICmp(e->b, LLVMIntEQ, filled, e->mask, ""), EITHER);
    LLVMBasicBlockRef done = new_block(e, "loaded");
    l.skips_idle_runs = true;
    load_runs(e, load, &l);
    jump_and_enter(e, done, ragged);
    gather_in_loop(e, load, state);
    jump_and_enter(e, done, done);
}

static void load_chunks(struct emitter *e, const struct ir_value *load, void *state) {
    LLVMValueRef chunks[MOST_CHUNKS];
    (plan_of(e, load)->full == METHOD_COLUMNS ? load_column : gather_by_hardware)(e, load, chunks);
    keep_runs(e, ((const struct load *)state)->slots[0], chunks, e->width.chunk_count);
}

static void gather_by_routine(struct emitter *e, const struct ir_value *load, void *state) {
    struct lane_writer results[MOST_GATHERED_ELEMENTS];
    call_gather_routine(e, load, results);
    keep_results(e, load, state, results);
}

/* Goes on where the stride is another. */
static void try_stride(struct emitter *e, const struct ir_value *load, const struct load *l,
                       int64_t stride, LLVMBasicBlockRef done) {
    LLVMValueRef pointers[MOST_CHUNKS];
    LLVMBasicBlockRef otherwise = enter_if_guess_holds(e, load, stride, pointers);
    bool repeats = stride == 0;
    for (uint32_t i = 0; i < e->width.chunk_count; i++)
        for (uint32_t index = 0; index < load->count; index++)
            write_slot(
                e, l->slots[index][i],
                repeats ? splat(e, load_element(e, load, pointers[i], index), e->width.chunk_length)
                        : load_from(e, load, chunk_type(e, load->type), pointers[i]));
    jump_and_enter(e, done, otherwise);
}

static void load_as_guessed(struct emitter *e, const struct ir_value *load, struct load *l) {
    LLVMBasicBlockRef done = new_block(e, "loaded"), missed = new_block(e, "missed");
    if (plan_of(e, load)->may_repeat) {
        LLVMBasicBlockRef differs = enter_if(e, first_lanes_agree(e, load), EITHER);
        try_stride(e, load, l, 0, done);
        jump_and_enter(e, missed, differs);
    }
    try_stride(e, load, l, plan_of(e, load)->guessed_stride, done);
    jump_and_enter(e, missed, missed);
    (plan_of(e, load)->partial == METHOD_ROUTINE ? gather_by_routine : gather_in_loop)(e, load, l);
    jump_and_enter(e, done, done);
}

static void load_permuted(struct emitter *e, const struct ir_value *load, struct load *l) {
    LLVMValueRef chunks[MOST_CHUNKS];
    LLVMBasicBlockRef otherwise = enter_if_lanes_lie_close(e, load, chunks);
    LLVMBasicBlockRef done = new_block(e, "loaded");
    keep_runs(e, l->slots[0], chunks, e->width.chunk_count);
    jump_and_enter(e, done, otherwise);
    gather_by_routine(e, load, l);
    jump_and_enter(e, done, done);
}

static void load_outlined(struct emitter *e, const struct ir_value *load, const struct load *l) {
    struct diversion diversion = begin_outlined(e, load);
    LLVMValueRef runs[MOST_PIECES];
    for (uint32_t i = 0; i < l->layout->run_count; i++) {
        const struct run *run = &l->layout->runs[i];
        runs[i] = LLVMConstNull(LLVMVectorType(integer_type(e, load->type), run->length));
        if (has_threads(e, run))
            load_run(e, load, run, diversion.pointers[i], &runs[i]);
    }
    keep_runs(e, l->slots[0], runs, l->layout->run_count);
}

static void load_lanes(struct emitter *e, const struct ir_value *load, struct load *l) {
    static access_function *const methods[METHOD_COUNT] = {
        [METHOD_LANE_LOOP] = gather_in_loop,  [METHOD_RUNS] = load_runs,
        [METHOD_MASKED] = load_masked,        [METHOD_IDLE_TOO] = load_runs,
        [METHOD_LIVE_RUNS] = load_live_runs,  [METHOD_UNROLLED] = gather_all_lanes,
        [METHOD_ROUTINE] = gather_by_routine, [METHOD_COLUMNS] = load_chunks,
        [METHOD_HARDWARE] = load_chunks};
    /* All lanes run, but one that has a guard to pass takes the slow path. */
    static access_function *const in_order[METHOD_COUNT] = {
        [METHOD_LANE_LOOP] = load_runs, [METHOD_RUNS] = load_runs};
    if (e->own->values[load->id].keeps_order)
        emit_access(e, load, in_order, l);
    else if (plan_of(e, load)->full == METHOD_GUESSED)
        load_as_guessed(e, load, l);
    else if (plan_of(e, load)->full == METHOD_PERMUTED)
        load_permuted(e, load, l);
    else if (plan_of(e, load)->full == METHOD_OUTLINED)
        load_outlined(e, load, l);
    else
        emit_access(e, load, methods, l);
}

void emit_load(struct emitter *e, const struct ir_value *load) {
    /* Its parts, if it has several, follow it. */
    const struct ir_value *targets[IR_MAX_ACCESS_COUNT] = {load->count == 1 ? load : NULL};
    for (const struct ir_value *part = load->next; part->op == OP_RESULT; part = part->next)
        targets[part->immediate] = part;
    const struct access_plan *plan = plan_of(e, load);
    bool is_scalar = plan->full == METHOD_SCALAR;
    struct load l = {.layout = plan->layout, .is_guarded = plan->full == METHOD_IDLE_TOO};
    begin_access(e, load);
    LLVMValueRef scalars[IR_MAX_ACCESS_COUNT] = {0};
    if (is_scalar) {
        load_uniform(e, load, scalars);
    } else {
        for (uint32_t index = 0; index < load->count; index++)
            for (uint32_t i = 0; i < e->width.chunk_count; i++)
                l.slots[index][i] = new_slot(e, chunk_type(e, load->type));
        load_lanes(e, load, &l);
    }
    for (uint32_t index = 0; index < load->count; index++) {
        if (targets[index] != NULL && is_scalar)
            define_as(e, targets[index], scalars[index]);
        if (targets[index] == NULL || is_scalar)
            continue;
        struct lanes *lanes = define(e, targets[index]);
        for (uint32_t i = 0; i < e->width.chunk_count; i++)
            lanes->parts[i] = read_slot(e, l.slots[index][i]);
    }
    end_access(e, load);
}

void emit_prefetch(struct emitter *e, const struct ir_value *prefetch) {
    const struct ir_value *address = prefetch->operands[0];
    const struct shape *shape = shape_of(e, address);
    int64_t stride;
    if (shape->kind != SHAPE_LINEAR || !shape_has_stride(shape, I64, &stride) ||
        stride != prefetch->count) {
        struct lane_addresses addresses = prepare_addresses(e, prefetch);
        struct lane_loop loop = begin_lanes(e, e->mask);
        prefetch_line(e, lane_pointer(e, &addresses, loop.lane), false);
        end_lanes(e, loop);
        return;
    }
    uint32_t length = MIN_OF(shape_piece_length(shape->pieces), e->plan->used_lanes);
    /* No other warp would fetch the line in which a lone warp's bytes end. */
    uint32_t size = length * prefetch->count, threads = ir_block_threads(e->program);
    size += threads != 0 && threads <= WARP_SIZE ? CACHE_LINE - 1 : 0;
    for (uint32_t first = 0; first < e->plan->used_lanes; first += length) {
        LLVMValueRef start = pointer_from(e, prefetch, lane_of(e, address, first));
        for (uint32_t offset = 0; offset < size; offset += CACHE_LINE)
            prefetch_line(e, byte_offset(e, start, offset), false);
    }
}
