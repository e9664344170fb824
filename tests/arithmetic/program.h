/* A kernel that is a list of instructions. Each thread works on one row of a table: an instruction
 * reads columns, and its result is stored as a new one, to be checked against the oracle. */
#ifndef HEDDLE_TESTS_ARITHMETIC_PROGRAM_H
#define HEDDLE_TESTS_ARITHMETIC_PROGRAM_H

#include "tests/arithmetic/oracle.h"

struct program;

/* `row_count` is a multiple of 256. */
struct program *new_program(size_t row_count);

/* These add a column and return its index. */
int add_input(struct program *program, const struct number_type *type, const uint64_t *rows);
int add_constant(struct program *program, const struct number_type *type, uint64_t bits);
int add_instruction(struct program *program, const struct instruction *instruction,
                    const int *sources);

/* Runs it, fails the test on a wrong result, and frees it. */
void check_program(struct program *program);

#endif
