/* The operations of heddle's SSA form. Each says what one thread does.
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
    E_COLLECTIVE = 1 << 3, /* involves other lanes of the warp */
    E_TERMINATOR = 1 << 4,
    E_COMPOSITE = 1 << 5, /* pure, and expanded into simpler operations before the backend */
    E_LEAF = 1 << 6,      /* pure, but no function of its operands */
    E_FLOAT = 1 << 7,     /* arithmetic that reads or makes a float */
    E_NO_VECTOR = 1 << 8, /* integer arithmetic that vector units lack, and so is slow */
};

/* clang-format off */
#define IR_OPCODES(X)                                                                              \
    X(CONSTANT,     "constant",     "t",    E_LEAF)   /* `immediate`; it lies in no block */       \
    X(PHI,          "phi",          "t*",   E_LEAF)   /* an operand for each predecessor */        \
    X(GET,          "get",          "t",    E_READS)  /* variable `immediate`; zero if unset */    \
    X(SET,          "set",          "-x",   E_WRITES)                                              \
    X(ARGUMENT,     "argument",     "t",    E_LEAF)   /* word `immediate` */                       \
    X(RESULT,       "result",       "t*",   E_LEAF)   /* part `immediate` of its operand */        \
    X(SPECIAL,      "special",      "t",    E_LEAF)   /* mode: ir_special */                       \
    X(SYMBOL,       "symbol",       "a",    E_LEAF)   /* the address of `symbol` */                \
    X(SLOT,         "slot",         "w",    E_LEAF)   /* local address of slot `immediate` */      \
                                                                                                   \
    X(ADD,          "add",          "ttt",  E_COMMUTES)                                            \
    X(SUB,          "sub",          "ttt",  E_NONE)                                                \
    X(MUL,          "mul",          "ttt",  E_COMMUTES)                                            \
    X(UMULHI,       "umulhi",       "ttt",  E_NO_VECTOR | E_COMMUTES)                              \
    X(SMULHI,       "smulhi",       "ttt",  E_NO_VECTOR | E_COMMUTES)                              \
    X(UDIV,         "udiv",         "ttt",  E_NO_VECTOR) /* by zero, these four give all ones */   \
    X(SDIV,         "sdiv",         "ttt",  E_NO_VECTOR) /* the least integer over -1 is itself */ \
    X(UREM,         "urem",         "ttt",  E_NO_VECTOR)                                           \
    X(SREM,         "srem",         "ttt",  E_NO_VECTOR)                                           \
    X(UMIN,         "umin",         "ttt",  E_COMMUTES)                                            \
    X(SMIN,         "smin",         "ttt",  E_COMMUTES)                                            \
    X(UMAX,         "umax",         "ttt",  E_COMMUTES)                                            \
    X(SMAX,         "smax",         "ttt",  E_COMMUTES)                                            \
    X(AND,          "and",          "ttt",  E_COMMUTES)                                            \
    X(OR,           "or",           "ttt",  E_COMMUTES)                                            \
    X(XOR,          "xor",          "ttt",  E_COMMUTES)                                            \
    X(SHL,          "shl",          "ttt",  E_NONE)   /* a count past the width is clamped */      \
    X(LSHR,         "lshr",         "ttt",  E_NONE)                                                \
    X(ASHR,         "ashr",         "ttt",  E_NONE)                                                \
    X(POPCOUNT,     "popcount",     "tt",   E_NONE)                                                \
    X(CLZ,          "clz",          "tt",   E_NONE)   /* of zero: the width */                     \
    X(BIT_REVERSE,  "bit_reverse",  "tt",   E_NONE)                                                \
    X(COMPARE,      "compare",      "pxx",  E_NONE)   /* mode: ir_comparison */                    \
    X(SELECT,       "select",       "tptt", E_NONE)                                                \
    X(ZEXT,         "zext",         "tx",   E_NONE)                                                \
    X(SEXT,         "sext",         "tx",   E_NONE)                                                \
    X(TRUNC,        "trunc",        "tx",   E_NONE)                                                \
    X(PACK,         "pack",         "txx",  E_NONE)   /* low half, high half */                    \
    X(HIGH,         "high",         "tx",   E_NONE)   /* the high half */                          \
                                                                                                   \
    /* IEEE 754, to nearest even, with subnormals, and never fused */                              \
    X(FADD,         "fadd",         "ttt",  E_FLOAT | E_COMMUTES)                                  \
    X(FSUB,         "fsub",         "ttt",  E_FLOAT)                                               \
    X(FMUL,         "fmul",         "ttt",  E_FLOAT | E_COMMUTES)                                  \
    X(FDIV,         "fdiv",         "ttt",  E_FLOAT)                                               \
    X(FMA,          "fma",          "tttt", E_FLOAT)                                               \
    X(FSQRT,        "fsqrt",        "tt",   E_FLOAT)                                               \
    X(FNEG,         "fneg",         "tt",   E_FLOAT)                                               \
    X(FABS,         "fabs",         "tt",   E_FLOAT)                                               \
    X(FROUND,       "fround",       "tt",   E_FLOAT)  /* to a whole number; mode: ir_rounding */   \
    X(FCOMPARE,     "fcompare",     "pxx",  E_FLOAT)  /* mode: a set of ir_float_relation */       \
    X(FCONVERT,     "fconvert",     "tx",   E_FLOAT)  /* between f32 and f64 */                    \
    X(S_TO_FLOAT,   "s_to_float",   "tx",   E_FLOAT)                                               \
    X(U_TO_FLOAT,   "u_to_float",   "tx",   E_FLOAT)                                               \
    X(FLOAT_TO_S,   "float_to_s",   "tx",   E_FLOAT)  /* truncates; out of range: unspecified */   \
    X(FLOAT_TO_U,   "float_to_u",   "tx",   E_FLOAT)                                               \
    X(HALF_TO_F32,  "half_to_f32",  "wx",   E_FLOAT)                                               \
    X(F32_TO_HALF,  "f32_to_half",  "tw",   E_FLOAT)                                               \
    X(MATH,         "math",         "t*",   E_FLOAT | E_COMPOSITE) /* see ir/math/math.h */        \
                                                                                                   \
    /* An access is to address + `immediate`, of `count` values of the access's type */            \
    X(LOAD,         "load",         "ta",   E_READS)                                               \
    X(STORE,        "store",        "-a*",  E_WRITES)                                              \
    X(ATOMIC,       "atomic",       "tat*", E_READS | E_WRITES) /* mode: ir_atomic */              \
    X(PREFETCH,     "prefetch",     "-d",   E_WRITES) /* `count` bytes for each lane */            \
    X(FENCE,        "fence",        "-",    E_WRITES)                                              \
    X(TO_GENERIC,   "to_generic",   "dw",   E_LEAF)   /* `space` has a window, in these three */   \
    X(FROM_GENERIC, "from_generic", "wd",   E_LEAF)                                                \
    X(IN_SPACE,     "in_space",     "pd",   E_LEAF)                                                \
    X(WINDOW,       "window",       "d",    E_LEAF)   /* the generic address of offset 0 */        \
    X(STACK_TOP,    "stack_top",    "w",    E_READS)  /* the first free local address */           \
    X(MOVE_STACK,   "move_stack",   "-w",   E_WRITES) /* sets it; the stack grows upward */        \
                                                                                                   \
    /* The last operand is the member mask; members that have exited take no part */               \
    X(SHUFFLE,      "shuffle",      "wwww", E_COLLECTIVE | E_WRITES) /* value, lane 0 to 31 */     \
    X(BALLOT,       "ballot",       "wpw",  E_COLLECTIVE | E_WRITES)                               \
    X(MATCH,        "match",        "wxw",  E_COLLECTIVE | E_WRITES) /* lanes of equal value */    \
    X(REDUCE,       "reduce",       "www",  E_COLLECTIVE | E_WRITES) /* mode: ir_atomic */         \
    X(WARP_SYNC,    "warp_sync",    "-w",   E_COLLECTIVE | E_WRITES)                               \
    X(TRANSPOSE,    "transpose",    "www",  E_COLLECTIVE | E_WRITES) /* a tile of 16 bits */       \
    X(PRODUCT,      "product",      "-*",   E_COLLECTIVE | E_WRITES) /* see ir/product.h */        \
    X(ACTIVE_MASK,  "active_mask",  "w",    E_READS)                                               \
    X(BARRIER,      "barrier",      "wwwp", E_WRITES) /* id, threads or 0, vote; ir_barrier */     \
    X(PAUSE,        "pause",        "-",    E_WRITES) /* lets other threads run */                 \
    X(YIELD,        "yield",        "-",    E_WRITES) /* a hint to let other warps catch up */     \
    X(LINEARISE,    "linearise",    "tt",   E_READS)  /* in `shape`, as its first lanes say */     \
    X(TICK,         "tick",         "-",    E_WRITES) /* now and then, checks the time limit */    \
    X(NOTE,         "note",         "-*",   E_WRITES) /* becomes a check; mode: check_kind */      \
    X(CHECK,        "check",        "-*",   E_WRITES) /* site `immediate`; 0 at the start */       \
    X(TAINT,        "taint",        "w*",   E_WRITES) /* a check that gives a taint */             \
    X(CLOCK,        "clock",        "d",    E_READS)  /* nanoseconds */                            \
    X(FAULT_IF,     "fault_if",     "-p",   E_WRITES) /* mode: ir_fault */                         \
    X(BUILTIN,      "builtin",      "d*",   E_READS | E_WRITES) /* mode: ir_builtin; i64s */       \
    X(TEXTURE,      "texture",      "-*",   E_READS)  /* see ir/texture.h */                       \
    X(CALL,         "call",         "-*",   E_READS | E_WRITES) /* `symbol`; `count` results */    \
    X(CALL_POINTER, "call_pointer", "-d*",  E_READS | E_WRITES)                                    \
                                                                                                   \
    X(JUMP,         "jump",         "-",    E_TERMINATOR)                                          \
    X(BRANCH,       "branch",       "-p",   E_TERMINATOR) /* successors: if true, if false */      \
    X(RETURN,       "return",       "-*",   E_TERMINATOR)                                          \
    X(EXIT,         "exit",         "-",    E_TERMINATOR) /* ends the thread */
