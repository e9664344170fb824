/* How a kernel walks through global memory. A GPU's order of threads can be the worst for a CPU,
 * whose prefetchers follow a few long streams, but not many short ones. Needs closed, ordered
 * loops. */
#ifndef HEDDLE_IR_ANALYSIS_STREAMS_H
#define HEDDLE_IR_ANALYSIS_STREAMS_H

#include "ir/analysis/divergence.h"

/* Whether it is a load or a store of global memory in which each lane follows on from the last. */
bool ir_is_contiguous_access(const struct ir_divergence *divergence, const struct ir_value *value);

/* How far such an access jumps from one round of its loop to the next. */
enum stride {
    STRIDE_NONE,
    STRIDE_SHORT, /* a few pages at most, as when it steps by the block's size */
    STRIDE_LONG,
    STRIDE_GRID,
};

enum stride ir_stride_of(const struct ir_divergence *divergence, const struct ir_value *value);

/* With no barrier and no shared or local memory, blocks can be interleaved at will. */
bool ir_blocks_have_no_state(const struct ir_function *kernel);

/* Whether it is best to run one row of several blocks before the next row of any. */
bool ir_streams_by_rows(const struct ir_function *kernel, const struct ir_divergence *divergence);

#endif
