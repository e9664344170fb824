/* The special registers, such as %tid and %clock. */
#ifndef HEDDLE_FRONTEND_SPECIAL_H
#define HEDDLE_FRONTEND_SPECIAL_H

#include "frontend/types.h"
#include "ir/builder.h"

struct ptx_special {
    const char *name; /* with '#' for the number, if there are several */
    enum ptx_type type;
    uint8_t count;        /* of numbered registers, or 0 */
    bool is_vector;       /* it has .x, .y, .z and .w */
    bool may_be_narrowed; /* it was narrower in an early PTX version */
    /* `index` is the number or the component. NULL if the register is unsupported. */
    struct ir_value *(*read)(struct ir_builder *b, int variant, uint32_t index);
    int variant;
};

/* Ends with a NULL name. */
extern const struct ptx_special ptx_specials[];

/* NULL if there is none. Sets `number` for a numbered one. */
const struct ptx_special *ptx_find_special(const char *name, size_t length, uint32_t *number);

enum { RESERVED_SHARED_SIZE = 1024 };
/* Whether the register is an address in ir_module.reserved_shared. */
bool ptx_is_in_reserved_shared(const struct ptx_special *special);

enum { LANE_BITS = 5 };
struct ir_value *ptx_lane(struct ir_builder *b);

#endif
