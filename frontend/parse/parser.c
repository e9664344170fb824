#include "frontend/parse/parser.h"

void parser_fail(struct parser *p, uint32_t position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ptx_describe(p->lexer.failure->diagnostic, p->lexer.error_kind,
                 (struct ptx_place){p->lexer.unit, position}, format, arguments);
    va_end(arguments);
    longjmp(p->lexer.failure->resume, 1);
}

void parser_expected(struct parser *p, const char *wanted) {
    if (parser_at(p, TOKEN_END))
        parser_fail(p, parser_position(p), "expected %s, found the end of the text", wanted);
    if (parser_at(p, TOKEN_STRING))
        parser_fail(p, parser_position(p), "expected %s, found a string", wanted);
    parser_fail(p, parser_position(p), "expected %s, found '%.*s'", wanted,
                TOKEN_TEXT(p->lexer.token));
}

void parser_expect(struct parser *p, char punctuation) {
    if (!parser_accept(p, punctuation))
        parser_expected(p, (char[]){'\'', punctuation, '\'', '\0'});
}

struct token parser_take(struct parser *p, enum token_kind kind, const char *wanted) {
    struct token token = p->lexer.token;
    if (!parser_accept(p, (int)kind))
        parser_expected(p, wanted);
    return token;
}

uint64_t parser_take_integer(struct parser *p, const char *wanted, uint64_t limit) {
    struct ptx_constant number = p->lexer.token.number;
    if (!parser_at(p, TOKEN_NUMBER) || !ptx_is_integer(number.type))
        parser_expected(p, wanted);
    if (number.bits > limit)
        parser_fail(p, parser_position(p), "%s is larger than the limit of %llu", wanted,
                    (unsigned long long)limit);
    lexer_advance(&p->lexer);
    return number.bits;
}

void parser_nest(struct parser *p) {
    if (++p->nesting > PTX_MAX_NESTING)
        parser_fail(p, parser_position(p), "nested deeper than the limit of %d", PTX_MAX_NESTING);
}
