#include "support/array.h"

#include <string.h>

void *array_grow(struct arena *arena, void *items, uint32_t *capacity, size_t item_size) {
    if (*capacity > UINT32_MAX / 2)
        fail(arena->failure, DIAGNOSTIC_OUT_OF_MEMORY, "out of memory");
    uint32_t larger = *capacity == 0 ? 2 : *capacity * 2;
    void *grown = arena_allocate(arena, larger, item_size);
    if (items != NULL)
        memcpy(grown, items, *capacity * item_size);
    *capacity = larger;
    return grown;
}
