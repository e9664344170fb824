/* Each object gets a JIT of its own, so that two versions of a kernel can both bear its name. */
#include "backend/loader.h"

#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <stddef.h>

#include "backend/target.h"

enum { MOST_LIBRARY_ROUTINES = 32 };

bool llvm_succeeded(LLVMErrorRef error, struct diagnostic *diagnostic) {
    if (error == NULL)
        return true;
    char *message = LLVMGetErrorMessage(error);
    diagnose(diagnostic, DIAGNOSTIC_INTERNAL, "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

/* ORC's default layer is invisible to gdb. */
static LLVMOrcObjectLayerRef create_layer(void *unused, LLVMOrcExecutionSessionRef session,
                                          const char *triple) {
    (void)unused;
    (void)triple;
    LLVMOrcObjectLayerRef layer =
        LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
    LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer,
                                                            LLVMCreateGDBRegistrationListener());
    return layer;
}

static LLVMErrorRef define_library_routines(LLVMOrcLLJITRef jit) {
    LLVMOrcCSymbolMapPair symbols[MOST_LIBRARY_ROUTINES];
    for (uint32_t i = 0; i < library_routine_count; i++)
        symbols[i] = (LLVMOrcCSymbolMapPair){
            LLVMOrcLLJITMangleAndIntern(jit, library_routines[i].name),
            {(uintptr_t)library_routines[i].address, {LLVMJITSymbolGenericFlagsExported, 0}}};
    return LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit),
                                 LLVMOrcAbsoluteSymbols(symbols, library_routine_count));
}

struct loaded_code *load_object(LLVMMemoryBufferRef object, const char *entry, uintptr_t *address,
                                struct diagnostic *diagnostic) {
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_layer, NULL);
    LLVMOrcLLJITRef jit = NULL;
    LLVMOrcExecutorAddress found = 0;
    if (!llvm_succeeded(LLVMOrcCreateLLJIT(&jit, builder), diagnostic) ||
        !llvm_succeeded(define_library_routines(jit), diagnostic))
        LLVMDisposeMemoryBuffer(object);
    else if (llvm_succeeded(
                 LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), object),
                 diagnostic))
        llvm_succeeded(LLVMOrcLLJITLookup(jit, &found, entry), diagnostic);
    *address = found;
    if (found != 0)
        return (struct loaded_code *)jit;
    unload_object((struct loaded_code *)jit);
    return NULL;
}

void unload_object(struct loaded_code *code) {
    LLVMErrorRef error = code != NULL ? LLVMOrcDisposeLLJIT((LLVMOrcLLJITRef)code) : NULL;
    if (error != NULL)
        LLVMConsumeError(error);
}
