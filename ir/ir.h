/* Functions, blocks and values. All of them live in their function's arena. */
#ifndef HEDDLE_IR_IR_H
#define HEDDLE_IR_IR_H

#include <stdbool.h>
#include <stdint.h>

#include "ir/module.h"
#include "ir/opcodes.h"
#include "support/array.h"
#include "support/table.h"

/* A type is its width in bits. */
enum ir_type { VOID = 0, I1 = 1, I8 = 8, I16 = 16, I32 = 32, I64 = 64 };

typedef ARRAY(struct ir_value *) ir_value_list;
typedef ARRAY(struct ir_block *) ir_block_list;

struct ir_value {
    enum ir_op op : 8;
    enum ir_type type : 8;
    enum ir_space space : 8;
    enum ir_order order : 8;
    uint8_t mode;           /* which variant; the opcode table names the enum */
    bool has_block_scope;   /* an ordered access or a fence with .cta; only the checker cares */
    uint8_t element_size;   /* of a load that was joined into wider elements: the old ones' bytes */
    uint16_t shared_arrays; /* of an access: those that it may touch, as a set; 0 if unknown */
    uint32_t count;         /* the values that an access moves, or a call returns */
    uint32_t id;            /* below the function's value_count */
    uint32_t operand_count;
    struct ir_value **operands;
    uint64_t immediate;
    const struct ir_symbol *symbol;
    const struct shape *shape;
    struct ir_location location;
    uint64_t possible_bits; /* a bit that is clear here is clear in the value */

    struct ir_block *block;
    struct ir_value *previous, *next;
    struct ir_value *replacement; /* set once the value is removed in favour of another */
};

struct ir_block {
    uint32_t index;                /* in the function's blocks */
    struct ir_value *first, *last; /* phis come first, and a terminator last */
    struct ir_block *successors[2];
    uint32_t successor_count;
    ir_block_list predecessors;
    bool starts_round; /* it heads a loop of ir/passes/rounds.c */
    bool starts_probe; /* it heads an inner loop of ir/passes/probes.c */
    bool ends_probe;   /* it holds the updates that follow such a loop */

    /* Found by the analyses in ir/flow.h. */
    struct ir_block *dominator;
    uint32_t dominance_first, dominance_last;
    struct ir_loop *loop; /* the innermost one, or NULL */
};

/* A piece of a thread's local memory, for the time of one call. */
struct ir_slot {
    uint32_t size, alignment;
};

struct ir_function {
    struct arena *arena;
    const struct ir_module *module;
    const struct ir_symbol *symbol;
    ir_block_list blocks; /* the first is the entry, and has no predecessor */
    ARRAY(enum ir_type) variables;
    ARRAY(struct ir_slot) slots;
    struct table constants;
    uint32_t value_count;
    bool takes_notes; /* it is compiled for the checker */
    /* For a debugger: where the frontend keeps what it has read, and what it finds. Or NULL. */
    struct table *debug_units;
    const struct source_variables *source_variables;
    bool names_ptx_lines; /* for a listing: each location is the line of PTX */
    enum { COUNTED_NOTHING, COUNTED_RUNS, COUNTED_ACCESSES } counted; /* each adds to the last */
    uint32_t first_counter, counter_words; /* see ir/counters.h; lowering sets the second */
};

struct ir_function *ir_function_new(struct arena *arena, const struct ir_module *module,
                                    const struct ir_symbol *symbol);
struct ir_block *ir_block_new(struct ir_function *function);
uint32_t ir_variable_new(struct ir_function *function, enum ir_type type);
uint32_t ir_slot_new(struct ir_function *function, uint32_t size, uint32_t alignment);

/* A copy of `model` and of its operand list, with a new id, in no block. */
struct ir_value *ir_value_new(struct ir_function *function, const struct ir_value *model);
/* Equal constants are one value. Bits past the type's width are dropped. */
struct ir_value *ir_constant_of(struct ir_function *function, enum ir_type type, uint64_t bits);

/* With `before` NULL, appends. */
void ir_insert(struct ir_block *block, struct ir_value *before, struct ir_value *value);
void ir_remove(struct ir_value *value);
/* Removes the value. Its users change when ir_resolve_operands next sees them. */
void ir_replace(struct ir_value *value, struct ir_value *replacement);
/* The same for a load or a call, whose parts stand right after it. */
void ir_replace_results(struct ir_value *whole, struct ir_value *const *results);
void ir_resolve_operands(struct ir_value *value);
void ir_resolve_function(struct ir_function *function);
void ir_append_operand(struct ir_function *function, struct ir_value *value,
                       struct ir_value *operand);

