#include "support/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "support/sanitizers.h"

enum { ALIGNMENT = 8, SMALLEST_CHUNK = 16 << 10, LARGEST_CHUNK = 1 << 20 };

struct arena_chunk {
    struct arena_chunk *previous;
    char bytes[];
};

static char *add_chunk(struct arena *arena, size_t size) {
    struct arena_chunk *chunk = calloc(1, sizeof *chunk + size);
    if (chunk == NULL)
        fail(arena->failure, DIAGNOSTIC_OUT_OF_MEMORY, "out of memory");
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    arena->total += size;
    return chunk->bytes;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        fail(arena->failure, DIAGNOSTIC_OUT_OF_MEMORY, "out of memory");
    bytes = bytes == 0 ? ALIGNMENT : ROUND_UP(bytes, ALIGNMENT);
    if (UNDER_ASAN) /* so that an overrun lands in a red zone */
        return add_chunk(arena, bytes);
    if (bytes > arena->available) {
        size_t chunk_size = MIN_OF(MAX_OF(arena->total, SMALLEST_CHUNK), LARGEST_CHUNK);
        if (bytes > chunk_size / 4)
            return add_chunk(arena, bytes);
        arena->next = add_chunk(arena, chunk_size);
        arena->available = chunk_size;
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->available -= bytes;
    return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, 1, size);
    return size == 0 ? copy : memcpy(copy, bytes, size);
}

char *arena_string(struct arena *arena, const char *text, size_t length) {
    return memcpy(arena_allocate(arena, 1, length + 1), text, length);
}

void arena_free(struct arena *arena) {
    while (arena->chunks != NULL) {
        struct arena_chunk *previous = arena->chunks->previous;
        free(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (struct arena){.failure = arena->failure};
}
