/* Pure operations, on scalars or vectors alike. None may give poison, whatever an idle lane holds.
 */
#include "backend/emit/operations.h"

static const LLVMOpcode plain_opcodes[OP_COUNT] = {
    [OP_ADD] = LLVMAdd,   [OP_SUB] = LLVMSub,   [OP_MUL] = LLVMMul,   [OP_AND] = LLVMAnd,
    [OP_OR] = LLVMOr,     [OP_XOR] = LLVMXor,   [OP_SHL] = LLVMShl,   [OP_LSHR] = LLVMLShr,
    [OP_ASHR] = LLVMAShr, [OP_FADD] = LLVMFAdd, [OP_FSUB] = LLVMFSub, [OP_FMUL] = LLVMFMul,
    [OP_FDIV] = LLVMFDiv,
};

static const char *const intrinsic_names[OP_COUNT] = {
    [OP_UMIN] = "llvm.umin", [OP_SMIN] = "llvm.smin",      [OP_UMAX] = "llvm.umax",
    [OP_SMAX] = "llvm.smax", [OP_POPCOUNT] = "llvm.ctpop", [OP_BIT_REVERSE] = "llvm.bitreverse",
    [OP_FMA] = "llvm.fma",   [OP_FSQRT] = "llvm.sqrt",     [OP_FABS] = "llvm.fabs",
};

static const LLVMIntPredicate comparisons[] = {LLVMIntEQ,  LLVMIntNE,  LLVMIntULT,
                                               LLVMIntULE, LLVMIntSLT, LLVMIntSLE};
static const char *const roundings[] = {"llvm.roundeven", "llvm.trunc", "llvm.floor", "llvm.ceil"};

static LLVMValueRef shift(struct emitter *e, const struct ir_value *value, LLVMValueRef x,
                          LLVMValueRef count) {
    LLVMOpcode op = plain_opcodes[value->op];
    if (value->operands[1]->possible_bits < value->type)
        return binary(e, op, x, count);
    if (value->op == OP_ASHR)
        return binary(e, op, x,
                      intrinsic(e, "llvm.umin", VALUES(count, constant_like(x, value->type - 1))));
    return choose(e, compare_constant(e, LLVMIntULT, count, value->type), binary(e, op, x, count),
                  constant_like(x, 0));
}

static LLVMValueRef multiply_high(struct emitter *e, const struct ir_value *value, LLVMValueRef x,
                                  LLVMValueRef y) {
    bool is_signed = value->op == OP_SMULHI;
    LLVMValueRef product = binary(e, LLVMMul, resize(e, x, 2 * value->type, is_signed),
                                  resize(e, y, 2 * value->type, is_signed));
    return resize(e, binary_constant(e, LLVMLShr, product, value->type), value->type, false);
}

static LLVMValueRef integer_operation(struct emitter *e, const struct ir_value *value,
                                      LLVMValueRef *operands) {
    LLVMValueRef x = operands[0], y = operands[1];
    switch (value->op) {
    case OP_UMULHI:
    case OP_SMULHI:
        return multiply_high(e, value, x, y);
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM:
        return emit_division(e, value, x, y);
    case OP_DOT:
        return emit_dot(e, value, x, y);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return shift(e, value, x, y);
    case OP_CLZ:
        return intrinsic(e, "llvm.ctlz", VALUES(x, LLVMConstNull(integer_type(e, 1))));
    case OP_COMPARE:
        return LLVMBuildICmp(e->b, comparisons[value->mode], x, y, "");
    case OP_ZEXT:
    case OP_SEXT:
    case OP_TRUNC:
        return resize(e, x, value->type, value->op == OP_SEXT);
    case OP_PACK:
        y = binary_constant(e, LLVMShl, resize(e, y, value->type, false), value->type / 2);
        return binary(e, LLVMOr, resize(e, x, value->type, false), y);
    case OP_HIGH:
        return resize(e, binary_constant(e, LLVMLShr, x, value->type), value->type, false);
    case OP_S_TO_FLOAT:
    case OP_U_TO_FLOAT:
        return LLVMBuildCast(e->b, value->op == OP_S_TO_FLOAT ? LLVMSIToFP : LLVMUIToFP, x,
                             type_like(x, float_type(e, value->type)), "");
    default:
        return NULL;
    }
}

