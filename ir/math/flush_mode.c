/* Lets the CPU do the flushing of .ftz, in a mode where it reads subnormal operands as zeros.
 *
 * Results are still rounded to subnormals, so a flush is left only where its bits are read, as by a
 * store, and every bit is what flushing each value would give. The mode holds for f64 too, and for
 * the routines that a kernel calls, so it is used only if no operation of the program can tell. */
#include "ir/math/internal.h"
#include "ir/passes/passes.h"
#include "ir/product.h"

enum {
    DEEPEST_PROOF = 5,
    LONGEST_SEARCH = 24,
    ANY_BIT = 2 * (DBL_MIN_EXP - DBL_MANT_DIG),
    LEAST_BIT_OF_HALF = -24,
    LEAST_BIT_OF_F32 = FLT_MIN_EXP - FLT_MANT_DIG,
    /* A product of two numbers with no lower bit, and its rounding error, are normal f32s. */
    LEAST_BIT_OF_FACTORS = -60,
};

struct facts {
    bool is_flushed;    /* by the program's meaning it is never subnormal */
    bool is_dirty;      /* it may yet hold a subnormal, which stands for a zero */
    bool has_bits_read; /* by a user that would tell the two apart */
    bool stores_float;  /* see ir/math/shared_floats.c */
};

static bool is_flush(const struct ir_value *value) {
    return is_math(value, MATH_FLUSH) && value->type == I32;
}

/* Whether the result may be this operand, but for its sign. */
static bool passes_on(const struct ir_value *user, uint32_t index) {
    if (user->type != I32)
        return false;
    if (user->op == OP_SELECT || user->op == OP_SHUFFLE)
        return (index == 0) == (user->op == OP_SHUFFLE);
    return user->op == OP_PHI || user->op == OP_FNEG || user->op == OP_FABS ||
           is_math(user, MATH_MIN) || is_math(user, MATH_MAX);
}

static bool is_mover(const struct ir_value *value) {
    return passes_on(value, 0) || passes_on(value, 1);
}

static bool is_flushed(const struct facts *facts, const struct ir_value *value) {
    return value->op == OP_CONSTANT ? math_is_never_subnormal(value) : facts[value->id].is_flushed;
}

/* A product of halves is a multiple of 2^-48, so its sum with a normal f32 is never subnormal. */
static bool is_product_of_halves(const struct ir_value *value) {
    return value->op == OP_PRODUCT && ir_product_from(value->immediate).a == ELEMENT_F16;
}

static bool has_flushed_sums(const struct facts *facts, const struct ir_value *product) {
    uint32_t end = product->operand_count - 1;
    for (uint32_t i = end - product->count; i < end; i++)
        if (!is_flushed(facts, product->operands[i]))
            return false;
    return true;
}

static bool is_sum_of_halves(const struct ir_value *value) {
    return value->op == OP_RESULT && is_product_of_halves(value->operands[0]);
}

static struct facts *find_flushed(const struct ir_function *function) {
    struct facts *facts = ARENA_ARRAY(function->arena, struct facts, function->value_count);
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            facts[value->id].is_flushed =
                is_mover(value) || is_sum_of_halves(value) || math_is_never_subnormal(value);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_EACH_BLOCK (block, function) {
            IR_FOR_EACH_VALUE (value, block) {
                for (uint32_t i = 0; i < value->operand_count && facts[value->id].is_flushed; i++) {
                    if (is_sum_of_halves(value)
                            ? !has_flushed_sums(facts, value->operands[0])
                            : passes_on(value, i) && !is_flushed(facts, value->operands[i])) {
                        facts[value->id].is_flushed = false;
                        changed = true;
                    }
                }
            }
        }
    }
    return facts;
}

/* An exponent such that x, if finite, is a multiple of that power of two. */
static int least_bit(const struct ir_value *x, int depth) {
    if (x->op == OP_CONSTANT) {
        double number = math_constant(x);
        int digits = x->type == I64 ? DBL_MANT_DIG : FLT_MANT_DIG;
        return number == 0 || !isfinite(number) ? 0 : ilogb(number) - digits + 1;
    }
    if (depth == 0 || !ir_has_effect(x, E_FLOAT))
        return ANY_BIT;
    int bits[3] = {0};
    for (uint32_t i = 0; i < x->operand_count; i++)
        bits[i] = least_bit(x->operands[i], depth - 1);
    switch (x->op) {
    case OP_S_TO_FLOAT:
    case OP_U_TO_FLOAT:
        return 0;
    case OP_HALF_TO_F32:
        return LEAST_BIT_OF_HALF;
    case OP_FCONVERT:
        return LEAST_BIT_OF_F32;
    case OP_FNEG:
    case OP_FABS:
        return bits[0];
    case OP_FADD:
    case OP_FSUB:
        return MIN_OF(bits[0], bits[1]);
    case OP_FMUL:
        return bits[0] + bits[1];
    case OP_FMA:
        return MIN_OF(bits[0] + bits[1], bits[2]);
    default:
        return ANY_BIT;
    }
}

