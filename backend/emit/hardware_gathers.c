/* Gathers and scatters by the CPU's own instructions, which take a mask. */
#include "backend/emit/address.h"
#include "backend/emit/build.h"

/* As a base and a vector of indexes, which is what the instructions take. */
static LLVMValueRef pointers_of(struct emitter *e, const struct lane_addresses *addresses,
                                uint32_t chunk) {
    LLVMValueRef index = as_integer(e, chunk_of(e, addresses->index.value, chunk));
    bool is_signed = addresses->is_signed || ir_is_non_negative(addresses->index.value);
    uint32_t unit = 1U << MIN_OF(ir_trailing_zeros(addresses->scale), 3);
    index = binary_constant(e, LLVMMul, resize(e, index, 64, is_signed), addresses->scale / unit);
    return element_pointer(e, integer_type(e, 8 * unit),
                           LLVMBuildIntToPtr(e->b, addresses->base, e->pointer, ""), index);
}

void gather_by_hardware(struct emitter *e, const struct ir_value *load, LLVMValueRef *chunks) {
    struct lane_addresses addresses = find_addresses(e, load);
    LLVMTypeRef type = chunk_type(e, load->type);
    for (uint32_t i = 0; i < e->width.chunk_count; i++) {
        LLVMValueRef pointers = pointers_of(e, &addresses, i);
        chunks[i] = LLVMConstNull(type);
        if (may_run_from(e, i * e->width.chunk_length))
            chunks[i] = call_intrinsic(
                e, "llvm.masked.gather", (LLVMTypeRef[]){type, LLVMTypeOf(pointers)}, 2,
                VALUES(UNALIGNED(e, pointers), bits_to_chunk(e, e->mask, i), chunks[i]));
    }
}

/* A scatter writes its lanes in rising order. */
void scatter_by_hardware(struct emitter *e, const struct ir_value *store, void *state) {
    (void)state;
    struct lane_addresses addresses = find_addresses(e, store);
    for (uint32_t i = 0; i < e->width.chunk_count && may_run_from(e, i * e->width.chunk_length);
         i++) {
        LLVMValueRef pointers = pointers_of(e, &addresses, i);
        LLVMValueRef values = chunk_of(e, store->operands[1], i);
        call_intrinsic(e, "llvm.masked.scatter",
                       (LLVMTypeRef[]){LLVMTypeOf(values), LLVMTypeOf(pointers)}, 2,
                       VALUES(values, UNALIGNED(e, pointers), bits_to_chunk(e, e->mask, i)));
    }
}
