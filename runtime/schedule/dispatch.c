#include "runtime/schedule/dispatch.h"

#include <sched.h>

enum {
    SHARE_NANOSECONDS = 500, /* less than this is not worth another thread */
    SHORT_CHUNK_NANOSECONDS = 4000,
    LONG_CHUNK_NANOSECONDS = 50000,
    CHUNKS_PER_SHARE = 8, /* at least, time permitting, since units may differ in cost */
    /* A unit that waits usually waits for one that is running elsewhere, and not for long. */
    PATIENCE_NANOSECONDS = 50000,
    PARKED_PER_CLAIM = 4,
};

/* How many units run in this time, but at least 1 and at most `limit`. */
static uint64_t units_in(double nanoseconds, double unit_nanoseconds, uint64_t limit) {
    double units = nanoseconds / unit_nanoseconds;
    return units >= (double)limit ? limit : MAX_OF((uint64_t)units, 1);
}

static uint32_t count_runners(const struct dispatch_shape *shape, unsigned processors) {
    uint64_t limit = MIN_OF(shape->count, shape->is_serial ? 1 : processors);
    if (shape->resident_limit != 0)
        return MIN_OF(limit, shape->resident_limit);
    if (shape->unit_nanoseconds == 0)
        return limit;
    return units_in((double)shape->count * shape->unit_nanoseconds, SHARE_NANOSECONDS, limit);
}

static uint32_t count_shares(const struct dispatch_shape *shape, unsigned processors) {
    return shape->resident_limit != 0 ? 1 : count_runners(shape, processors);
}

size_t dispatch_storage_size(const struct dispatch_shape *shape, unsigned processors) {
    return count_shares(shape, processors) * sizeof(struct share) +
           MIN_OF(shape->resident_limit, shape->count) * sizeof(struct resident_unit);
}

static void choose_chunks(struct dispatch *dispatch, const struct dispatch_shape *shape,
                          uint64_t share_size) {
    dispatch->largest_chunk = MAX_OF(share_size / CHUNKS_PER_SHARE, 1);
    dispatch->first_chunk = dispatch->least_chunk =
        MIN_OF(MAX_OF(shape->least_chunk, 1), dispatch->largest_chunk);
    if (shape->unit_nanoseconds == 0)
        return;
    uint64_t shortest = units_in(SHORT_CHUNK_NANOSECONDS, shape->unit_nanoseconds, share_size);
    dispatch->largest_chunk = MAX_OF(dispatch->largest_chunk, shortest);
    uint64_t longest =
        units_in(LONG_CHUNK_NANOSECONDS, shape->unit_nanoseconds, dispatch->largest_chunk);
    dispatch->first_chunk = MAX_OF(longest, dispatch->least_chunk);
}

void dispatch_initialize(struct dispatch *dispatch, const struct dispatch_shape *shape,
                         unsigned processors, void *storage) {
    dispatch->shares = storage;
    dispatch->share_count = count_shares(shape, processors);
    dispatch->most_runners = count_runners(shape, processors);
    dispatch->may_wait = shape->resident_limit != 0;
    dispatch->runners = dispatch->parked_count = dispatch->resumed_since_claim = 0;
    dispatch->claims_left = 0;
    dispatch->is_listed = dispatch->is_overdue = dispatch->has_ended = false;
    dispatch->spent_nanoseconds = dispatch->start_time = 0;

    uint64_t size = shape->count / dispatch->share_count,
             larger = shape->count % dispatch->share_count;
    for (uint64_t i = 0, start = 0; i < dispatch->share_count; start = dispatch->shares[i++].end) {
        atomic_init(&dispatch->shares[i].next, start);
        dispatch->shares[i].end = start + size + (i < larger);
    }
    choose_chunks(dispatch, shape, size + (larger != 0));

    list_initialize(&dispatch->parked);
    list_initialize(&dispatch->vacant);
    struct resident_unit *residents =
        (struct resident_unit *)(dispatch->shares + dispatch->share_count);
    for (uint64_t i = 0; i < MIN_OF(shape->resident_limit, shape->count); i++) {
        residents[i] = (struct resident_unit){0};
        list_append(&dispatch->vacant, &residents[i].link);
    }
}

static bool has_units(struct share *share) {
    return atomic_load_explicit(&share->next, memory_order_relaxed) < share->end;
}

static bool claim(struct share *share, uint64_t chunk, struct block_range *range) {
    if (!has_units(share))
        return false;
    range->next = atomic_fetch_add_explicit(&share->next, chunk, memory_order_relaxed);
    range->end = MIN_OF(range->next + chunk, share->end);
    return range->next < range->end;
}

/* A launch that has failed gives up its unclaimed blocks, of which there may be billions. */
static bool run_range(const struct turn *turn, struct block_range *range) {
    const struct dispatch *dispatch = turn->dispatch;
    bool is_done = dispatch->run(dispatch->data, range, turn->processor);
    if (range->execution != NULL && range->execution->error != EXECUTION_OK)
        for (uint32_t i = 0; i < dispatch->share_count; i++)
            atomic_store_explicit(&dispatch->shares[i].next, dispatch->shares[i].end,
                                  memory_order_relaxed);
    return is_done;
}

