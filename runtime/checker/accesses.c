/* A kernel's loads, stores and atomics, each checked just before it happens. Lanes with linear
 * addresses are tested as one range, and only a range that fails is gone through lane by lane.
 *
 * A bad access goes ahead if it lands in a red zone or in freed memory. Any other ends the launch,
 * as it could harm the host. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/checker/block.h"
#include "runtime/exec/reports.h"

enum {
    LONGEST_SCAN = 1024, /* a longer range of a window is quicker checked lane by lane */
    LONGEST_PADDING = 16,
};

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define SELDOM __attribute__((noinline, cold)) static

static _Noreturn void end_launch(const struct access *access) {
    struct task *task = task_of(access->gang);
    task->location = access->site->location;
    fail_launch(task, EXECUTION_ILLEGAL_ADDRESS, "illegal memory access");
}

static void report(const struct access *access, uint32_t lane, enum finding_kind kind,
                   const char *summary, struct memory_place memory) {
    report_finding(&(struct finding){.kind = kind,
                                     .summary = summary,
                                     .party = party_of_access(access, lane),
                                     .memory = memory});
}

static void report_misaligned(const struct access *access, uint32_t lane,
                              struct memory_place memory) {
    report(access, lane, FINDING_MISALIGNED, "an address that is no multiple of the access's size",
           memory);
}

/* Bytes that are only copied may be padding, which never lies far behind a member. */
static bool reads_unwritten(const struct check_site *site, const uint8_t *states, size_t offset) {
    uint64_t unwritten = 0;
    for (uint32_t i = 0; i < site->size; i++)
        unwritten |= (uint64_t)(states[offset + i] == BYTE_UNWRITTEN) << i;
    if ((unwritten & site->used_bytes) != 0)
        return true;
    size_t before = MIN_OF(offset, LONGEST_PADDING);
    return (unwritten & site->copied_bytes) != 0 &&
           memchr(states + offset - before, BYTE_WRITTEN, before + site->size) == NULL;
}

static void report_unwritten(const struct access *access, uint32_t lane,
                             struct memory_place memory) {
    report(access, lane, FINDING_UNINITIALISED, "a read of memory that nothing wrote", memory);
}

/* The bits that are set in any of the states, once those of `expected` are flipped. */
ALWAYS_INLINE unsigned compare_states(const uint8_t *states, size_t size, uint8_t expected) {
    typedef uint64_t chunk __attribute__((vector_size(16), aligned(1), may_alias));
    const uint64_t pattern = expected * UINT64_C(0x0101010101010101);
    uint64_t found = 0;
    if (size >= sizeof(chunk)) {
        chunk all = *(const chunk *)(states + size - sizeof(chunk)) ^ pattern;
        for (size_t i = 0; i + sizeof(chunk) < size; i += sizeof(chunk))
            all |= *(const chunk *)(states + i) ^ pattern;
        found = all[0] | all[1];
        found |= found >> 32;
    } else {
        size_t i = 0;
        for (uint32_t word; i + sizeof word <= size; i += sizeof word) {
            memcpy(&word, states + i, sizeof word);
            found |= word ^ (uint32_t)pattern;
        }
        for (; i < size; i++)
            found |= states[i] ^ expected;
    }
    found |= found >> 16;
    return (found | found >> 8) & 0xff;
}

/* Whether all is well with the range. A store that fills it marks it as written. */
ALWAYS_INLINE bool passes_in_window(const struct window *window, size_t offset, size_t size,
                                    bool fills) {
    if (!lies_within(offset, size, window->size) || size > LONGEST_SCAN)
        return false;
    unsigned differences = compare_states(window->states + offset, size, BYTE_WRITTEN);
    if (differences == 0)
        return true;
    if (!fills || (differences & BYTE_OUTSIDE) != 0)
        return false;
    memset(window->states + offset, BYTE_WRITTEN, size);
    return true;
}

ALWAYS_INLINE bool passes_in_buffer(struct buffer *buffer, uintptr_t address, size_t size,
                                    bool fills) {
    size_t offset = address - buffer->start;
    if (lies_within(offset, size,
                    atomic_load_explicit(&buffer->written_size, memory_order_relaxed)))
        return true;
    if (buffer->is_freed || !lies_within(offset, size, buffer->size) || size > LONGEST_SCAN)
        return false;
    if (fills)
        mark_written(buffer, offset, size);
    return fills || is_written(buffer, offset, size);
}

/* CUB's merges read one key ahead, and drop it by a later test if it lay past the end. */
SELDOM bool is_library_read_ahead(const struct access *access, int64_t offset) {
    struct party party = party_of_access(access, 0);
    return offset > 0 && access->block->shared.states[offset - 1] == BYTE_WRITTEN &&
           (strstr(party.name, "cub::") != NULL || strstr(party.file, "/cub/") != NULL);
}

