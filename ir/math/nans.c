/* On a GPU, f32 arithmetic gives one NaN, 0x7fffffff. A CPU keeps an operand's payload, or sets the
 * sign. Most results only feed more arithmetic, which can't tell, so a NaN is put right only where
 * its bits are read: stored, passed to a call, or used as an integer. A value that is merely moved
 * keeps its bits. Needs IR_TIDY, with math not yet expanded. */
#include "ir/math/internal.h"
#include "ir/passes/passes.h"
#include "ir/product.h"
#include "ir/request.h"

/* What a value may be, if its bits are those of a NaN other than the GPU's. */
enum { CPU_NAN = 1, OWN_BITS = 2 };
/* How a value is read. */
enum { AS_F16 = 1, AS_F32 = 2, AS_BITS = 4 };

enum { DEEPEST_PROOF = 4 };

struct facts {
    uint8_t holds, is_read;
    bool is_unused_for_nan; /* nothing uses the value when its first operand is a NaN */
    bool stores_float;      /* see ir/math/shared_floats.c */
    uint32_t use_count;
    struct ir_value *mended; /* for the latest use that needed it */
};

static bool keeps_size(const struct ir_value *x) {
    return x->op == OP_FNEG || x->op == OP_FABS || is_math(x, MATH_FLUSH);
}

static bool is_finite(const struct ir_value *x, int depth) {
    if (keeps_size(x))
        return depth > 0 && is_finite(x->operands[0], depth - 1);
    return x->op == OP_S_TO_FLOAT || x->op == OP_U_TO_FLOAT || is_math(x, MATH_SATURATE) ||
           isfinite(math_constant(x));
}

static bool is_never_nan(const struct ir_value *x, int depth) {
    if (is_finite(x, depth) || !isnan(math_constant(x)))
        return true;
    if (keeps_size(x))
        return depth > 0 && is_never_nan(x->operands[0], depth - 1);
    if (is_math(x, MATH_MIN) || is_math(x, MATH_MAX))
        return depth > 0 && !(x->immediate & MATH_KEEPS_NAN) &&
               (is_never_nan(x->operands[0], depth - 1) || is_never_nan(x->operands[1], depth - 1));
    bool is_polynomial = x->op == OP_FADD || x->op == OP_FSUB || x->op == OP_FMUL ||
                         x->op == OP_FMA || is_math(x, MATH_FMA);
    for (uint32_t i = 0; i < x->operand_count && is_polynomial; i++)
        is_polynomial = is_finite(x->operands[i], depth);
    return is_polynomial;
}

static bool is_f32_product(const struct ir_value *value) {
    if (value->op == OP_REQUEST && value->mode == REQUEST_GROUP_PRODUCT) {
        struct ir_group_product product = (union ir_request_detail){value->immediate}.product;
        return product.a <= ELEMENT_E5M2 && !product.has_half_sums;
    }
    return value->op == OP_PRODUCT && ir_product_from(value->immediate).a <= ELEMENT_E5M2;
}

/* A conversion from f64 keeps the payload on a GPU too. */
static bool is_f32_arithmetic(const struct ir_value *value) {
    if (value->op == OP_RESULT)
        return is_f32_product(value->operands[0]);
    return ir_has_effect(value, E_FLOAT) && value->op != OP_FLOAT_TO_S &&
           value->op != OP_FLOAT_TO_U && value->op != OP_FCONVERT;
}

static bool is_choice(const struct ir_value *value) {
    return value->op == OP_PHI || value->op == OP_SELECT;
}

static unsigned find_holds(const struct facts *facts, const struct ir_value *value) {
    if (value->type != I32)
        return OWN_BITS;
    if (is_f32_arithmetic(value))
        return is_never_nan(value, DEEPEST_PROOF) ? 0 : CPU_NAN;
    if (value->op == OP_CONSTANT)
        return isnan(math_constant(value)) && value->immediate != INT32_MAX ? OWN_BITS : 0;
    if (!is_choice(value))
        return OWN_BITS;
    unsigned holds = 0;
    for (uint32_t i = value->op == OP_SELECT; i < value->operand_count; i++) {
        const struct ir_value *operand = value->operands[i];
        holds |= operand->op == OP_CONSTANT ? find_holds(facts, operand) : facts[operand->id].holds;
    }
    return holds;
}

