/* The addresses of a gang's memory access. */
#ifndef HEDDLE_BACKEND_EMIT_ADDRESS_H
#define HEDDLE_BACKEND_EMIT_ADDRESS_H

#include "backend/emit/emitter.h"
#include "ir/builder.h"

/* Where a scalar of the access's address type points, with the displacement. */
LLVMValueRef pointer_from(struct emitter *e, const struct ir_value *access, LLVMValueRef address);

/* Lane l points to base + index[l] * scale. */
struct lane_addresses {
    LLVMValueRef base; /* an i64 */
    struct lane_reader index;
    uint64_t scale;
    bool is_signed;
};

/* The first leaves the index unprepared for reading by lane. */
struct lane_addresses split_address(struct emitter *e, const struct ir_value *access);
LLVMValueRef indexed_pointer(struct emitter *e, const struct lane_addresses *addresses,
                             LLVMValueRef index);
struct lane_addresses prepare_addresses(struct emitter *e, const struct ir_value *access);
LLVMValueRef lane_pointer(struct emitter *e, const struct lane_addresses *addresses,
                          LLVMValueRef lane);

/* These assume no alignment, and are volatile if the access is ordered. */
LLVMValueRef load_from(struct emitter *e, const struct ir_value *access, LLVMTypeRef type,
                       LLVMValueRef pointer);
void store_to(struct emitter *e, const struct ir_value *access, LLVMValueRef value,
              LLVMValueRef pointer);

/* A GPU moves an aligned vector of up to 16 bytes in one piece, and CUB's look-back relies on that
 * to publish a flag together with a value. Such an access must go lane by lane, through these two.
 */
bool must_stay_whole(const struct ir_value *access);
void load_record(struct emitter *e, const struct ir_value *load, LLVMValueRef pointer,
                 LLVMValueRef *elements);
void store_record(struct emitter *e, const struct ir_value *store, const LLVMValueRef *elements,
                  LLVMValueRef pointer);

/* What an ordered access needs before it and after it. */
void begin_access(struct emitter *e, const struct ir_value *access);
void end_access(struct emitter *e, const struct ir_value *access);

/* How a run of lanes with linear addresses lies in memory, in elements from the lowest address. */
struct run {
    uint32_t first, length;
    int64_t lowest;                 /* in bytes, from the first lane's address */
    uint32_t extent;                /* 0 if the lanes are too far apart to share one access */
    uint32_t positions[GANG_WIDTH]; /* of each lane's first element */
    bool is_contiguous;             /* one element for each lane, in order */
};

struct layout {
    struct run runs[MOST_PIECES];
    uint32_t run_count;
    bool is_contiguous, is_compact; /* of all runs; compact means that each has an extent */
};

struct layout find_layout(const struct emitter *e, const struct ir_value *access);

/* The run's lanes of the chunk that holds it, and of the gang's mask. */
LLVMValueRef in_run(struct emitter *e, LLVMValueRef chunk, const struct run *run);
LLVMValueRef running_in(struct emitter *e, const struct run *run);

/* The pointer for the run's first lane. With `is_guarded`, a run of idle lanes gets a harmless one.
 */
LLVMValueRef run_pointer(struct emitter *e, const struct ir_value *access, const struct run *run,
                         bool is_guarded);

/* Whether idle lanes may touch their linear addresses too. One worker owns a block's shared memory,
 * and it has a margin at each end. */
bool stays_in_margin(const struct emitter *e, const struct ir_value *access);

bool can_mask(const struct emitter *e, const struct ir_value *access);
LLVMValueRef masked_load(struct emitter *e, const struct run *run, LLVMTypeRef type,
                         LLVMValueRef pointer);
void masked_store(struct emitter *e, const struct run *run, LLVMValueRef values,
                  LLVMValueRef pointer);

/* Whether one more access may be written out lane by lane, which is fast but slow to compile. */
bool may_unroll(struct emitter *e, const struct ir_value *access);

/* The ways in which a gang may do an access, fastest first. */
struct access_methods {
    void (*all_lanes)(struct emitter *e, const struct ir_value *access, void *state);
    void (*masked)(struct emitter *e, const struct ir_value *access, void *state);
    void (*lane_by_lane)(struct emitter *e, const struct ir_value *access, void *state);
};

/* Emits the tests that choose among the methods. Either of the first two may be NULL. */
void emit_access(struct emitter *e, const struct ir_value *access, struct access_methods methods,
                 void *state);

/* guessed.c: the second goes on where the guess holds, with a pointer for each chunk, and returns
 * the block for where it doesn't */
bool has_useful_guess(struct emitter *e, const struct ir_value *access);
LLVMBasicBlockRef enter_if_guess_holds(struct emitter *e, const struct ir_value *access,
                                       LLVMValueRef *pointers);

/* outlined.c: where to access each run whole, which is in a buffer unless the access is direct */
struct diversion {
    LLVMValueRef pointers[MOST_PIECES];
    LLVMValueRef buffer, is_direct;
};

bool should_outline(struct emitter *e, const struct ir_value *access, const struct layout *layout);
struct diversion begin_outlined(struct emitter *e, const struct ir_value *access,
                                const struct layout *layout);
void end_outlined_store(struct emitter *e, const struct ir_value *store,
                        const struct diversion *diversion);

#endif
