/* How a kernel walks through global memory. A GPU's order of threads can be the worst for a CPU,
 * whose prefetchers follow a few long runs, but not many short ones. Needs IR_SHAPES. */
#ifndef HEDDLE_IR_ANALYSIS_STRIDES_H
#define HEDDLE_IR_ANALYSIS_STRIDES_H

#include "ir/analysis/divergence.h"

/* Whether it is a load or a store of global memory in which each lane follows on from the last. */
bool ir_is_contiguous_access(const struct ir_divergence *divergence, const struct ir_value *value);

/* How far such an access jumps from one iteration of its loop to the next. */
enum stride {
    STRIDE_NONE,
    STRIDE_SHORT, /* a few pages at most, as when it steps by the block's size */
    STRIDE_LONG,
    STRIDE_GRID,
};

enum stride ir_stride_of(const struct ir_divergence *divergence, const struct ir_value *value);

/* A guess at how far it has moved from the first block of a row to that one, in bytes. */
uint64_t ir_step_to_block(const struct ir_value *access, uint32_t block);

/* With no barrier and no shared or local memory, blocks can be interleaved at will. */
bool ir_blocks_have_no_state(const struct ir_function *kernel);

#endif
