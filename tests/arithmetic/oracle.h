/* What the PTX manual says an instruction gives, worked out from its spelling with MPFR. */
#ifndef HEDDLE_TESTS_ARITHMETIC_ORACLE_H
#define HEDDLE_TESTS_ARITHMETIC_ORACLE_H

#include "tests/arithmetic/numbers.h"

enum { MAX_SOURCES = 3 };

struct instruction {
    const char *spelling; /* such as "cvt.rz.f32.s32" */
    const char *opcode;
    uint64_t modifiers;
    const struct number_type *result, *sources[MAX_SOURCES];
    int source_count;
};

/* A min or max of three sources is spelt with a last word "3", which `spelling` then lacks. */
struct instruction parse_instruction(const char *spelling);
bool has_opcode(const struct instruction *instruction, const char *opcode);

/* NULL if `result` is right for the sources, and else what it should be. A setp's result has its
 * first predicate in bit 0, and its second in bit 1. */
const char *find_fault(const struct instruction *instruction, const uint64_t *sources,
                       uint64_t result);

#endif
