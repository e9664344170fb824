/* Algebraic identities. LLVM knows many more: these are the ones that heddle's own passes need, to
 * see constants, local slots and linear addresses. */
#include "ir/fold.h"

#include "ir/product.h"

static bool is_constant(const struct ir_value *value) {
    return value->op == OP_CONSTANT;
}

static bool is_power_of_two(const struct ir_value *value) {
    return is_constant(value) && __builtin_popcountll(value->immediate) == 1;
}

static bool is_extension(const struct ir_value *value) {
    return value->op == OP_ZEXT || value->op == OP_SEXT;
}

static bool is_by_constant(const struct ir_value *value, enum ir_op op) {
    return value->op == op && is_constant(value->operands[1]);
}

static struct ir_value *fold_constants(struct ir_builder *b, const struct ir_value *value) {
    uint64_t operands[3] = {0}, result;
    if (value->operand_count == 0 || value->operand_count > COUNT_OF(operands))
        return NULL;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (!is_constant(value->operands[i]))
            return NULL;
        operands[i] = value->operands[i]->immediate;
    }
    return ir_evaluate(value, operands, &result) ? ir_constant(b, value->type, result) : NULL;
}

static struct ir_value *fold_sum(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                                 struct ir_value *y) {
    if (ir_is_constant(y, 0))
        return x;
    if (op == OP_SUB && x == y)
        return ir_constant(b, x->type, 0);
    if (op == OP_SUB)
        return is_constant(y) ? ir_binary_constant(b, OP_ADD, x, 0 - y->immediate) : NULL;
    if (is_constant(y) && is_by_constant(x, OP_ADD))
        return ir_binary_constant(b, OP_ADD, x->operands[0],
                                  x->operands[1]->immediate + y->immediate);
    return NULL;
}

static struct ir_value *fold_division(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                                      struct ir_value *y) {
    if (op == OP_SDIV || op == OP_SREM)
        return ir_is_non_negative(x) && ir_is_non_negative(y)
                   ? ir_binary(b, op == OP_SDIV ? OP_UDIV : OP_UREM, x, y)
                   : NULL;
    if (op == OP_UREM && is_constant(y) && x->possible_bits < y->immediate)
        return x;
    if (!is_power_of_two(y))
        return NULL;
    return op == OP_UDIV ? ir_binary_constant(b, OP_LSHR, x, ir_trailing_zeros(y->immediate))
                         : ir_binary_constant(b, OP_AND, x, y->immediate - 1);
}

static struct ir_value *fold_logic(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                                   struct ir_value *y) {
    if (x == y)
        return op == OP_XOR ? ir_constant(b, x->type, 0) : x;
    if (!is_constant(y))
        return NULL;
    if (op == OP_AND ? (x->possible_bits & ~y->immediate) == 0 : y->immediate == 0)
        return x;
    if (op == OP_OR && (x->possible_bits & ~y->immediate) == 0)
        return y;
    if (op == OP_AND && x->op == OP_ZEXT && x->operands[0]->type == I32)
        return ir_convert(b, OP_ZEXT, x->type,
                          ir_binary_constant(b, OP_AND, x->operands[0], y->immediate));
    if (is_by_constant(x, op))
        return ir_binary(b, op, x->operands[0], ir_binary(b, op, x->operands[1], y));
    return NULL;
}

static struct ir_value *fold_shift(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                                   struct ir_value *y) {
    if (ir_is_constant(y, 0))
        return x;
    return op == OP_ASHR && ir_is_non_negative(x) ? ir_binary(b, OP_LSHR, x, y) : NULL;
}

/* A loop from the thread's index to a constant bound counts its turns with one of these. */
static struct ir_value *fold_extreme(enum ir_op op, struct ir_value *x, struct ir_value *y) {
    if (!is_constant(y) || x->possible_bits > y->immediate ||
        ((op == OP_SMIN || op == OP_SMAX) && !ir_is_non_negative(y)))
        return NULL;
    return op == OP_UMIN || op == OP_SMIN ? x : y;
}

static struct ir_value *fold_comparison(struct ir_builder *b, enum ir_comparison comparison,
                                        struct ir_value *x, struct ir_value *y) {
    bool is_strict = comparison == CMP_NE || comparison == CMP_ULT || comparison == CMP_SLT;
    if (x == y)
        return ir_constant(b, I1, !is_strict);
    if (comparison == CMP_EQ || comparison == CMP_NE) {
        if (is_constant(y) && (y->immediate & ~x->possible_bits) != 0)
            return ir_constant(b, I1, is_strict);
        /* Unoptimised code turns predicates into integers and back. */
        if (is_constant(y) && x->op == OP_SELECT && is_constant(x->operands[1]) &&
            is_constant(x->operands[2]))
            return ir_select(b, x->operands[0], ir_compare(b, comparison, x->operands[1], y),
                             ir_compare(b, comparison, x->operands[2], y));
        return NULL;
    }
    if (comparison >= CMP_SLT && !(ir_is_non_negative(x) && ir_is_non_negative(y)))
        return NULL;
    uint64_t least_x = is_constant(x) ? x->immediate : 0;
    uint64_t least_y = is_constant(y) ? y->immediate : 0;
    if (is_strict ? x->possible_bits < least_y : x->possible_bits <= least_y)
        return ir_constant(b, I1, 1);
    if (is_strict ? least_x >= y->possible_bits : least_x > y->possible_bits)
        return ir_constant(b, I1, 0);
    return NULL;
}

