/* Vector clocks over streams. They follow the calls that the program made, and not the order in
 * which work happened to run. All host threads share one clock, as the checker can't see how they
 * synchronise. */
#include "runtime/checker/work.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/exec/executor.h"

enum {
    HISTORY_LENGTH = 1 << 16, /* work older than half of this counts as ordered */
    COOPERATIVE_SERIALS = 1 << 18,
};

static struct {
    pthread_mutex_t lock;
    struct work_clock tracks[TRACK_COUNT], host, all;
    struct work_clock legacy, blocking; /* of all streams of each sort */
    uint32_t stream_count;
    uint64_t last_serial;
    _Atomic bool trusts_order;
    struct checked_kernel *kernels;
    struct work_summary history[HISTORY_LENGTH];
    _Atomic uint64_t work_count;
} order;

static void lock_order(void) {
    pthread_mutex_lock(&order.lock);
}

static void unlock_order(void) {
    pthread_mutex_unlock(&order.lock);
}

static void join(struct work_clock *clock, const struct work_clock *other) {
    for (size_t i = 0; i < TRACK_COUNT; i++)
        clock->ends[i] = MAX_OF(clock->ends[i], other->ends[i]);
}

/* What the stream's next command comes after. */
static struct work_clock *advance(struct timeline *stream) {
    if (stream->track == 0)
        stream->track = order.stream_count++ % TRACK_COUNT + 1;
    struct work_clock *clock = &order.tracks[stream->track - 1];
    join(clock, &order.host);
    if (!stream->is_non_blocking)
        join(clock, stream->is_legacy ? &order.blocking : &order.legacy);
    return clock;
}

static void publish(const struct timeline *stream, const struct work_clock *clock) {
    join(&order.all, clock);
    if (!stream->is_non_blocking)
        join(stream->is_legacy ? &order.legacy : &order.blocking, clock);
}

struct checked_work *checker_new_work(const char *name) {
    struct checked_work *work = calloc(1, sizeof *work);
    if (work != NULL)
        work->summary = (struct work_summary){.end = 1, .name = name};
    return work;
}

static struct checked_kernel *copy_kernel(const struct execution *execution) {
    const struct ir_module *module = execution->module;
    struct checked_kernel *kernel = calloc(1, sizeof *kernel);
    if (kernel == NULL)
        return NULL;
    kernel->next = order.kernels;
    order.kernels = kernel;
    kernel->name = demangle(execution->symbol->name);
    kernel->files = (char **)calloc(module->file_count, sizeof *kernel->files);
    while (kernel->files != NULL && kernel->file_count < module->file_count) {
        kernel->files[kernel->file_count] = strdup(module->files[kernel->file_count]);
        kernel->file_count++;
    }
    return kernel->name != NULL ? kernel : NULL;
}

struct checked_work *checker_new_launch(const struct execution *execution,
                                        struct checked_kernel **kernel) {
    lock_order();
    struct checked_kernel *known = *kernel = *kernel != NULL ? *kernel : copy_kernel(execution);
    unlock_order();
    struct checked_work *work = known != NULL ? checker_new_work(known->name) : NULL;
    if (work == NULL)
        return NULL;
    work->summary.kernel = known;
    memcpy(work->summary.grid_size, execution->state.grid_size, sizeof work->summary.grid_size);
    memcpy(work->summary.block_size, execution->state.block_size, sizeof work->summary.block_size);
    uint64_t blocks = count_blocks(&work->summary);
    work->summary.end = blocks * (execution->is_cooperative ? COOPERATIVE_SERIALS / blocks + 1 : 1);
    if ((enabled_checks & CHECKS_RACES) == 0 ||
        (work->releases = calloc(work->summary.end, sizeof *work->releases)) != NULL)
        return work;
    free(work);
    return NULL;
}

void checker_free_work(struct checked_work *work) {
    free((void *)work->releases);
    free(work);
}

static uint64_t find_horizon(const struct checked_work *work) {
    uint64_t oldest = work->summary.first;
    for (size_t i = 0; i < TRACK_COUNT; i++)
        if (work->clock.ends[i] < order.all.ends[i])
            oldest = MIN_OF(oldest, MAX_OF(work->clock.ends[i], 1));
    return oldest << RECORD_TIME_SHIFT;
}

