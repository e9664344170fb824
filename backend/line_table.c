/* Runs a DWARF 4 line program (section 6.2 of the standard), as LLVM's C API has no reader for one.
 * It has one sequence, which starts at the start of the code. */
#include "backend/line_table.h"

#include <string.h>

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, CONST_ADD_PC = 8 };
enum { END_SEQUENCE = 1, SET_DISCRIMINATOR = 4 };

struct __attribute__((packed)) header {
    uint32_t unit_length;
    uint16_t version;
    uint32_t header_length;
    uint8_t instruction_size, operations_per_instruction, default_is_statement;
    int8_t line_base;
    uint8_t line_range, opcode_base;
    uint8_t operand_counts[12];
};

struct machine {
    const uint8_t *next;
    uint64_t address;
    struct ir_location location;
    bool has_ended;
};

static uint64_t read_number(struct machine *m, bool is_signed) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *m->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte >= 0x40 && shift < 57 ? number | UINT64_MAX << (shift + 7)
                                                           : number;
    }
}

static bool run_extended(struct machine *m) {
    uint64_t length = read_number(m, false);
    const uint8_t *end = m->next + length;
    uint8_t opcode = *m->next++;
    if (opcode == SET_DISCRIMINATOR)
        m->location.file = (uint32_t)read_number(m, false);
    m->next = end;
    m->has_ended = opcode == END_SEQUENCE;
    return m->has_ended;
}

/* Returns whether the instruction ends a row. */
static bool step(struct machine *m, const struct header *header) {
    uint8_t opcode = *m->next++;
    if (opcode >= header->opcode_base || opcode == CONST_ADD_PC) {
        unsigned code = (opcode == CONST_ADD_PC ? UINT8_MAX : opcode) - header->opcode_base;
        m->address += (uint64_t)(code / header->line_range) * header->instruction_size;
        if (opcode != CONST_ADD_PC)
            m->location.line += (uint32_t)header->line_base + code % header->line_range;
        return opcode != CONST_ADD_PC;
    }
    if (opcode == EXTENDED)
        return run_extended(m);
    if (opcode == ADVANCE_PC)
        m->address += read_number(m, false) * header->instruction_size;
    else if (opcode == ADVANCE_LINE)
        m->location.line += (uint32_t)read_number(m, true);
    else
        for (uint8_t i = 0; i < header->operand_counts[opcode - 1]; i++)
            read_number(m, false);
    return opcode == COPY;
}

bool search_line_table(const uint8_t *table, size_t size, uint64_t offset,
                       struct ir_location *location) {
    struct header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, table, sizeof header);
    struct machine m = {.next = table + offsetof(struct header, instruction_size) +
                                header.header_length,
                        .location.line = 1};
    *location = (struct ir_location){0};
    while (m.next < table + size && !m.has_ended) {
        if (!step(&m, &header))
            continue;
        if (m.address > offset)
            return true;
        *location = m.location;
        m.location.file = 0;
    }
    return false;
}
