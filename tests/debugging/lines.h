#ifndef HEDDLE_TESTS_DEBUGGING_LINES_H
#define HEDDLE_TESTS_DEBUGGING_LINES_H

#include "tests/common/suite.h"

static inline int line_with(const char *path, const char *part) {
    const char *text = read_file(path, NULL), *found = strstr(text, part);
    ck_assert_ptr_nonnull(found);
    int line = 1;
    for (; text < found; text++)
        line += *text == '\n';
    return line;
}

/* Such as "kernels.cu:12", for the line that has the comment. */
static inline char *place_of(const char *comment) {
    return format_text("kernels.cu:%d",
                       line_with(TEST_SOURCE_DIR "/kernels.cu", format_text("// %s\n", comment)));
}

#endif
