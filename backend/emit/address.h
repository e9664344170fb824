/* The addresses of a gang's memory access. */
#ifndef HEDDLE_BACKEND_EMIT_ADDRESS_H
#define HEDDLE_BACKEND_EMIT_ADDRESS_H

#include <llvm/Config/llvm-config.h>

#include "backend/emit/operations.h"
#include "ir/builder.h"

static inline const struct access_plan *plan_of(const struct emitter *e,
                                                const struct ir_value *access) {
    return e->own->values[access->id].access;
}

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
struct lane_addresses find_addresses(struct emitter *e, const struct ir_value *access);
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

void prefetch_line(struct emitter *e, LLVMValueRef pointer, bool is_for_writing);

/* One lane's elements, in one piece if they must stay whole. */
void load_record(struct emitter *e, const struct ir_value *load, LLVMValueRef pointer,
                 LLVMValueRef *elements);
void store_record(struct emitter *e, const struct ir_value *store, const LLVMValueRef *elements,
                  LLVMValueRef pointer);

/* What an ordered access needs before it and after it. */
void begin_access(struct emitter *e, const struct ir_value *access);
void end_access(struct emitter *e, const struct ir_value *access);

/* The run's lanes of the chunk that holds it, and of the gang's mask. */
LLVMValueRef in_run(struct emitter *e, LLVMValueRef chunk, const struct run *run);
LLVMValueRef running_in(struct emitter *e, const struct run *run);

static inline bool has_threads(const struct emitter *e, const struct run *run) {
    return run->first < e->plan->used_lanes;
}

/* The pointer for the run's first lane. With `is_guarded`, a run of idle lanes gets a harmless one.
 */
LLVMValueRef run_pointer(struct emitter *e, const struct ir_value *access, const struct run *run,
                         bool is_guarded);

#if LLVM_VERSION_MAJOR < 22
#define UNALIGNED(e, pointer) pointer, word(e, 1)
#else
#define UNALIGNED(e, pointer) pointer
#endif

LLVMValueRef masked_load(struct emitter *e, const struct run *run, LLVMTypeRef type,
                         LLVMValueRef pointer);
void masked_store(struct emitter *e, const struct run *run, LLVMValueRef values,
                  LLVMValueRef pointer);

typedef void access_function(struct emitter *e, const struct ir_value *access, void *state);

/* Emits the tests that choose among the planned methods, whose functions are in `methods`. */
void emit_access(struct emitter *e, const struct ir_value *access,
                 access_function *const methods[METHOD_COUNT], void *state);

/* guards.c: whether all lanes run and nothing is left to test, and the test for when that is not so
 */
LLVMValueRef may_take_fast_path(struct emitter *e, const struct ir_value *access);
void guard_slow_path(struct emitter *e, const struct ir_value *access);

/* guessed.c: goes on where the guess holds, with a pointer for each chunk, and returns the block
 * for where it doesn't */
LLVMBasicBlockRef enter_if_guess_holds(struct emitter *e, const struct ir_value *access,
                                       int64_t stride, LLVMValueRef *pointers);
/* The same, for a load whose lanes lie within one vector in each chunk; it gives the chunks. */
LLVMBasicBlockRef enter_if_lanes_lie_close(struct emitter *e, const struct ir_value *load,
                                           LLVMValueRef *chunks);
LLVMValueRef first_lanes_agree(struct emitter *e, const struct ir_value *access);

/* load.c and store.c: `length` lanes, or a chunk of them, each at its own pointer. There is a
 * vector for each element. */
void load_apart(struct emitter *e, const struct ir_value *load, const LLVMValueRef *pointers,
                uint32_t length, LLVMValueRef *vectors);
void store_apart(struct emitter *e, const struct ir_value *store, const LLVMValueRef *pointers,
                 const LLVMValueRef *vectors);
/* Transposes four vectors of eight, as two squares: one in each half. */
void transpose_halves(struct emitter *e, const LLVMValueRef *rows, LLVMValueRef *columns);

/* hardware_gathers.c */
void gather_by_hardware(struct emitter *e, const struct ir_value *load, LLVMValueRef *chunks);
access_function scatter_by_hardware;

/* columns.c */
void load_column(struct emitter *e, const struct ir_value *load, LLVMValueRef *chunks);
void drop_stored_columns(struct emitter *e, const struct ir_value *store);

/* atomic.c: one lane's atomic, which returns the old value */
LLVMValueRef update_alone(struct emitter *e, const struct ir_value *atomic, LLVMValueRef pointer,
                          LLVMValueRef value, LLVMValueRef expected);

/* gathers.c: a load's elements come back in `results` */
void call_gather_routine(struct emitter *e, const struct ir_value *access,
                         struct lane_writer *results);

/* outlined.c: a routine that all accesses with the same key share. It keeps every register, and its
 * first argument is the mask. */
struct outline {
    const void *key;
    size_t key_size;
    access_function *emit;
    void *state;
};

void call_outlined(struct emitter *e, const struct ir_value *access, struct outline outline,
                   LLVMValueRef *arguments, uint32_t count);

/* Where to access each run whole, which is in a buffer unless the access is direct */
struct diversion {
    LLVMValueRef pointers[MOST_PIECES];
    LLVMValueRef buffer, is_direct;
};

struct diversion begin_outlined(struct emitter *e, const struct ir_value *access);
void end_outlined_store(struct emitter *e, const struct ir_value *store,
                        const struct diversion *diversion);

#endif
