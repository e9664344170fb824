/* What a test's own process, or another, writes. */
#ifndef HEDDLE_TESTS_COMMON_PROCESS_H
#define HEDDLE_TESTS_COMMON_PROCESS_H

#include <unistd.h>

#include "tests/common/suite.h"

struct capture {
    int descriptor, original, file;
};

/* Collects what goes to STDERR_FILENO or STDOUT_FILENO, until end_capture returns it. */
struct capture begin_capture(int descriptor);
__attribute__((returns_nonnull)) char *end_capture(struct capture capture);

struct command_result {
    int status; /* 128 plus its number, for a signal */
    char *output, *errors;
};

/* Runs a program from PATH to its end. `words` ends with NULL. */
struct command_result run_command(const char *const *words);
#define RUN_COMMAND(...) run_command((const char *const[]){__VA_ARGS__, NULL})

/* The same for a command that must succeed; returns its output. */
__attribute__((returns_nonnull)) char *command_output(const char *const *words);
#define COMMAND_OUTPUT(...) command_output((const char *const[]){__VA_ARGS__, NULL})

/* Moves into a new, empty folder, which goes when the test ends. Returns its path. */
const char *enter_scratch_folder(void);

#endif