static bool has_news(const struct turn *turn) {
    return atomic_load_explicit(turn->news, memory_order_relaxed) != turn->known_news;
}

static enum turn_end run_shares(struct turn *turn) {
    const struct dispatch *dispatch = turn->dispatch;
    uint64_t chunk = dispatch->first_chunk, before = monotonic_nanoseconds();
    for (uint32_t i = 0; i < dispatch->share_count; i++) {
        struct share *share = &dispatch->shares[(turn->processor + i) % dispatch->share_count];
        for (struct block_range range = {0}; claim(share, chunk, &range);) {
            run_range(turn, &range);
            uint64_t after = monotonic_nanoseconds(), elapsed = after - before;
            before = after;
            turn->spent_nanoseconds += elapsed;
            if (turn->spent_nanoseconds > LONG_CHUNK_NANOSECONDS && has_news(turn))
                return TURN_INTERRUPTED;
            if (elapsed < LONG_CHUNK_NANOSECONDS / 2)
                chunk = MIN_OF(chunk * 2, dispatch->largest_chunk);
            else if (elapsed > LONG_CHUNK_NANOSECONDS * 2)
                chunk = MAX_OF(chunk / 2, dispatch->least_chunk);
        }
    }
    return TURN_EXHAUSTED;
}

static bool is_cooperative(const struct block_range *range) {
    return range->execution != NULL && range->execution->is_cooperative;
}

/* Spinning helps only while what the unit waits for may be running on another processor. */
static bool run_patiently(struct turn *turn) {
    struct block_range *range = &turn->resident->range;
    for (uint64_t start = 0; !run_range(turn, range);) {
        uint64_t now = monotonic_nanoseconds();
        if (start == 0)
            start = now;
        if (is_schedule_chosen() || turn->has_parked_rivals || is_cooperative(range) ||
            now - start > PATIENCE_NANOSECONDS || has_news(turn)) {
            if (turn->ends_round)
                sched_yield();
            return false;
        }
    }
    return true;
}

static enum turn_end run_in_order(struct turn *turn) {
    if (turn->resident == NULL)
        return TURN_EXHAUSTED;
    struct block_range *range = &turn->resident->range;
    bool is_resumed = turn->resident->is_parked;
    enum turn_end end = TURN_EXHAUSTED;
    while (end == TURN_EXHAUSTED && (is_resumed || claim(turn->dispatch->shares, 1, range))) {
        if (!run_patiently(turn))
            return TURN_PARKED;
        /* Other parked units may have been waiting for a resumed one. */
        if (is_resumed || has_news(turn))
            end = TURN_INTERRUPTED;
    }
    vacate_block_range(range);
    return end;
}

static bool can_start_unit(struct dispatch *dispatch) {
    return has_units(dispatch->shares) && !list_is_empty(&dispatch->vacant);
}

/* New units start only after all the parked ones have had another try. The more are parked, the
 * more start then, so that filling the device takes time in proportion to its size. */
void dispatch_begin_turn(struct turn *turn) {
    struct dispatch *dispatch = turn->dispatch;
    if (is_observed() && dispatch->start_time == 0)
        dispatch->start_time = monotonic_nanoseconds();
    if (!dispatch->may_wait)
        return;
    struct link *resident = NULL;
    turn->ends_round = dispatch->resumed_since_claim >= dispatch->parked_count;
    if (turn->ends_round) {
        dispatch->resumed_since_claim = 0;
        dispatch->claims_left = 1 + dispatch->parked_count / PARKED_PER_CLAIM;
    }
    if (can_start_unit(dispatch) && dispatch->claims_left > 0) {
        dispatch->claims_left--;
        resident = list_take_first(&dispatch->vacant);
    } else if (dispatch->parked_count != 0) {
        dispatch->claims_left = 0;
        dispatch->resumed_since_claim++;
        dispatch->parked_count--;
        resident = list_take_first(&dispatch->parked);
    }
    turn->has_parked_rivals = dispatch->parked_count != 0;
    turn->resident = resident == NULL ? NULL : CONTAINER_OF(resident, struct resident_unit, link);
}

enum turn_end dispatch_take_turn(struct turn *turn) {
    return turn->dispatch->may_wait ? run_in_order(turn) : run_shares(turn);
}

bool dispatch_end_turn(const struct turn *turn, enum turn_end end) {
    struct dispatch *dispatch = turn->dispatch;
    dispatch->spent_nanoseconds += turn->spent_nanoseconds;
    if (!dispatch->may_wait)
        return end != TURN_EXHAUSTED && dispatch->is_listed;
    if (turn->resident != NULL) {
        list_append(end == TURN_PARKED ? &dispatch->parked : &dispatch->vacant,
                    &turn->resident->link);
        turn->resident->is_parked = end == TURN_PARKED;
        dispatch->parked_count += end == TURN_PARKED;
    }
    return dispatch->parked_count != 0 || can_start_unit(dispatch);
}
