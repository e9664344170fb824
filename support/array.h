/* A growable array in an arena. A zeroed one is empty. */
#ifndef HEDDLE_SUPPORT_ARRAY_H
#define HEDDLE_SUPPORT_ARRAY_H

#include <stdint.h>

#include "support/arena.h"

#define ARRAY(type)               \
    struct {                      \
        __typeof__(type) *items;  \
        uint32_t count, capacity; \
    }

/* The new item must not itself push on the same array. */
#define ARRAY_PUSH(arena, array, ...)                                    \
    ((array).items = (__typeof__((array).items))array_make_room(         \
         arena, (void *)(array).items, (array).count, &(array).capacity, \
         sizeof(__typeof__(*(array).items))),                            \
     (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)

#define ARRAY_POP(array) ((array).items[--(array).count])
#define ARRAY_LAST(array) ((array).items[(array).count - 1])

__attribute__((returns_nonnull)) void *array_grow(struct arena *arena, void *items,
                                                  uint32_t *capacity, size_t item_size);

__attribute__((returns_nonnull)) static inline void *array_make_room(struct arena *arena,
                                                                     void *items, uint32_t count,
                                                                     uint32_t *capacity,
                                                                     size_t item_size) {
    return items != NULL && count < *capacity ? items
                                              : array_grow(arena, items, capacity, item_size);
}

#endif
