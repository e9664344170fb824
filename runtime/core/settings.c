/* The environment variables, which docs/settings.md describes. An empty one counts as unset. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/internal/state.h"

const char *read_variable(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : fallback;
}

static bool refuse(const char *name, const char *expected) {
    heddle_report("%s is \"%s\", but must be %s", name, read_variable(name, ""), expected);
    return false;
}

bool is_thread_form_forced(void) {
    return strcmp(read_variable("HEDDLE_FORM", ""), "thread") == 0;
}

bool read_settings(struct settings *settings) {
    settings->forces_thread_form = is_thread_form_forced();
    if (!settings->forces_thread_form && strcmp(read_variable("HEDDLE_FORM", "auto"), "auto") != 0)
        return refuse("HEDDLE_FORM", "\"thread\" or \"auto\"");

    const char *log = read_variable("HEDDLE_LOG", "");
    settings->logs_compilation = strcmp(log, "jit") == 0;
    return settings->logs_compilation || log[0] == '\0' || refuse("HEDDLE_LOG", "\"jit\"");
}

/* A device's number, or the start of its UUID, whose first group is the number in hexadecimal.
 * Negative if the entry is neither. */
static long read_device_entry(const char *entry, char **end) {
    entry += strspn(entry, " ");
    bool is_uuid = strncmp(entry, "GPU-", 4) == 0;
    entry += is_uuid ? 4 : 0;
    if (!isxdigit((unsigned char)entry[0]))
        return -1;
    long number = strtol(entry, end, is_uuid ? 16 : 10);
    if (*end == entry || (is_uuid && *end != entry + 8))
        return -1;
    *end += strcspn(*end, ",");
    return number;
}

/* As CUDA documents it: the list ends before the first entry that names no device. */
static int select_devices(const char *list, int total, int numbers[MAX_DEVICES]) {
    uint64_t seen = 0;
    for (int count = 0;;) {
        char *end;
        long number = read_device_entry(list, &end);
        if (number < 0 || number >= total || (seen >> number & 1))
            return count;
        seen |= UINT64_C(1) << number;
        numbers[count++] = (int)number;
        if (*end == '\0')
            return count;
        list = end + 1;
    }
}

bool read_visible_devices(int numbers[MAX_DEVICES], int *count) {
    char *end;
    long total = strtol(read_variable("HEDDLE_DEVICES", "1"), &end, 10);
    if (*end != '\0' || total < 0 || total > MAX_DEVICES)
        return refuse("HEDDLE_DEVICES", "a number from 0 to 64");

    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible != NULL) {
        *count = select_devices(visible, (int)total, numbers);
        return true;
    }
    for (*count = 0; *count < total; ++*count)
        numbers[*count] = *count;
    return true;
}
