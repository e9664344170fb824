/* What the checker knows about the block that a workspace is running. */
#ifndef HEDDLE_RUNTIME_CHECKER_BLOCK_H
#define HEDDLE_RUNTIME_CHECKER_BLOCK_H

#include "runtime/checker/work.h"
#include "runtime/exec/workspace.h"

enum byte_state { BYTE_UNWRITTEN, BYTE_WRITTEN, BYTE_OUTSIDE };

/* Shared memory, or any one thread's local memory. */
struct window {
    uint8_t *states; /* of enum byte_state */
    size_t size, capacity;
};

/* For each warp, the time before which its accesses are ordered before whatever holds the clock. */
struct warp_clock {
    uint64_t times[WARPS_PER_BLOCK];
};

/* Each mask is of lanes. */
struct warp_checks {
    uint32_t arrived;   /* at the barrier of the whole block */
    uint32_t acquiring; /* their last access was an ordered read */
    uint32_t departing; /* from a collective that is already on record */
    uint32_t rejoined;  /* they have a site in `last_stores` */
    uint32_t absent;    /* from `missed`, though its mask named them */
    uint32_t witness;   /* a thread that was there */
    const struct check_site *missed;
    struct warp_clock known;
    const struct check_site *last_stores[WARP_SIZE];
    uint64_t lane_times[WARP_SIZE][WARP_SIZE]; /* as `known`, for each lane, of the other lanes */
};

struct block_checks {
    const struct checked_work *work;
    const struct execution *execution;
    uint64_t serial;
    const struct check_variable *variables;
    uint32_t variable_count, thread_count;
    struct window shared, local;

    /* The rest is for races. Time goes on from block to block, so that no record need be wiped. */
    uint64_t time;
    uint64_t horizon; /* every shared record below this is older than the last barrier */
    uint64_t *writes, *first_reads, *last_reads; /* by shared word */
    bool has_acquired;
    const struct check_site *barrier; /* where `first_arrival` waits, or NULL */
    uint32_t first_arrival;
    struct warp_clock barrier_clocks[BARRIERS_PER_BLOCK], memory_clock;
    struct warp_checks warps[WARPS_PER_BLOCK];
};

/* One instruction of one gang. */
struct access {
    struct block_checks *block;
    struct gang *gang;
    const struct check_site *site;
    const uint8_t *values;
};

static inline struct block_checks *block_of(struct gang *gang) {
    return task_of(gang)->workspace->checks;
}

/* block.c */
struct party party_at(const struct block_checks *block, const struct check_site *site,
                      uint32_t thread, const char *action);
struct party party_of_access(const struct access *access, uint32_t lane);
struct memory_place memory_in_window(const struct block_checks *block, enum ir_space space,
                                     int64_t offset);

/* meetings.c: before any other check of an access */
void order_access(const struct access *access, uint32_t lanes);

/* races.c: `count` lanes from `lane`, whose aligned accesses follow each other without a gap */
void check_shared_races(const struct access *access, uint32_t lane, uint32_t count, size_t offset);
void check_global_races(const struct access *access, uint32_t lane, uint32_t count,
                        struct buffer *buffer, uintptr_t address);

#endif
