/* Constant expressions, by precedence climbing. They are C's, on 64-bit integers and doubles. */
#include "frontend/parse/parser.h"

static struct ptx_constant truth(bool value) {
    return (struct ptx_constant){TYPE_S64, value};
}

static struct ptx_constant from_double(double value) {
    struct ptx_constant constant = {TYPE_F64, 0};
    memcpy(&constant.bits, &value, sizeof value);
    return constant;
}

static double to_double(struct ptx_constant constant) {
    if (constant.type == TYPE_F32) {
        uint32_t bits = (uint32_t)constant.bits;
        float single = 0;
        memcpy(&single, &bits, sizeof single);
        return single;
    }
    double value = 0;
    memcpy(&value, &constant.bits, sizeof value);
    return value;
}

static void require_integer(struct parser *p, struct ptx_constant constant, uint32_t position) {
    if (!ptx_is_integer(constant.type))
        parser_fail(p, position, "expected an integer, found a floating-point constant");
}

static struct ptx_constant parse_unary(struct parser *p);

static struct ptx_constant parse_parenthesis(struct parser *p) {
    bool is_signed = parser_accept_word(p, ".s64");
    if (!is_signed && !parser_accept_word(p, ".u64")) {
        struct ptx_constant inner = ptx_parse_constant(p);
        parser_expect(p, ')');
        return inner;
    }
    parser_expect(p, ')');
    uint32_t position = parser_position(p);
    struct ptx_constant operand = parse_unary(p);
    require_integer(p, operand, position);
    return (struct ptx_constant){is_signed ? TYPE_S64 : TYPE_U64, operand.bits};
}

static struct ptx_constant apply_unary(struct parser *p, const struct token *sign,
                                       struct ptx_constant x) {
    if (sign->kind == '+')
        return x;
    if (sign->kind == '-' && !ptx_is_integer(x.type))
        return (struct ptx_constant){x.type, x.bits ^ (UINT64_C(1) << (ptx_bits(x.type) - 1))};
    require_integer(p, x, sign->position);
    if (sign->kind == '!')
        return truth(x.bits == 0);
    if (sign->kind == '~')
        return (struct ptx_constant){TYPE_U64, ~x.bits};
    return (struct ptx_constant){x.type, 0 - x.bits};
}

static struct ptx_constant parse_unary(struct parser *p) {
    struct token token = p->lexer.token;
    if (parser_accept(p, TOKEN_NUMBER))
        return token.number;
    if (token.kind == TOKEN_END || token.kind >= TOKEN_NAME || strchr("(+-!~", token.kind) == NULL)
        parser_expected(p, "a constant");
    parser_nest(p);
    lexer_advance(&p->lexer);
    struct ptx_constant result =
        token.kind == '(' ? parse_parenthesis(p) : apply_unary(p, &token, parse_unary(p));
    p->nesting--;
    return result;
}

/* 0 for a token that is no binary operator. */
static int precedence(int kind) {
    static const uint8_t levels[TOKEN_OR + 1] = {[TOKEN_OR] = 1,
                                                 [TOKEN_AND] = 2,
                                                 ['|'] = 3,
                                                 ['^'] = 4,
                                                 ['&'] = 5,
                                                 [TOKEN_EQUAL] = 6,
                                                 [TOKEN_NOT_EQUAL] = 6,
                                                 ['<'] = 7,
                                                 ['>'] = 7,
                                                 [TOKEN_LESS_EQUAL] = 7,
                                                 [TOKEN_GREATER_EQUAL] = 7,
                                                 [TOKEN_SHIFT_LEFT] = 8,
                                                 [TOKEN_SHIFT_RIGHT] = 8,
                                                 ['+'] = 9,
                                                 ['-'] = 9,
                                                 ['*'] = 10,
                                                 ['/'] = 10,
                                                 ['%'] = 10};
    return levels[kind];
}

static bool is_comparison(int kind) {
    return precedence(kind) == precedence('<') || precedence(kind) == precedence(TOKEN_EQUAL);
}

static struct ptx_constant compare(int kind, bool is_less, bool is_equal, bool is_greater) {
    if (kind == TOKEN_EQUAL || kind == TOKEN_NOT_EQUAL)
        return truth(is_equal == (kind == TOKEN_EQUAL));
    if (is_equal)
        return truth(kind == TOKEN_LESS_EQUAL || kind == TOKEN_GREATER_EQUAL);
    return truth(kind == '<' || kind == TOKEN_LESS_EQUAL ? is_less : is_greater);
}

static struct ptx_constant apply_to_floats(struct parser *p, const struct token *sign, double x,
                                           double y) {
    if (is_comparison(sign->kind))
        return compare(sign->kind, (x < y), x == y, (x > y));
    switch (sign->kind) {
    case '+':
        return from_double(x + y);
    case '-':
        return from_double(x - y);
    case '*':
        return from_double(x * y);
    case '/':
        return from_double(x / y);
    default:
        parser_fail(p, sign->position, "'%.*s' needs integers", TOKEN_TEXT(*sign));
    }
}

