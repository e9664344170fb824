/* Each PTX file here guards one optimisation, and says so in comments:
 *
 *     // guards: prefetch            its name in ir/optimisations.def
 *     // options: --block 32,8       for `heddle ir`, if any
 *     // cpu: avx512                 for HEDDLE_CPU, if not avx2
 *     // has: PATTERN                some line of the listing matches this extended expression
 *     // lacks: PATTERN              none does
 *     // 3 times: PATTERN            just so many do
 *
 * All the patterns must hold, and not all of them once the optimisation is skipped. */
#include <glob.h>
#include <regex.h>
#include <stdbool.h>
#include <stdlib.h>

#include "tests/common/process.h"

enum { MOST_WORDS = 16, MOST_PATTERNS = 16, SOME = -1 };

static const char *const optimisations[] = {
#define OPTIMISATION(id, name, meaning) name,
#include "ir/optimisations.def"
};

static glob_t files;

struct property {
    const char *path, *guards, *options, *cpu;
    struct pattern {
        const char *text;
        long lines; /* that match, or SOME */
    } patterns[MOST_PATTERNS];
    size_t count;
};

static void read_comment(struct property *property, const char *key, const char *text) {
    char *rest;
    long lines = strtol(key, &rest, 10);
    if (strcmp(key, "guards") == 0) {
        property->guards = text;
    } else if (strcmp(key, "options") == 0) {
        property->options = text;
    } else if (strcmp(key, "cpu") == 0) {
        property->cpu = text;
    } else if (strcmp(key, "has") == 0 || strcmp(key, "lacks") == 0 ||
               strcmp(rest, " times") == 0) {
        ck_assert_uint_lt(property->count, MOST_PATTERNS);
        property->patterns[property->count++] =
            (struct pattern){text, strcmp(key, "has") == 0 ? SOME : lines};
    } else { /* prose has several words before a colon, so this is a slip */
        ck_assert_msg(strchr(key, ' ') != NULL, "%s: what is '%s'?", property->path, key);
    }
}

static struct property read_property(const char *path) {
    struct property property = {.path = path, .options = "", .cpu = "avx2"};
    char *text = read_file(path, NULL);
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        char *colon = strstr(line, ": ");
        if (strncmp(line, "// ", 3) == 0 && colon != NULL) {
            *colon = '\0';
            read_comment(&property, line + 3, colon + 2);
        }
    }
    ck_assert_msg(property.guards != NULL && property.count > 0, "%s states no property", path);
    return property;
}

static char *list(const struct property *property, const char *skipped) {
    const char *words[MOST_WORDS] = {HEDDLE_COMMAND, "ir",     property->path,
                                     "--raw",        "--skip", skipped};
    char *options = format_text("%s", property->options);
    for (size_t i = 6; options != NULL && *options != '\0'; i++) {
        ck_assert_uint_lt(i, MOST_WORDS - 1);
        words[i] = strsep(&options, " ");
    }
    return command_output(words);
}

static long count_lines(const char *listing, const char *pattern) {
    regex_t expression;
    ck_assert_msg(regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) == 0, "bad: %s", pattern);
    long count = 0;
    char *text = format_text("%s", listing);
    for (const char *line; (line = strsep(&text, "\n")) != NULL;)
        count += regexec(&expression, line, 0, NULL, 0) == 0;
    regfree(&expression);
    return count;
}

/* The first pattern that doesn't hold, in words, or NULL. */
static const char *find_failure(const struct property *property, const char *skipped) {
    const char *listing = list(property, skipped);
    for (size_t i = 0; i < property->count; i++) {
        struct pattern pattern = property->patterns[i];
        long lines = count_lines(listing, pattern.text);
        if (pattern.lines == SOME ? lines == 0 : lines != pattern.lines)
            return format_text("%ld lines match '%s'", lines, pattern.text);
    }
    return NULL;
}

START_TEST(a_property_holds_by_its_optimisation_alone) {
    setenv("HEDDLE_VERIFY", "1", 1);
    unsetenv("HEDDLE_FORM");
    unsetenv("HEDDLE_SKIP");
    struct property property = read_property(files.gl_pathv[_i]);
    setenv("HEDDLE_CPU", property.cpu, 1);
    const char *failure = find_failure(&property, "");
    ck_assert_msg(failure == NULL, "%s: %s", property.path, failure);
    ck_assert_msg(find_failure(&property, property.guards) != NULL, "%s holds without %s too",
                  property.path, property.guards);
}
END_TEST

START_TEST(an_optimisation_has_a_file) {
    bool is_guarded = false;
    for (size_t i = 0; i < files.gl_pathc; i++)
        is_guarded |= strcmp(read_property(files.gl_pathv[i]).guards, optimisations[_i]) == 0;
    ck_assert_msg(is_guarded, "no file in tests/ir guards %s", optimisations[_i]);
}
END_TEST

void add_tests(Suite *suite) {
    glob(TEST_SOURCE_DIR "/*.ptx", 0, NULL, &files);
    add_loop_test(suite, a_property_holds_by_its_optimisation_alone, files.gl_pathc);
    ADD_TABLE_TEST(suite, an_optimisation_has_a_file, optimisations);
}
