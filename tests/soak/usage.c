#include "tests/soak/usage.h"

#include <dirent.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/common/suite.h"

/* The number after `label` in the file, or for NULL, how many lines it has. */
static long scan_file(const char *path, const char *label) {
    FILE *file = fopen(path, "re");
    ck_assert_ptr_nonnull(file);
    long result = 0;
    for (char line[1024]; fgets(line, sizeof line, file) != NULL;) {
        if (label == NULL)
            result++;
        else if (strncmp(line, label, strlen(label)) == 0)
            result = strtol(line + strlen(label), NULL, 10);
    }
    fclose(file);
    return result;
}

static long count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    ck_assert_ptr_nonnull(folder);
    long count = -1; /* for the folder's own */
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

struct usage measure_usage(void) {
    struct mallinfo2 heap = mallinfo2();
    return (struct usage){.resident_kib = scan_file("/proc/self/status", "VmRSS:"),
                          .address_space_kib = scan_file("/proc/self/status", "VmSize:"),
                          .data_kib = scan_file("/proc/self/status", "VmData:"),
                          .heap_kib = (long)((heap.uordblks + heap.hblkhd) >> 10),
                          .mappings = scan_file("/proc/self/maps", NULL),
                          .descriptors = count_descriptors(),
                          .threads = scan_file("/proc/self/status", "Threads:")};
}

void keep_one_processor(void) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(sched_getcpu(), &only);
    ck_assert_int_eq(sched_setaffinity(0, sizeof only, &only), 0);
}
