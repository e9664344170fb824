/* What the parts of the emitter share.
 *
 * A varying value is a few vectors, or chunks, each as long as a register of 32-bit lanes: LLVM
 * compiles those far better than one long vector. A linear value is a few scalars. The running
 * lanes are the bits of an i32. Phis and the masks of parked lanes live in stack slots, from which
 * LLVM builds SSA again. The thread form needs nothing of its own: there, every value is uniform.
 */
#ifndef HEDDLE_BACKEND_EMIT_EMITTER_H
#define HEDDLE_BACKEND_EMIT_EMITTER_H

#include "backend/emit/emit.h"
#include "backend/kernel_abi.h"
#include "ir/analysis/guesses.h"
#include "ir/flow.h"

enum { MOST_CHUNKS = 4 };

/* An IR value in LLVM. Floats may have a float type or an integer one. */
struct lanes {
    /* Varying: the chunks. Linear: the first lane of each piece, and then, if the shape may wrap,
     * the same of the extension's operand, biased so that it wraps as an unsigned number. */
    LLVMValueRef *parts;
    /* Of a predicate, if cheap: scalar tests that imply the same answer in every lane */
    LLVMValueRef all_true, all_false;
    bool is_mostly_true;
    LLVMValueRef bits; /* of a varying predicate: its lanes as an i32, or NULL */
};

struct value_state {
    struct lanes lanes;
    const struct ir_block *valid_in; /* between regions, the block that `lanes` was made for */
    LLVMValueRef *slots;             /* of a phi: one for each part */
    uint32_t use_count;
};

struct block_state {
    LLVMBasicBlockRef check, body; /* the check skips the body if no lane stands there */
    LLVMValueRef waiting;          /* a slot with the lanes that do */
};

struct emitter {
    const struct ir_program *program;
    const struct target *target;
    struct arena *arena;
    struct emitted_program *result;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef b;
    LLVMBuilderRef prelude; /* at the end of the function's entry block */
    LLVMDIBuilderRef debug_builder;
    struct debug_info *debug;
    LLVMTypeRef i32, i64, pointer;
    uint32_t chunk_count, chunk_length;
    LLVMValueRef *routines;
    uint32_t inline_masked_accesses;
    struct table outlined_routines;
    bool leaves_kernel;            /* for a callee or a service, which reads the gang from memory */
    uint32_t unrolled_accesses[2]; /* written out lane by lane so far, outside and inside loops */

    /* The function */
    const struct ir_routine *routine;
    LLVMValueRef function, gang;
    LLVMValueRef words, call_words; /* its own arguments and results, and those of its calls */
    const struct guess *guesses;
    struct value_state *values;
    struct block_state *blocks;
    ARRAY(LLVMValueRef) lane_arrays;
    uint32_t lane_arrays_in_use;
    ARRAY(struct fragment_buffer *) fragment_buffers;
    LLVMValueRef checked_function, check_addresses, check_values; /* its slots for the checker */
    struct team *team; /* NULL unless several blocks run together */
    struct carried_value *carried;
    struct regions *regions; /* NULL unless barriers cut it into loops over gangs */

    /* The gang */
    LLVMValueRef first_thread, local, block_index[3], entry_mask;
    LLVMBasicBlockRef gang_done; /* where a kernel's return leads */

    /* The block */
    const struct ir_block *block;
    LLVMValueRef mask;
    uint32_t straight_length; /* vector operations since the last branch */
};

/* build.c: shorthand for LLVM's builder */

enum likelihood { UNLIKELY, EITHER, LIKELY };