static LLVMValueRef float_operation(struct emitter *e, const struct ir_value *value,
                                    LLVMValueRef *operands) {
    LLVMValueRef x = operands[0];
    switch (value->op) {
    case OP_FNEG:
        return LLVMBuildFNeg(e->b, x, "");
    case OP_FROUND:
        return intrinsic(e, roundings[value->mode], VALUES(x));
    case OP_FCOMPARE: /* LLVM's predicates are the same sets of relations */
        return LLVMBuildFCmp(e->b, (LLVMRealPredicate)value->mode, x, operands[1], "");
    case OP_FCONVERT:
    case OP_HALF_TO_F32:
    case OP_F32_TO_HALF:
        return LLVMBuildFPCast(e->b, x, type_like(x, float_type(e, value->type)), "");
    case OP_FLOAT_TO_S:
    case OP_FLOAT_TO_U:
        x = LLVMBuildCast(e->b, value->op == OP_FLOAT_TO_S ? LLVMFPToSI : LLVMFPToUI, x,
                          type_like(x, integer_type(e, value->type)), "");
        return LLVMBuildFreeze(e->b, x, "");
    default:
        return NULL;
    }
}

LLVMValueRef emit_operation(struct emitter *e, const struct ir_value *value,
                            LLVMValueRef *operands) {
    if (value->op == OP_SELECT)
        return choose(e, operands[0], operands[1], operands[2]);
    bool takes_floats =
        ir_has_effect(value, E_FLOAT) && value->op != OP_S_TO_FLOAT && value->op != OP_U_TO_FLOAT;
    for (uint32_t i = 0; i < value->operand_count; i++)
        operands[i] = takes_floats ? as_float(e, operands[i]) : as_integer(e, operands[i]);
    LLVMValueRef result =
        takes_floats ? float_operation(e, value, operands) : integer_operation(e, value, operands);
    if (result != NULL)
        return value->op == OP_F32_TO_HALF ? as_integer(e, result) : result;
    if (intrinsic_names[value->op] != NULL)
        return intrinsic(e, intrinsic_names[value->op], operands, value->operand_count);
    return binary(e, plain_opcodes[value->op], operands[0], operands[1]);
}

/* LLVM would write these out once for each lane. */
static bool needs_lane_loop(const struct ir_value *value) {
    return value->type == I64 && ir_has_effect(value, E_NO_VECTOR);
}

static void operate_by_lane(struct emitter *e, const struct ir_value *value, LLVMValueRef *chunks) {
    struct lane_reader x = prepare_lanes(e, value->operands[0]);
    struct lane_reader y = prepare_lanes(e, value->operands[1]);
    struct lane_writer result = begin_result(e, value->type);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef operands[3] = {read_lane(e, x, loop.lane), NULL, NULL};
    operands[1] = read_lane(e, y, loop.lane);
    write_lane(e, result, loop.lane, emit_operation(e, value, operands));
    end_lanes(e, loop);
    end_result(e, result, chunks);
}

bool replaces_nan(const struct ir_value *value) {
    if (value->op != OP_SELECT || value->type != I32)
        return false;
    const struct ir_value *test = value->operands[0];
    return test->op == OP_FCOMPARE && test->mode == FLOAT_UNORDERED &&
           value->operands[1]->op == OP_CONSTANT && test->operands[0] == value->operands[2] &&
           test->operands[1] == value->operands[2];
}

LLVMValueRef replace_nan(struct emitter *e, const struct ir_value *value, LLVMValueRef x) {
    LLVMValueRef bits = constant_like(as_integer(e, x), value->operands[1]->immediate);
    x = as_float(e, x);
    return choose(e, LLVMBuildFCmp(e->b, LLVMRealUNO, x, x, ""), bits, x);
}

/* NaNs are rare, and one comparison finds those of two chunks. Nothing waits for the branch. */
static void replace_nans(struct emitter *e, const struct ir_value *value, LLVMValueRef *chunks) {
    LLVMValueRef any = NULL;
    for (uint32_t i = 0; i < e->width.chunk_count; i++)
        chunks[i] = as_float(
            e, chunk_of(e, value->operands[2], may_run_from(e, i * e->width.chunk_length) ? i : 0));
    for (uint32_t i = 0; i < e->width.chunk_count; i += 2) {
        LLVMValueRef pair = LLVMBuildFCmp(e->b, LLVMRealUNO, chunks[i], chunks[i + 1], "");
        any = any != NULL ? binary(e, LLVMOr, any, pair) : pair;
    }
    any = intrinsic(e, "llvm.vector.reduce.or", VALUES(any));
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(e->b), new_block(e, "nans")};
    LLVMBasicBlockRef join = new_block(e, "no_nans");
    branch(e, any, UNLIKELY, from[1], join);
    enter_block(e, from[1]);
    LLVMValueRef mended[MOST_CHUNKS];
    for (uint32_t i = 0; i < e->width.chunk_count; i++)
        mended[i] = replace_nan(e, value, chunks[i]);
    jump_and_enter(e, join, join);
    for (uint32_t i = 0; i < e->width.chunk_count; i++) {
        LLVMValueRef phi = LLVMBuildPhi(e->b, LLVMTypeOf(chunks[i]), "");
        LLVMAddIncoming(phi, (LLVMValueRef[]){chunks[i], mended[i]}, from, 2);
        chunks[i] = phi;
    }
}

