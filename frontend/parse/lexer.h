/* Cuts PTX into tokens, one at a time. A copy of a lexer can look ahead. */
#ifndef HEDDLE_FRONTEND_PARSE_LEXER_H
#define HEDDLE_FRONTEND_PARSE_LEXER_H

#include <stdbool.h>

#include "frontend/source.h"
#include "frontend/types.h"

/* A token of one character, such as ';' or the sink '_', has that character as its kind. */
enum token_kind {
    TOKEN_END,
    TOKEN_NAME = 128,
    TOKEN_DIRECTIVE, /* any word after a dot */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER_EQUAL,
    TOKEN_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_AND,
    TOKEN_OR,
};

struct ptx_constant {
    enum ptx_type type; /* s64, u64, f32 or f64 */
    uint64_t bits;
};

struct token {
    int kind;
    uint32_t position, length, line;
    const char *text;
    struct ptx_constant number;
};

struct lexer {
    const struct ptx_unit *unit;
    struct failure *failure;
    enum diagnostic_kind error_kind;
    const char *next;
    uint32_t line;
    struct token token; /* the current one */
};

void lexer_advance(struct lexer *lexer);
/* Extends the current name over the suffixes that touch it, as in ld.global.f32. */
void lexer_take_suffixes(struct lexer *lexer);
/* Advances to the first token of a later line. */
void lexer_skip_line(struct lexer *lexer);

#endif
