/* Works out a scattered address, `base + extend(index) * scale`, right where it is used. Compilers
 * move that sum out of loops, or share it between distant accesses. For a warp it takes twice the
 * vectors of the index, and an access needs only the index (ir/plan/addresses.c). */
#include "ir/analysis/divergence.h"
#include "ir/passes/passes.h"

enum { LONGEST_CHAIN = 5, MOST_EXIT_PHIS = 8 };

/* Looks through the phis by which a value leaves its loops. */
static struct ir_value *source_of(struct ir_value *value) {
    for (uint32_t step = 0; step < MOST_EXIT_PHIS && value->op == OP_PHI; step++) {
        for (uint32_t i = 1; i < value->operand_count; i++)
            if (value->operands[i] != value->operands[0])
                return value;
        value = value->operands[0];
    }
    return value;
}

/* A uniform value would vary once the lanes had left its loop, each at its own time. */
static bool stays_uniform(const struct ir_divergence *divergence, const struct ir_value *value,
                          const struct ir_block *place) {
    return value->op == OP_CONSTANT || (shape_is_uniform(ir_shape_of(divergence, value)) &&
                                        ir_loop_contains(value->block->loop, place));
}

/* The steps from an address back to the extension of its index. */
struct chain {
    struct ir_value *links[LONGEST_CHAIN];
    uint32_t sides[LONGEST_CHAIN]; /* the operand that leads on */
    uint32_t length;
};

/* False unless there is one, and some of it lies in another block. */
static bool find_chain(const struct ir_divergence *divergence, const struct ir_value *access,
                       struct chain *chain) {
    struct ir_value *value = access->operands[0];
    bool is_elsewhere = false;
    while (chain->length < LONGEST_CHAIN) {
        value = source_of(value);
        if (value->type != I64 || ir_shape_of(divergence, value)->kind != SHAPE_VARYING)
            return false;
        is_elsewhere |= value->block != access->block;
        chain->links[chain->length++] = value;
        if (value->op == OP_SEXT || value->op == OP_ZEXT)
            return is_elsewhere;
        if (value->op != OP_ADD && value->op != OP_MUL && value->op != OP_SHL)
            return false;
        uint32_t side =
            value->op == OP_ADD && stays_uniform(divergence, value->operands[0], access->block);
        const struct ir_value *other = value->operands[1 - side];
        if (value->op == OP_ADD ? !stays_uniform(divergence, other, access->block)
                                : other->op != OP_CONSTANT)
            return false;
        chain->sides[chain->length - 1] = side;
        value = value->operands[side];
    }
    return false;
}

static struct ir_value *repeat_chain(struct ir_builder *b, const struct chain *chain) {
    struct ir_value *result = chain->links[chain->length - 1]->operands[0];
    for (uint32_t i = chain->length; i-- > 0;) {
        struct ir_value *link = ir_value_new(b->function, chain->links[i]);
        link->operands[chain->sides[i]] = result;
        link->possible_bits = chain->links[i]->possible_bits;
        ir_insert(b->block, b->before, link);
        result = link;
    }
    return result;
}

bool ir_sink_addresses(struct ir_routine *routine) {
    struct ir_function *function = routine->function;
    uint32_t value_count = function->value_count;
    IR_FOR_EACH_BLOCK (block, function) {
        struct table repeated = {0}; /* by the address's id, so that accesses still share it */
        IR_FOR_EACH_VALUE (access, block) {
            struct chain chain = {0};
            if (!ir_is_access(access) || !find_chain(routine->divergence, access, &chain))
                continue;
            const uint32_t *id = &access->operands[0]->id;
            void **address = table_slot(function->arena, &repeated, id, sizeof *id);
            struct ir_builder b = ir_builder_before(function, access);
            if (*address == NULL)
                *address = repeat_chain(&b, &chain);
            access->operands[0] = *address;
        }
    }
    ir_remove_dead_values(function);
    return function->value_count != value_count;
}