static uint64_t divide(uint64_t x, uint64_t y, bool is_signed) {
    if (!is_signed)
        return x / y;
    return y == UINT64_MAX ? 0 - x : (uint64_t)((int64_t)x / (int64_t)y);
}

static uint64_t shift(int kind, struct ptx_constant x, uint64_t count) {
    if (kind == TOKEN_SHIFT_RIGHT && x.type == TYPE_S64)
        return (uint64_t)((int64_t)x.bits >> MIN_OF(count, 63));
    if (count > 63)
        return 0;
    return kind == TOKEN_SHIFT_LEFT ? x.bits << count : x.bits >> count;
}

static struct ptx_constant apply_to_integers(struct parser *p, const struct token *sign,
                                             struct ptx_constant left, struct ptx_constant right) {
    enum ptx_type type = left.type == TYPE_S64 ? right.type : TYPE_U64;
    uint64_t x = left.bits;
    uint64_t y = right.bits;
    if (is_comparison(sign->kind)) {
        bool is_less = type == TYPE_S64 ? (int64_t)x < (int64_t)y : x < y;
        return compare(sign->kind, is_less, x == y, !is_less);
    }
    switch (sign->kind) {
    case '+':
        return (struct ptx_constant){type, x + y};
    case '-':
        return (struct ptx_constant){type, x - y};
    case '*':
        return (struct ptx_constant){type, x * y};
    case '/':
    case '%':
        if (y == 0)
            parser_fail(p, sign->position, "division by zero in a constant");
        if (sign->kind == '%')
            return (struct ptx_constant){TYPE_U64, x % y};
        return (struct ptx_constant){type, divide(x, y, type == TYPE_S64)};
    case '&':
        return (struct ptx_constant){type, x & y};
    case '|':
        return (struct ptx_constant){type, x | y};
    case '^':
        return (struct ptx_constant){type, x ^ y};
    case TOKEN_AND:
        return truth(x != 0 && y != 0);
    case TOKEN_OR:
        return truth(x != 0 || y != 0);
    default:
        return (struct ptx_constant){left.type, shift(sign->kind, left, y)};
    }
}

static void require_same_class(struct parser *p, struct ptx_constant x, struct ptx_constant y,
                               uint32_t position) {
    if (ptx_is_integer(x.type) != ptx_is_integer(y.type))
        parser_fail(p, position, "an integer and a floating-point constant cannot be mixed");
}

static struct ptx_constant parse_binary(struct parser *p, int least_precedence) {
    struct ptx_constant left = parse_unary(p);
    while (precedence(p->lexer.token.kind) >= least_precedence) {
        struct token sign = p->lexer.token;
        parser_nest(p);
        lexer_advance(&p->lexer);
        struct ptx_constant right = parse_binary(p, precedence(sign.kind) + 1);
        p->nesting--;
        require_same_class(p, left, right, sign.position);
        left = ptx_is_integer(left.type)
                   ? apply_to_integers(p, &sign, left, right)
                   : apply_to_floats(p, &sign, to_double(left), to_double(right));
    }
    return left;
}

struct ptx_constant ptx_parse_constant(struct parser *p) {
    struct ptx_constant condition = parse_binary(p, 1);
    uint32_t position = parser_position(p);
    if (!parser_accept(p, '?'))
        return condition;
    require_integer(p, condition, position);
    parser_nest(p);
    struct ptx_constant if_true = ptx_parse_constant(p);
    parser_expect(p, ':');
    struct ptx_constant if_false = ptx_parse_constant(p);
    p->nesting--;
    require_same_class(p, if_true, if_false, position);
    struct ptx_constant result = condition.bits != 0 ? if_true : if_false;
    if (if_true.type == TYPE_U64 || if_false.type == TYPE_U64)
        result.type = TYPE_U64;
    return result;
}

uint64_t ptx_parse_integer(struct parser *p) {
    uint32_t position = parser_position(p);
    struct ptx_constant constant = ptx_parse_constant(p);
    require_integer(p, constant, position);
    return constant.bits;
}

bool ptx_convert_constant(struct ptx_constant constant, enum ptx_type type, uint64_t *bits) {
    *bits = constant.bits;
    if (ptx_is_integer(constant.type)) {
        if (type == TYPE_PRED)
            *bits = constant.bits != 0;
        return type == TYPE_PRED || type == TYPE_U16X2 || type == TYPE_S16X2 ||
               ptx_is_integer_or_bits(type);
    }
    if (type == TYPE_F64 && constant.type == TYPE_F32)
        *bits = from_double(to_double(constant)).bits;
    if (type == TYPE_F32 && constant.type == TYPE_F64) {
        float single = (float)to_double(constant);
        uint32_t single_bits = 0;
        memcpy(&single_bits, &single, sizeof single);
        *bits = single_bits;
    }
    return type == TYPE_F32 || type == TYPE_F64 ||
           type == (constant.type == TYPE_F32 ? TYPE_B32 : TYPE_B64);
}
