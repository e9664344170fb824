/* Memory that only grows, between pages that fault. A page costs nothing until it is touched. */
#ifndef HEDDLE_RUNTIME_EXEC_REGION_H
#define HEDDLE_RUNTIME_EXEC_REGION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct region {
    uint8_t *start;
    size_t size;
    size_t upper_guard;
};

/* Replaces the region, and what it held, with one of at least `size` bytes. After a window, all
 * that a 32-bit offset can reach faults, unless the process is short of address space. */
bool region_map(struct region *region, size_t size, bool is_window);
void region_unmap(struct region *region);

#endif
