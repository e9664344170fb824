/* Warp collectives. In the wide form the running lanes are all that can take part, so these are
 * plain vector operations. In the thread form, the runtime brings the threads together. */
#include "backend/emit/operations.h"

static const struct ir_value *members_of(const struct ir_value *value) {
    return value->operands[value->operand_count - 1];
}

static LLVMValueRef meet_other_threads(struct emitter *e, const struct ir_value *value) {
    static const enum warp_operation operations[OP_COUNT] = {
        [OP_SHUFFLE] = WARP_SHUFFLE, [OP_BALLOT] = WARP_BALLOT,  [OP_MATCH] = WARP_MATCH,
        [OP_REDUCE] = WARP_REDUCE,   [OP_WARP_SYNC] = WARP_SYNC, [OP_TRANSPOSE] = WARP_TRANSPOSE};
    LLVMValueRef members = as_integer(e, scalar_of(e, members_of(value)));
    LLVMValueRef own = resize(e, scalar_of(e, value->operands[0]), 64, false);
    LLVMValueRef operand = word(e, value->mode);
    if (value->op == OP_SHUFFLE)
        operand = as_integer(e, scalar_of(e, value->operands[1]));
    return call_service(e, SERVICE(collective), e->i32,
                        VALUES(e->gang, word(e, operations[value->op]), members, own, operand,
                               location_word(e, value->location)));
}

/* Each chunk of the result takes from every chunk of the source, and keeps the right lanes. */
static LLVMValueRef permute_chunk(struct emitter *e, const struct ir_value *source,
                                  LLVMValueRef wanted) {
    LLVMValueRef result = NULL;
    for (uint32_t i = 0; i < e->width.chunk_count; i++) {
        LLVMValueRef picked = call_intrinsic(e, e->target->permute, NULL, 0,
                                             VALUES(as_integer(e, chunk_of(e, source, i)), wanted));
        LLVMValueRef is_from_here =
            compare_constant(e, LLVMIntSGE, wanted, (uint64_t)i * e->width.chunk_length);
        result = i == 0 ? picked : choose(e, is_from_here, picked, result);
    }
    return result;
}

static LLVMValueRef pick_known_lanes(struct emitter *e, const struct ir_value *source,
                                     const uint64_t *wanted) {
    uint32_t length = e->width.chunk_length;
    LLVMValueRef result = NULL;
    for (uint32_t chunk = 0; chunk < e->width.chunk_count; chunk++) {
        uint32_t picks[LONGEST_CHUNK];
        bool is_needed = false;
        for (uint32_t i = 0; i < length; i++) {
            bool is_from_here = wanted[i] % WARP_SIZE / length == chunk;
            picks[i] = is_from_here ? wanted[i] % length : length + i;
            is_needed |= is_from_here;
        }
        if (is_needed)
            result = shuffle(e, chunk_of(e, source, chunk), result, picks, length);
    }
    return result;
}

static void shuffle_pieces(struct emitter *e, const struct ir_value *value) {
    struct lane_reader sources = prepare_lanes(e, value->operands[0]);
    LLVMValueRef *bases = define(e, value)->parts;
    uint32_t pieces = shape_of(e, value)->pieces;
    for (uint32_t i = 0; i < pieces; i++) {
        LLVMValueRef from = lane_of(e, value->operands[1], i * shape_piece_length(pieces));
        bases[i] = read_lane(e, sources, binary_constant(e, LLVMAnd, from, WARP_SIZE - 1));
    }
}

static void shuffle_lanes(struct emitter *e, const struct ir_value *value) {
    const struct ir_value *source = value->operands[0], *lane = value->operands[1];
    const struct shape *lanes = shape_of(e, lane);
    if (is_uniform(e, source) || shape_is_uniform(lanes)) {
        LLVMValueRef from = binary_constant(
            e, LLVMAnd, shape_is_uniform(lanes) ? as_integer(e, scalar_of(e, lane)) : word(e, 0),
            WARP_SIZE - 1);
        define_as(e, value,
                  LLVMBuildFreeze(e->b, read_lane(e, prepare_lanes(e, source), from), ""));
        return;
    }
    LLVMValueRef *chunks = define(e, value)->parts;
    if (shape_is_known(lanes, I32) || e->target->permute != NULL) {
        for (uint32_t i = 0; i < e->width.chunk_count; i++)
            chunks[i] = shape_is_known(lanes, I32)
                            ? pick_known_lanes(e, source,
                                               &lanes->offsets[(size_t)i * e->width.chunk_length])
                            : permute_chunk(e, source, as_integer(e, chunk_of(e, lane, i)));
        return;
    }
    struct lane_reader sources = prepare_lanes(e, source), wanted = prepare_lanes(e, lane);
    struct lane_writer result = begin_result(e, I32);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef from = binary_constant(e, LLVMAnd, read_lane(e, wanted, loop.lane), WARP_SIZE - 1);
    write_lane(e, result, loop.lane, read_lane(e, sources, from));
    end_lanes(e, loop);
    end_result(e, result, chunks);
}

