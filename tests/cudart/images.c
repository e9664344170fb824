/* The reader of module images, on fat binaries and cubins that the test lays out itself. */
#include <elf.h>
#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

#include "frontend/fatbin/image.h"
#include "tests/common/suite.h"

enum { PTX = 1, CUBIN = 2, LTO = 8 };
enum { LZ4 = 0x2000, ZSTD = 0x8000, ARCHITECTURE = 0x100000, FAMILY = 0x200000 };
enum { FILE_HEADER = 16, ENTRY_HEADER = 72, CAPACITY = 1 << 16 };

struct bytes {
    char *start;
    size_t size;
};

struct entry {
    unsigned kind, target;
    uint64_t flags;
    const char *text; /* NULL for a cubin with no PTX */
};

static void put(char *place, uint64_t value, size_t size) {
    memcpy(place, &value, size);
}

static struct bytes make_cubin(const char *const *texts, size_t count) {
    static const char names[] = "\0.nv_debug_ptx_txt.123";
    char *start = test_allocate(CAPACITY);
    Elf64_Ehdr *header = (Elf64_Ehdr *)(void *)start;
    *header = (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                           .e_machine = EM_CUDA,
                           .e_shoff = sizeof *header,
                           .e_shentsize = sizeof(Elf64_Shdr),
                           .e_shnum = count + 2,
                           .e_shstrndx = 1};
    Elf64_Shdr *sections = (Elf64_Shdr *)(header + 1);
    size_t size = sizeof *header + ((count + 2) * sizeof *sections);
    sections[1] = (Elf64_Shdr){.sh_offset = size, .sh_size = sizeof names};
    memcpy(start + size, names, sizeof names);
    size += sizeof names;
    for (size_t i = 0; i < count; i++) {
        sections[i + 2] =
            (Elf64_Shdr){.sh_name = 1, .sh_offset = size, .sh_size = strlen(texts[i])};
        for (const char *next = texts[i]; *next != '\0'; next++)
            start[size++] = *next == '\n' ? '\0' : *next;
    }
    return (struct bytes){start, size};
}

static size_t put_entry(char *start, const struct entry *entry) {
    struct bytes plain = entry->kind == CUBIN
                             ? make_cubin(&entry->text, entry->text != NULL)
                             : (struct bytes){(char *)entry->text, strlen(entry->text) + 1};
    char *payload = start + ENTRY_HEADER;
    size_t size = plain.size;
    if (entry->flags & ZSTD)
        size = ZSTD_compress(payload, 1024, plain.start, plain.size, 1);
    else if (entry->flags & LZ4)
        size = LZ4_compress_default(plain.start, payload, plain.size, 1024);
    else
        memcpy(payload, plain.start, plain.size);
    put(start, entry->kind, 2);
    put(start + 4, ENTRY_HEADER, 4);
    put(start + 8, ROUND_UP(size, 8), 8);
    put(start + 28, entry->target, 4);
    put(start + 40, entry->flags, 8);
    if (entry->flags & (ZSTD | LZ4)) {
        put(start + 16, size, 4);
        put(start + 56, plain.size, 8);
    }
    return ENTRY_HEADER + ROUND_UP(size, 8);
}

/* `entries` ends with one of kind 0. */
static struct bytes make_fat_binary(const struct entry *entries) {
    struct bytes image = {test_allocate(CAPACITY), FILE_HEADER};
    for (; entries->kind != 0; entries++)
        image.size += put_entry(image.start + image.size, entries);
    put(image.start, 0x00100001BA55ED50, 8);
    put(image.start + 8, image.size - FILE_HEADER, 8);
    return image;
}
#define FAT_BINARY(...) make_fat_binary((const struct entry[]){__VA_ARGS__, {0}})

/* The units' texts with + between them, or else the diagnostic. */
static char *extract(const void *image, size_t size, unsigned capability,
                     enum image_status wanted) {
    struct image_units units;
    struct diagnostic diagnostic = {0};
    enum image_status status = image_extract_ptx(image, size, capability, &units, &diagnostic);
    ck_assert_msg(status == wanted, "status %d, not %d: %s", status, wanted, diagnostic.text);
    ck_assert((units.count > 0) == (status == IMAGE_OK));
    char *all = format_text("%s", diagnostic.text);
    for (size_t i = 0; i < units.count; i++) {
        ck_assert_uint_eq(units.items[i].length, strlen(units.items[i].text));
        all = format_text("%s%s%s", all, i > 0 ? "+" : "", units.items[i].text);
    }
    image_units_free(&units);
    return all;
}

