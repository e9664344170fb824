/* A variable's first value: nested lists of constants and addresses. */
#include "frontend/parse/parser.h"

struct initializer {
    struct parser *p;
    const struct declaration *declaration;
    uint32_t scalar_size;
    /* For each level of braces, a vector's lanes being the last. An open length is 0. */
    uint32_t level_count;
    uint64_t lengths[PTX_MAX_DIMENSIONS + 1], strides[PTX_MAX_DIMENSIONS + 1];
    ARRAY(struct ir_relocation) relocations;
};

static void store(struct initializer *state, uint64_t offset, uint64_t bits) {
    struct parser *p = state->p;
    if (p->initial_size + offset + state->scalar_size > PTX_MAX_INITIAL_SIZE)
        parser_fail(p, parser_position(p), "the initialisers span more than the limit of %d bytes",
                    PTX_MAX_INITIAL_SIZE);
    while (p->bytes.count < offset)
        ARRAY_PUSH(p->scratch, p->bytes, 0);
    for (uint32_t i = 0; i < state->scalar_size; i++, bits >>= 8)
        ARRAY_PUSH(p->scratch, p->bytes, (uint8_t)bits);
}

/* name, generic(name), or either plus an offset. */
static struct ir_relocation parse_address(struct parser *p) {
    bool is_generic = token_is(&p->lexer.token, "generic") && parser_peek(p) == '(';
    if (is_generic) {
        lexer_advance(&p->lexer);
        lexer_advance(&p->lexer);
    }
    struct ptx_operand name = ptx_parse_name(p);
    if (is_generic)
        parser_expect(p, ')');
    enum ir_space space = SPACE_LOCAL;
    if (name.kind == OPERAND_SYMBOL)
        space =
            name.symbol->ir.kind == SYMBOL_VARIABLE ? name.symbol->ir.variable.space : SPACE_GLOBAL;
    if (space != SPACE_GLOBAL && space != SPACE_CONSTANT)
        parser_fail(p, name.position,
                    "an initialiser can name only a function or a .global or .const variable");
    scope_use_symbol(name.symbol, name.position, true);
    return (struct ir_relocation){
        .target = &name.symbol->ir,
        .addend = parser_accept(p, '+') ? (int64_t)ptx_parse_integer(p) : 0,
        .is_generic = is_generic || space == SPACE_GLOBAL,
    };
}

static void relocate(struct initializer *state, uint64_t offset, uint32_t size, uint32_t shift) {
    struct ir_relocation relocation = parse_address(state->p);
    relocation.offset = offset;
    relocation.size = (uint8_t)size;
    relocation.shift = (uint8_t)shift;
    ARRAY_PUSH(state->p->arena, state->relocations, relocation);
}

/* 0xff00(x) is the second byte of x. */
static uint64_t parse_masked(struct initializer *state, uint64_t offset, uint64_t mask) {
    struct parser *p = state->p;
    uint32_t shift = mask != 0 ? (uint32_t)__builtin_ctzll(mask) : 0;
    if (shift % 8 != 0 || mask >> shift != UINT8_MAX)
        parser_fail(p, parser_position(p), "a mask must select one whole byte");
    parser_expect(p, '(');
    uint64_t bits = 0;
    if (parser_at(p, TOKEN_NAME))
        relocate(state, offset, 1, shift);
    else
        bits = (ptx_parse_integer(p) & mask) >> shift;
    parser_expect(p, ')');
    return bits;
}

static uint64_t parse_scalar(struct initializer *state, uint64_t offset) {
    struct parser *p = state->p;
    enum ptx_type type = state->declaration->type;
    uint32_t position = parser_position(p);
    if (parser_at(p, TOKEN_NAME)) {
        if (ptx_type_table[type].class == CLASS_FLOAT || state->scalar_size < 4)
            parser_fail(p, position, "an address needs a 32-bit or 64-bit integer type");
        relocate(state, offset, MIN_OF(state->scalar_size, 8), 0);
        return 0;
    }
    struct ptx_constant constant = ptx_parse_constant(p);
    if (parser_at(p, '(') && ptx_is_integer(constant.type))
        constant.bits = parse_masked(state, offset, constant.bits);
    if (type == TYPE_B32 && !ptx_is_integer(constant.type))
        type = TYPE_F32;
    uint64_t bits = 0;
    if (!ptx_convert_constant(constant, type, &bits))
        parser_fail(p, position, "this constant cannot be a .%s", ptx_type_table[type].name);
    return bits;
}

/* Returns the number of items in the list. */
static uint64_t parse_level(struct initializer *state, uint32_t level, uint64_t offset) {
    struct parser *p = state->p;
    if (level == state->level_count) {
        store(state, offset, parse_scalar(state, offset));
        return 1;
    }
    uint64_t count = 0;
    parser_expect(p, '{');
    if (parser_accept(p, '}'))
        return 0;
    do {
        uint64_t length = state->lengths[level];
        if (length != 0 ? count == length : count * state->strides[level] > PTX_MAX_INITIAL_SIZE)
            parser_fail(p, parser_position(p), "too many values in the initialiser");
        parse_level(state, level + 1, offset + (count++ * state->strides[level]));
    } while (parser_accept(p, ','));
    parser_expect(p, '}');
    return count;
}

void ptx_parse_initializer(struct parser *p, struct declaration *declaration,
                           struct ptx_symbol *symbol) {
    struct initializer state = {.p = p,
                                .declaration = declaration,
                                .scalar_size = ptx_bits(declaration->type) / 8,
                                .level_count = declaration->dimension_count};
    memcpy(state.lengths, declaration->dimensions, sizeof declaration->dimensions);
    if (declaration->lanes > 1)
        state.lengths[state.level_count++] = declaration->lanes;
    uint64_t stride = state.scalar_size;
    for (uint32_t level = state.level_count; level-- > 0; stride *= state.lengths[level])
        state.strides[level] = stride;

    p->bytes.count = 0;
    uint64_t count = parse_level(&state, 0, 0);
    if (declaration->size == 0)
        declaration->size = count * state.strides[0];

    struct ir_variable_info *variable = &symbol->ir.variable;
    if (p->bytes.count > 0)
        variable->initial = arena_copy(p->arena, p->bytes.items, p->bytes.count);
    variable->initial_size = p->bytes.count;
    p->initial_size += p->bytes.count;
    symbol->relocations = state.relocations.items;
    variable->relocations = state.relocations.items;
    variable->relocation_count = state.relocations.count;
}
