#include "runtime/core/internal/regions.h"

#include "runtime/core/internal/allocations.h"

/* From the first byte to the last. False if rows or slices overlap, or on overflow. */
static bool measure_span(const struct region *region, const struct extent *extent, size_t *span) {
    size_t rows, slices, slice_span;
    return (extent->height == 1 || region->pitch >= extent->width) &&
           !__builtin_mul_overflow(extent->height - 1, region->pitch, &rows) &&
           !__builtin_add_overflow(rows, extent->width, &slice_span) &&
           (extent->depth == 1 || region->slice_pitch >= slice_span) &&
           !__builtin_mul_overflow(extent->depth - 1, region->slice_pitch, &slices) &&
           !__builtin_add_overflow(slices, slice_span, span) && *span <= PTRDIFF_MAX &&
           *span <= UINTPTR_MAX - (uintptr_t)region->address;
}

enum status heddle_region_advance(struct region *region, size_t x, size_t y, size_t z) {
    const char *start = region->address;
    size_t slices, rows, offset;
    if (start == NULL || __builtin_mul_overflow(z, region->slice_pitch, &slices) ||
        __builtin_mul_overflow(y, region->pitch, &rows) ||
        __builtin_add_overflow(slices, rows, &offset) ||
        __builtin_add_overflow(offset, x, &offset) || offset > PTRDIFF_MAX ||
        offset > UINTPTR_MAX - (uintptr_t)start)
        return STATUS_INVALID_VALUE;
    /* A copy is checked from its first byte on, which must not be in a neighbouring allocation. */
    struct memory_info info;
    if (offset != 0 && heddle_memory_find(start, &info) == STATUS_OK &&
        offset >= info.size - (size_t)(start - (const char *)info.base))
        return STATUS_INVALID_VALUE;
    region->address = start + offset;
    return STATUS_OK;
}

static enum status refuse_region(const struct region *region, size_t span) {
    if (enabled_checks != 0)
        checker_note_refusal(region->address, span);
    return STATUS_INVALID_VALUE;
}

enum status check_region(const struct region *region, const struct extent *extent, unsigned access,
                         struct backing *backing) {
    static const int kinds[] = {[MEMORY_DEVICE] = IN_DEVICE,
                                [MEMORY_MANAGED] = IN_MANAGED,
                                [MEMORY_PINNED] = IN_PINNED,
                                [MEMORY_REGISTERED] = IN_PINNED};
    size_t span;
    if (region->address == NULL || !measure_span(region, extent, &span))
        return STATUS_INVALID_VALUE;
    struct memory_info info;
    *backing = (struct backing){IN_PAGEABLE, NULL};
    if (heddle_memory_find(region->address, &info) != STATUS_OK)
        return region->side == SIDE_ANY ? STATUS_OK : refuse_region(region, span);
    *backing = (struct backing){kinds[info.kind], info.kind == MEMORY_DEVICE ? info.context : NULL};
    if (info.is_mapping)
        return check_mapped_range(region->address, span, access);
    size_t offset = (const char *)region->address - (char *)info.base;
    return span <= info.size - offset ? STATUS_OK : refuse_region(region, span);
}

enum status check_transfer_again(const struct region *to, const struct region *from,
                                 const struct extent *extent) {
    struct backing backing;
    if (to->address != NULL)
        RETURN_IF_FAILED(check_region(to, extent, MAPPING_READ_WRITE, &backing));
    return from->address != NULL ? check_region(from, extent, MAPPING_READ, &backing) : STATUS_OK;
}