static const struct choice {
    unsigned capability;
    const char *expected;
    struct entry entries[5];
} choices[] = {
    {86, "80", {{PTX, 75, 0, "75"}, {PTX, 80, ZSTD, "80"}, {PTX, 89, LZ4, "89"}}},
    {89, "89", {{PTX, 75, 0, "75"}, {PTX, 80, ZSTD, "80"}, {PTX, 89, LZ4, "89"}}},
    {75, "75", {{PTX, 89, 0, "89"}, {PTX, 75, 0, "75"}}},
    {86, "90", {{PTX, 120, 0, "120"}, {PTX, 90, 0, "90"}, {PTX, 90, ARCHITECTURE, "90a"}}},
    {90, "90a", {{PTX, 90, 0, "90"}, {PTX, 90, ARCHITECTURE, "90a"}}},
    {100, "80", {{PTX, 80, 0, "80"}, {PTX, 90, ARCHITECTURE, "90a"}}},
    {103, "100f", {{PTX, 100, 0, "100"}, {PTX, 100, FAMILY, "100f"}}},
    {120, "90", {{PTX, 90, 0, "90"}, {PTX, 100, FAMILY, "100f"}}},
    {86, "text", {{CUBIN, 86, 0, "embedded"}, {PTX, 86, 0, "text"}}},
    {86, "a\nb\n", {{PTX, 120, 0, "120"}, {CUBIN, 86, ZSTD, "a\nb\n"}}},
    {86, "75", {{CUBIN, 86, LZ4, NULL}, {LTO, 86, 0, "lto"}, {PTX, 75, 0, "75"}}},
    {86,
     "a+b+c",
     {{PTX, 80, 0, "a"}, {PTX, 80, LZ4, "b"}, {PTX, 75, 0, "x"}, {PTX, 80, ZSTD, "c"}}},
};

START_TEST(the_best_target_is_chosen) {
    const struct choice *choice = &choices[_i];
    struct bytes image = make_fat_binary(choice->entries);
    ck_assert_str_eq(extract(image.start, image.size, choice->capability, IMAGE_OK),
                     choice->expected);
    ck_assert_str_eq(extract(image.start, IMAGE_SIZE_UNKNOWN, choice->capability, IMAGE_OK),
                     choice->expected);
}
END_TEST

START_TEST(a_hundred_modules_are_all_found) {
    struct entry entries[201] = {0};
    char *expected = "";
    for (int i = 0; i < 100; i++) {
        entries[2 * i] = (struct entry){PTX, 75, 0, "older"};
        entries[(2 * i) + 1] = (struct entry){PTX, 86, i % 2 ? ZSTD : 0, format_text("%d", i)};
        expected = format_text("%s%s%d", expected, i > 0 ? "+" : "", i);
    }
    struct bytes image = make_fat_binary(entries);
    ck_assert_str_eq(extract(image.start, image.size, 86, IMAGE_OK), expected);
}
END_TEST

START_TEST(text_ends_at_its_size_or_its_nul) {
    ck_assert_str_eq(extract(".version 8.0 and more", 12, 86, IMAGE_OK), ".version 8.0");
    ck_assert_str_eq(extract("ab\0cd", 5, 86, IMAGE_OK), "ab");
    ck_assert_str_eq(extract("P", IMAGE_SIZE_UNKNOWN, 86, IMAGE_OK), "P");
    ck_assert_str_eq(extract("", 0, 86, IMAGE_OK), "");
}
END_TEST

START_TEST(a_linked_cubin_gives_each_unit) {
    struct bytes cubin = make_cubin((const char *[]){"one\n", "two\n"}, 2);
    ck_assert_str_eq(extract(cubin.start, IMAGE_SIZE_UNKNOWN, 86, IMAGE_OK), "one\n+two\n");
}
END_TEST

