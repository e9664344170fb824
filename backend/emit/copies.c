/* A load from global memory that only feeds a store to shared memory, as in cp.async. Apart they
 * are a gather and a scatter, with a transposition each way. Together, a lane's bytes move whole.
 */
#include "backend/emit/address.h"

const struct ir_value *find_copy_store(const struct emitter *e, const struct ir_value *load) {
    if (load->op != OP_LOAD || load->space != SPACE_GLOBAL || load->order != ORDER_WEAK)
        return NULL;
    const struct ir_value *store = load->next;
    while (store->op == OP_RESULT)
        store = store->next;
    if (store->op != OP_STORE || store->space != SPACE_SHARED || store->order != ORDER_WEAK ||
        store->count != load->count || load->count == 1)
        return NULL;
    if (e->values[load->id].use_count != load->count)
        return NULL;
    for (uint32_t i = 0; i < store->count; i++) {
        const struct ir_value *part = store->operands[1 + i];
        if (part->op != OP_RESULT || part->operands[0] != load || part->immediate != i ||
            e->values[part->id].use_count != 1)
            return NULL;
    }
    bool is_scattered = is_varying(e, load->operands[0]) || is_varying(e, store->operands[0]);
    return is_scattered ? store : NULL;
}

void emit_copy(struct emitter *e, const struct ir_value *load, const struct ir_value *store) {
    import_operands(e, load);
    import_operands(e, store);
    e->lane_arrays_in_use = 0;
    e->result->gather_count++;
    struct lane_addresses from = prepare_addresses(e, load), to = prepare_addresses(e, store);
    LLVMTypeRef type = LLVMVectorType(integer_type(e, load->type), load->count);
    struct lane_loop loop = begin_lanes(e, e->mask);
    LLVMValueRef bytes = load_from(e, load, type, lane_pointer(e, &from, loop.lane));
    store_to(e, store, bytes, lane_pointer(e, &to, loop.lane));
    end_lanes(e, loop);
}
