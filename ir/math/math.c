/* Makes, prints and expands OP_MATH. */
#include "ir/math/internal.h"
#include "ir/passes/passes.h"

#define AS_INFO(id, ...) [MATH_##id] = {__VA_ARGS__},
static const struct {
    const char *name;
    uint32_t operand_count;
} operations[MATH_COUNT] = {IR_MATH_OPERATIONS(AS_INFO)};

static const enum ir_op to_nearest[] = {[MATH_ADD] = OP_FADD,
                                        [MATH_MUL] = OP_FMUL,
                                        [MATH_FMA] = OP_FMA,
                                        [MATH_DIV] = OP_FDIV,
                                        [MATH_SQRT] = OP_FSQRT};

struct ir_value *ir_math(struct ir_builder *b, enum ir_math operation, unsigned flags,
                         struct ir_value *const *operands) {
    struct ir_value model = {.type = operands[0]->type,
                             .operands = (struct ir_value **)operands,
                             .operand_count = operations[operation].operand_count};
    if (operation >= MATH_ADD && operation <= MATH_SQRT &&
        (flags & MATH_ROUNDING) == ROUND_NEAREST) {
        model.op = to_nearest[operation];
        model.immediate = flags & MATH_BRANCHES_ON_GPU;
    } else {
        model.op = OP_MATH;
        model.mode = operation;
        model.immediate = flags;
    }
    return ir_emit(b, &model);
}

void ir_print_math_mode(FILE *output, const struct ir_value *value) {
    static const char *const roundings[] = {"", ".rz", ".rm", ".rp"};
    fprintf(output, "%s%s%s%s", operations[value->mode].name,
            roundings[value->immediate & MATH_ROUNDING], value->immediate & MATH_FTZ ? ".ftz" : "",
            value->immediate & MATH_KEEPS_NAN ? ".NaN" : "");
}

struct ir_value *ir_copy_sign(struct ir_builder *b, struct ir_value *magnitude,
                              struct ir_value *sign) {
    uint64_t bit = ir_sign_bit(sign->type);
    struct ir_value *kept = ir_binary_constant(b, OP_AND, magnitude, bit - 1);
    return ir_binary(b, OP_OR, kept, ir_binary_constant(b, OP_AND, sign, bit));
}

struct ir_value *ir_is_nan(struct ir_builder *b, struct ir_value *x) {
    return ir_fcompare(b, FLOAT_UNORDERED, x, x);
}

struct ir_value *ir_canonical_if_nan(struct ir_builder *b, struct ir_value *x,
                                     struct ir_value *result) {
    struct ir_value *canonical = ir_constant(b, result->type, ir_sign_bit(result->type) - 1);
    return ir_select(b, ir_is_nan(b, x), canonical, result);
}

struct ir_value *math_polynomial(struct ir_builder *b, struct ir_value *x,
                                 const float *coefficients, size_t count) {
    struct ir_value *result = ir_float(b, I32, coefficients[count - 1]);
    for (size_t i = count - 1; i-- > 0;)
        result = ir_fma(b, result, x, ir_float(b, I32, coefficients[i]));
    return result;
}

static struct ir_value *flush(struct ir_builder *b, struct ir_value *x) {
    uint64_t exponent = x->type == I32 ? F32_EXPONENT_MASK : F64_EXPONENT_MASK;
    struct ir_value *power = ir_binary_constant(b, OP_AND, x, ir_sign_bit(x->type) | exponent);
    return ir_select(b, stands(b, power, FLOAT_EQUAL, 0), power, x);
}

static struct ir_value *saturate(struct ir_builder *b, struct ir_value *x) {
    struct ir_value *positive = first_if(b, FLOAT_GREATER, x, ir_float(b, x->type, 0));
    return first_if(b, FLOAT_LESS, positive, ir_float(b, x->type, 1));
}