START_TEST(an_image_without_ptx_names_the_flag) {
    struct bytes images[] = {FAT_BINARY({CUBIN, 86, 0, NULL}), make_cubin(NULL, 0),
                             FAT_BINARY({0})};
    for (size_t i = 0; i < COUNT_OF(images); i++)
        ASSERT_CONTAINS(extract(images[i].start, images[i].size, 80, IMAGE_WITHOUT_PTX),
                        "-gencode arch=compute_80,code=compute_80");
}
END_TEST

START_TEST(a_wrapper_leads_to_its_units) {
    const char *caller = "\n.extern .func (.param .b32 r) cudaLaunchDeviceV2(";
    const char *device_runtime = "\n.visible .func (.param .b32 r) cudaLaunchDeviceV2(";
    const char *units[] = {FAT_BINARY({PTX, 75, 0, "a"}).start, FAT_BINARY({0}).start,
                           FAT_BINARY({PTX, 121, ZSTD, device_runtime}).start,
                           FAT_BINARY({PTX, 86, 0, caller}).start, NULL};
    struct {
        uint32_t magic, version;
        const char *data, **units;
    } wrapper = {0x466243B1, 1, FAT_BINARY({PTX, 86, 0, "whole"}).start, units};
    ck_assert_str_eq(extract(&wrapper, IMAGE_SIZE_UNKNOWN, 86, IMAGE_OK), "whole");
    wrapper.version = 2;
    ck_assert_str_eq(extract(&wrapper, IMAGE_SIZE_UNKNOWN, 86, IMAGE_OK),
                     format_text("a+%s", caller));
    ASSERT_CONTAINS(extract(&wrapper, sizeof wrapper, 86, IMAGE_INVALID), "holds addresses");
    wrapper.version = 3;
    ASSERT_CONTAINS(extract(&wrapper, IMAGE_SIZE_UNKNOWN, 86, IMAGE_INVALID), "version 3");
}
END_TEST

static const struct damage {
    size_t offset, size;
    uint64_t value;
    const char *message;
} damages[] = {
    {6, 2, 8, "stated size"},
    {8, 8, UINT64_MAX, "stated size"},
    {8, 8, 40, "byte 16 is cut short"},
    {FILE_HEADER + 4, 4, 0, "byte 16 has a bad size"},
    {FILE_HEADER + 8, 8, UINT64_MAX - 71, "byte 16 has a bad size"},
    {FILE_HEADER + 16, 4, 4096, "does not unpack"},
    {FILE_HEADER + 56, 8, 3, "does not unpack"},
    {FILE_HEADER + 56, 8, 300, "does not unpack"},
    {FILE_HEADER + 56, 8, 1ULL << 40, "limit of 1024 MiB"},
    {FILE_HEADER + ENTRY_HEADER, 4, UINT32_MAX, "does not unpack"},
};

START_TEST(damage_is_refused_with_its_place) {
    const struct damage *damage = &damages[_i / 2];
    struct bytes image = FAT_BINARY({PTX, 86, _i % 2 ? ZSTD : LZ4, ".version 8.0"});
    put(image.start + damage->offset, damage->value, damage->size);
    ASSERT_CONTAINS(extract(image.start, image.size, 86, IMAGE_INVALID), damage->message);
}
END_TEST

START_TEST(every_truncation_is_refused) {
    struct bytes images[] = {FAT_BINARY({PTX, 86, ZSTD, "text"}),
                             make_cubin((const char *[]){"text"}, 1)};
    for (size_t size = 4; size < images[_i].size; size++) {
        char *copy = memcpy(malloc(size), images[_i].start, size);
        ASSERT_CONTAINS(extract(copy, size, 86, IMAGE_INVALID), "corrupt");
        free(copy);
    }
}
END_TEST

void add_tests(Suite *suite) {
    ADD_TABLE_TEST(suite, the_best_target_is_chosen, choices);
    ADD_TEST(suite, a_hundred_modules_are_all_found);
    ADD_TEST(suite, text_ends_at_its_size_or_its_nul);
    ADD_TEST(suite, a_linked_cubin_gives_each_unit);
    ADD_TEST(suite, an_image_without_ptx_names_the_flag);
    ADD_TEST(suite, a_wrapper_leads_to_its_units);
    add_loop_test(suite, damage_is_refused_with_its_place, 2 * COUNT_OF(damages));
    add_loop_test(suite, every_truncation_is_refused, 2);
}
