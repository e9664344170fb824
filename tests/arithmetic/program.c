#include "tests/arithmetic/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/common/driver.h"

enum { MAX_COLUMNS = 192, BLOCK_SIZE = 256 };

struct column {
    struct instruction instruction; /* with no opcode, for an input or a constant */
    int sources[MAX_SOURCES];
};

struct program {
    size_t row_count;
    uint64_t *table; /* column by column */
    struct column columns[MAX_COLUMNS];
    int column_count;
    FILE *code;
    char *text;
    size_t text_size;
};

struct program *new_program(size_t row_count) {
    struct program *program = test_allocate(sizeof *program);
    program->row_count = row_count;
    program->table = calloc(MAX_COLUMNS * row_count, sizeof(uint64_t));
    program->code = open_memstream(&program->text, &program->text_size);
    ck_assert(program->table != NULL && program->code != NULL);
    fputs(".version 8.8\n.target sm_100\n.address_size 64\n"
          ".visible .entry check(.param .u64 table) {\n"
          ".reg .b32 %i, %j;\n.reg .b64 %row;\n.reg .pred %p, %q;\n"
          "ld.param.u64 %row, [table];\nmov.u32 %i, %ctaid.x;\nmov.u32 %j, %tid.x;\n"
          "mad.lo.u32 %i, %i, 256, %j;\nmad.wide.u32 %row, %i, 8, %row;\n",
          program->code);
    return program;
}

static uint64_t *rows_of(const struct program *program, int column) {
    return program->table + column * program->row_count;
}

static size_t offset_of(const struct program *program, int column) {
    return column * program->row_count * sizeof(uint64_t);
}

static int register_bits(const struct number_type *type) {
    return MAX_OF(type->bits * type->elements, 16);
}

static int declare(struct program *program, int bits) {
    ck_assert_int_lt(program->column_count, MAX_COLUMNS);
    fprintf(program->code, ".reg .b%d %%c%d;\n", bits, program->column_count);
    return program->column_count++;
}

int add_input(struct program *program, const struct number_type *type, const uint64_t *rows) {
    int column = declare(program, register_bits(type));
    memcpy(rows_of(program, column), rows, program->row_count * sizeof *rows);
    fprintf(program->code, "ld.global.b%d %%c%d, [%%row+%zu];\n", register_bits(type), column,
            offset_of(program, column));
    return column;
}

int add_constant(struct program *program, const struct number_type *type, uint64_t bits) {
    int column = declare(program, register_bits(type));
    for (size_t row = 0; row < program->row_count; row++)
        rows_of(program, column)[row] = bits;
    fprintf(program->code, "mov.b%d %%c%d, %#" PRIx64 ";\n", register_bits(type), column, bits);
    return column;
}

/* Predicates are kept as numbers, and pass through %p and %q. */
static void write_instruction(FILE *code, const struct column *step, int column) {
    const struct instruction *instruction = &step->instruction;
    int last = instruction->source_count - 1;
    bool reads_predicate = instruction->sources[last]->bits == 1;
    bool writes_predicate = instruction->result->bits == 1;
    bool writes_two =
        has_opcode(instruction, "setp") && register_bits(instruction->sources[0]) > 16;
    if (reads_predicate)
        fprintf(code, "setp.ne.b16 %%p, %%c%d, 0;\n", step->sources[last]);
    if (writes_predicate)
        fprintf(code, "%s %s", instruction->spelling, writes_two ? "%p|%q" : "%p");
    else
        fprintf(code, "%s %%c%d", instruction->spelling, column);
    for (int i = 0; i <= last - reads_predicate; i++)
        fprintf(code, ", %%c%d", step->sources[i]);
    fputs(reads_predicate ? ", %p;\n" : ";\n", code);
    if (writes_predicate)
        fprintf(code, "selp.b16 %%c%d, 1, 0, %%p;\n", column);
    if (writes_two)
        fprintf(code, "@%%q or.b16 %%c%d, %%c%d, 2;\n", column, column);
}

int add_instruction(struct program *program, const struct instruction *instruction,
                    const int *sources) {
    int bits =
        strstr(instruction->spelling, ".pack") != NULL ? 32 : register_bits(instruction->result);
    int column = declare(program, bits);
    struct column *step = &program->columns[column];
    step->instruction = *instruction;
    memcpy(step->sources, sources, instruction->source_count * sizeof *sources);
    write_instruction(program->code, step, column);
    fprintf(program->code, "st.global.b%d [%%row+%zu], %%c%d;\n", bits, offset_of(program, column),
            column);
    return column;
}

static void check_column(const struct program *program, int column) {
    const struct column *step = &program->columns[column];
    for (size_t row = 0; row < program->row_count; row++) {
        uint64_t sources[MAX_SOURCES] = {0}, result = rows_of(program, column)[row];
        for (int i = 0; i < step->instruction.source_count; i++)
            sources[i] = rows_of(program, step->sources[i])[row];
        const char *expected = find_fault(&step->instruction, sources, result);
        if (expected != NULL)
            ck_abort_msg("%s of %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 " gave %#" PRIx64
                         ", not %s (column %d)",
                         step->instruction.spelling, sources[0], sources[1], sources[2], result,
                         expected, column);
    }
}

void check_program(struct program *program) {
    fputs("ret;\n}\n", program->code);
    ck_assert_int_eq(fclose(program->code), 0);
    CUmodule module = load_ptx(program->text);
    size_t size = offset_of(program, program->column_count);
    CUdeviceptr table = device_buffer(program->table, size);
    LAUNCH(find_kernel(module, "check"), LINEAR_SHAPE(program->row_count / BLOCK_SIZE, BLOCK_SIZE),
           &table);
    ASSERT_SUCCESS(cuMemcpyDtoH_v2(program->table, table, size));
    ASSERT_SUCCESS(cuMemFree_v2(table));
    ASSERT_SUCCESS(cuModuleUnload(module));
    for (int column = 0; column < program->column_count; column++)
        if (program->columns[column].instruction.opcode != NULL)
            check_column(program, column);
    free(program->text);
    free(program->table);
}
