/* From a module's kernel to machine code. Any thread may call these at any time. */
#ifndef HEDDLE_BACKEND_COMPILER_H
#define HEDDLE_BACKEND_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "backend/kernel_abi.h"
#include "ir/specialisation.h"
#include "support/diagnostic.h"

struct compiler_settings {
    const char *cpu;          /* "native", or a level of backend/target.c */
    const char *cache_folder; /* NULL for the default */
    uint64_t cache_mib;
    bool writes_perf_map;
};

/* At most once, before all else here. The values must be valid, and the texts must last. */
void configure_compiler(const struct compiler_settings *settings);
const struct compiler_settings *compiler_settings(void);

struct digest {
    uint8_t bytes[32];
};

/* Digests of the two parts of struct ir_excerpt. */
struct kernel_identity {
    struct digest description, words;
};

/* What of a launch a kernel's code can depend on. */
enum kernel_use {
    USES_BLOCK = 1 << 0, /* a thread's place in its block, or the block's size */
    USES_ROWS = 1 << 1,  /* the same, in y or z */
    USES_GRID = 1 << 2,
    USES_STACK = 1 << 3,
    USES_GLOBAL_STORES = 1 << 4,
    USES_HEAP = 1 << 5,
    USES_PRINTF = 1 << 6,
    USES_CONDITIONS = 1 << 7, /* it sets a conditional handle of a graph */
    USES_TEXTURE_REFERENCES = 1 << 8,
    USES_SURFACE_REFERENCES = 1 << 9,
};

/* What holds for a kernel however it is launched. */
struct kernel_facts {
    uint32_t static_shared_size;
    uint32_t local_size; /* of the kernel's own frame, for each thread */
    uint32_t uses;
    uint32_t operation_count, access_count; /* after inlining */
    struct ir_argument_roles roles;
    struct kernel_identity identity; /* zeros if there is no cache */
};

/* Needs no LLVM. Fails if the kernel reaches an unsupported instruction or an undefined symbol. */
bool describe_kernel(const struct ir_module *module, const struct ir_symbol *kernel,
                     struct kernel_facts *facts, struct diagnostic *diagnostic);

/* Resets all that makes no difference to this kernel, so that more launches share a version. */
void narrow_specialisation(const struct kernel_facts *facts, struct specialisation *specialisation);

/* Adds to the nanoseconds that all processes have spent on a version for want of its machine code,
 * and returns their sum. The cache keeps it, or may forget it. */
uint64_t add_cached_heat(const struct kernel_facts *facts,
                         const struct specialisation *specialisation, uint64_t nanoseconds);
void forget_cached_heat(const struct kernel_facts *facts,
                        const struct specialisation *specialisation);

/* For a variant of the version. Needs no LLVM, and fails only if memory is short. */
bool choose_fixed_values(const struct ir_module *module, const struct ir_symbol *kernel,
                         const struct specialisation *specialisation,
                         const struct launch_sample *sample, struct ir_choice *choice,
                         struct diagnostic *diagnostic);

/* Of a variant's trial against its version, on this model of CPU. */
enum outcome { OUTCOME_OPEN, OUTCOME_WON, OUTCOME_LOST };
enum outcome read_cached_outcome(const struct kernel_facts *facts,
                                 const struct specialisation *variant);
void write_cached_outcome(const struct kernel_facts *facts, const struct specialisation *variant,
                          enum outcome outcome);

bool can_write_cache(void);
/* The entries that this process has dropped to make room. */
size_t count_evictions(void);

struct compiled_kernel {
    /* Exactly one of these two is set. */
    run_blocks_function *run_blocks;
    run_gang_function *run_gang;

    uint32_t width;       /* threads in a gang: 32 or 1 */
    uint32_t shared_size; /* static bytes, up to where dynamic shared memory starts */
    uint32_t local_size;  /* for each thread; a multiple of every local variable's alignment */
    uint32_t local_gangs; /* for run_blocks: how many gangs need local memory at once */
    uint32_t team_size;   /* for run_blocks: how many blocks it interleaves, given as many */
    size_t frame_size;    /* an upper bound on the machine stack that any one function takes */
    bool has_calls;       /* so the stack can be deeper than one frame */
    bool waits_on_memory; /* so blocks must be claimed one at a time */
    char report[256];     /* the form and why, for HEDDLE_LOG=jit */
    struct loaded_code *code;
    struct bytecode *bytecode; /* in place of that, for the first tier */
};

bool compile_kernel(const struct ir_module *module, const struct ir_symbol *kernel,
                    const struct specialisation *specialisation, struct compiled_kernel *compiled,
                    struct diagnostic *diagnostic);
/* False unless the cache has the version. It never compiles, nor waits for another process to. */
bool load_cached_kernel(const struct ir_module *module, const struct ir_symbol *kernel,
                        const struct kernel_facts *facts,
                        const struct specialisation *specialisation,
                        struct compiled_kernel *compiled);
void release_compiled_kernel(struct compiled_kernel *compiled);

/* Where the instruction at `address` came from; its line may be 0, for unknown. False if the code
 * there is a routine that the kernel called, after it had set `gang.call_site`. */
bool locate_instruction(const struct compiled_kernel *compiled, uintptr_t address,
                        struct ir_location *location);

/* Code from the cache may name the lines of an earlier state of its module. This gives today's. */
struct ir_location current_location(const struct compiled_kernel *compiled,
                                    struct ir_location location);

/* STAGE_SSA and STAGE_PLAN both end with a plan. The second is what the emitter gets: its math is
 * expanded. */
enum compile_stage { STAGE_SSA, STAGE_LLVM, STAGE_OPTIMISED, STAGE_ASSEMBLY, STAGE_PLAN };

/* A `last_pass` that is not NULL takes the place of the stage: the SSA after that pass. */
bool print_kernel(const struct ir_module *module, const struct ir_symbol *kernel,
                  const struct specialisation *specialisation, enum compile_stage stage,
                  const char *last_pass, FILE *output, struct diagnostic *diagnostic);

struct target_description {
    char cpu[64];
    char features[256]; /* the vector extensions in use, separated by spaces */
    char llvm_version[16];
    char cache[512]; /* its folder and size limit, or "none" */
    uint32_t vector_bits;
};

bool describe_target(struct target_description *description, struct diagnostic *diagnostic);

#endif
