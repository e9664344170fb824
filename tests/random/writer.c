#include "tests/random/writer.h"

uint32_t below(struct writer *w, uint32_t limit) {
    return (uint32_t)(next_random(&w->state) % limit);
}

bool one_in(struct writer *w, uint32_t odds) {
    return below(w, odds) == 0;
}

name number(uint32_t value) {
    return format_text("%uU", value);
}

name new_word(struct writer *w) {
    return format_text("v%u", w->word_count++);
}

name new_label(struct writer *w) {
    return format_text("L%u", w->label_count++);
}

static void expand(FILE *file, const char *template, const name *names) {
    for (const char *next = template; *next != '\0'; next++) {
        if (*next == '$')
            fputs(names[*++next - '0'], file);
        else
            fputc(*next, file);
    }
    fputc('\n', file);
}

void emit(struct writer *w, struct line line, const name *names) {
    expand(w->c, line.c, names);
    expand(w->ptx, line.ptx, names);
}

name compute(struct writer *w, struct line line, name first, name second, name third) {
    name result = new_word(w);
    EMIT(w, format_text("$0 = %s;", line.c), line.ptx, result, first, second, third);
    return result;
}

void assign(struct writer *w, name variable, name value) {
    EMIT(w, "$0 = $1;", "mov.u32 $0, $1;", variable, value);
}

void mix_in(struct writer *w, name value) {
    EMIT(w, "h = h * 33 + $0;", "mad.lo.u32 h, h, 33, $0;", value);
}

void place_label(struct writer *w, name label) {
    EMIT(w, "$0:;", "$0:", label);
}

void jump_if(struct writer *w, name condition, name label) {
    EMIT(w, "if ($0) goto $1;", "setp.ne.u32 p, $0, 0; @p bra $1;", condition, label);
}

void leave_function(struct writer *w) {
    if (w->is_kernel)
        EMIT(w, "((uint32_t *)output)[position] = h; return;",
             "mad.wide.u32 d, position, 4, output; st.global.u32 [d], h; ret;", NULL);
    else
        EMIT(w, "return h;", "mov.u32 result, h; ret;", NULL);
}

name call_function(struct writer *w, uint32_t index, name first, name second) {
    return compute(
        w,
        (struct line){"$3(input, table, $1, $2)",
                      "mov.u32 t, $1; mov.u32 u, $2; call ($0), $3, (input, table, t, u);"},
        first, second, format_text("function_%lu_%u", w->seed, index));
}
