/* Scalar tests that settle a comparison of linear values for a whole gang. `i < n` holds in every
 * lane if it holds in the last, and that is nearly always so: no vector compare is needed then. */
#include "backend/emit/emitter.h"

struct facts {
    LLVMValueRef all_true, all_false;
};

static LLVMValueRef both(struct emitter *e, LLVMValueRef x, LLVMValueRef y) {
    return binary(e, LLVMAnd, x, y);
}

static LLVMValueRef holds(struct emitter *e, LLVMIntPredicate test, LLVMValueRef x,
                          LLVMValueRef y) {
    return LLVMBuildICmp(e->b, test, x, y, "");
}

struct range {
    LLVMValueRef least, greatest;
    LLVMValueRef is_ordered; /* it doesn't wrap round between the two */
};

static struct range find_range(struct emitter *e, const struct ir_value *value, uint32_t first,
                               uint32_t length, bool is_signed) {
    struct shape_span span = shape_span_of(shape_of(e, value), value->type, first, length);
    LLVMValueRef base = as_integer(e, lane_of(e, value, first));
    struct range range = {binary_constant(e, LLVMAdd, base, (uint64_t)span.least),
                          binary_constant(e, LLVMAdd, base, (uint64_t)span.greatest),
                          does_not_wrap(e, value)};
    if (span.least != span.greatest && !ir_is_non_negative(value))
        range.is_ordered =
            both(e, holds(e, is_signed ? LLVMIntSLE : LLVMIntULE, range.least, range.greatest),
                 range.is_ordered);
    return range;
}

static struct facts compare_piece(struct emitter *e, const struct ir_value *value, uint32_t first,
                                  uint32_t length) {
    bool is_signed = value->mode != CMP_ULT && value->mode != CMP_ULE;
    LLVMIntPredicate less = is_signed ? LLVMIntSLT : LLVMIntULT;
    LLVMIntPredicate at_most = is_signed ? LLVMIntSLE : LLVMIntULE;
    struct range x = find_range(e, value->operands[0], first, length, is_signed);
    struct range y = find_range(e, value->operands[1], first, length, is_signed);
    LLVMValueRef is_ordered = both(e, x.is_ordered, y.is_ordered);
    if (value->mode == CMP_EQ || value->mode == CMP_NE) {
        LLVMValueRef apart = binary(e, LLVMOr, holds(e, less, x.greatest, y.least),
                                    holds(e, less, y.greatest, x.least));
        LLVMValueRef never = constant_like(apart, 0);
        apart = both(e, apart, is_ordered);
        return value->mode == CMP_EQ ? (struct facts){never, apart} : (struct facts){apart, never};
    }
    bool is_strict = value->mode == CMP_ULT || value->mode == CMP_SLT;
    return (struct facts){
        both(e, holds(e, is_strict ? less : at_most, x.greatest, y.least), is_ordered),
        both(e, holds(e, is_strict ? at_most : less, y.greatest, x.least), is_ordered)};
}

static struct facts compare_facts(struct emitter *e, const struct ir_value *value) {
    const struct shape *x = shape_of(e, value->operands[0]), *y = shape_of(e, value->operands[1]);
    if (x->kind != SHAPE_LINEAR || y->kind != SHAPE_LINEAR || value->operands[0]->type == I1)
        return (struct facts){0};
    uint32_t length = shape_piece_length(MAX_OF(x->pieces, y->pieces));
    struct facts facts = compare_piece(e, value, 0, length);
    for (uint32_t first = length; first < GANG_WIDTH; first += length) {
        struct facts piece = compare_piece(e, value, first, length);
        facts.all_true = both(e, facts.all_true, piece.all_true);
        facts.all_false = both(e, facts.all_false, piece.all_false);
    }
    return facts;
}

static struct facts facts_of(struct emitter *e, const struct ir_value *predicate) {
    const struct shape *shape = shape_of(e, predicate);
    const struct lanes *lanes = lanes_of(e, predicate);
    if (shape->kind != SHAPE_LINEAR || !shape_is_flat(shape, shape->pieces))
        return (struct facts){lanes->all_true, lanes->all_false};
    LLVMValueRef all = scalar_of(e, predicate), any = all;
    for (uint32_t i = 1; i < shape->pieces; i++) {
        all = both(e, all, lanes->parts[i]);
        any = binary(e, LLVMOr, any, lanes->parts[i]);
    }
    return (struct facts){all, LLVMBuildNot(e->b, any, "")};
}

static struct facts logic_facts(struct emitter *e, const struct ir_value *value) {
    struct facts x = facts_of(e, value->operands[0]), y = facts_of(e, value->operands[1]);
    if (x.all_true == NULL || y.all_true == NULL)
        return (struct facts){0};
    if (value->op == OP_AND)
        return (struct facts){both(e, x.all_true, y.all_true),
                              binary(e, LLVMOr, x.all_false, y.all_false)};
    if (value->op == OP_OR)
        return (struct facts){binary(e, LLVMOr, x.all_true, y.all_true),
                              both(e, x.all_false, y.all_false)};
    return (struct facts){
        binary(e, LLVMOr, both(e, x.all_true, y.all_false), both(e, x.all_false, y.all_true)),
        binary(e, LLVMOr, both(e, x.all_true, y.all_true), both(e, x.all_false, y.all_false))};
}

void note_predicate_facts(struct emitter *e, const struct ir_value *value, struct lanes *lanes) {
    struct facts facts = {0};
    if (value->op == OP_COMPARE)
        facts = compare_facts(e, value);
    else if (value->op == OP_AND || value->op == OP_OR || value->op == OP_XOR)
        facts = logic_facts(e, value);
    lanes->all_true = facts.all_true;
    lanes->all_false = facts.all_false;
}
