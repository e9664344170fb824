#include "tests/common/suite.h"

#include <errno.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Held in a list, so that LeakSanitizer finds only what heddle loses. */
static struct allocation {
    struct allocation *next;
    alignas(max_align_t) char bytes[];
} *volatile allocations;

void *test_allocate(size_t size) {
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (allocation == NULL)
        ck_abort_msg("no memory for %zu bytes", size);
    allocation->next = allocations;
    allocations = allocation;
    return allocation->bytes;
}

char *format_text(const char *format, ...) {
    char *formatted;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0)
        ck_abort_msg("cannot format %s", format);
    char *text = memcpy(test_allocate((size_t)length + 1), formatted, (size_t)length);
    free(formatted);
    return text;
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (file == NULL || fstat(fileno(file), &status) != 0)
        ck_abort_msg("%s: %s", path, strerror(errno));
    char *bytes = test_allocate((size_t)status.st_size + 1);
    size_t count = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    if (size != NULL)
        *size = count;
    return bytes;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    if (file == NULL || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        ck_abort_msg("%s: %s", path, strerror(errno));
}

void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

uint64_t next_random(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

void assert_contains(const char *text, const char *part, int wanted, const char *file, int line) {
    if ((strstr(text, part) != NULL) != wanted)
        ck_abort_msg("%s:%d: \"%s\" is %s:\n%.3000s", file, line, part, wanted ? "not in" : "in",
                     text);
}

TCase *add_loop_test(Suite *suite, const TTest *test, size_t count) {
    TCase *tcase = tcase_create(test->name);
    tcase_add_loop_test(tcase, test, 0, (int)count);
    suite_add_tcase(suite, tcase);
    return tcase;
}

int main(int argc, char **argv) {
    setenv("CK_DEFAULT_TIMEOUT", "300", 0); /* only to end a hang, even on a loaded machine */
    check_set_max_msg_size(1 << 16);
    Suite *suite = suite_create(program_invocation_short_name);
    add_tests(suite);

    SRunner *runner = srunner_create(suite);
    srunner_run(runner, NULL, argc > 1 ? argv[1] : NULL, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
