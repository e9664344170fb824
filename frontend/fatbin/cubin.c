/* A cubin is an ELF file. With -lineinfo or -G, it keeps the PTX of each unit in a section, with
 * NUL in place of newline. NVIDIA does not document this. */
#include <elf.h>
#include <string.h>

#include "frontend/fatbin/reader.h"

#define PTX_SECTION ".nv_debug_ptx_txt" /* relocatable code adds a number */

struct cubin {
    struct image_bytes bytes;
    Elf64_Ehdr header;
    uint64_t section_count;
};

static Elf64_Shdr section_at(const struct cubin *cubin, uint64_t index) {
    Elf64_Shdr section;
    memcpy(&section, cubin->bytes.start + cubin->header.e_shoff + (index * sizeof section),
           sizeof section);
    return section;
}

static bool section_contents(const struct cubin *cubin, Elf64_Shdr section,
                             struct image_bytes *contents) {
    if (!image_holds(cubin->bytes, section.sh_offset, section.sh_size))
        return false;
    *contents = (struct image_bytes){cubin->bytes.start + section.sh_offset, section.sh_size};
    return true;
}

/* Past 65,279 sections, ELF moves their count and the index of their names into section 0. */
static bool find_sections(struct cubin *cubin, struct image_bytes *names) {
    const Elf64_Ehdr *header = &cubin->header;
    if (header->e_shentsize != sizeof(Elf64_Shdr) ||
        !image_holds(cubin->bytes, header->e_shoff, sizeof(Elf64_Shdr)))
        return false;
    Elf64_Shdr first = section_at(cubin, 0);
    cubin->section_count = header->e_shnum != 0 ? header->e_shnum : first.sh_size;
    uint32_t names_index = header->e_shstrndx != SHN_XINDEX ? header->e_shstrndx : first.sh_link;
    return cubin->section_count <= IMAGE_MAX_BYTES && names_index < cubin->section_count &&
           image_holds(cubin->bytes, header->e_shoff, cubin->section_count * sizeof(Elf64_Shdr)) &&
           section_contents(cubin, section_at(cubin, names_index), names);
}

static bool is_ptx_section(struct image_bytes names, Elf64_Shdr section) {
    return section.sh_name < names.size &&
           image_starts_with(
               (struct image_bytes){names.start + section.sh_name, names.size - section.sh_name},
               PTX_SECTION);
}

static enum image_status add_section(struct image_reader *reader, struct image_bytes contents) {
    char *text;
    enum image_status status = image_reserve(reader, contents.size, &text);
    if (status != IMAGE_OK)
        return status;
    for (size_t i = 0; i < contents.size; i++)
        text[i] = (char)(contents.start[i] == 0 ? '\n' : contents.start[i]);
    return image_add_unit(reader, text);
}

enum image_status read_cubin(struct image_reader *reader, struct image_bytes bytes) {
    struct cubin cubin = {.bytes = bytes};
    if (!image_holds(bytes, 0, sizeof cubin.header) || !image_starts_with(bytes, ELFMAG))
        return image_refuse(reader, "corrupt cubin: it has no whole ELF header");
    memcpy(&cubin.header, bytes.start, sizeof cubin.header);
    if (cubin.header.e_ident[EI_CLASS] != ELFCLASS64 || cubin.header.e_machine != EM_CUDA)
        return image_refuse(reader, "the image is an ELF file, but not a 64-bit cubin");
    struct image_bytes names;
    if (!find_sections(&cubin, &names))
        return image_refuse(reader, "corrupt cubin: its table of sections is damaged");

    enum image_status status = IMAGE_WITHOUT_PTX;
    for (uint64_t i = 0; i < cubin.section_count; i++) {
        Elf64_Shdr section = section_at(&cubin, i);
        if (!is_ptx_section(names, section))
            continue;
        struct image_bytes contents;
        if (!section_contents(&cubin, section, &contents))
            return image_refuse(reader, "corrupt cubin: section %zu runs past the end", (size_t)i);
        status = add_section(reader, contents);
        if (status != IMAGE_OK)
            break;
    }
    return status;
}