/* As in copysign. A NaN then stays one. */
static bool changes_only_sign(const struct ir_value *user, uint32_t operand) {
    const struct ir_value *other = user->operands[1 - operand];
    return user->type == I32 && (user->op == OP_AND ? ir_is_constant(other, INT32_MAX)
                                                    : other->possible_bits == ir_sign_bit(I32));
}

static unsigned find_reading(const struct facts *facts, const struct ir_value *user,
                             uint32_t operand) {
    const struct facts *own = &facts[user->id];
    switch (user->op) {
    case OP_PHI:
    case OP_SELECT: /* with no other bits to keep, the choice itself can be put right */
        return own->holds == CPU_NAN ? AS_F32 : own->is_read;
    case OP_PACK:
    case OP_TRUNC:
    case OP_HIGH:
        return own->is_read;
    case OP_ADD:
        return own->is_unused_for_nan ? AS_F32 : AS_BITS;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        if (own->is_unused_for_nan)
            return AS_F32;
        return changes_only_sign(user, operand) ? own->is_read : AS_BITS;
    case OP_STORE:
        return own->stores_float && operand > 0 ? AS_F32 : AS_BITS;
    case OP_SHUFFLE:
        return operand == 0 ? own->is_read : AS_BITS;
    case OP_F32_TO_HALF: /* a GPU's NaN then gives a GPU's f16 NaN */
        return (own->is_read & ~AS_F16) != 0 ? AS_BITS : AS_F32;
    case OP_HALF_TO_F32:
        return AS_F16;
    case OP_S_TO_FLOAT:
    case OP_U_TO_FLOAT:
    case OP_FCONVERT:
        return AS_BITS;
    case OP_REQUEST:
        return operand < user->count && is_f32_product(user) ? AS_F32 : AS_BITS;
    case OP_PRODUCT: {
        struct ir_product product = ir_product_from(user->immediate);
        bool is_sum = operand >= ir_fragment_registers(product, FRAGMENT_A) +
                                     ir_fragment_registers(product, FRAGMENT_B);
        return is_sum && is_f32_product(user) ? AS_F32 : AS_BITS;
    }
    default:
        return ir_has_effect(user, E_FLOAT) && user->operands[operand]->type == I32 ? AS_F32
                                                                                    : AS_BITS;
    }
}

/* False if there is no NaN to put right. Each sweep sees one more level of loops. */
static bool spread_holds(const struct ir_function *function, struct facts *facts) {
    bool has_nan = false;
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_EACH_BLOCK (block, function) {
            IR_FOR_EACH_VALUE (value, block) {
                unsigned holds = find_holds(facts, value);
                changed |= holds != facts[value->id].holds;
                facts[value->id].holds = (uint8_t)holds;
                has_nan |= holds == CPU_NAN || value->op == OP_F32_TO_HALF;
            }
        }
    }
    return has_nan;
}

/* Odd functions, such as tanh, end in: |x| is large ? copysign(y, x) : z. No NaN is large. */
static void find_unused_sign(struct facts *facts, const struct ir_value *choice) {
    const struct ir_value *test = choice->operands[0], *arm = choice->operands[1];
    if (test->op != OP_FCOMPARE || (test->mode & FLOAT_UNORDERED) != 0 || arm->op != OP_OR ||
        facts[arm->id].use_count != 1)
        return;
    const struct ir_value *x = test->operands[0];
    for (int depth = 0; depth < DEEPEST_PROOF && keeps_size(x); depth++, x = x->operands[0])
        for (uint32_t i = 0; i < 2; i++) {
            const struct ir_value *sign = arm->operands[i];
            if (sign->op == OP_AND && sign->operands[0] == x->operands[0] &&
                sign->operands[1]->op == OP_CONSTANT && facts[sign->id].use_count == 1)
                facts[sign->id].is_unused_for_nan = true;
        }
}

