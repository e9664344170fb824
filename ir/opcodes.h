/* The operations of heddle's SSA, listed in ir/opcodes.def. Each says what one thread does.
 *
 * Values are plain bits: a float operation reads an i32 as f32 and an i64 as f64. No operation is
 * undefined or traps. Where a result is "unspecified", it is some value.
 *
 * A signature is the result, then the operands:
 *   t the value's own type    p i1    w i32    d i64    - no result    * any number more, any type
 *   x any type, the same at each x    a an address in the value's space */
#ifndef HEDDLE_IR_OPCODES_H
#define HEDDLE_IR_OPCODES_H

enum ir_effect {
    E_NONE = 0,
    E_COMMUTES = 1 << 0,
    E_READS = 1 << 1,      /* depends on memory or time, or may fault: stays where it is */
    E_WRITES = 1 << 2,     /* has an effect: stays even if its result is unused */
    E_COLLECTIVE = 1 << 3, /* involves other lanes; follows from its kind of collective */
    E_TERMINATOR = 1 << 4,
    E_COMPOSITE = 1 << 5, /* pure, and expanded into simpler operations before the backend */
    E_LEAF = 1 << 6,      /* pure, but no function of its operands */
    E_FLOAT = 1 << 7,     /* arithmetic that reads or makes a float */
    E_NO_VECTOR = 1 << 8, /* integer arithmetic that vector units lack, and so is slow */
};

/* When all the running lanes of a warp get the same result. */
enum ir_uniformity {
    UNIFORM_NEVER,
    UNIFORM_ALWAYS,
    UNIFORM_VOID,     /* it has no result but its parts, each an OP_RESULT, and those vary */
    UNIFORM_OPERANDS, /* arithmetic, whose shape follows from those of its operands */
    UNIFORM_ADDRESS,  /* if its first operand is, unless the space is local */
    UNIFORM_MEMBERS,  /* if its mask of members is */
    UNIFORM_OWN_RULE, /* a case in ir/analysis/divergence.c; without one, never */
};

/* Lanes on different paths can meet at any two collectives of one kind. */
enum ir_collective {
    COLLECTIVE_NONE,
    COLLECTIVE_SHUFFLE,
    COLLECTIVE_BALLOT,
    COLLECTIVE_MATCH,
    COLLECTIVE_REDUCE,
    COLLECTIVE_SYNC,
    COLLECTIVE_TRANSPOSE,
    COLLECTIVE_PRODUCT,
};

enum ir_op {
#define OP(id, name, signature, uniformity, collective, effects) OP_##id,
#include "ir/opcodes.def"
#undef OP
    OP_COUNT
};

struct ir_op_info {
    const char *name, *signature;
    enum ir_uniformity uniformity;
    enum ir_collective collective;
    unsigned effects;
};
extern const struct ir_op_info ir_op_table[OP_COUNT];

/* For greater-than, swap the operands. */
enum ir_comparison { CMP_EQ, CMP_NE, CMP_ULT, CMP_ULE, CMP_SLT, CMP_SLE };

enum ir_dot_signs { DOT_FIRST_SIGNED = 1, DOT_SECOND_SIGNED = 2 };

enum ir_float_relation { FLOAT_EQUAL = 1, FLOAT_GREATER = 2, FLOAT_LESS = 4, FLOAT_UNORDERED = 8 };

enum ir_rounding { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UPWARD };

enum ir_order {
    ORDER_WEAK,
    ORDER_RELAXED, /* also .volatile, .mmio, and loads that bypass the cache (.cv, .cg) */
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQUIRE_RELEASE,
    ORDER_SEQUENTIAL,
};

/* The mode of a load or a store. Only the checker tells the last two from plain ones. */
enum ir_access_mode {
    PLAIN_ACCESS,
    ACCESS_OF_ELEMENTS, /* joined from several, so aligned only as one element is */
    STORE_BYPASSES_CACHE,
    STORE_STAYS_WHOLE, /* of 16 bytes, which others may be polling though it has no order */
    LOAD_READ_ONLY,    /* see ir/passes/snapshots.c */
    LOAD_OF_SURFACE,
    LOAD_OF_MBARRIER,
};

