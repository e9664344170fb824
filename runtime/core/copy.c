/* A copy or a set is a job over its bytes, counted row after row, in units of a page. */
#include <stdio.h>
#include <string.h>

#include "runtime/core/internal/allocations.h"
#include "runtime/core/internal/capture.h"

enum {
    UNIT = 4096,
    BYTES_PER_NANOSECOND = 32,
    NANOSECONDS_PER_ROW = 4,
    SHORT_NANOSECONDS = 1000,
    /* Up to here, a copy from pageable memory takes its source with it and doesn't wait. */
    LARGEST_STAGED = 64 << 10,
};

struct transfer {
    const char *from; /* NULL for a set */
    char *to;
    size_t from_pitch, from_slice_pitch, to_pitch, to_slice_pitch;
    struct extent extent;
    uint32_t pattern; /* the value, repeated to fill four bytes */
    bool is_from_device, is_to_device;
    struct checked_work *checks;
};

struct word_command {
    const struct context *context;
    void *address;
    uint64_t value;
    unsigned size;
    enum word_operation operation;
};

enum backing { IN_PAGEABLE, IN_PINNED, IN_MANAGED, IN_DEVICE };

static size_t size_of(const struct extent *extent) {
    return extent->width * extent->height * extent->depth;
}

/* Each piece starts at a whole value. A doubling memcpy is as quick as the best store loop. */
static void set_bytes(char *to, uint32_t pattern, size_t size) {
    if (pattern == (pattern & 0xff) * 0x01010101) {
        memset(to, (int)(pattern & 0xff), size);
        return;
    }
    memcpy(to, &pattern, MIN_OF(size, sizeof(pattern)));
    for (size_t done = sizeof(pattern), step; done < size; done += step) {
        step = MIN_OF(MIN_OF(done, size - done), (size_t)4 * UNIT);
        memcpy(to + done, to, step);
    }
}

static void check_transfer(const struct transfer *transfer) {
    for (size_t z = 0; z < transfer->extent.depth; z++) {
        for (size_t y = 0; y < transfer->extent.height; y++) {
            size_t from = z * transfer->from_slice_pitch + y * transfer->from_pitch;
            checker_note_copy(transfer->checks,
                              transfer->to + z * transfer->to_slice_pitch + y * transfer->to_pitch,
                              transfer->from != NULL ? transfer->from + from : NULL,
                              transfer->extent.width);
        }
    }
}

static bool run_transfer(void *payload, struct block_range *range, unsigned seat) {
    (void)seat;
    const struct transfer *transfer = payload;
    const struct extent *extent = &transfer->extent;
    if (transfer->checks != NULL && range->next == 0)
        check_transfer(transfer);
    size_t start = range->next * UNIT, left = MIN_OF(range->end * UNIT, size_of(extent)) - start;
    size_t x = start % extent->width, row = start / extent->width;
    size_t y = row % extent->height, z = row / extent->height;
    while (left != 0) {
        size_t size = MIN_OF(extent->width - x, left);
        char *to = transfer->to + z * transfer->to_slice_pitch + y * transfer->to_pitch + x;
        if (transfer->from == NULL)
            set_bytes(to, transfer->pattern, size);
        else
            memmove(to,
                    transfer->from + z * transfer->from_slice_pitch + y * transfer->from_pitch + x,
                    size);
        left -= size;
        x = 0;
        if (++y == extent->height) {
            y = 0;
            z++;
        }
    }
    return true;
}

/* The bytes from the region's first to its last. False if rows or slices overlap, or on overflow.
 */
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

static enum status check_region(const struct region *region, const struct extent *extent,
                                unsigned access, enum backing *kind) {
    static const enum backing kinds[] = {[MEMORY_DEVICE] = IN_DEVICE,
                                         [MEMORY_MANAGED] = IN_MANAGED,
                                         [MEMORY_PINNED] = IN_PINNED,
                                         [MEMORY_REGISTERED] = IN_PINNED};
    size_t span;
    if (region->address == NULL || !measure_span(region, extent, &span))
        return STATUS_INVALID_VALUE;
    struct memory_info info;
    *kind = IN_PAGEABLE;
    if (heddle_memory_find(region->address, &info) != STATUS_OK)
        return region->side == SIDE_ANY ? STATUS_OK : refuse_region(region, span);
    *kind = kinds[info.kind];
    if (info.is_mapping)
        return check_mapped_range(region->address, span, access);
    size_t offset = (const char *)region->address - (char *)info.base;
    return span <= info.size - offset ? STATUS_OK : refuse_region(region, span);
}

