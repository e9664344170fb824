/* Demand flows from users to operands, and only grows, so a worklist settles it. */
#include "ir/analysis/demand.h"

struct analysis {
    struct arena *arena;
    struct demand *demands;
    ARRAY(const struct ir_value *) work;
};

static void add_demand(struct analysis *a, const struct ir_value *value, struct demand more) {
    struct demand *demand = &a->demands[value->id], before = *demand;
    demand->used |= more.used & ir_type_mask(value->type);
    demand->copied |= more.copied & ir_type_mask(value->type);
    if (demand->used != before.used || demand->copied != before.copied)
        ARRAY_PUSH(a->arena, a->work, value);
}

static bool trace_shift(const struct ir_value *value, uint64_t *bits) {
    const struct ir_value *count = value->operands[1];
    if (count->op != OP_CONSTANT || count->immediate >= value->type)
        return false;
    *bits = value->op == OP_SHL ? *bits >> count->immediate : *bits << count->immediate;
    return true;
}

/* If the operation only moves the operand's bits, turns `bits` into those that they came from. */
static bool trace_bits(const struct ir_value *value, uint32_t operand, uint64_t *bits) {
    switch (value->op) {
    case OP_PHI:
    case OP_OR:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_TRUNC:
        return true;
    case OP_SELECT:
        return operand > 0;
    case OP_SHUFFLE:
        return operand == 0;
    case OP_AND:
        *bits &= value->operands[1 - operand]->possible_bits;
        return true;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return operand == 0 && trace_shift(value, bits);
    case OP_PACK:
        *bits >>= operand * value->type / 2;
        return true;
    case OP_HIGH:
        *bits <<= value->type;
        return true;
    default:
        return false;
    }
}

static struct demand demand_on(const struct ir_value *value, uint32_t operand, struct demand own) {
    if (value->op == OP_RESULT) /* each part of a load has a demand of its own */
        return (struct demand){0};
    if ((value->op == OP_STORE && operand > 0) || value->op == OP_CALL || value->op == OP_RETURN)
        return (struct demand){.copied = UINT64_MAX};
    if (trace_bits(value, operand, &own.used) && trace_bits(value, operand, &own.copied))
        return own;
    return (struct demand){.used = UINT64_MAX};
}

static void visit(struct analysis *a, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        add_demand(a, value->operands[i], demand_on(value, i, a->demands[value->id]));
}

const struct demand *ir_find_demand(const struct ir_function *function) {
    struct analysis a = {.arena = function->arena};
    a.demands = ARENA_ARRAY(a.arena, struct demand, function->value_count);
    IR_FOR_EACH_BLOCK (block, function)
        IR_FOR_EACH_VALUE (value, block)
            visit(&a, value);
    while (a.work.count > 0)
        visit(&a, ARRAY_POP(a.work));
    return a.demands;
}