static void ballot(struct emitter *e, const struct ir_value *value) {
    LLVMValueRef votes = true_lanes(e, value->operands[0]);
    if (is_uniform(e, members_of(value))) {
        define_as(e, value,
                  binary(e, LLVMAnd, votes, as_integer(e, scalar_of(e, members_of(value)))));
        return;
    }
    LLVMValueRef *chunks = define(e, value)->parts;
    for (uint32_t i = 0; i < e->width.chunk_count; i++)
        chunks[i] = binary(e, LLVMAnd, splat(e, votes, e->width.chunk_length),
                           as_integer(e, chunk_of(e, members_of(value), i)));
}

static LLVMValueRef reduce_among(struct emitter *e, const struct ir_value *value,
                                 LLVMValueRef members) {
    static const struct {
        const char *name;
        uint32_t identity;
    } reductions[] = {
        [ATOMIC_ADD] = {"llvm.vector.reduce.add", 0},
        [ATOMIC_AND] = {"llvm.vector.reduce.and", UINT32_MAX},
        [ATOMIC_OR] = {"llvm.vector.reduce.or", 0},
        [ATOMIC_XOR] = {"llvm.vector.reduce.xor", 0},
        [ATOMIC_UMIN] = {"llvm.vector.reduce.umin", UINT32_MAX},
        [ATOMIC_SMIN] = {"llvm.vector.reduce.smin", INT32_MAX},
        [ATOMIC_UMAX] = {"llvm.vector.reduce.umax", 0},
        [ATOMIC_SMAX] = {"llvm.vector.reduce.smax", 1U << 31},
    };
    LLVMValueRef among = binary(e, LLVMAnd, as_integer(e, members), e->mask), terms[MOST_CHUNKS];
    for (uint32_t i = 0; i < e->width.chunk_count; i++) {
        LLVMValueRef own = as_integer(e, chunk_of(e, value->operands[0], i));
        terms[i] = choose(e, bits_to_chunk(e, among, i), own,
                          constant_like(own, reductions[value->mode].identity));
    }
    return intrinsic(e, reductions[value->mode].name,
                     VALUES(concatenate(e, terms, e->width.chunk_count)));
}

static void combine_for_each_lane(struct emitter *e, const struct ir_value *value) {
    struct lane_reader own = prepare_lanes(e, value->operands[0]);
    struct lane_reader members = prepare_lanes(e, members_of(value));
    struct lane_writer result = begin_result(e, I32);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef among = read_lane(e, members, loop.lane), answer;
    if (value->op == OP_REDUCE) {
        answer = reduce_among(e, value, among);
    } else {
        LLVMValueRef wanted = splat(e, read_lane(e, own, loop.lane), e->width.chunk_length),
                     equal[MOST_CHUNKS];
        for (uint32_t i = 0; i < e->width.chunk_count; i++)
            equal[i] = LLVMBuildICmp(e->b, LLVMIntEQ,
                                     as_integer(e, chunk_of(e, value->operands[0], i)), wanted, "");
        answer = binary(e, LLVMAnd, chunks_to_bits(e, equal), binary(e, LLVMAnd, among, e->mask));
    }
    write_lane(e, result, loop.lane, answer);
    end_lanes(e, loop);
    end_result(e, result, define(e, value)->parts);
}

void emit_collective(struct emitter *e, const struct ir_value *value) {
    if (value->op == OP_PRODUCT)
        emit_product(e, value);
    else if (e->plan->gang.lanes == 1)
        define_as(e, value, meet_other_threads(e, value));
    else if (value->op == OP_ACTIVE_MASK)
        define_as(e, value, e->mask);
    else if (value->op == OP_TRANSPOSE)
        emit_transpose(e, value);
    else if (value->op == OP_SHUFFLE && !is_varying(e, value) &&
             !is_uniform(e, value->operands[0]) && !is_uniform(e, value->operands[1]))
        shuffle_pieces(e, value);
    else if (value->op == OP_SHUFFLE)
        shuffle_lanes(e, value);
    else if (value->op == OP_BALLOT)
        ballot(e, value);
    else if (value->op == OP_REDUCE && is_uniform(e, members_of(value)))
        define_as(e, value, reduce_among(e, value, scalar_of(e, members_of(value))));
    else if (value->op != OP_WARP_SYNC)
        combine_for_each_lane(e, value);
}
