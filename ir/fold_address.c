/* Canonical addresses: in the narrowest known space, with the constant part as a displacement. */
#include "ir/fold.h"

enum {
    /* An offset plus a displacement up to this size can't wrap round into a window. */
    LARGEST_DISPLACEMENT = 1 << 30,
    DEEPEST_SUM = 4,
};

static bool is_small(int64_t displacement) {
    return displacement > -LARGEST_DISPLACEMENT && displacement < LARGEST_DISPLACEMENT;
}

/* An index, as opposed to the distance between two unrelated pointers. */
static bool is_index(const struct ir_value *value) {
    if ((value->op == OP_MUL || value->op == OP_SHL) && value->operands[1]->op == OP_CONSTANT)
        value = value->operands[0];
    return value->op == OP_ZEXT || value->op == OP_SEXT ||
           (value->op == OP_CONSTANT && is_small((int64_t)value->immediate));
}

struct ir_value *ir_window_offset(struct ir_builder *b, struct ir_value *address,
                                  enum ir_space *space) {
    struct ir_value *indexes[DEEPEST_SUM];
    uint32_t count = 0;
    while (address->op == OP_ADD && count < DEEPEST_SUM) {
        bool index_is_last = is_index(address->operands[1]);
        if (!index_is_last && !is_index(address->operands[0]))
            return NULL;
        indexes[count++] = address->operands[index_is_last];
        address = address->operands[!index_is_last];
    }
    if (address->op != OP_TO_GENERIC)
        return NULL;
    *space = address->space;
    struct ir_value *offset = address->operands[0];
    while (count > 0)
        offset = ir_binary(b, OP_ADD, offset, ir_resize(b, indexes[--count], I32, false));
    return offset;
}

void ir_fold_address(struct ir_builder *b, struct ir_value *access) {
    struct ir_value *address = access->operands[0];
    enum ir_space space = access->space;
    if (space == SPACE_GENERIC && is_small((int64_t)access->immediate)) {
        struct ir_value *offset = ir_window_offset(b, address, &space);
        address = offset != NULL ? offset : address;
    }
    if (!is_small((int64_t)access->immediate)) {
        address = ir_binary_constant(b, OP_ADD, address, access->immediate);
        access->immediate = 0;
    }
    if (address->op == OP_ADD && address->operands[1]->op == OP_CONSTANT) {
        int64_t addend = ir_signed(address->type, address->operands[1]->immediate);
        if (is_small(addend) && is_small(addend + (int64_t)access->immediate)) {
            access->immediate += (uint64_t)addend;
            address = address->operands[0];
        }
    }
    access->space = space;
    access->operands[0] = address;
    if (ir_has_window(space) && space != SPACE_SHARED)
        access->order = ORDER_WEAK; /* no other thread can write there */
}
