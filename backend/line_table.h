/* From an address in a kernel's code to its line. */
#ifndef HEDDLE_BACKEND_LINE_TABLE_H
#define HEDDLE_BACKEND_LINE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "ir/module.h"

/* `table` is the .debug_line section of one of heddle's own objects, and `offset` is in its code.
 */
bool search_line_table(const uint8_t *table, size_t size, uint64_t offset,
                       struct ir_location *location);

#endif
