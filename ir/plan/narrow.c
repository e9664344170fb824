/* A chunk of 16-bit lanes fills half a register. Where a block has much such arithmetic, as in a
 * median filter, two chunks share one. Joining and parting them would not pay for a few operations.
 */
#include "ir/plan/steps.h"

enum { LEAST_PAIRED = 16 }; /* operations */

static bool is_narrow(const struct routine_plan *r, const struct ir_value *value) {
    if (!ir_is_integer_arithmetic(value) || ir_has_effect(value, E_NO_VECTOR) ||
        value->type != I16 || !plan_is_varying(r, value) || r->values[value->id].fused_in != NULL)
        return false;
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (value->operands[i]->type != I16)
            return false;
    return true;
}

void plan_narrow_values(struct routine_plan *r) {
    if (r->plan->gang.chunk_count == 1 ||
        r->plan->target.vector_bits < 32 * r->plan->gang.chunk_length ||
        !plan_allows(r, OPTIMISE_PAIRS))
        return;
    IR_FOR_EACH_BLOCK (block, r->function) {
        uint32_t count = 0, conversions = 0;
        IR_FOR_EACH_VALUE (value, block) {
            count += is_narrow(r, value);
            conversions += value->type == I16 && plan_is_varying(r, value) && !is_narrow(r, value);
        }
        if (count >= LEAST_PAIRED && count >= 2 * conversions)
            IR_FOR_EACH_VALUE (value, block)
                r->values[value->id].pairs_chunks = is_narrow(r, value);
    }
}
