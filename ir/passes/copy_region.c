/* Copies some of a function's blocks, so that a pass can send some threads through the copy. */
#include "ir/passes/passes.h"

struct copier {
    struct ir_function *function;
    const struct ir_block *first;
    struct ir_block **blocks; /* the copies, by the originals' indexes */
    struct ir_value **values; /* and by their ids */
    uint32_t value_count;
};

static struct ir_value *copy_of(const struct copier *c, struct ir_value *value) {
    return value->id < c->value_count && c->values[value->id] != NULL ? c->values[value->id]
                                                                      : value;
}

static void link_copy(const struct copier *c, const struct ir_block *block) {
    struct ir_block *copy = c->blocks[block->index];
    for (uint32_t i = 0; i < block->predecessors.count && block != c->first; i++)
        ARRAY_PUSH(c->function->arena, copy->predecessors,
                   c->blocks[block->predecessors.items[i]->index]);
    for (uint32_t i = 0; i < block->successor_count; i++) {
        struct ir_block *next = block->successors[i];
        if (c->blocks[next->index] != NULL && next != c->first) {
            copy->successors[copy->successor_count++] = c->blocks[next->index];
            continue;
        }
        uint32_t edge = ir_predecessor_index(next, block);
        IR_FOR_EACH_PHI (phi, next)
            ir_append_operand(c->function, phi, copy_of(c, phi->operands[edge]));
        ir_add_edge(c->function, copy, next);
    }
    IR_FOR_EACH_VALUE (value, copy)
        for (uint32_t i = 0; i < value->operand_count; i++)
            value->operands[i] = copy_of(c, value->operands[i]);
}

struct ir_block *ir_copy_region(struct ir_function *function, ir_block_list region) {
    struct copier c = {function, region.items[0],
                       ARENA_ARRAY(function->arena, struct ir_block *, function->blocks.count),
                       ARENA_ARRAY(function->arena, struct ir_value *, function->value_count),
                       function->value_count};
    for (uint32_t i = 0; i < region.count; i++) {
        struct ir_block *copy = c.blocks[region.items[i]->index] = ir_block_new(function);
        IR_FOR_EACH_VALUE (value, region.items[i]) {
            c.values[value->id] = ir_value_new(function, value);
            c.values[value->id]->possible_bits = value->possible_bits;
            ir_insert(copy, NULL, c.values[value->id]);
        }
    }
    for (uint32_t i = 0; i < region.count; i++)
        link_copy(&c, region.items[i]);
    return c.blocks[c.first->index];
}
