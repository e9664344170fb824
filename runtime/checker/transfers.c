/* Whole ranges that a copy, a set or a library call reads or writes. */
#include <string.h>

#include "runtime/checker/work.h"

struct range {
    const struct checked_work *work;
    struct buffer *buffer; /* NULL for the program's own memory, and for a stray range */
    size_t offset, size;
    bool is_write;
};

static struct party party_of_range(const struct range *range) {
    return (struct party){.action = range->is_write ? "write" : "read",
                          .size = range->size,
                          .name = range->work->summary.name};
}

static struct memory_place memory_at(const struct range *range, size_t offset) {
    return memory_in(range->buffer, range->buffer->start + offset);
}

static bool races_with(const struct range *range, uint64_t own, uint64_t record, bool is_write,
                       size_t offset) {
    struct work_summary other;
    if (record < range->work->horizon || !records_overlap(own, record) ||
        !is_from_unordered_work(range->work, record, &other))
        return false;
    struct party party = party_of_range(range);
    party.size = 0;
    report_stream_race(party, &other, record, is_write, memory_at(range, offset));
    return true;
}

static void record_range(const struct range *range) {
    const struct checked_work *work = range->work;
    struct buffer *buffer = range->buffer;
    size_t skew = buffer->start % WORD, end = range->offset + range->size;
    bool is_reported = false;
    for (size_t offset = range->offset, count; offset < end; offset += count) {
        size_t word = (offset + skew) / WORD;
        count = MIN_OF(WORD - (offset + skew) % WORD, end - offset);
        uint64_t own =
            work->summary.first << RECORD_TIME_SHIFT | record_bytes(offset + skew, count);
        is_reported =
            is_reported || races_with(range, own, buffer->writes[word], true, offset) ||
            (range->is_write && races_with(range, own, buffer->reads[word], false, offset));
        (range->is_write ? buffer->writes : buffer->reads)[word] = own;
    }
}

static struct range touch(const struct checked_work *work, const void *address, size_t size,
                          bool is_write) {
    struct range range = {work, buffer_near((uintptr_t)address), 0, size, is_write};
    if (range.buffer == NULL)
        return range;
    range.offset = (uintptr_t)address - range.buffer->start;
    if (range.buffer->kind == BUFFER_REGISTERED) /* it may go on in the next mapping */
        range.size = size = MIN_OF(size, range.buffer->size - range.offset);
    if (range.buffer->is_freed || !lies_within(range.offset, size, range.buffer->size)) {
        report_stray_access(party_of_range(&range), range.buffer, (uintptr_t)address);
        range.buffer = NULL;
    } else if (range.buffer->writes != NULL) {
        record_range(&range);
    }
    return range;
}

static bool has_gaps(const struct range *range) {
    return range->buffer != NULL && !is_written(range->buffer, range->offset, range->size);
}

static void report_gap(const struct range *range, bool is_warning) {
    const uint8_t *written = range->buffer->written;
    const uint8_t *gap = memchr(written + range->offset, 0, range->size);
    struct party party = party_of_range(range);
    party.size = 0;
    if (gap != NULL)
        report_finding(&(struct finding){.kind = FINDING_UNINITIALISED,
                                         .is_warning = is_warning,
                                         .summary = "a read of memory that nothing wrote",
                                         .party = party,
                                         .memory = memory_at(range, (size_t)(gap - written))});
}

/* Within the device a copy carries its gaps along. Out of it, only one that is all gap is odd. */
void checker_note_copy(const struct checked_work *work, void *to, const void *from, size_t size) {
    struct range source = touch(work, from, size, false), target = touch(work, to, size, true);
    const uint8_t *written = has_gaps(&source) ? source.buffer->written + source.offset : NULL;
    if (target.buffer == NULL || target.buffer->written == NULL) {
        if (written != NULL && memchr(written, 1, size) == NULL)
            report_gap(&source, true);
    } else if (written == NULL) {
        mark_written(target.buffer, target.offset, size);
    } else {
        for (size_t i = 0; i < size; i++)
            target.buffer->written[target.offset + i] |= written[i];
    }
}

void checker_note_read(const struct checked_work *work, const void *address, size_t size) {
    struct range range = touch(work, address, size, false);
    if (has_gaps(&range))
        report_gap(&range, false);
}

void checker_note_unknown_write(const void *address, size_t size) {
    struct buffer *buffer = buffer_near((uintptr_t)address);
    size_t offset = buffer != NULL ? (uintptr_t)address - buffer->start : 0;
    if (buffer != NULL && !buffer->is_freed && offset < buffer->size)
        mark_written(buffer, offset, MIN_OF(size, buffer->size - offset));
}
