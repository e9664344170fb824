#include "frontend/fatbin/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool image_starts_with(struct image_bytes bytes, const char *magic) {
    size_t length = strlen(magic);
    return bytes.size >= length && strncmp((const char *)bytes.start, magic, length) == 0;
}

enum image_status image_refuse(struct image_reader *reader, const char *format, ...) {
    char text[sizeof reader->diagnostic->text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    diagnose(reader->diagnostic, DIAGNOSTIC_INVALID_IMAGE, "%s", text);
    return IMAGE_INVALID;
}

static enum image_status out_of_memory(struct image_reader *reader) {
    diagnose(reader->diagnostic, DIAGNOSTIC_OUT_OF_MEMORY, "out of memory");
    return IMAGE_OUT_OF_MEMORY;
}

enum image_status image_reserve(struct image_reader *reader, uint64_t size, char **memory) {
    if (size > IMAGE_MAX_BYTES - reader->unpacked) {
        image_refuse(reader, "the image unpacks to more than the limit of %d MiB",
                     IMAGE_MAX_BYTES >> 20);
        return IMAGE_INVALID;
    }
    reader->unpacked += size;
    *memory = malloc(size + 1);
    if (*memory == NULL)
        return out_of_memory(reader);
    (*memory)[size] = '\0';
    return IMAGE_OK;
}

static enum image_status make_room_for_unit(struct image_reader *reader) {
    struct image_units *units = reader->units;
    if (units->count < reader->unit_capacity)
        return IMAGE_OK;
    if (units->count == IMAGE_MAX_UNITS)
        return image_refuse(reader, "the image has more than the limit of %d units",
                            IMAGE_MAX_UNITS);
    size_t capacity = MAX_OF(2 * units->count, 4);
    struct image_unit *items = realloc(units->items, capacity * sizeof *items);
    if (items == NULL)
        return out_of_memory(reader);
    units->items = items;
    reader->unit_capacity = capacity;
    return IMAGE_OK;
}

enum image_status image_add_unit(struct image_reader *reader, char *text) {
    enum image_status status = make_room_for_unit(reader);
    if (status == IMAGE_OK)
        reader->units->items[reader->units->count++] = (struct image_unit){text, strlen(text)};
    else
        free(text);
    return status;
}

enum image_status image_add_text(struct image_reader *reader, struct image_bytes text) {
    size_t length =
        strnlen((const char *)text.start, MIN_OF(text.size, (size_t)IMAGE_MAX_BYTES + 1));
    char *copy;
    enum image_status status = image_reserve(reader, length, &copy);
    return status == IMAGE_OK ? image_add_unit(reader, memcpy(copy, text.start, length)) : status;
}
