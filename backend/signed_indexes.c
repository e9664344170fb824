#include "backend/signed_indexes.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <stdbool.h>
#include <string.h>

/* The selector makes an extension of a pair of shifts, too. */
static bool may_be_extended_sum(LLVMValueRef value) {
    if (LLVMIsASExtInst(value) == NULL &&
        (LLVMIsAInstruction(value) == NULL || LLVMGetInstructionOpcode(value) != LLVMAShr))
        return false;
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == 64 &&
           LLVMIsALoadInst(LLVMGetOperand(value, 0)) == NULL;
}

static LLVMValueRef hidden(LLVMBuilderRef builder, LLVMValueRef value) {
    static const char constraints[] = "=r,0";
    LLVMTypeRef type = LLVMTypeOf(value), signature = LLVMFunctionType(type, &type, 1, false);
    LLVMValueRef nothing = LLVMGetInlineAsm(signature, "", 0, constraints, strlen(constraints),
                                            false, false, LLVMInlineAsmDialectATT, false);
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(value));
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(value));
    return LLVMBuildCall2(builder, signature, nothing, &value, 1, "");
}

static void hide_in_block(LLVMBasicBlockRef block, LLVMBuilderRef builder) {
    for (LLVMValueRef sum = LLVMGetFirstInstruction(block); sum != NULL;
         sum = LLVMGetNextInstruction(sum)) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(sum);
        if (opcode != LLVMAdd && opcode != LLVMOr && opcode != LLVMGetElementPtr)
            continue;
        for (int i = 0; i < LLVMGetNumOperands(sum); i++)
            if (may_be_extended_sum(LLVMGetOperand(sum, i)))
                LLVMSetOperand(sum, i, hidden(builder, LLVMGetOperand(sum, i)));
    }
}

void hide_signed_indexes(LLVMModuleRef module, LLVMBuilderRef builder) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function != NULL;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;
             block = LLVMGetNextBasicBlock(block))
            hide_in_block(block, builder);
}