/* Makes one row of rows that follow each other without a gap on both sides. */
static void merge_rows(struct transfer *transfer) {
    struct extent *extent = &transfer->extent;
    size_t width = extent->width, slice = width * extent->height;
    if ((extent->height == 1 || (transfer->to_pitch == width && transfer->from_pitch == width)) &&
        (extent->depth == 1 ||
         (transfer->to_slice_pitch == slice && transfer->from_slice_pitch == slice)))
        *extent = (struct extent){size_of(extent), 1, 1};
}

static void label_transfer(const void *payload, struct work_label *label) {
    static const char *const names[2][2] = {{"copy host to host", "copy host to device"},
                                            {"copy device to host", "copy device to device"}};
    const struct transfer *transfer = payload;
    label->category = "copy";
    label->name =
        transfer->from == NULL ? "set" : names[transfer->is_from_device][transfer->is_to_device];
    snprintf(label->arguments, sizeof(label->arguments), "\"bytes\":%zu",
             size_of(&transfer->extent));
}

static struct checked_work *new_transfer_checks(void *payload) {
    struct transfer *transfer = payload;
    return transfer->checks = checker_new_work(transfer->from != NULL ? "a copy" : "a set");
}

static struct work describe(struct transfer *transfer) {
    static const struct work_kind kind = {
        .run = run_transfer, .new_checks = new_transfer_checks, .label = label_transfer};
    merge_rows(transfer);
    const struct extent *extent = &transfer->extent;
    uint64_t units = (size_of(extent) - 1) / UNIT + 1;
    float nanoseconds = (float)size_of(extent) / BYTES_PER_NANOSECOND +
                        (float)(extent->height * extent->depth) * NANOSECONDS_PER_ROW;
    return (struct work){
        .kind = &kind,
        .shape = {.count = units, .unit_nanoseconds = nanoseconds / (float)units},
        .payload = transfer,
        .payload_size = sizeof(*transfer),
        .is_short = nanoseconds < SHORT_NANOSECONDS,
    };
}

static bool is_empty(const struct extent *extent) {
    return extent->width == 0 || extent->height == 0 || extent->depth == 0;
}

/* For a graph's node. What lies in device memory now must still do so at each launch. */
static struct region as_found(const struct region *region, enum backing kind) {
    struct region found = *region;
    found.side = kind >= IN_MANAGED ? SIDE_DEVICE : found.side;
    return found;
}

enum status check_transfer_again(const struct region *to, const struct region *from,
                                 const struct extent *extent) {
    enum backing kind;
    RETURN_IF_FAILED(check_region(to, extent, MAPPING_READ_WRITE, &kind));
    return from->address != NULL ? check_region(from, extent, MAPPING_READ, &kind) : STATUS_OK;
}

enum status heddle_copy_region(const struct region *to, const struct region *from,
                               const struct extent *extent, struct stream *stream,
                               enum completion completion) {
    RETURN_IF_FAILED(stream_resolve(stream, &stream));
    if (is_empty(extent))
        return STATUS_OK;
    enum backing to_kind, from_kind;
    RETURN_IF_FAILED(check_region(to, extent, MAPPING_READ_WRITE, &to_kind));
    RETURN_IF_FAILED(check_region(from, extent, MAPPING_READ, &from_kind));

    struct transfer transfer = {.from = from->address,
                                .to = (char *)to->address,
                                .from_pitch = from->pitch,
                                .from_slice_pitch = from->slice_pitch,
                                .to_pitch = to->pitch,
                                .to_slice_pitch = to->slice_pitch,
                                .extent = *extent,
                                .is_from_device = from_kind >= IN_MANAGED,
                                .is_to_device = to_kind >= IN_MANAGED};
    struct work work = describe(&transfer);
    if (completion == COMPLETE_LATER && is_diverted(stream)) {
        struct node_description node = {
            .type = NODE_COPY,
            .transfer = {as_found(to, to_kind), as_found(from, from_kind), *extent}};
        return capture_work(stream, &work, &node);
    }
    bool wait = completion == COMPLETE_NOW || to_kind == IN_PAGEABLE;
    if (!wait && from_kind == IN_PAGEABLE) {
        size_t size = size_of(extent);
        wait = to_kind == IN_PINNED || size > LARGEST_STAGED || transfer.extent.width != size;
        work.attachment = wait ? NULL : from->address;
        work.attachment_size = wait ? 0 : size;
    }
    return queue_submit_work(stream, &work, wait);
}

