/* What every Check suite here has. A suite defines add_tests, and gets its main from suite.c;
 * `test_NAME TEST` runs one test alone.
 *
 * Each test, and each turn of a loop test, runs in a process of its own, which sticky errors need.
 * So nothing outside a test may call heddle: a child of a process that has started it gets errors.
 * A ck_assert that passes costs a system call: in a long loop, write `if (wrong) ck_abort_msg`.
 *
 * A suite's sources also see these strings: TEST_SOURCE_DIR and TEST_BINARY_DIR (its area's
 * folders), HEDDLE_SOURCE_DIR, HEDDLE_LIBRARY_DIR and HEDDLE_COMMAND. */
#ifndef HEDDLE_TESTS_COMMON_SUITE_H
#define HEDDLE_TESTS_COMMON_SUITE_H

#include <check.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "support/macros.h"

#undef fail /* an old macro of Check, which would hide the function in support/diagnostic.h */

void add_tests(Suite *suite);

/* Runs the test `count` times, with _i from 0. The result takes fixtures and a time limit. */
TCase *add_loop_test(Suite *suite, const TTest *test, size_t count);
#define ADD_TEST(suite, test) add_loop_test(suite, test, 1)
#define ADD_TABLE_TEST(suite, test, table) add_loop_test(suite, test, COUNT_OF(table))

/* Zeroed memory that lasts until the test ends, as all that these helpers return does. */
__attribute__((returns_nonnull)) void *test_allocate(size_t size);
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *format_text(const char *format, ...);

/* Ends the contents with a NUL. `size` may be NULL. */
__attribute__((returns_nonnull)) char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

/* The next number of the sequence that starts from any seed (SplitMix64). */
uint64_t next_random(uint64_t *state);

/* For an API call that stores its answer in `value`, and returns 0 for success. */
#define ASSERT_GIVES(type, call, expected)                                          \
    do {                                                                            \
        type value;                                                                 \
        memset((void *)&value, 0x55, sizeof(type));                                 \
        int outcome = (int)(call);                                                  \
        ck_assert_msg(outcome == 0, "%s gave the error %d", #call, outcome);        \
        ck_assert_msg(value == (expected), "%s did not give %s", #call, #expected); \
    } while (0)

#define ASSERT_CONTAINS(text, part) assert_contains(text, part, 1, __FILE__, __LINE__)
#define ASSERT_LACKS(text, part) assert_contains(text, part, 0, __FILE__, __LINE__)
void assert_contains(const char *text, const char *part, int wanted, const char *file, int line);

#endif
