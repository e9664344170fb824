/* Turns variables into SSA values, after Cytron et al.: phis at the iterated dominance frontier of
 * each variable's assignments, then a walk down the dominator tree. It leaves some unused phis. */
#include "ir/passes/passes.h"

struct variable {
    ir_block_list assigners;
    bool needs_phis;          /* some read is not dominated by a sole assignment */
    struct ir_value *current; /* during the walk */
};

struct assignment {
    struct variable *variable;
    struct ir_value *earlier;
    const struct ir_block *block;
};

struct ssa_builder {
    struct ir_function *function;
    struct variable *variables;
    uint32_t first_phi_id; /* phis from here on are this pass's, with a variable in `immediate` */
    ARRAY(struct assignment) assignments;
};

static void find_assignments(struct ssa_builder *s) {
    IR_FOR_EACH_BLOCK (block, s->function) {
        IR_FOR_EACH_VALUE (value, block) {
            if (value->op != OP_GET && value->op != OP_SET)
                continue;
            struct variable *variable = &s->variables[value->immediate];
            bool is_assigned_here =
                variable->assigners.count > 0 && ARRAY_LAST(variable->assigners) == block;
            if (is_assigned_here)
                continue;
            if (value->op == OP_SET)
                ARRAY_PUSH(s->function->arena, variable->assigners, block);
            variable->needs_phis |= variable->assigners.count != 1 ||
                                    !ir_dominates(variable->assigners.items[0], block);
        }
    }
}

static ir_block_list *find_frontiers(struct ir_function *function) {
    ir_block_list *frontiers = ARENA_ARRAY(function->arena, ir_block_list, function->blocks.count);
    IR_FOR_EACH_BLOCK (block, function) {
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            for (struct ir_block *above = block->predecessors.items[i]; above != block->dominator;
                 above = above->dominator) {
                ir_block_list *frontier = &frontiers[above->index];
                if (frontier->count > 0 && ARRAY_LAST(*frontier) == block)
                    break;
                ARRAY_PUSH(function->arena, *frontier, block);
            }
        }
    }
    return frontiers;
}

static void place_phis(struct ssa_builder *s) {
    struct ir_function *function = s->function;
    const ir_block_list *frontiers = find_frontiers(function);
    uint32_t *last_placed = ARENA_ARRAY(function->arena, uint32_t, function->blocks.count);
    for (uint32_t index = 0; index < function->variables.count; index++) {
        ir_block_list *work = &s->variables[index].assigners;
        while (s->variables[index].needs_phis && work->count > 0) {
            const ir_block_list *frontier = &frontiers[ARRAY_POP(*work)->index];
            for (uint32_t i = 0; i < frontier->count; i++) {
                struct ir_block *join = frontier->items[i];
                if (last_placed[join->index] == index + 1)
                    continue;
                last_placed[join->index] = index + 1;
                ir_phi_new(function, join, function->variables.items[index])->immediate = index;
                ARRAY_PUSH(function->arena, *work, join);
            }
        }
    }
}

static bool is_new_phi(const struct ssa_builder *s, const struct ir_value *value) {
    return value->op == OP_PHI && value->id >= s->first_phi_id;
}

static struct ir_value *current_value(struct ssa_builder *s, const struct ir_value *reader) {
    struct ir_value *current = s->variables[reader->immediate].current;
    return current != NULL ? current : ir_constant_of(s->function, reader->type, 0);
}

static void assign(struct ssa_builder *s, const struct ir_value *writer, struct ir_value *value) {
    struct variable *variable = &s->variables[writer->immediate];
    ARRAY_PUSH(s->function->arena, s->assignments,
               (struct assignment){variable, variable->current, writer->block});
    variable->current = value;
}

static void rename_block(struct ssa_builder *s, struct ir_block *block) {
    while (s->assignments.count > 0 && !ir_dominates(ARRAY_LAST(s->assignments).block, block)) {
        struct assignment undone = ARRAY_POP(s->assignments);
        undone.variable->current = undone.earlier;
    }
    IR_FOR_EACH_VALUE (value, block) {
        if (is_new_phi(s, value)) {
            assign(s, value, value);
        } else if (value->op == OP_GET) {
            ir_replace(value, current_value(s, value));
        } else if (value->op == OP_SET) {
            ir_resolve_operands(value);
            assign(s, value, value->operands[0]);
            ir_remove(value);
        }
    }
    for (uint32_t i = 0; i < block->successor_count; i++) {
        if (!is_new_phi(s, block->successors[i]->first))
            continue;
        uint32_t position = ir_predecessor_index(block->successors[i], block);
        IR_FOR_EACH_PHI (phi, block->successors[i])
            if (is_new_phi(s, phi))
                phi->operands[position] = current_value(s, phi);
    }
}

void ir_build_ssa(struct ir_function *function) {
    if (function->variables.count == 0)
        return;
    ir_find_dominators(function);
    struct ssa_builder s = {
        .function = function,
        .variables = ARENA_ARRAY(function->arena, struct variable, function->variables.count),
        .first_phi_id = function->value_count,
    };
    find_assignments(&s);
    place_phis(&s);

    struct ir_block **walk =
        ARENA_ARRAY(function->arena, struct ir_block *, function->blocks.count);
    IR_FOR_EACH_BLOCK (block, function)
        walk[block->dominance_first] = block;
    for (uint32_t i = 0; i < function->blocks.count; i++)
        rename_block(&s, walk[i]);
    function->variables.count = 0;
    ir_resolve_function(function);
}

uint32_t ir_keep_in_variable(struct ir_function *function, struct ir_value *value) {
    uint32_t variable = ir_variable_new(function, value->type);
    struct ir_value *after = value->next;
    while (after->op == OP_PHI || after->op == OP_RESULT)
        after = after->next;
    struct ir_builder b = ir_builder_before(function, after);
    ir_set(&b, variable, value);
    return variable;
}

void ir_phis_to_variables(struct ir_function *function, struct ir_block *block) {
    struct ir_builder start = ir_builder_before(function, ir_first_after_phis(block));
    IR_FOR_EACH_PHI (phi, block) {
        uint32_t variable = ir_variable_new(function, phi->type);
        for (uint32_t i = 0; i < phi->operand_count; i++) {
            struct ir_builder end = ir_builder_before(function, block->predecessors.items[i]->last);
            ir_set(&end, variable, phi->operands[i]);
        }
        ir_replace(phi, ir_get(&start, variable));
    }
}

void ir_mend_ssa(struct ir_function *function) {
    ir_resolve_function(function);
    ir_find_dominators(function);
    uint32_t value_count = function->value_count;
    uint32_t *kept_in = ARENA_ARRAY(function->arena, uint32_t, value_count); /* plus one */
    IR_FOR_EACH_BLOCK (block, function) {
        IR_FOR_EACH_VALUE (value, block) {
            for (uint32_t i = 0; value->id < value_count && i < value->operand_count; i++) {
                struct ir_value *operand = value->operands[i];
                struct ir_value *user =
                    value->op == OP_PHI ? block->predecessors.items[i]->last : value;
                if (operand->block == NULL || ir_dominates(operand->block, user->block))
                    continue;
                if (kept_in[operand->id] == 0)
                    kept_in[operand->id] = ir_keep_in_variable(function, operand) + 1;
                struct ir_builder b = ir_builder_before(function, user);
                value->operands[i] = ir_get(&b, kept_in[operand->id] - 1);
            }
        }
    }
    ir_build_ssa(function);
    ir_remove_dead_values(function);
}