/* A phi at the start of `block`, whose operands the caller fills in. */
struct ir_value *ir_phi_new(struct ir_function *function, struct ir_block *block,
                            enum ir_type type);
struct ir_value *ir_first_after_phis(const struct ir_block *block);

PRINTF_LIKE(4)
_Noreturn void ir_fail(const struct ir_function *function, struct ir_location location,
                       enum diagnostic_kind kind, const char *format, ...);

static inline uint64_t ir_type_mask(enum ir_type type) {
    return type == I64 ? UINT64_MAX : ((uint64_t)1 << type) - 1;
}

static inline int64_t ir_signed(enum ir_type type, uint64_t bits) {
    uint64_t sign = (ir_type_mask(type) >> 1) + 1;
    return (int64_t)(((bits & ir_type_mask(type)) ^ sign) - sign);
}

/* A mask of the `count` lowest bits. */
static inline uint64_t ir_low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline unsigned ir_trailing_zeros(uint64_t bits) {
    return bits == 0 ? 64 : (unsigned)__builtin_ctzll(bits);
}

static inline bool ir_has_window(enum ir_space space) {
    return space != SPACE_GENERIC && space != SPACE_GLOBAL;
}

static inline enum ir_type ir_address_type(enum ir_space space) {
    return ir_has_window(space) ? I32 : I64;
}

/* The type of each value that a load, a store or an atomic moves. */
static inline enum ir_type ir_access_type(const struct ir_value *access) {
    return access->op == OP_STORE ? access->operands[1]->type : access->type;
}

/* The bytes that one thread's access moves. */
static inline uint32_t ir_access_size(const struct ir_value *access) {
    return access->count * ir_access_type(access) / 8;
}

static inline bool ir_has_effect(const struct ir_value *value, unsigned effects) {
    return (ir_op_table[value->op].effects & effects) != 0;
}

/* Whether the value is a plain function of its operands. */
static inline bool ir_is_arithmetic(const struct ir_value *value) {
    return !ir_has_effect(value, ~(unsigned)(E_COMMUTES | E_COMPOSITE | E_FLOAT | E_NO_VECTOR));
}

static inline bool ir_is_integer_arithmetic(const struct ir_value *value) {
    return ir_is_arithmetic(value) && !ir_has_effect(value, E_FLOAT);
}

static inline bool ir_is_access(const struct ir_value *value) {
    return value->op == OP_LOAD || value->op == OP_STORE || value->op == OP_ATOMIC;
}

static inline bool ir_is_aligned_collective(const struct ir_value *value) {
    return ir_has_effect(value, E_COLLECTIVE) && value->immediate != 0;
}

static inline bool ir_is_non_negative(const struct ir_value *value) {
    return ir_signed(value->type, value->possible_bits) >= 0;
}

static inline bool ir_is_constant(const struct ir_value *value, uint64_t bits) {
    return value->op == OP_CONSTANT && value->immediate == (bits & ir_type_mask(value->type));
}

/* The body may remove `value`, and insert before it. */
#define IR_FOR_EACH_VALUE(value, block)                                 \
    for (struct ir_value *value = (block)->first, *value##_next = NULL; \
         (value) != NULL && (value##_next = (value)->next, true); (value) = value##_next)

#define IR_FOR_EACH_PHI(phi, block)                                                \
    for (struct ir_value *phi = (block)->first, *phi##_next = NULL;                \
         (phi) != NULL && (phi)->op == OP_PHI && (phi##_next = (phi)->next, true); \
         (phi) = phi##_next)

/* The body may add blocks, and then visits them too. */
#define IR_FOR_EACH_BLOCK(block, function)                                      \
    for (struct ir_block *block = (function)->blocks.items[0]; (block) != NULL; \
         (block) = ir_next_block(function, block))

static inline struct ir_block *ir_next_block(const struct ir_function *function,
                                             const struct ir_block *block) {
    uint32_t next = block->index + 1;
    return next < function->blocks.count ? function->blocks.items[next] : NULL;
}

#endif