static bool is_indifferent_to_operand(const struct facts *facts, const struct ir_value *value,
                                      uint32_t index) {
    const struct ir_value *operand = value->operands[index];
    if (is_math(value, MATH_HALF_FMA))
        return least_bit(operand, DEEPEST_PROOF) >= LEAST_BIT_OF_FACTORS;
    if (operand->type == I64)
        return value->op != OP_MATH && least_bit(operand, DEEPEST_PROOF) >= DBL_MIN_EXP - 1;
    return is_flushed(facts, operand) || math_ignores_subnormal(value, index);
}

static bool is_indifferent_service(const struct ir_value *value) {
    switch (value->op) {
    case OP_ATOMIC:
        return value->mode != ATOMIC_FADD || (value->type == I32 && value->space == SPACE_GLOBAL);
    case OP_BUILTIN:
        return value->mode == BUILTIN_ASSERT_FAIL;
    case OP_PRODUCT:
        return ir_product_from(value->immediate).a == ELEMENT_S8 ||
               ir_product_from(value->immediate).a == ELEMENT_U8;
    default:
        return value->op != OP_TEXTURE && value->op != OP_REQUEST;
    }
}

/* These give the same for every number that is nearly zero. */
static bool loses_tiny_operand(const struct ir_value *value) {
    return value->op == OP_FLOAT_TO_S || value->op == OP_FLOAT_TO_U ||
           value->op == OP_F32_TO_HALF || (value->op == OP_FCONVERT && value->type == I32) ||
           is_flush(value) || is_math(value, MATH_EX2) || is_math(value, MATH_COS) ||
           (is_math(value, MATH_LG2) && (value->immediate & MATH_FTZ) != 0);
}

static bool is_indifferent(const struct facts *facts, const struct ir_value *value) {
    if (is_product_of_halves(value))
        return has_flushed_sums(facts, value);
    if (!ir_has_effect(value, E_FLOAT))
        return is_indifferent_service(value);
    if (value->op == OP_FNEG || value->op == OP_FABS || value->op == OP_S_TO_FLOAT ||
        value->op == OP_U_TO_FLOAT || value->op == OP_HALF_TO_F32 || loses_tiny_operand(value))
        return true;
    if (value->op == OP_MATH && value->mode >= MATH_ADD && value->mode <= MATH_SQRT)
        return false; /* it works out a rounding error, which may be subnormal */
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (!is_indifferent_to_operand(facts, value, i))
            return false;
    return true;
}

bool ir_choose_flush_mode(struct ir_program *program) {
    bool has_flush = false;
    IR_FOR_EACH_ROUTINE (routine, program)
        IR_FOR_EACH_BLOCK (block, routine->function)
            IR_FOR_EACH_VALUE (value, block)
                has_flush |= is_flush(value);
    if (!has_flush)
        return false;
    IR_FOR_EACH_ROUTINE (routine, program) {
        const struct facts *facts = find_flushed(routine->function);
        IR_FOR_EACH_BLOCK (block, routine->function)
            IR_FOR_EACH_VALUE (value, block)
                if (!is_indifferent(facts, value))
                    return false;
    }
    program->uses_flush_mode = true;
    return false;
}

static bool takes_dirty_operand(const struct facts *facts, const struct ir_value *user,
                                uint32_t index) {
    const struct facts *own = &facts[user->id];
    if (passes_on(user, index))
        return own->is_flushed || !own->has_bits_read;
    switch (user->op) {
    case OP_FMUL:
        if (fabs(math_constant(user->operands[1 - index])) == 1)
            return false;
        /* fall through */
    case OP_FADD:
    case OP_FSUB:
    case OP_FDIV:
    case OP_FMA: /* LLVM may find one of these to be its operand, and drop it */
        return !own->has_bits_read;
    case OP_FSQRT:
    case OP_FROUND:
    case OP_FCOMPARE:
        return true;
    case OP_STORE:
        return own->stores_float && index > 0;
    default:
        return loses_tiny_operand(user) || is_math(user, MATH_SATURATE) ||
               is_math(user, MATH_RSQRT) || is_math(user, MATH_SIN) || is_math(user, MATH_TANH);
    }
}