static struct ir_value *fold_select(struct ir_builder *b, struct ir_value *condition,
                                    struct ir_value *x, struct ir_value *y) {
    if (is_constant(condition))
        return condition->immediate != 0 ? x : y;
    if (x == y)
        return x;
    if (is_by_constant(condition, OP_XOR) && condition->operands[1]->immediate != 0)
        return ir_select(b, condition->operands[0], y, x);
    if (x->type == I1 && is_constant(y))
        return y->immediate != 0 ? ir_binary(b, OP_OR, ir_not(b, condition), x)
                                 : ir_binary(b, OP_AND, condition, x);
    if (x->type == I1 && is_constant(x))
        return x->immediate != 0 ? ir_binary(b, OP_OR, condition, y)
                                 : ir_binary(b, OP_AND, ir_not(b, condition), y);
    return NULL;
}

static struct ir_value *fold_truncation(struct ir_builder *b, enum ir_type type,
                                        struct ir_value *x) {
    if (is_extension(x) || x->op == OP_TRUNC)
        return ir_resize(b, x->operands[0], type, x->op == OP_SEXT);
    if (x->op == OP_PACK)
        return ir_resize(b, x->operands[0], type, false);
    if (is_by_constant(x, OP_ADD) && is_extension(x->operands[0]))
        return ir_binary_constant(b, OP_ADD, ir_resize(b, x->operands[0], type, false),
                                  x->operands[1]->immediate);
    return NULL;
}

static struct ir_value *fold_pack(struct ir_builder *b, enum ir_type type, struct ir_value *low,
                                  struct ir_value *high) {
    if (low->op == OP_TRUNC && high->op == OP_HIGH && low->operands[0] == high->operands[0])
        return low->operands[0];
    if (ir_is_constant(high, 0))
        return ir_resize(b, low, type, false);
    if (high->op == OP_ASHR && high->operands[0] == low &&
        ir_is_constant(high->operands[1], low->type - 1))
        return ir_resize(b, low, type, true);
    return NULL;
}

static struct ir_value *fold_identity(struct ir_builder *b, const struct ir_value *value) {
    struct ir_value *x = value->operands[0];
    struct ir_value *y = value->operands[value->operand_count > 1];
    switch (value->op) {
    case OP_ADD:
    case OP_SUB:
        return fold_sum(b, value->op, x, y);
    case OP_MUL:
        return ir_is_constant(y, 1) ? x : NULL;
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM:
        return fold_division(b, value->op, x, y);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return fold_logic(b, value->op, x, y);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return fold_shift(b, value->op, x, y);
    case OP_UMIN:
    case OP_SMIN:
    case OP_UMAX:
    case OP_SMAX:
        return fold_extreme(value->op, x, y);
    case OP_COMPARE:
        return fold_comparison(b, value->mode, x, y);
    case OP_SELECT:
        return fold_select(b, x, y, value->operands[2]);
    case OP_ZEXT:
    case OP_SEXT:
        return x->op == OP_ZEXT || x->op == value->op
                   ? ir_convert(b, x->op, value->type, x->operands[0])
                   : NULL;
    case OP_TRUNC:
        return fold_truncation(b, value->type, x);
    case OP_PACK:
        return fold_pack(b, value->type, x, y);
    case OP_F32_TO_HALF: /* as a sum starts */
    case OP_HALF_TO_F32:
        return ir_is_constant(x, 0) ? ir_constant(b, value->type, 0) : NULL;
    case OP_HIGH:
        return x->op == OP_PACK ? x->operands[1] : NULL;
    default:
        return NULL;
    }
}

static struct ir_value *fold_window_use(struct ir_builder *b, const struct ir_value *value) {
    enum ir_space space;
    struct ir_value *offset = ir_window_offset(b, value->operands[0], &space);
    if (offset == NULL)
        return NULL;
    if (value->op == OP_IN_SPACE)
        return ir_constant(b, I1, space == value->space);
    return space == value->space ? offset : NULL;
}

static void note_zero_sums(struct ir_value *value) {
    struct ir_product product = ir_product_from(value->immediate);
    bool are_zero = is_of_integers(product) && (product.flags & PRODUCT_SATURATES) == 0;
    for (uint32_t i = 0; i < value->count && are_zero; i++)
        are_zero = ir_is_constant(value->operands[value->operand_count - 2 - i], 0);
    product.flags |= are_zero ? PRODUCT_FROM_ZERO : 0;
    value->immediate = ir_product_word(product);
}

struct ir_value *ir_fold(struct ir_builder *b, struct ir_value *value) {
    if (ir_is_access(value))
        ir_fold_address(b, value);
    if (value->op == OP_PRODUCT)
        note_zero_sums(value);
    if (value->op == OP_FROM_GENERIC || value->op == OP_IN_SPACE)
        return fold_window_use(b, value);
    if (!ir_is_arithmetic(value) || value->operand_count == 0)
        return NULL;

    bool commutes = ir_has_effect(value, E_COMMUTES) ||
                    (value->op == OP_COMPARE && (value->mode == CMP_EQ || value->mode == CMP_NE));
    if (commutes && is_constant(value->operands[0])) {
        struct ir_value *constant = value->operands[0];
        value->operands[0] = value->operands[1];
        value->operands[1] = constant;
    }
    struct ir_value *folded = fold_constants(b, value);
    if (folded == NULL && ir_possible_bits(value) == 0)
        folded = ir_constant(b, value->type, 0);
    return folded != NULL ? folded : fold_identity(b, value);
}
