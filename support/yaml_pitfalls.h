/* What an editor or a copy from a web page leaves in YAML, and libyaml's errors do not name. The
 * command and the library both use it, and share no object code. */
#ifndef HEDDLE_SUPPORT_YAML_PITFALLS_H
#define HEDDLE_SUPPORT_YAML_PITFALLS_H

#include <string.h>

static inline const char *pitfall_of_line(const char *line, size_t length) {
    static const char no_break_space[] = "\xc2\xa0";
    size_t indent = 0;
    while (indent < length && (line[indent] == ' ' || line[indent] == '\t'))
        indent++;
    const char *comment = memchr(line, '#', length);
    length = comment != NULL ? (size_t)(comment - line) : length;
    if (indent == length)
        return NULL;
    if (memchr(line, '\t', indent) != NULL)
        return "this line is indented with a tab, where YAML takes only spaces";
    if (length >= 3 && memcmp(line, "```", 3) == 0)
        return "this line is a Markdown code fence";
    for (size_t i = indent; i + 2 <= length; i++)
        if (memcmp(line + i, no_break_space, 2) == 0 &&
            (i == indent || strchr(":-,", line[i - 1]) != NULL))
            return "this line has a no-break space (U+00A0), which YAML does not take for a space";
    return NULL;
}

/* Describes the first pitfall and gives its line, counted from 1, or returns NULL. The text may be
 * valid all the same, so ask only once it has been refused. */
static inline const char *find_yaml_pitfall(const char *text, size_t size, size_t *line) {
    *line = 1;
    for (size_t start = 0, end = 0; end <= size; end++) {
        if (end < size && text[end] != '\n' && text[end] != '\r')
            continue;
        const char *pitfall = pitfall_of_line(text + start, end - start);
        if (pitfall != NULL)
            return pitfall;
        *line += end + 1 >= size || memcmp(text + end, "\r\n", 2) != 0;
        start = end + 1;
    }
    return NULL;
}

#endif