/* Rounding by hand, as to tf32, ends in: x is finite ? x + half a unit : x. */
static void find_unused_rounding(struct facts *facts, const struct ir_value *choice) {
    const struct ir_value *test = choice->operands[0];
    if (test->op != OP_FCOMPARE)
        return;
    const struct ir_value *x = test->operands[0];
    const struct ir_value *arm = choice->operands[(test->mode & FLOAT_UNORDERED) != 0 ? 2 : 1];
    if (arm->op == OP_ADD && arm->operands[0] == (x->op == OP_FABS ? x->operands[0] : x) &&
        arm->operands[1]->op == OP_CONSTANT && facts[arm->id].use_count == 1)
        facts[arm->id].is_unused_for_nan = true;
}

static void spread_readings(const struct ir_function *function, struct facts *facts) {
    ir_value_list work = {0};
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (value, block) {
            ARRAY_PUSH(function->arena, work, value);
            for (uint32_t i = 0; i < value->operand_count; i++)
                facts[value->operands[i]->id].use_count++;
        }
    }
    for (uint32_t i = 0; i < work.count; i++) {
        if (work.items[i]->op != OP_SELECT)
            continue;
        find_unused_sign(facts, work.items[i]);
        find_unused_rounding(facts, work.items[i]);
    }
    while (work.count > 0) {
        const struct ir_value *user = ARRAY_POP(work);
        for (uint32_t i = 0; i < user->operand_count; i++) {
            struct facts *operand = &facts[user->operands[i]->id];
            unsigned reading = find_reading(facts, user, i);
            if ((reading & ~operand->is_read) != 0)
                ARRAY_PUSH(function->arena, work, user->operands[i]);
            operand->is_read |= reading;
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
            if (is_shared_word(value) && (facts[value->id].is_read & ~AS_F32) != 0)
                return false;
    return true;
}

static bool needs_mending(const struct facts *facts, const struct ir_value *user, uint32_t index) {
    const struct ir_value *operand = user->operands[index];
    unsigned holds =
        operand->op == OP_CONSTANT ? find_holds(facts, operand) : facts[operand->id].holds;
    return (holds == CPU_NAN || (holds != 0 && user->op == OP_F32_TO_HALF)) &&
           (find_reading(facts, user, index) & ~AS_F32) != 0;
}

static void mend_operands(struct ir_function *function, struct facts *facts,
                          struct ir_value *user) {
    for (uint32_t i = 0; i < user->operand_count; i++) {
        if (!needs_mending(facts, user, i))
            continue;
        struct ir_builder b = ir_builder_before(
            function, user->op == OP_PHI ? user->block->predecessors.items[i]->last : user);
        struct ir_value *x = user->operands[i], *mended = facts[x->id].mended;
        if (mended == NULL || mended->block != b.block)
            mended = ir_canonical_if_nan(&b, x, x);
        user->operands[i] = mended;
        /* One for a phi stands at the end of its block, after uses that may be yet to come. */
        facts[x->id].mended = user->op != OP_PHI ? mended : NULL;
    }
}

bool ir_mend_nans(struct ir_routine *routine) {
    struct ir_function *function = routine->function;
    uint32_t value_count = function->value_count;
    struct facts *facts = ARENA_ARRAY(function->arena, struct facts, value_count);
    if (!spread_holds(function, facts))
        return false;
    struct facts *hoped = arena_copy(function->arena, facts, value_count * sizeof *facts);
    if (math_sees_all_shared_words(routine) && try_shared_floats(function, hoped))
        facts = hoped;
    else
        spread_readings(function, facts);
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            if (value->id < value_count)
                mend_operands(function, facts, value);
    return true;
}