LLVMTypeRef integer_type(const struct emitter *e, uint32_t bits);
LLVMTypeRef float_type(const struct emitter *e, uint32_t bits);
/* `element`, or a vector of it as long as `like`. */
LLVMTypeRef type_like(LLVMValueRef like, LLVMTypeRef element);
bool is_vector(LLVMValueRef value);
LLVMValueRef constant_like(LLVMValueRef like, uint64_t bits);
LLVMValueRef word(const struct emitter *e, uint32_t bits);
LLVMValueRef as_integer(struct emitter *e, LLVMValueRef value);
LLVMValueRef as_float(struct emitter *e, LLVMValueRef value);
LLVMValueRef resize(struct emitter *e, LLVMValueRef value, uint32_t bits, bool is_signed);
LLVMValueRef binary(struct emitter *e, LLVMOpcode op, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef binary_constant(struct emitter *e, LLVMOpcode op, LLVMValueRef x, uint64_t y);
LLVMValueRef compare_constant(struct emitter *e, LLVMIntPredicate test, LLVMValueRef x, uint64_t y);
LLVMValueRef choose(struct emitter *e, LLVMValueRef test, LLVMValueRef x, LLVMValueRef y);

LLVMValueRef splat(struct emitter *e, LLVMValueRef scalar, uint32_t length);
LLVMValueRef shuffle(struct emitter *e, LLVMValueRef x, LLVMValueRef y, const uint32_t *indexes,
                     uint32_t length);
LLVMValueRef slice(struct emitter *e, LLVMValueRef vector, uint32_t first, uint32_t length);
/* `count` is a power of two. Overwrites `vectors`. */
LLVMValueRef concatenate(struct emitter *e, LLVMValueRef *vectors, uint32_t count);
LLVMTypeRef chunk_type(const struct emitter *e, enum ir_type type);
/* Between lanes as the bits of an i32 and as chunks of i1. */
LLVMValueRef bits_to_chunk(struct emitter *e, LLVMValueRef bits, uint32_t chunk);
LLVMValueRef chunks_to_bits(struct emitter *e, const LLVMValueRef *chunks);

LLVMValueRef call_intrinsic(struct emitter *e, const char *name, LLVMTypeRef *types,
                            uint32_t type_count, LLVMValueRef *arguments, uint32_t count);
#define VALUES(...) \
    (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)
/* One that is overloaded on its first argument's type. */
LLVMValueRef intrinsic(struct emitter *e, const char *name, LLVMValueRef *arguments,
                       uint32_t count);
LLVMValueRef lowest_lane(struct emitter *e, LLVMValueRef mask);
void attach_metadata(struct emitter *e, LLVMValueRef instruction, const char *kind,
                     LLVMMetadataRef *items, size_t count);

LLVMValueRef new_slot(struct emitter *e, LLVMTypeRef type);
LLVMValueRef read_slot(struct emitter *e, LLVMValueRef slot);
void write_slot(struct emitter *e, LLVMValueRef slot, LLVMValueRef value);
LLVMValueRef element_pointer(struct emitter *e, LLVMTypeRef type, LLVMValueRef pointer,
                             LLVMValueRef index);
LLVMValueRef byte_offset(struct emitter *e, LLVMValueRef pointer, int64_t offset);

LLVMBasicBlockRef new_block(struct emitter *e, const char *name);
void enter_block(struct emitter *e, LLVMBasicBlockRef block);
void jump_and_enter(struct emitter *e, LLVMBasicBlockRef target, LLVMBasicBlockRef next);
void branch(struct emitter *e, LLVMValueRef test, enum likelihood likelihood,
            LLVMBasicBlockRef if_true, LLVMBasicBlockRef if_false);
/* Goes on where `test` holds, and returns the block for where it doesn't. */
LLVMBasicBlockRef enter_if(struct emitter *e, LLVMValueRef test, enum likelihood likelihood);

/* A loop over the lanes of a mask that isn't empty. */
struct lane_loop {
    LLVMBasicBlockRef top;
    LLVMValueRef remaining, lane;
};
struct lane_loop begin_lanes(struct emitter *e, LLVMValueRef mask);
void end_lanes(struct emitter *e, struct lane_loop loop);

/* lanes.c: values in their shapes */

const struct shape *shape_of(const struct emitter *e, const struct ir_value *value);
bool is_uniform(const struct emitter *e, const struct ir_value *value);
bool is_varying(const struct emitter *e, const struct ir_value *value);
uint32_t part_count(const struct emitter *e, const struct ir_value *value);
LLVMTypeRef part_type(const struct emitter *e, const struct ir_value *value, uint32_t part);
const struct lanes *lanes_of(struct emitter *e, const struct ir_value *value);
/* Starts the value afresh, with parts for the caller to fill in. */
struct lanes *define(struct emitter *e, const struct ir_value *value);
/* As the same in every lane. */
void define_as(struct emitter *e, const struct ir_value *value, LLVMValueRef scalar);
/* Lane `lane` of a linear value, leaving aside any wrap. */
LLVMValueRef lane_of(struct emitter *e, const struct ir_value *value, uint32_t lane);
LLVMValueRef scalar_of(struct emitter *e, const struct ir_value *value);
LLVMValueRef chunk_of(struct emitter *e, const struct ir_value *value, uint32_t chunk);
LLVMValueRef predicate_bits(struct emitter *e, const struct ir_value *predicate);
/* The running lanes in which a predicate holds. */
LLVMValueRef true_lanes(struct emitter *e, const struct ir_value *predicate);
/* The parts that `target` would have if it were `value`, whose shape its own covers. */
void convert_parts(struct emitter *e, const struct ir_value *value, const struct ir_value *target,
                   LLVMValueRef *parts);
/* Whether a linear value follows its formula in every lane. */
LLVMValueRef does_not_wrap(struct emitter *e, const struct ir_value *value);
/* Slots for the value's parts, made in `*slots` on first use. */
LLVMValueRef *slots_for(struct emitter *e, const struct ir_value *value, LLVMValueRef **slots);
LLVMValueRef all_lanes_run(struct emitter *e);

/* Reads a value by a lane number that is known only at run time. Made outside the lane loop. */
struct lane_reader {
    const struct ir_value *value;
    LLVMValueRef array;
};
struct lane_reader prepare_lanes(struct emitter *e, const struct ir_value *value);
LLVMValueRef read_lane(struct emitter *e, struct lane_reader reader, LLVMValueRef lane);

/* Collects a result lane by lane. */
struct lane_writer {
    LLVMValueRef array;
    LLVMTypeRef type;
};
struct lane_writer begin_result(struct emitter *e, enum ir_type type);
void write_lane(struct emitter *e, struct lane_writer writer, LLVMValueRef lane,
                LLVMValueRef value);
void end_result(struct emitter *e, struct lane_writer writer, LLVMValueRef *parts);
/* To and from memory in which the lanes follow each other. */
void read_parts(struct emitter *e, LLVMValueRef array, LLVMTypeRef element, LLVMValueRef *parts);
void write_lanes(struct emitter *e, LLVMValueRef array, const struct ir_value *value);

/* The operations, by file */

void emit_value(struct emitter *e, const struct ir_value *value); /* operations.c */
LLVMValueRef emit_operation(struct emitter *e, const struct ir_value *value,
                            LLVMValueRef *operands);
void emit_arithmetic(struct emitter *e, const struct ir_value *value);
void note_predicate_facts(struct emitter *e, const struct ir_value *value, struct lanes *lanes);
void emit_load(struct emitter *e, const struct ir_value *load);
void emit_prefetch(struct emitter *e, const struct ir_value *prefetch);
void emit_store(struct emitter *e, const struct ir_value *store);
void emit_atomic(struct emitter *e, const struct ir_value *atomic);
void emit_check(struct emitter *e, const struct ir_value *check);
void emit_texture(struct emitter *e, const struct ir_value *value);
void emit_collective(struct emitter *e, const struct ir_value *value);

/* matrix.c */
void emit_product(struct emitter *e, const struct ir_value *value);
void emit_transpose(struct emitter *e, const struct ir_value *value);

/* copies.c: the store that makes a copy with `load`, or NULL */
const struct ir_value *find_copy_store(const struct emitter *e, const struct ir_value *load);
void emit_copy(struct emitter *e, const struct ir_value *load, const struct ir_value *store);

/* fused_gathers.c: the last value of a group that starts at `first`, or NULL */
const struct ir_value *find_gather_group(const struct emitter *e, const struct ir_value *first);
void emit_gather_group(struct emitter *e, const struct ir_value *first,
                       const struct ir_value *last);

/* context.c: the gang, the launch and the services */

LLVMValueRef gang_field(struct emitter *e, size_t offset, LLVMTypeRef type);
LLVMValueRef launch_field(struct emitter *e, size_t offset, LLVMTypeRef type);
LLVMValueRef prelude_load(struct emitter *e, LLVMValueRef pointer, size_t offset, LLVMTypeRef type);
LLVMValueRef window_pointer(struct emitter *e, enum ir_space space);
LLVMValueRef location_word(struct emitter *e, struct ir_location location);
LLVMValueRef call_service(struct emitter *e, size_t offset, LLVMTypeRef result,
                          LLVMValueRef *arguments, uint32_t count);
#define SERVICE(name) offsetof(struct kernel_services, name)
/* For the report of a fault in a routine that is about to be called. */
void note_call_site(struct emitter *e, struct ir_location location);
void fault_in_lanes(struct emitter *e, LLVMValueRef lanes, enum ir_fault fault,
                    struct ir_location location);

/* debug_info.c */

void begin_debug_info(struct emitter *e);
void describe_function(struct emitter *e);
void set_location(struct emitter *e, struct ir_location location);
void update_builtin_variables(struct emitter *e);

/* functions.c */

void add_attribute(struct emitter *e, LLVMValueRef function, const char *name, const char *value);
void set_attributes(struct emitter *e, LLVMValueRef function);
/* The current function's blocks, for the lanes of `entry_mask`. */
void emit_body(struct emitter *e);

/* entry.c: the first two make a run_blocks_function and a run_gang_function */

void emit_block_loop(struct emitter *e);
void emit_one_gang(struct emitter *e);
/* Sets the emitter's fields for one of the block's gangs, and then those that others read. */
void locate_gang(struct emitter *e, LLVMValueRef gang_index);
void publish_gang(struct emitter *e);
void publish_block(struct emitter *e);

/* control.c: these three in order, where the second may be repeated */

void declare_blocks(struct emitter *e);
void start_at(struct emitter *e, const struct ir_block *entry, LLVMValueRef mask);
void emit_blocks(struct emitter *e);

/* regions.c */

/* NULL if the kernel's barriers are not all plain ones of the whole block. */
struct regions *plan_regions(struct emitter *e);
void emit_regions(struct emitter *e, LLVMValueRef all_gangs);
/* Locates the gang whose turn it is. */
void resume_gang(struct emitter *e);
/* Ends its turn, at the barrier, yield or return that ends the current block. */
void leave_region(struct emitter *e);
LLVMValueRef new_gang_array(struct emitter *e, LLVMTypeRef type);
LLVMValueRef own_element(struct emitter *e, LLVMValueRef array);

/* teams.c */

struct team *plan_team(struct emitter *e);
uint32_t team_size(const struct emitter *e);
LLVMValueRef team_member(struct emitter *e);
void start_team(struct emitter *e);
/* Adds the current block, and returns whether there is room for another. */
LLVMValueRef add_to_team(struct emitter *e, LLVMValueRef all_gangs);
void switch_member(struct emitter *e, LLVMValueRef member);
void locate_member(struct emitter *e);
/* Keeps the member's unfinished gangs, and returns those of the next member that has any. */
LLVMValueRef pass_round_on(struct emitter *e, LLVMValueRef alive, LLVMBasicBlockRef all_done);

/* carried.c: the last two do nothing without regions */

void find_carried_values(struct emitter *e);
void import_operands(struct emitter *e, const struct ir_value *value);
void export_value(struct emitter *e, const struct ir_value *value);

static inline const struct ir_block *block_at(const struct emitter *e, uint32_t index) {
    return e->routine->function->blocks.items[index];
}

static inline const struct block_flow *flow_of(const struct emitter *e,
                                               const struct ir_block *block) {
    return &e->routine->divergence->blocks[block->index];
}

static inline bool ends_in(const struct ir_block *block, enum ir_op op) {
    return block->last->previous != NULL && block->last->previous->op == op;
}

#endif
