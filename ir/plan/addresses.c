/* What an access's addresses are made of, and how its lanes lie in memory. */
#include "ir/plan/steps.h"

/* Between regions, only the operands of this block's own values are sure to be at hand. Those that
 * live only inside a group of fused gathers never are. */
static bool is_visible(const struct routine_plan *r, const struct ir_value *access,
                       const struct ir_value *value, enum ir_op op) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (plan_stays_in_loop(&r->values[value->operands[i]->id]))
            return false;
    return value->op == op && (r->regions.count == 0 || value->block == access->block) &&
           (plan_is_varying(r, value) || ir_shape_of(r->divergence, value)->extension != NULL);
}

/* Looks through `base + extend(index) * scale`, so that no vector of 64-bit addresses is made. */
struct address_plan plan_address(const struct routine_plan *r, const struct ir_value *access) {
    const struct ir_value *index = access->operands[0];
    struct address_plan address = {.scale = 1, .is_signed = true};
    if (index->type == I64 && is_visible(r, access, index, OP_ADD)) {
        bool base_is_last = shape_is_uniform(ir_shape_of(r->divergence, index->operands[1]));
        if (shape_is_uniform(ir_shape_of(r->divergence, index->operands[base_is_last]))) {
            address.base = index->operands[base_is_last];
            index = index->operands[!base_is_last];
        }
    }
    if (index->type == I64 &&
        (is_visible(r, access, index, OP_MUL) || is_visible(r, access, index, OP_SHL)) &&
        index->operands[1]->op == OP_CONSTANT) {
        uint64_t constant = index->operands[1]->immediate;
        address.scale = index->op == OP_MUL ? constant : ir_low_bits(MIN_OF(constant, 64)) + 1;
        index = index->operands[0];
    }
    if ((is_visible(r, access, index, OP_SEXT) || is_visible(r, access, index, OP_ZEXT)) &&
        index->operands[0]->type >= I8) {
        address.is_signed = index->op == OP_SEXT;
        index = index->operands[0];
    }
    address.index = index;
    return address;
}

static bool lies_in_pairs(const struct ir_value *load, const struct run *run) {
    if (load->op != OP_LOAD || load->type != I32 || run->length != 2 * PAIRS ||
        run->extent <= 2 * run->length)
        return false;
    for (uint32_t i = 0; i < run->length; i += 2)
        if (run->positions[i + 1] < run->positions[i] ||
            run->positions[i + 1] + load->count > run->positions[i] + QUAD)
            return false;
    return true;
}

static struct run find_run(const struct shape *shape, const struct ir_value *access, uint32_t first,
                           uint32_t length) {
    enum { WIDEST_SPREAD = 256 }; /* in elements, so that no gap is as long as a page */
    enum ir_type address_type = access->operands[0]->type;
    uint64_t size = ir_access_type(access) / 8;
    struct shape_span span = shape_span_of(shape, address_type, first, length);
    struct run apart = {.first = first, .length = length, .lowest = span.least}, run = apart;
    uint64_t spread = ((uint64_t)span.greatest - (uint64_t)span.least) / size;
    if (spread >= WIDEST_SPREAD)
        return apart;
    run.is_contiguous = access->count == 1;
    for (uint32_t i = 0; i < length; i++) {
        uint64_t offset =
            (uint64_t)(shape_distance(shape, address_type, first, first + i) - span.least);
        if (offset % size != 0)
            return apart;
        run.positions[i] = (uint32_t)(offset / size);
        run.is_contiguous &= run.positions[i] == i;
    }
    run.extent = (uint32_t)spread + access->count;
    run.lies_in_pairs = lies_in_pairs(access, &run);
    return run.lies_in_pairs || spread < (uint64_t)MAX_OF(2 * access->count, 4) * length ? run
                                                                                         : apart;
}

static struct layout cut_into_runs(const struct shape *shape, const struct ir_value *access,
                                   uint32_t count) {
    struct layout layout = {.run_count = count, .is_contiguous = true, .is_compact = true};
    uint32_t length = shape_piece_length(count);
    for (uint32_t i = 0; i < count; i++) {
        layout.runs[i] = find_run(shape, access, i * length, length);
        layout.is_contiguous &= layout.runs[i].is_contiguous;
        layout.is_compact &= layout.runs[i].extent > 0;
    }
    layout.repeats = shape->pieces == 1 && count > 1 && shape->extension == NULL;
    for (uint32_t lane = length; lane < WARP_SIZE; lane++)
        layout.repeats &= shape->offsets[lane] == shape->offsets[lane % length];
    return layout;
}

struct layout plan_layout(const struct routine_plan *r, const struct ir_value *access) {
    const struct shape *shape = ir_shape_of(r->divergence, access->operands[0]);
    uint32_t fewest = MAX_OF(shape->pieces, r->blocks[access->block->index].width.chunk_count);
    for (uint32_t count = fewest; count <= MOST_PIECES; count *= 2) {
        struct layout layout = cut_into_runs(shape, access, count);
        if (layout.is_contiguous || shape_is_flat(shape, count))
            return layout;
    }
    struct layout layout = cut_into_runs(shape, access, fewest);
    while (!layout.is_compact && layout.run_count < MOST_PIECES)
        layout = cut_into_runs(shape, access, layout.run_count * 2);
    return layout;
}

struct cover plan_cover(const struct routine_plan *r, const struct ir_value *load) {
    const struct shape *shape = ir_shape_of(r->divergence, load->operands[0]);
    struct cover cover = {0};
    if (load->op != OP_LOAD || load->space != SPACE_SHARED || load->type != I32 ||
        load->count != 1 || load->order != ORDER_WEAK || shape->pieces != 1)
        return cover;
    for (uint32_t uncovered = UINT32_MAX; uncovered != 0; cover.count++) {
        int64_t start = INT64_MAX;
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
            if ((uncovered >> lane & 1) != 0)
                start = MIN_OF(start, shape_distance(shape, I32, 0, lane));
        if (cover.count == MOST_CHUNKS || start % 4 != 0)
            return (struct cover){0};
        cover.starts[cover.count] = start;
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
            uint64_t offset = (uint64_t)(shape_distance(shape, I32, 0, lane) - start);
            if (offset % 4 == 0 && offset / 4 < COVER_LENGTH) {
                cover.places[lane] = cover.count * COVER_LENGTH + (uint32_t)offset / 4;
                uncovered &= ~(1U << lane);
            }
        }
    }
    return cover;
}

bool find_sources(const struct ir_value *store, const struct run *run, uint32_t *sources) {
    if (run->extent == 0 || run->extent > run->length * store->count)
        return false;
    for (uint32_t i = 0; i < run->extent; i++)
        sources[i] = UINT32_MAX;
    for (uint32_t i = 0; i < run->length; i++)
        for (uint32_t index = 0; index < store->count; index++)
            sources[run->positions[i] + index] = index * run->length + i;
    for (uint32_t i = 0; i < run->extent; i++)
        if (sources[i] == UINT32_MAX)
            return false;
    return true;
}
