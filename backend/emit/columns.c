/* The columns that a load keeps for later blocks (ir/plan/columns.c). */
#include "backend/emit/address.h"
#include "backend/emit/build.h"

enum { KEPT_BYTES = KEPT_COLUMNS * sizeof(uint32_t), NOTHING_KEPT = 1 };

struct kept_columns {
    LLVMValueRef start; /* a slot with the first lane's first address, or NOTHING_KEPT */
    LLVMValueRef words; /* column after column */
};

static const struct kept_columns *kept_by(struct emitter *e, uint32_t index) {
    if (e->kept_columns == NULL)
        e->kept_columns = ARENA_ARRAY(e->arena, struct kept_columns, MOST_COLUMN_LOADS);
    struct kept_columns *kept = &e->kept_columns[index];
    if (kept->start == NULL) {
        kept->start = new_slot(e, e->i64);
        kept->words = new_slot(e, LLVMArrayType2(e->i32, (uint64_t)KEPT_COLUMNS * WARP_SIZE));
        LLVMSetAlignment(kept->words, e->target->vector_bits / 8);
        LLVMBuildStore(e->prelude, LLVMConstInt(e->i64, NOTHING_KEPT, false), kept->start);
    }
    return kept;
}

static LLVMValueRef first_address(struct emitter *e, const struct ir_value *access) {
    return binary_constant(e, LLVMAdd, as_integer(e, lane_of(e, access->operands[0], 0)),
                           access->immediate);
}

/* An aligned group of columns lies within the page of the one that is asked for. */
static void fill(struct emitter *e, const struct ir_value *load, const struct kept_columns *kept,
                 LLVMValueRef start) {
    struct ir_value group = *load;
    group.count = KEPT_COLUMNS;
    LLVMValueRef first = LLVMBuildIntToPtr(e->b, start, e->pointer, "");
    for (uint32_t lane = 0; lane < WARP_SIZE; lane += e->width.chunk_length) {
        LLVMValueRef pointers[LONGEST_CHUNK], columns[KEPT_COLUMNS];
        for (uint32_t i = 0; i < e->width.chunk_length; i++)
            pointers[i] = byte_offset(
                e, first, shape_distance(shape_of(e, load->operands[0]), I64, 0, lane + i));
        load_apart(e, &group, pointers, e->width.chunk_length, columns);
        for (uint32_t i = 0; i < KEPT_COLUMNS; i++)
            LLVMBuildStore(e->b, columns[i],
                           element_pointer(e, e->i32, kept->words, word(e, i * WARP_SIZE + lane)));
    }
    write_slot(e, kept->start, start);
}

void load_column(struct emitter *e, const struct ir_value *load, LLVMValueRef *chunks) {
    uint32_t index = 0;
    while (e->plan->column_loads[index] != load)
        index++;
    const struct kept_columns *kept = kept_by(e, index);
    LLVMValueRef address = first_address(e, load);
    LLVMValueRef start = binary_constant(e, LLVMAnd, address, ~(uint64_t)(KEPT_BYTES - 1));
    LLVMBasicBlockRef is_kept =
        enter_if(e, LLVMBuildICmp(e->b, LLVMIntNE, start, read_slot(e, kept->start), ""), EITHER);
    fill(e, load, kept, start);
    jump_and_enter(e, is_kept, is_kept);
    LLVMValueRef offset = binary_constant(e, LLVMAnd, address, KEPT_BYTES - sizeof(uint32_t));
    read_parts(
        e, element_pointer(e, LLVMArrayType2(integer_type(e, 8), WARP_SIZE), kept->words, offset),
        e->i32, chunks);
}

static bool comes_before(const struct ir_value *store, const struct ir_value *load) {
    if (store->block != load->block)
        return store->block->index < load->block->index;
    while (store != NULL && store != load)
        store = store->next;
    return store == load;
}

void drop_stored_columns(struct emitter *e, const struct ir_value *store) {
    for (uint32_t i = 0; i < e->plan->column_load_count; i++) {
        const struct ir_value *load = e->plan->column_loads[i];
        if (!comes_before(store, load))
            continue;
        struct shape_span stored =
            shape_span_of(shape_of(e, store->operands[0]), I64, 0, WARP_SIZE);
        struct shape_span loaded = shape_span_of(shape_of(e, load->operands[0]), I64, 0, WARP_SIZE);
        uint64_t end = (uint64_t)stored.greatest + ir_access_size(store);
        uint64_t reach = end - (uint64_t)stored.least + (uint64_t)loaded.greatest + KEPT_BYTES;
        LLVMValueRef slot = kept_by(e, i)->start, start = read_slot(e, slot);
        LLVMValueRef past_start =
            binary(e, LLVMSub, binary_constant(e, LLVMAdd, first_address(e, store), end), start);
        LLVMValueRef is_apart =
            binary(e, LLVMAnd, compare_constant(e, LLVMIntUGT, past_start, reach),
                   does_not_wrap(e, store->operands[0]));
        write_slot(e, slot, choose(e, is_apart, start, constant_like(start, NOTHING_KEPT)));
    }
}