static void operate_on_pairs(struct emitter *e, const struct ir_value *value,
                             LLVMValueRef *chunks) {
    uint32_t length = e->width.chunk_length;
    for (uint32_t chunk = 0; chunk < e->width.chunk_count; chunk += 2) {
        LLVMValueRef operands[3] = {0};
        for (uint32_t i = 0; i < value->operand_count; i++) {
            LLVMValueRef halves[] = {chunk_of(e, value->operands[i], chunk),
                                     chunk_of(e, value->operands[i], chunk + 1)};
            operands[i] = concatenate(e, halves, 2);
        }
        LLVMValueRef pair = emit_operation(e, value, operands);
        chunks[chunk] = slice(e, pair, 0, length);
        chunks[chunk + 1] = slice(e, pair, length, length);
    }
}

static void operate_on_chunks(struct emitter *e, const struct ir_value *value,
                              LLVMValueRef *chunks) {
    if (needs_lane_loop(value)) {
        operate_by_lane(e, value, chunks);
        return;
    }
    if (e->own->values[value->id].pairs_chunks) {
        operate_on_pairs(e, value, chunks);
        e->straight_length++;
        return;
    }
    if (e->width.chunk_count > 1 && replaces_nan(value)) {
        replace_nans(e, value, chunks);
        return;
    }
    LLVMValueRef operands[3] = {0};
    for (uint32_t chunk = 0; chunk < e->width.chunk_count; chunk++) {
        if (!may_run_from(e, chunk * e->width.chunk_length)) {
            chunks[chunk] = chunks[0];
            continue;
        }
        for (uint32_t i = 0; i < value->operand_count; i++) {
            if (!is_uniform(e, value->operands[i]))
                operands[i] = chunk_of(e, value->operands[i], chunk);
            else if (chunk == 0)
                operands[i] = value->op == OP_SELECT && i == 0 ? scalar_of(e, value->operands[i])
                                                               : chunk_of(e, value->operands[i], 0);
        }
        chunks[chunk] = emit_operation(e, value, operands);
    }
    e->straight_length++;
}

static void find_origins(struct emitter *e, const struct ir_value *value, LLVMValueRef *origins) {
    const struct shape *shape = shape_of(e, value);
    const struct ir_value *source = value->operands[0];
    if (shape->extension != value && shape_of(e, source)->extension == NULL)
        source = value->operands[1];
    const LLVMValueRef *parts = lanes_of(e, source)->parts;
    for (uint32_t i = 0; i < part_count(e, value) - shape->pieces; i++)
        origins[i] =
            shape->extension != value
                ? parts[shape_of(e, source)->pieces + i]
                : binary_constant(e, LLVMXor, parts[i], value->op == OP_SEXT ? 1U << 31 : 0);
}

void emit_arithmetic(struct emitter *e, const struct ir_value *value) {
    const struct shape *shape = shape_of(e, value);
    struct lanes *lanes = define(e, value);
    if (shape->kind == SHAPE_VARYING)
        operate_on_chunks(e, value, lanes->parts);
    for (uint32_t piece = 0; shape->kind == SHAPE_LINEAR && piece < shape->pieces; piece++) {
        LLVMValueRef operands[3] = {0};
        for (uint32_t i = 0; i < value->operand_count; i++)
            operands[i] = lane_of(e, value->operands[i], piece * shape_piece_length(shape->pieces));
        lanes->parts[piece] = emit_operation(e, value, operands);
    }
    if (shape->kind == SHAPE_LINEAR && shape->extension != NULL)
        find_origins(e, value, lanes->parts + shape->pieces);
    if (value->type == I1 && shape->kind == SHAPE_VARYING)
        note_predicate_facts(e, value, lanes);
}