void checker_submit_work(struct checked_work *work, struct timeline *stream) {
    struct work_summary *summary = &work->summary;
    lock_order();
    struct work_clock *clock = advance(stream);
    summary->track = stream->track - 1;
    summary->first = order.last_serial + 1;
    summary->end += summary->first;
    order.last_serial = summary->end - 1;
    work->clock = *clock;
    work->horizon = find_horizon(work);
    clock->ends[summary->track] = summary->end;
    publish(stream, clock);
    order.history[order.work_count % HISTORY_LENGTH] = *summary;
    order.work_count++;
    unlock_order();
}

void checker_record_event(struct timeline *stream, struct work_clock **clock) {
    lock_order();
    if (*clock == NULL)
        *clock = malloc(sizeof **clock);
    const struct work_clock *now = advance(stream);
    publish(stream, now);
    if (*clock != NULL)
        **clock = *now;
    else
        order.trusts_order = true;
    unlock_order();
}

void checker_await_event(struct timeline *stream, struct work_clock *const *clock) {
    lock_order();
    struct work_clock *waiter = stream != NULL ? advance(stream) : &order.host;
    if (*clock != NULL)
        join(waiter, *clock);
    if (stream != NULL)
        publish(stream, waiter);
    unlock_order();
}

void checker_follow_stream(struct timeline *stream, struct timeline *other) {
    lock_order();
    struct work_clock *waiter = advance(stream);
    join(waiter, advance(other));
    publish(stream, waiter);
    unlock_order();
}

void checker_await_stream(struct timeline *stream) {
    lock_order();
    join(&order.host, stream != NULL ? advance(stream) : &order.all);
    unlock_order();
}

void checker_trust_stream_order(void) {
    order.trusts_order = true;
}

/* Needs no lock, since it keeps away from the half of the history that is next overwritten. */
static const struct work_summary *find_work(uint64_t serial) {
    static _Thread_local const struct work_summary *last;
    if (last != NULL && serial >= last->first && serial < last->end)
        return last;
    uint64_t end = order.work_count, first = end - MIN_OF(end, HISTORY_LENGTH / 2);
    while (first < end) {
        uint64_t middle = first + (end - first) / 2;
        const struct work_summary *work = &order.history[middle % HISTORY_LENGTH];
        if (serial < work->first)
            end = middle;
        else if (serial >= work->end)
            first = middle + 1;
        else
            return last = work;
    }
    return NULL;
}

bool is_from_unordered_work(const struct checked_work *work, uint64_t record,
                            struct work_summary *other) {
    const struct work_summary *found =
        record >= work->horizon && !order.trusts_order && work->summary.end <= LATEST_TIME
            ? find_work(record_time(record))
            : NULL;
    if (found == NULL || found->track == work->summary.track ||
        found->end <= work->clock.ends[found->track])
        return false;
    *other = *found;
    return true;
}

static void unflatten(uint64_t flat, const uint32_t size[3], uint32_t index[3]) {
    for (int axis = 0; axis < 3; flat /= size[axis++])
        index[axis] = (uint32_t)(flat % size[axis]);
}

struct party party_in(const struct work_summary *work, uint64_t serial, uint32_t thread,
                      struct ir_location location, const char *action) {
    struct party party = {.action = action, .name = work->name};
    const struct checked_kernel *kernel = work->kernel;
    if (kernel == NULL)
        return party;
    party.file = location.file < kernel->file_count && location.line != 0
                     ? kernel->files[location.file]
                     : NULL;
    party.file = party.file != NULL ? party.file : "?";
    party.line = location.line;
    unflatten(serial - work->first, work->grid_size, party.block);
    unflatten(thread, work->block_size, party.thread);
    return party;
}

struct party party_of_record(const struct work_summary *work, uint64_t serial, uint64_t record,
                             bool is_write) {
    struct ir_location location = {0};
    if (work->kernel != NULL && record_site(record) != 0)
        location = work->kernel->locations[record_site(record)];
    return party_in(work, serial, record & RECORD_THREAD, location,
                    is_write ? "earlier write" : "earlier read");
}

void report_stream_race(struct party party, const struct work_summary *other, uint64_t record,
                        bool is_write, struct memory_place memory) {
    report_finding(&(struct finding){
        .kind = FINDING_STREAM_RACE,
        .summary = "two streams or graph nodes use the same memory, and nothing orders them",
        .party = party,
        .other = party_of_record(other, record_time(record), record, is_write),
        .memory = memory});
}