/* A yield for speed may be ignored. At one to readers, the block's other warps must get a turn. */
enum ir_yield { YIELD_FOR_SPEED, YIELD_TO_READERS };

enum ir_atomic {
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_UMIN,
    ATOMIC_SMIN,
    ATOMIC_UMAX,
    ATOMIC_SMAX,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_FADD, /* an f32 sum flushes subnormals, except in shared memory */
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE_SWAP, /* operands: address, new value, expected value */
    ATOMIC_ARRIVE,       /* adds to an mbarrier's counts, and ends its phase if none is left */
};

/* Where an mbarrier's fields start in its i64, after the arrivals that each phase expects. The
 * count of transactions is signed. NVIDIA's headers take the top bit for the phase. */
enum {
    MBARRIER_COUNT_BITS = 20,
    MBARRIER_PENDING = 20,
    MBARRIER_TRANSACTIONS = 40,
    MBARRIER_PHASE = 63,
};

/* A collective's `immediate`, if the program promises that all 32 lanes execute it together. That
 * of a product is never 0 either. */
enum { ALIGNED_COLLECTIVE = 1 };

/* All are i32 but the grid's id. */
enum ir_special {
    SPECIAL_THREAD_X,
    SPECIAL_THREAD_Y,
    SPECIAL_THREAD_Z,
    SPECIAL_BLOCK_SIZE_X,
    SPECIAL_BLOCK_SIZE_Y,
    SPECIAL_BLOCK_SIZE_Z,
    SPECIAL_BLOCK_X,
    SPECIAL_BLOCK_Y,
    SPECIAL_BLOCK_Z,
    SPECIAL_GRID_SIZE_X,
    SPECIAL_GRID_SIZE_Y,
    SPECIAL_GRID_SIZE_Z,
    SPECIAL_FLAT_THREAD, /* within the block; the lane and the warp follow from it */
    SPECIAL_PROCESSOR,
    SPECIAL_PROCESSOR_COUNT,
    SPECIAL_GRID_ID,
    SPECIAL_DYNAMIC_SHARED_SIZE,
    SPECIAL_TOTAL_SHARED_SIZE,
    SPECIAL_ENVIRONMENT, /* word `immediate` of the launch's environment, such as %envreg */
    SPECIAL_ALONE,       /* 1 in a solo, and else 0: see ir/passes/reroll.c */
    SPECIAL_ONE,         /* the f32 1.0, where nothing may know it: see ir/math/flush_mode.c */
};

/* Every kind but the two arrivals waits. Those that count, and the next two, return their reduction
 * of the votes. A barrier's `immediate` is 1 if it is .aligned. */
enum ir_barrier {
    BARRIER_SYNC,
    BARRIER_ARRIVE,
    BARRIER_COUNT,
    BARRIER_ALL,
    BARRIER_ANY,
    BARRIER_CLUSTER_ARRIVE,
    BARRIER_CLUSTER_WAIT,
    BARRIER_WARPGROUP, /* only the runtime makes it, for a wgmma's wait */
};

/* The ids of the last three kinds follow those that a program can name. */
enum { FIRST_WARPGROUP_ID = 16, CLUSTER_ARRIVAL_ID = FIRST_WARPGROUP_ID + 8, CLUSTER_WAIT_ID };

/* A step's mode. Its `immediate` is its place in the order of execution. */
enum ir_step { STEP_PLAIN, STEP_INTO_CALL, STEP_OUT_OF_CALL };

/* The system calls of the PTX interoperability guide, with the same arguments. */
enum ir_builtin {
    BUILTIN_VPRINTF,
    BUILTIN_MALLOC,
    BUILTIN_FREE,
    BUILTIN_ASSERT_FAIL,
    BUILTIN_SET_CONDITION,
    BUILTIN_DEVICE_CALL, /* see ir/device_call.h */
};

enum ir_fault {
    FAULT_TRAP,
    FAULT_STACK_OVERFLOW,
    FAULT_BAD_CALL_TARGET,
    FAULT_BAD_BRANCH_INDEX,
    FAULT_MISALIGNED_ADDRESS,
    FAULT_PARTIAL_WARP,
    FAULT_UNEQUAL_MASKS,
};

#endif
