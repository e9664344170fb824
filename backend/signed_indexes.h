/* LLVM's instruction selector takes `base + sext(i + 1)` to lie right after `base + sext(i)`, even
 * where `i + 1` wraps, and joins or reorders such accesses. So an index that is extended and added
 * with no scaling is hidden from it, behind an empty piece of assembly. */
#ifndef HEDDLE_BACKEND_SIGNED_INDEXES_H
#define HEDDLE_BACKEND_SIGNED_INDEXES_H

#include <llvm-c/Types.h>

/* Call it last, as it hides them from every pass. */
void hide_signed_indexes(LLVMModuleRef module, LLVMBuilderRef builder);

#endif
