/* A store to shared memory need not finish a float, by mending a NaN or flushing a subnormal, if
 * every load takes what it finds for an operand of arithmetic. The memory is then like a register.
 */
#include "ir/math/internal.h"

static bool may_see_shared(const struct ir_value *value) {
    if (value->op == OP_LOAD || value->op == OP_STORE)
        return value->space == SPACE_SHARED && ir_access_type(value) != I32;
    return value->op == OP_REQUEST || value->op == OP_CALL ||
           (value->space == SPACE_SHARED && (value->op == OP_ATOMIC || value->op == OP_TO_GENERIC));
}

bool math_sees_all_shared_words(const struct ir_routine *routine) {
    if (routine->index != 0 || ir_skips(routine->program, OPTIMISE_SHARED_FLOATS) ||
        ir_has_flag(routine->program, SPECIALISE_DEBUG | SPECIALISE_CHECK))
        return false;
    bool has_store = false;
    IR_FOR_EACH_BLOCK (block, routine->function) {
        IR_FOR_EACH_VALUE (value, block) {
            if (may_see_shared(value))
                return false;
            has_store |= is_shared_store(value);
        }
    }
    return has_store;
}
