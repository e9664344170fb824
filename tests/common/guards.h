/* Host memory between pages that can't be touched. It shows an overrun in a library that no
 * sanitizer has built. */
#ifndef HEDDLE_TESTS_COMMON_GUARDS_H
#define HEDDLE_TESTS_COMMON_GUARDS_H

#include <stddef.h>

struct guarded_pages {
    char *start, *end;
};

/* Maps enough pages of zeros for `size` bytes. */
struct guarded_pages map_between_guards(size_t size);
void unmap_guarded_pages(struct guarded_pages pages);

#endif