/* The minimum (FLOAT_LESS) or maximum (FLOAT_GREATER), in which a NaN loses. */
static struct ir_value *extreme(struct ir_builder *b, unsigned wins, struct ir_value *x,
                                struct ir_value *y) {
    if (x->op == OP_CONSTANT && y->op != OP_CONSTANT)
        return extreme(b, wins, y, x);
    if (!isnan(math_constant(y))) {
        bool loses_ties = ir_is_constant(y, wins == FLOAT_LESS ? 0 : ir_sign_bit(y->type));
        return first_if(b, loses_ties ? wins | FLOAT_EQUAL : wins, x, y);
    }
    struct ir_value *winner = first_if(b, wins, x, ir_select(b, ir_is_nan(b, y), x, y));
    if (x->op == OP_FABS && y->op == OP_FABS)
        return winner;
    struct ir_value *tie = ir_binary(b, wins == FLOAT_LESS ? OP_OR : OP_AND, x, y);
    return ir_select(b, ir_fcompare(b, FLOAT_EQUAL, x, y), tie, winner);
}

static struct ir_value *min_or_max(struct ir_builder *b, const struct ir_value *value) {
    struct ir_value *x = value->operands[0], *y = value->operands[1];
    struct ir_value *result =
        extreme(b, value->mode == MATH_MIN ? FLOAT_LESS : FLOAT_GREATER, x, y);
    if (!(value->immediate & MATH_KEEPS_NAN))
        return result;
    struct ir_value *canonical = ir_constant(b, x->type, ir_sign_bit(x->type) - 1);
    return ir_select(b, ir_fcompare(b, FLOAT_UNORDERED, x, y), canonical, result);
}

static struct ir_value *expand(struct ir_builder *b, const struct ir_value *value) {
    struct ir_value *x = value->operands[0];
    bool flushes = value->immediate & MATH_FTZ;
    switch ((enum ir_math)value->mode) {
    case MATH_FLUSH:
        return flush(b, x);
    case MATH_SATURATE:
        return saturate(b, x);
    case MATH_MIN:
    case MATH_MAX:
        return min_or_max(b, value);
    case MATH_HALF_FMA:
        return math_half_fma(b, x, value->operands[1], value->operands[2]);
    case MATH_RSQRT:
        return math_rsqrt(b, x);
    case MATH_EX2:
        return math_ex2(b, x, flushes);
    case MATH_LG2:
        return math_lg2(b, x, flushes);
    case MATH_SIN:
        return math_sin(b, x);
    case MATH_COS:
        return math_cos(b, x);
    case MATH_TANH:
        return math_tanh(b, x);
    default:
        return math_directed(b, value->mode, value->immediate & MATH_ROUNDING, value->operands);
    }
}

static void simplify(struct ir_function *function, struct ir_value *value, bool shortens_expf) {
    struct ir_builder b = ir_builder_before(function, value);
    ir_resolve_operands(value);
    math_skip_needless_flushes(&b, value);
    struct ir_value *simpler = shortens_expf ? math_shorten_expf(&b, value) : NULL;
    if (is_math(value, MATH_FLUSH) && math_is_never_subnormal(value->operands[0]))
        simpler = value->operands[0];
    if (simpler != NULL)
        ir_replace(value, simpler);
}

/* Goes backward, so that an expansion sees its operands as they were written. */
static void expand_block(struct ir_function *function, struct ir_block *block) {
    for (struct ir_value *value = block->last, *previous; value != NULL; value = previous) {
        previous = value->previous;
        if (value->op == OP_MATH) {
            struct ir_builder b = ir_builder_before(function, value);
            ir_replace(value, expand(&b, value));
        }
    }
}

bool ir_expand_math(struct ir_routine *routine) {
    struct ir_function *function = routine->function;
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            simplify(function, value, !ir_skips(routine->program, OPTIMISE_EXPF));
    if (routine->program->uses_flush_mode)
        math_leave_flushes_to_cpu(routine);
    for (uint32_t i = function->blocks.count; i-- > 0;)
        expand_block(function, function->blocks.items[i]);
    ir_resolve_function(function);
    return true;
}
