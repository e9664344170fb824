/* From a scheduled program to LLVM IR, with explicit vectors across a gang's lanes. */
#ifndef HEDDLE_BACKEND_EMIT_EMIT_H
#define HEDDLE_BACKEND_EMIT_EMIT_H

#include <llvm-c/Core.h>

#include "backend/target.h"
#include "ir/program.h"

struct emitted_program {
    bool runs_blocks;      /* the entry is a run_blocks_function, and not a run_gang_function */
    uint32_t local_gangs;  /* that need local memory at once */
    uint32_t team_size;    /* blocks that run together */
    uint32_t gather_count; /* accesses that go lane by lane even with every lane on */
};

/* The name of a kernel or a function in the object. */
const char *emitted_name(struct arena *arena, const struct ir_symbol *symbol);

/* These belong to the caller, who can then free them after a failure too. */
struct emit_builders {
    LLVMBuilderRef body, prelude;
    LLVMDIBuilderRef debug;
};

struct emitted_program emit_program(const struct ir_program *program, const struct target *target,
                                    LLVMModuleRef module, struct emit_builders builders);

#endif