/* clang-format on */

#define IR_AS_ENUM(id, ...) OP_##id,
enum ir_op { IR_OPCODES(IR_AS_ENUM) OP_COUNT };
#undef IR_AS_ENUM

struct ir_op_info {
    const char *name, *signature;
    unsigned effects;
};
extern const struct ir_op_info ir_op_table[OP_COUNT];

/* For greater-than, swap the operands. */
enum ir_comparison { CMP_EQ, CMP_NE, CMP_ULT, CMP_ULE, CMP_SLT, CMP_SLE };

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
enum ir_access_mode { PLAIN_ACCESS, STORE_BYPASSES_CACHE, LOAD_OF_SURFACE, LOAD_OF_MBARRIER };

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
enum { COLLECTIVE_ALIGNED = 1 };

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
    SPECIAL_ENVIRONMENT, /* %envreg, number `immediate` */
};

/* Every kind but BARRIER_ARRIVE waits. The last three return their reduction of the votes. A
 * barrier's `immediate` is 1 if it is .aligned. */
enum ir_barrier { BARRIER_SYNC, BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_ALL, BARRIER_ANY };

/* The system calls of the PTX interoperability guide, with the same arguments. */
enum ir_builtin {
    BUILTIN_VPRINTF,
    BUILTIN_MALLOC,
    BUILTIN_FREE,
    BUILTIN_ASSERT_FAIL,
    BUILTIN_SET_CONDITION,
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