static void check_window_lane(const struct access *access, uint32_t lane, enum ir_space space,
                              int64_t offset) {
    const struct check_site *site = access->site;
    struct block_checks *block = access->block;
    const struct window *window = space == SPACE_SHARED ? &block->shared : &block->local;
    if (!lies_within((size_t)offset, site->size, window->size) ||
        memchr(window->states + offset, BYTE_OUTSIDE, site->size) != NULL) {
        report(access, lane, FINDING_OUT_OF_BOUNDS, "an access outside its variable",
               memory_in_window(block, space, offset));
        size_t margin = space == SPACE_SHARED ? SHARED_MARGIN : 0;
        if (!lies_within((size_t)offset + margin, site->size, window->size + 2 * margin))
            end_launch(access);
        return;
    }
    if (offset % site->size != 0)
        report_misaligned(access, lane, memory_in_window(block, space, offset));
    else if (space == SPACE_SHARED && block->writes != NULL)
        check_shared_races(access, lane, 1, (size_t)offset);
    if (reads_unwritten(site, window->states, (size_t)offset) &&
        !is_library_read_ahead(access, offset))
        report_unwritten(access, lane, memory_in_window(block, space, offset));
    if (site->kind != CHECK_LOAD)
        memset(window->states + offset, BYTE_WRITTEN, site->size);
}

SELDOM _Noreturn void refuse_address(const struct access *access, uint32_t lane,
                                     uintptr_t address) {
    unsigned char is_resident;
    uintptr_t page = address & ~((uintptr_t)getpagesize() - 1);
    if (address - buffer_arena.start >= (uintptr_t)2 * ZONE_REGIONS << REGION_BITS &&
        mincore((void *)page, 1, &is_resident) == 0)
        report(access, lane, FINDING_HOST_POINTER,
               "a kernel uses host memory that is not registered", memory_in(NULL, address));
    else
        report_stray_access(party_of_access(access, lane), NULL, address);
    end_launch(access);
}

static void check_buffer_lane(const struct access *access, uint32_t lane, struct buffer *buffer,
                              uintptr_t address) {
    const struct check_site *site = access->site;
    size_t offset = address - buffer->start;
    if (buffer->is_freed || !lies_within(offset, site->size, buffer->size)) {
        report_stray_access(party_of_access(access, lane), buffer, address);
        if (buffer->kind == BUFFER_REGISTERED || slot_at(address + site->size - 1) != buffer)
            end_launch(access);
        return;
    }
    if (address % site->size != 0)
        report_misaligned(access, lane, memory_in(buffer, address));
    else if (buffer->writes != NULL)
        check_global_races(access, lane, 1, buffer, address);
    if (site->kind != CHECK_STORE && !is_written(buffer, offset, site->size) &&
        reads_unwritten(site, buffer->written, offset))
        report_unwritten(access, lane, memory_in(buffer, address));
    if (site->kind != CHECK_LOAD)
        mark_written(buffer, offset, site->size);
}

/* Its parameters, and the words that a cooperative launch keeps for the grid's barrier. */
static bool belongs_to_launch(const struct access *access, uintptr_t address) {
    const struct execution *execution = access->block->execution;
    const struct launch_state *launch = &execution->state;
    uintptr_t barrier = (uintptr_t)launch->environment[1] << 32 | launch->environment[2];
    size_t size = access->site->size;
    return (execution->is_cooperative && lies_within(address - barrier, size, sizeof(uint64_t))) ||
           (access->site->kind == CHECK_LOAD &&
            lies_within(address - (uintptr_t)launch->parameters, size,
                        execution->symbol->kernel.parameter_size));
}

/* A generic address, or a global one outside the arena. */
static void check_pointer_lane(const struct access *access, uint32_t lane, uintptr_t address) {
    const struct block_checks *block = access->block;
    const struct gang *gang = access->gang;
    size_t shared = address - (uintptr_t)gang->shared;
    size_t local = address - (uintptr_t)gang->local - lane * block->local.size;
    struct buffer *buffer = slot_at(address) != NULL ? buffer_near(address) : NULL;
    if (shared + SHARED_MARGIN < block->shared.size + (size_t)2 * SHARED_MARGIN)
        check_window_lane(access, lane, SPACE_SHARED, (int64_t)shared);
    else if (local < block->local.size)
        check_window_lane(access, lane, SPACE_LOCAL, (int64_t)local);
    else if (belongs_to_launch(access, address))
        return;
    else if (buffer != NULL || (buffer = buffer_near(address)) != NULL)
        check_buffer_lane(access, lane, buffer, address);
    else if (address - (uintptr_t)gang->local + SHARED_MARGIN <
                 block->local.size * block->thread_count + (size_t)2 * SHARED_MARGIN &&
             block->local.size != 0)
        check_window_lane(access, lane, SPACE_LOCAL, (int64_t)local);
    else
        refuse_address(access, lane, address);
}

