/* Reads DT_NEEDED from a library that is about to be loaded. What is wrong with the file is left
 * for the loader to report. */
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "cli/preload/preload.h"

static bool read_at(int file, void *bytes, size_t size, size_t offset) {
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const ElfW(Ehdr) * header, size_t index, ElfW(Shdr) * section) {
    return index < header->e_shnum &&
           read_at(file, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

static void visit_file(int file, void (*visit)(const char *name)) {
    ElfW(Ehdr) header;
    if (!read_at(file, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    ElfW(Shdr) dynamic = {0}, strings;
    for (size_t i = 0; dynamic.sh_type != SHT_DYNAMIC; i++)
        if (!read_section(file, &header, i, &dynamic))
            return;
    if (!read_section(file, &header, dynamic.sh_link, &strings))
        return;

    ElfW(Dyn) entry;
    for (size_t at = 0; at < dynamic.sh_size; at += sizeof entry) {
        if (!read_at(file, &entry, sizeof entry, dynamic.sh_offset + at))
            return;
        char name[64] = "";
        if (entry.d_tag == DT_NEEDED &&
            read_at(file, name, sizeof name - 1, strings.sh_offset + entry.d_un.d_val))
            visit(name);
    }
}

void visit_needed_libraries(const char *path, void (*visit)(const char *name)) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        visit_file(file, visit);
        close(file);
    }
}
