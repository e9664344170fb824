/* Checks each value against its row of the opcode table, and the graph against the terminators. */
#include <string.h>

#include "ir/flow.h"
#include "ir/program.h"

static void require(const struct ir_function *function, const struct ir_value *value,
                    bool condition, const char *fault) {
    if (!condition)
        ir_fail(function, value->location, DIAGNOSTIC_INTERNAL, "heddle made a bad `%s` (%%%u): %s",
                ir_op_table[value->op].name, value->id, fault);
}

static bool has_type(const struct ir_value *value, char letter, enum ir_type type,
                     enum ir_type *shared) {
    switch (letter) {
    case '-':
        return type == VOID;
    case 't':
        return type == value->type && type != VOID;
    case 'p':
        return type == I1;
    case 'w':
        return type == I32;
    case 'd':
        return type == I64;
    case 'a':
        return type == ir_address_type(value->space);
    case 'x':
        *shared = *shared == VOID ? type : *shared;
        return type == *shared && type != VOID;
    default:
        return type != VOID || value->op == OP_RESULT;
    }
}

static bool fits_signature(const struct ir_value *value) {
    const char *letter = ir_op_table[value->op].signature;
    enum ir_type shared = VOID;
    if (!has_type(value, *letter++, value->type, &shared))
        return false;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (*letter == '\0' || !has_type(value, *letter, value->operands[i]->type, &shared))
            return false;
        letter += *letter != '*';
    }
    return *letter == '\0' || *letter == '*';
}

static bool is_float(enum ir_type type) {
    return type == I32 || type == I64;
}

static bool operands_match(const struct ir_value *value, uint32_t first, enum ir_type type) {
    for (uint32_t i = first; i < value->operand_count; i++)
        if (value->operands[i]->type != type)
            return false;
    return true;
}

/* The rules that a signature can't say. */
static bool fits_operation(const struct ir_function *function, const struct ir_value *value) {
    enum ir_type type = value->type;
    enum ir_type source = value->operand_count > 0 ? value->operands[0]->type : VOID;
    switch (value->op) {
    case OP_PHI:
        return value->operand_count == value->block->predecessors.count &&
               operands_match(value, 0, type) &&
               (value->previous == NULL || value->previous->op == OP_PHI);
    case OP_GET:
    case OP_SET:
        return value->immediate < function->variables.count &&
               function->variables.items[value->immediate] == (value->op == OP_GET ? type : source);
    case OP_RESULT:
        return value->operand_count == 1 && value->immediate < value->operands[0]->count;
    case OP_ZEXT:
    case OP_SEXT:
        return type > source;
    case OP_TRUNC:
        return type < source;
    case OP_PACK:
        return type == 2 * source;
    case OP_HIGH:
        return source == 2 * type;
    case OP_FCOMPARE:
    case OP_FLOAT_TO_S:
    case OP_FLOAT_TO_U:
        return is_float(source);
    case OP_FCONVERT:
        return is_float(source) && is_float(type) && type != source;
    case OP_HALF_TO_F32:
        return source == I16;
    case OP_F32_TO_HALF:
        return type == I16;
    case OP_STORE:
        return value->count > 0 && value->count == value->operand_count - 1 &&
               ir_access_type(value) >= I8 && operands_match(value, 1, ir_access_type(value));
    case OP_LOAD:
    case OP_ATOMIC:
        return type >= I8 && operands_match(value, 1, type);
    default:
        return value->op < OP_FADD || value->op > OP_U_TO_FLOAT || is_float(type);
    }
}

static void verify_dominance(const struct ir_function *function, const struct ir_value *value,
                             const bool *is_defined) {
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const struct ir_value *operand = value->operands[i];
        if (operand->op == OP_CONSTANT)
            continue;
        bool is_phi = value->op == OP_PHI;
        const struct ir_block *user = is_phi ? value->block->predecessors.items[i] : value->block;
        require(function, value,
                operand->block != NULL && ir_dominates(operand->block, user) &&
                    (is_phi || is_defined[operand->id]),
                "an operand is not defined on every path to it");
    }
}

void ir_verify(const struct ir_function *function, bool needs_ssa) {
    bool *is_defined = ARENA_ARRAY(function->arena, bool, function->value_count);
    IR_FOR_EACH_BLOCK (block, function) {
        if (block->last == NULL && block->index > 0 && block->predecessors.count == 0)
            continue;
        if (block->last == NULL)
            ir_fail(function, function->symbol->location, DIAGNOSTIC_INTERNAL,
                    "heddle made an empty block");
        IR_FOR_EACH_VALUE (value, block) {
            require(function, value, fits_signature(value) && fits_operation(function, value),
                    "its types don't fit");
            require(function, value, ir_has_effect(value, E_TERMINATOR) == (value == block->last),
                    "a block has one terminator, at its end");
            if (needs_ssa)
                verify_dominance(function, value, is_defined);
            is_defined[value->id] = true;
        }
        uint32_t edges = block->last->op == OP_BRANCH ? 2 : block->last->op == OP_JUMP;
        require(function, block->last, block->successor_count == edges, "its edges don't fit");
    }
}
