/* Warp collectives. In the wide form the running lanes are all that can take part, so these are
 * plain vector operations. In the thread form, the runtime brings the threads together. */
#include "backend/emit/emitter.h"

static const struct ir_value *members_of(const struct ir_value *value) {
    return value->operands[value->operand_count - 1];
}

static LLVMValueRef meet_other_threads(struct emitter *e, const struct ir_value *value) {
    static const enum warp_operation operations[] = {WARP_SHUFFLE, WARP_BALLOT, WARP_MATCH,
                                                     WARP_REDUCE,  WARP_SYNC,   WARP_ACTIVE_MASK};
    LLVMValueRef members = word(e, UINT32_MAX), operand = word(e, value->mode);
    LLVMValueRef own = LLVMConstInt(e->i64, (uint64_t)e->routine->index << 32 | value->id, false);
    if (value->op != OP_ACTIVE_MASK) {
        members = as_integer(e, scalar_of(e, members_of(value)));
        own = resize(e, scalar_of(e, value->operands[0]), 64, false);
    }
    if (value->op == OP_SHUFFLE)
        operand = as_integer(e, scalar_of(e, value->operands[1]));
    return call_service(e, SERVICE(collective), e->i32,
                        VALUES(e->gang, word(e, operations[value->op - OP_SHUFFLE]), members, own,
                               operand, location_word(e, value->location)));
}

/* Each register of the result takes every register of the source, and keeps the right lanes. */
static LLVMValueRef permute_registers(struct emitter *e, LLVMValueRef source, LLVMValueRef lanes) {
    uint32_t length = e->target->vector_bits / 32, count = GANG_WIDTH / length;
    LLVMValueRef results[MOST_PIECES];
    for (uint32_t i = 0; i < count; i++) {
        LLVMValueRef wanted = slice(e, lanes, i * length, length);
        for (uint32_t first = 0; first < GANG_WIDTH; first += length) {
            LLVMValueRef picked = call_intrinsic(e, e->target->permute, NULL, 0,
                                                 VALUES(slice(e, source, first, length), wanted));
            results[i] = first == 0 ? picked
                                    : choose(e, compare_constant(e, LLVMIntSGE, wanted, first),
                                             picked, results[i]);
        }
    }
    return concatenate(e, results, count);
}

static LLVMValueRef shuffle_lanes(struct emitter *e, const struct ir_value *value) {
    const struct ir_value *source = value->operands[0], *lane = value->operands[1];
    const struct shape *lanes = shape_of(e, lane);
    if (is_uniform(e, source))
        return scalar_of(e, source);
    if (shape_is_uniform(lanes)) {
        LLVMValueRef index = resize(e, scalar_of(e, lane), 32, false);
        index = binary_constant(e, LLVMAnd, index, GANG_WIDTH - 1);
        return LLVMBuildFreeze(e->b, LLVMBuildExtractElement(e->b, vector_of(e, source), index, ""),
                               "");
    }
    if (shape_is_known(lanes, I32)) {
        uint32_t picks[GANG_WIDTH];
        for (uint32_t i = 0; i < GANG_WIDTH; i++)
            picks[i] = lanes->offsets[i] % GANG_WIDTH;
        return shuffle(e, vector_of(e, source), NULL, picks, GANG_WIDTH);
    }
    if (e->target->permute != NULL)
        return permute_registers(e, as_integer(e, vector_of(e, source)),
                                 as_integer(e, vector_of(e, lane)));
    struct lane_reader sources = prepare_lanes(e, source), wanted = prepare_lanes(e, lane);
    struct lane_writer result = begin_result(e, I32);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef from =
        binary_constant(e, LLVMAnd, read_lane(e, wanted, loop.lane), GANG_WIDTH - 1);
    write_lane(e, result, loop.lane, read_lane(e, sources, from));
    end_lanes(e, loop);
    return end_result(e, result);
}

static LLVMValueRef ballot(struct emitter *e, const struct ir_value *value) {
    LLVMValueRef votes = true_lanes(e, value->operands[0]);
    if (is_uniform(e, members_of(value)))
        return binary(e, LLVMAnd, votes, as_integer(e, scalar_of(e, members_of(value))));
    return binary(e, LLVMAnd, splat(e, votes, GANG_WIDTH),
                  as_integer(e, vector_of(e, members_of(value))));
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
    LLVMValueRef terms = as_integer(e, vector_of(e, value->operands[0]));
    LLVMValueRef takes_part =
        bits_to_vector(e, binary(e, LLVMAnd, as_integer(e, members), e->mask));
    terms = choose(e, takes_part, terms, constant_like(terms, reductions[value->mode].identity));
    return intrinsic(e, reductions[value->mode].name, VALUES(terms));
}

static LLVMValueRef combine_for_each_lane(struct emitter *e, const struct ir_value *value) {
    struct lane_reader own = prepare_lanes(e, value->operands[0]);
    struct lane_reader members = prepare_lanes(e, members_of(value));
    struct lane_writer result = begin_result(e, I32);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef among = read_lane(e, members, loop.lane), answer;
    if (value->op == OP_REDUCE) {
        answer = reduce_among(e, value, among);
    } else {
        LLVMValueRef all = as_integer(e, vector_of(e, value->operands[0]));
        LLVMValueRef equal = LLVMBuildICmp(e->b, LLVMIntEQ, all,
                                           splat(e, read_lane(e, own, loop.lane), GANG_WIDTH), "");
        answer = binary(e, LLVMAnd, LLVMBuildBitCast(e->b, equal, e->i32, ""),
                        binary(e, LLVMAnd, among, e->mask));
    }
    write_lane(e, result, loop.lane, answer);
    end_lanes(e, loop);
    return end_result(e, result);
}

void emit_collective(struct emitter *e, const struct ir_value *value) {
    if (e->program->width == 1)
        define_as(e, value, meet_other_threads(e, value));
    else if (value->op == OP_ACTIVE_MASK)
        define_as(e, value, e->mask);
    else if (value->op == OP_SHUFFLE)
        define_as(e, value, shuffle_lanes(e, value));
    else if (value->op == OP_BALLOT)
        define_as(e, value, ballot(e, value));
    else if (value->op == OP_REDUCE && is_uniform(e, members_of(value)))
        define_as(e, value, reduce_among(e, value, scalar_of(e, members_of(value))));
    else if (value->op != OP_WARP_SYNC)
        define_as(e, value, combine_for_each_lane(e, value));
}
