/* A hash table from byte strings to pointers, in an arena. A zeroed one is empty. */
#ifndef HEDDLE_SUPPORT_TABLE_H
#define HEDDLE_SUPPORT_TABLE_H

#include <stdint.h>

#include "support/arena.h"

struct table {
    struct table_entry *entries;
    size_t count, capacity;
};

/* NULL if the key is absent. */
void *table_find(const struct table *table, const void *key, size_t length);

/* Where the key's value is kept, until the next insertion; it holds NULL for a new key. The key is
 * not copied. */
void **table_slot(struct arena *arena, struct table *table, const void *key, size_t length);

#endif
