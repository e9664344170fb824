/* The CPU that kernels are compiled for. All that the backend knows of particular CPUs is here. */
#ifndef HEDDLE_BACKEND_TARGET_H
#define HEDDLE_BACKEND_TARGET_H

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stdint.h>

struct target {
    char triple[64], cpu[64];
    char features[4096]; /* as LLVM spells them */
    char summary[256];   /* the vector extensions, for people */
    bool is_arm;
    bool is_runnable; /* on this machine */

    uint32_t vector_bits;
    uint32_t least_masked_bits; /* of an element that masked loads and stores exist for; else 128 */
    char leaf_features[4112];   /* for a routine that must keep every register, or empty */
    const char *permute;        /* an intrinsic (words, indexes) on one vector, or NULL */
    /* Two that multiply the 16-bit or 8-bit elements of vectors, and add neighbours; or NULL */
    const char *pair_products, *byte_products;
    /* One that loads a control word, and the word that reads subnormals as zeros; or NULL */
    const char *set_float_mode;
    uint32_t flush_mode;
    const char *drain; /* one that completes stores past the cache, or NULL if a fence does */
    bool can_gather, can_scatter; /* faster than lane by lane */
    bool tears_vectors;           /* of 16 bytes, unless they are loaded and stored as atomics */
    bool reorders_loads;
};

/* The host's CPU, or the one that the settings name. */
const struct target *current_target(void);

LLVMTargetMachineRef create_target_machine(const struct target *target, bool optimises);

/* The C library and compiler routines that LLVM calls where the CPU lacks an instruction. */
struct library_routine {
    const char *name;
    void (*address)(void);
};
extern const struct library_routine library_routines[];
extern const uint32_t library_routine_count;

#endif