static void spread_readings(const struct ir_function *function, struct facts *facts) {
    ir_value_list work = {0};
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            ARRAY_PUSH(function->arena, work, value);
    while (work.count > 0) {
        const struct ir_value *user = ARRAY_POP(work);
        for (uint32_t i = 0; i < user->operand_count; i++) {
            struct facts *operand = &facts[user->operands[i]->id];
            if (!operand->has_bits_read && !takes_dirty_operand(facts, user, i)) {
                operand->has_bits_read = true;
                ARRAY_PUSH(function->arena, work, user->operands[i]);
            }
        }
    }
}

/* Takes the stores to shared memory for arithmetic, and returns whether its loads bear that out. */
static bool try_shared_floats(const struct ir_function *function, struct facts *facts) {
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            facts[value->id].stores_float = is_shared_store(value);
    spread_readings(function, facts);
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            if (is_shared_word(value) && facts[value->id].has_bits_read)
                return false;
    return true;
}

/* A constant's flush is folded anyway. */
static bool is_left_to_cpu(const struct ir_value *value) {
    return is_flush(value) && value->operands[0]->op != OP_CONSTANT;
}

static void spread_dirt(const struct ir_function *function, struct facts *facts) {
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_EACH_BLOCK (block, function) {
            IR_FOR_EACH_VALUE (value, block) {
                struct facts *own = &facts[value->id];
                bool is_dirty = is_left_to_cpu(value);
                for (uint32_t i = 0; i < value->operand_count && own->is_flushed; i++)
                    is_dirty |= passes_on(value, i) && facts[value->operands[i]->id].is_dirty;
                changed |= is_dirty != own->is_dirty;
                own->is_dirty = is_dirty;
            }
        }
    }
}

/* `x < y ? x : y` becomes the CPU's minimum, which in this mode flushes what it chooses. */
static bool may_become_extreme(const struct facts *facts, const struct ir_value *user,
                               const struct ir_value *x) {
    return user->op == OP_FCOMPARE && user->operands[0] != user->operands[1] && x->type == I32 &&
           !is_flushed(facts, x) && facts[x->id].has_bits_read;
}

/* Such a value is no signalling NaN, so in this mode a product with 1 flushes it and does no more.
 */
static bool is_computed(const struct ir_value *x, int *budget) {
    if (x->op == OP_CONSTANT)
        return !isnan(math_constant(x)) || x->immediate == INT32_MAX;
    if (x->op != OP_PHI && x->op != OP_SELECT && !is_flush(x))
        return x->op == OP_FADD || x->op == OP_FSUB || x->op == OP_FMUL || x->op == OP_FDIV ||
               x->op == OP_FMA;
    for (uint32_t i = x->op == OP_SELECT; i < x->operand_count; i++)
        if (--*budget <= 0 || !is_computed(x->operands[i], budget))
            return false;
    return true;
}

static void place_flushes(struct ir_function *function, const struct facts *facts,
                          uint32_t value_count, struct ir_value *user) {
    bool is_nan_test = user->op == OP_FCOMPARE && user->mode == FLOAT_UNORDERED;
    for (uint32_t i = 0; i < user->operand_count; i++) {
        struct ir_value *x = user->operands[i];
        bool needs_flush = facts[x->id].is_dirty && !takes_dirty_operand(facts, user, i);
        while (is_left_to_cpu(x))
            x = x->operands[0];
        if (needs_flush ||
            (!is_nan_test && x->id < value_count && may_become_extreme(facts, user, x))) {
            struct ir_builder b = ir_builder_before(
                function, user->op == OP_PHI ? user->block->predecessors.items[i]->last : user);
            x = is_computed(x, &(int){LONGEST_SEARCH})
                    ? ir_binary(&b, OP_FMUL, x, ir_special(&b, SPECIAL_ONE))
                    : IR_MATH(&b, MATH_FLUSH, 0, x);
        }
        user->operands[i] = x;
    }
}

void math_leave_flushes_to_cpu(const struct ir_routine *routine) {
    struct ir_function *function = routine->function;
    ir_resolve_function(function);
    ir_remove_dead_values(function);
    uint32_t value_count = function->value_count;
    struct facts *facts = find_flushed(function);
    struct facts *hoped = arena_copy(function->arena, facts, value_count * sizeof *facts);
    if (math_sees_all_shared_words(routine) && try_shared_floats(function, hoped))
        facts = hoped;
    else
        spread_readings(function, facts);
    spread_dirt(function, facts);
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            if (value->id < value_count)
                place_flushes(function, facts, value_count, value);
}