__attribute__((noinline)) static void examine_lane(const struct access *access, uint32_t lane,
                                                   uint64_t address) {
    if (access->site->space <= SPACE_GLOBAL)
        check_pointer_lane(access, lane, address);
    else
        check_window_lane(access, lane, access->site->space, (int32_t)address);
}

/* Where a range that has passed lies. */
struct target {
    struct buffer *buffer;
    size_t shared_offset; /* if there is no buffer; SIZE_MAX for local memory */
};

ALWAYS_INLINE bool passes(const struct access *access, uint64_t address, size_t size, bool fills,
                          struct target *target) {
    const struct block_checks *block = access->block;
    enum ir_space space = access->site->space;
    *target = (struct target){NULL, SIZE_MAX};
    if (space == SPACE_LOCAL)
        return passes_in_window(&block->local, (uint32_t)address, size, false);
    if (space != SPACE_SHARED && (target->buffer = slot_at(address)) != NULL)
        return passes_in_buffer(target->buffer, address, size, fills);
    target->shared_offset =
        space == SPACE_SHARED ? (uint32_t)address : address - (uintptr_t)access->gang->shared;
    return passes_in_window(&block->shared, target->shared_offset, size, fills);
}

/* `distance` is from the start of the range. */
ALWAYS_INLINE void check_races(const struct access *access, uint32_t lane, uint32_t count,
                               struct target target, uint64_t start, size_t distance) {
    if (target.buffer != NULL)
        check_global_races(access, lane, count, target.buffer, start + distance);
    else if (target.shared_offset != SIZE_MAX)
        check_shared_races(access, lane, count, target.shared_offset + distance);
}

ALWAYS_INLINE void check_lane(const struct access *access, uint32_t lane, uint64_t address,
                              bool has_races) {
    const struct check_site *site = access->site;
    struct target target;
    if ((address & (site->size - 1U)) != 0 ||
        !passes(access, address, site->size, site->kind == CHECK_STORE, &target))
        examine_lane(access, lane, address);
    else if (has_races)
        check_races(access, lane, 1, target, address, 0);
}

/* `lanes` are those that run in the piece that starts at lane `first`, whose address is `base`. */
ALWAYS_INLINE void check_piece(const struct access *access, uint32_t first, uint32_t lanes,
                               bool is_full, uint64_t base, bool has_races) {
    const struct check_site *site = access->site;
    bool is_dense = is_full && (site->flags & SITE_DENSE) != 0;
    bool is_uniform = site->extent == site->size;
    uint64_t start = base + (uint64_t)(int64_t)site->least_offset;
    struct target target;
    if ((site->flags & SITE_IN_STEP) == 0 || (base & (site->size - 1U)) != 0 ||
        !passes(access, start, site->extent, site->kind == CHECK_STORE && (is_dense || is_uniform),
                &target)) {
        FOR_EACH_BIT (lane, lanes)
            check_lane(access, lane, base + (uint64_t)(int64_t)site->offsets[lane], has_races);
    } else if (has_races && is_dense) {
        check_races(access, first, site->piece_length, target, start, 0);
    } else if (has_races) {
        if (is_uniform && site->kind != CHECK_STORE) /* any other thread differs from one of two */
            lanes &= -lanes | UINT32_C(1) << (31 - __builtin_clz(lanes));
        FOR_EACH_BIT (lane, lanes)
            check_races(access, lane, 1, target, start,
                        (size_t)(site->offsets[lane] - site->least_offset));
    }
}

ALWAYS_INLINE void check_lanes(const struct access *access, uint32_t lanes, bool is_listed,
                               const uint64_t *addresses, bool has_races) {
    const struct check_site *site = access->site;
    uint64_t displacement = (uint64_t)(int64_t)site->displacement;
    if (is_listed) {
        FOR_EACH_BIT (lane, lanes)
            check_lane(access, lane, addresses[lane] + displacement, has_races);
        return;
    }
    uint32_t length = site->piece_length, piece = UINT32_MAX >> (WARP_SIZE - length);
    while (lanes != 0) {
        uint32_t first = lowest_bit(lanes) & -length, own = lanes & piece << first;
        check_piece(access, first, own, own == piece << first, addresses[first] + displacement,
                    has_races);
        lanes &= ~own;
    }
}

__attribute__((noinline)) static void check_with_races(const struct access *access, uint32_t lanes,
                                                       bool is_listed, const uint64_t *addresses) {
    order_access(access, lanes);
    check_lanes(access, lanes, is_listed, addresses, true);
}

void check_access(struct gang *gang, const struct check_site *site, uint32_t lanes,
                  uint32_t is_listed, const uint64_t *addresses, const uint8_t *values) {
    const struct access access = {block_of(gang), gang, site, values};
    if ((enabled_checks & CHECKS_RACES) != 0)
        check_with_races(&access, lanes, is_listed, addresses);
    else
        check_lanes(&access, lanes, is_listed, addresses, false);
}
