/* Memory that is freed all at once. */
#ifndef HEDDLE_SUPPORT_ARENA_H
#define HEDDLE_SUPPORT_ARENA_H

#include <stddef.h>

#include "support/diagnostic.h"

/* Start one as `struct arena arena = {.failure = &failure}`. Keep it in a caller of the function
 * that calls setjmp, or on the heap: that function's own variables are lost by the jump. */
struct arena {
    struct failure *failure; /* taken when memory runs out, so no allocation returns NULL */
    struct arena_chunk *chunks;
    char *next;
    size_t available, total;
};

/* Zeroed memory, aligned to 8 bytes. */
__attribute__((returns_nonnull)) void *arena_allocate(struct arena *arena, size_t count,
                                                      size_t size);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *bytes,
                                                  size_t size);
/* Copies `length` bytes and ends them with a NUL. */
__attribute__((returns_nonnull)) char *arena_string(struct arena *arena, const char *text,
                                                    size_t length);
void arena_free(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

#endif
