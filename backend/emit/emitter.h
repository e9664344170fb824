/* The state that the parts of the emitter share. What they are to emit is in the plan.
 *
 * A varying value is a few vectors, or chunks. A linear value is a few scalars. The running lanes
 * are the bits of an i32. Phis and the masks of parked lanes live in stack slots, from which LLVM
 * builds SSA again. The thread form needs nothing of its own: there, every value is uniform. */
#ifndef HEDDLE_BACKEND_EMIT_EMITTER_H
#define HEDDLE_BACKEND_EMIT_EMITTER_H

#include "backend/emit/emit.h"
#include "backend/kernel_abi.h"
#include "ir/flow.h"

/* An IR value in LLVM. Floats may have a float type or an integer one. */
struct lanes {
    /* Varying: the chunks. Linear: the first lane of each piece, and then, if the shape may wrap,
     * the same of the extension's operand, biased so that it wraps as an unsigned number. */
    LLVMValueRef *parts;
    /* Of a predicate, if cheap: scalar tests that imply the same answer in every lane */
    LLVMValueRef all_true, all_false;
    bool is_mostly_true;
    LLVMValueRef bits;  /* of a varying predicate: its lanes as an i32, or NULL */
    LLVMValueRef array; /* memory that holds the lanes too, or NULL */
};

struct value_state {
    struct lanes lanes;
    const struct ir_block *valid_in; /* between regions, the block that `lanes` was made for */
    LLVMValueRef *slots;             /* of a phi: one for each part */
    LLVMValueRef *homes;             /* of a value that is kept between regions: the same */
    LLVMValueRef words;              /* of a request: its buffer, until a later one takes it over */
};

struct block_state {
    LLVMBasicBlockRef check, body; /* the check skips the body if no lane stands there */
    LLVMValueRef waiting;          /* a slot with the lanes that do */
};

struct emitter {
    const struct ir_program *program;
    const struct plan *plan;
    const struct target *target;
    struct arena *arena;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef b;
    LLVMBuilderRef prelude; /* at the end of the function's entry block */
    LLVMDIBuilderRef debug_builder;
    struct debug_info *debug;
    LLVMTypeRef i32, i64, pointer;
    LLVMValueRef *routines;
    struct table outlined_routines;

    /* The function */
    const struct ir_routine *routine;
    const struct routine_plan *own;
    LLVMValueRef function, gang;
    LLVMValueRef words, call_words; /* its own arguments and results, and those of its calls */
    LLVMValueRef doubts;            /* a kernel's, about the pointers among its parameters */
    struct value_state *values;
    struct block_state *blocks;
    ARRAY(LLVMValueRef) lane_arrays;
    uint32_t lane_arrays_in_use;
    ARRAY(struct fragment_buffer *) fragment_buffers;
    LLVMValueRef checked_function, check_addresses, check_values; /* its slots for the checker */
    struct kept_columns *kept_columns;                            /* by the plan's column loads */
    struct team *team;   /* NULL unless several blocks run together */
    struct turns *turns; /* of the gangs, in a kernel with regions */

    /* The gang */
    LLVMValueRef first_thread, local, block_index[3], entry_mask;
    LLVMBasicBlockRef gang_done; /* where a kernel's return leads */

    /* The block */
    const struct ir_block *block;
    struct width width;
    LLVMValueRef mask;
    uint32_t straight_length; /* vector operations since the last branch */
};

static inline const struct ir_block *block_at(const struct emitter *e, uint32_t index) {
    return e->routine->function->blocks.items[index];
}

static inline const struct block_flow *flow_of(const struct emitter *e,
                                               const struct ir_block *block) {
    return &e->routine->divergence->blocks[block->index];
}

/* False if neither this lane nor a later one ever runs the current block. */
static inline bool may_run_from(const struct emitter *e, uint32_t lane) {
    return lane < e->plan->used_lanes && e->own->blocks[e->block->index].lanes >> lane != 0;
}

static inline bool has_regions(const struct emitter *e) {
    return e->own->regions.count > 0;
}

#endif
