#include "support/table.h"

#include <string.h>

struct table_entry {
    const void *key;
    void *value;
    uint32_t length, hash;
};

/* FNV-1a, folded so that the low bits depend on every bit of the key. */
static uint32_t hash_bytes(const unsigned char *bytes, size_t length) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return (uint32_t)(hash ^ (hash >> 32));
}

static struct table_entry *probe(const struct table *table, const void *key, size_t length,
                                 uint32_t hash) {
    for (size_t i = hash;; i++) {
        struct table_entry *entry = &table->entries[i & (table->capacity - 1)];
        if (entry->key == NULL || (entry->hash == hash && entry->length == length &&
                                   memcmp(entry->key, key, length) == 0))
            return entry;
    }
}

static void grow(struct arena *arena, struct table *table) {
    struct table larger = {.count = table->count, .capacity = MAX_OF(table->capacity * 2, 8)};
    larger.entries = ARENA_ARRAY(arena, struct table_entry, larger.capacity);
    for (size_t i = 0; i < table->capacity; i++) {
        const struct table_entry *entry = &table->entries[i];
        if (entry->key != NULL)
            *probe(&larger, entry->key, entry->length, entry->hash) = *entry;
    }
    *table = larger;
}

void *table_find(const struct table *table, const void *key, size_t length) {
    return table->count == 0 ? NULL : probe(table, key, length, hash_bytes(key, length))->value;
}

void **table_slot(struct arena *arena, struct table *table, const void *key, size_t length) {
    if (table->count * 2 >= table->capacity)
        grow(arena, table);
    uint32_t hash = hash_bytes(key, length);
    struct table_entry *entry = probe(table, key, length, hash);
    if (entry->key == NULL) {
        *entry = (struct table_entry){.key = key, .length = (uint32_t)length, .hash = hash};
        table->count++;
    }
    return &entry->value;
}
