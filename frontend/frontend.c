#include "frontend/frontend.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/program.h"

static struct ptx_unit *copy_unit(struct arena *arena, const struct ptx_source *source) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *name = source->name != NULL ? source->name : "<ptx>";
    const char *text = source->text != NULL ? source->text : "";
    size_t size = source->text != NULL ? source->size : 0;
    if (size > PTX_MAX_TEXT_SIZE)
        fail(arena->failure, DIAGNOSTIC_INVALID_PTX,
             "%s:1:1: error: the text is larger than the limit of %d bytes", name,
             PTX_MAX_TEXT_SIZE);
    while (size > 0 && text[size - 1] == '\0')
        size--;
    size_t mark_size = sizeof byte_order_mark - 1;
    if (size >= mark_size && memcmp(text, byte_order_mark, mark_size) == 0) {
        text += mark_size;
        size -= mark_size;
    }
    struct ptx_unit *unit = ARENA_NEW(arena, struct ptx_unit);
    unit->name = arena_string(arena, name, strlen(name));
    unit->text = arena_string(arena, text, size);
    unit->size = (uint32_t)size;
    return unit;
}

static bool build(struct ptx_program *program, struct arena *scratch,
                  const struct ptx_source *sources, size_t count) {
    if (setjmp(scratch->failure->resume) != 0)
        return false;
    struct ir_text *texts = ARENA_ARRAY(&program->arena, struct ir_text, count);
    for (size_t i = 0; i < count; i++) {
        struct ptx_unit *unit = copy_unit(&program->arena, &sources[i]);
        texts[i] = (struct ir_text){unit->text, unit->size};
        ptx_parse_unit(program, unit, scratch);
    }
    ptx_link(program);
    program->module.texts = texts;
    program->module.text_count = (uint32_t)count;
    program->module.digest = ARENA_NEW(&program->arena, struct ir_digest);
    return true;
}

struct ir_module *ptx_load(const struct ptx_source *sources, size_t count,
                           struct diagnostic *diagnostic) {
    struct ptx_program *program = calloc(1, sizeof *program);
    if (program == NULL) {
        diagnose(diagnostic, DIAGNOSTIC_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    struct failure failure = {.diagnostic = diagnostic};
    struct arena scratch = {.failure = &failure};
    program->arena.failure = &failure;
    bool is_built = build(program, &scratch, sources, count);
    program->arena.failure = NULL;
    arena_free(&scratch);
    if (is_built)
        return &program->module;
    ptx_free(&program->module);
    return NULL;
}

PRINTF_LIKE(3)
static void report(struct diagnostic *diagnostic, struct ptx_place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ptx_describe(diagnostic, DIAGNOSTIC_INVALID_PTX, place, format, arguments);
    va_end(arguments);
}

bool ptx_check_defined(const struct ir_module *module, struct diagnostic *diagnostic) {
    const struct ptx_program *program = (const struct ptx_program *)module;
    for (uint32_t i = 0; i < program->symbols.count; i++) {
        const struct ptx_symbol *symbol = program->symbols.items[i];
        if (symbol->first_use != 0 && symbol->definition == NULL && symbol->unsupported == NULL) {
            report(diagnostic, (struct ptx_place){symbol->place.unit, symbol->first_use},
                   "undefined symbol '%s'", symbol->ir.name);
            return false;
        }
    }
    return true;
}

const struct ir_symbol *ptx_find_symbol(const struct ir_module *module, const char *name) {
    const struct ptx_program *program = (const struct ptx_program *)module;
    const struct ptx_symbol *symbol = table_find(&program->definitions, name, strlen(name));
    return symbol != NULL && symbol->definition != NULL ? &symbol->definition->ir : NULL;
}

void ptx_free(struct ir_module *module) {
    struct ptx_program *program = (struct ptx_program *)module;
    if (program != NULL)
        arena_free(&program->arena);
    free(program);
}