enum status heddle_copy(void *to, enum side to_side, const void *from, enum side from_side,
                        size_t size, struct stream *stream, enum completion completion) {
    return heddle_copy_region(&(struct region){.address = to, .side = to_side},
                              &(struct region){.address = from, .side = from_side},
                              &(struct extent){size, 1, 1}, stream, completion);
}

enum status heddle_fill(const struct region *to, const struct extent *extent, uint32_t value,
                        unsigned value_size, struct stream *stream, enum completion completion) {
    RETURN_IF_FAILED(stream_resolve(stream, &stream));
    if (is_empty(extent))
        return STATUS_OK;
    enum backing kind;
    RETURN_IF_FAILED(check_region(to, extent, MAPPING_READ_WRITE, &kind));
    size_t pitch = extent->height > 1 ? to->pitch : 0;
    if (((uintptr_t)to->address | pitch | extent->width) % value_size != 0)
        return STATUS_INVALID_VALUE;

    uint32_t mask = UINT32_MAX >> (32 - 8 * value_size);
    struct transfer transfer = {.to = (char *)to->address,
                                .from_pitch = to->pitch,
                                .from_slice_pitch = to->slice_pitch,
                                .to_pitch = to->pitch,
                                .to_slice_pitch = to->slice_pitch,
                                .extent = *extent,
                                .pattern = (value & mask) * (UINT32_MAX / mask)};
    struct work work = describe(&transfer);
    if (is_diverted(stream)) {
        struct node_description node = {.type = NODE_SET,
                                        .transfer = {.to = as_found(to, kind),
                                                     .extent = *extent,
                                                     .value = value,
                                                     .value_size = value_size}};
        return completion == COMPLETE_NOW ? capture_refuse(stream)
                                          : capture_work(stream, &work, &node);
    }
    return queue_submit_work(stream, &work, completion == COMPLETE_NOW && kind != IN_DEVICE);
}

static bool is_met(const struct word_command *command, uint64_t word) {
    /* Shifted to the top, a narrow word wraps as a wide one does. */
    unsigned shift = 64 - 8 * command->size;
    switch (command->operation) {
    case WAIT_AT_LEAST:
        return (int64_t)((word - command->value) << shift) >= 0;
    case WAIT_EQUAL:
        return word == command->value;
    case WAIT_AND:
        return (word & command->value) != 0;
    default:
        return ~(word | command->value) << shift != 0;
    }
}

static bool run_word_command(void *payload, struct block_range *range, unsigned seat) {
    (void)range, (void)seat;
    const struct word_command *command = payload;
    _Atomic uint32_t *narrow = command->address;
    bool is_narrow = command->size == sizeof(uint32_t);
    if (command->operation != WRITE_WORD)
        return is_met(command, is_narrow ? *narrow : *(_Atomic uint64_t *)command->address) ||
               command->context->error != STATUS_OK;
    if (is_narrow)
        *narrow = (uint32_t)command->value;
    else
        *(_Atomic uint64_t *)command->address = command->value;
    return true;
}

static struct checked_work *new_word_checks(void *payload) {
    const struct word_command *command = payload;
    if (command->operation == WRITE_WORD)
        checker_note_unknown_write(command->address, command->size);
    else
        checker_trust_stream_order();
    return checker_new_work("a stream's memory operation");
}

enum status heddle_stream_word(struct stream *stream, enum word_operation operation, void *address,
                               unsigned size, uint64_t value) {
    static const struct work_kind kind = {.run = run_word_command, .new_checks = new_word_checks};
    RETURN_IF_FAILED(stream_resolve(stream, &stream));
    enum backing backing;
    RETURN_IF_FAILED(check_region(
        &(struct region){.address = address, .side = SIDE_DEVICE}, &(struct extent){size, 1, 1},
        operation == WRITE_WORD ? MAPPING_READ_WRITE : MAPPING_READ, &backing));
    if ((uintptr_t)address % size != 0)
        return STATUS_INVALID_VALUE;
    struct word_command command = {stream->context, address, value, size, operation};
    struct work work = {.kind = &kind,
                        .shape = {.count = 1, .resident_limit = operation != WRITE_WORD},
                        .payload = &command,
                        .payload_size = sizeof(command),
                        .is_short = operation == WRITE_WORD};
    if (is_diverted(stream))
        return capture_work(stream, &work, &(struct node_description){.type = NODE_WORD});
    return queue_submit_work(stream, &work, false);
}
