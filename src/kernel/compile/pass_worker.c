/* Threads the worker through a kernel's functions, so that compiled code holds no pointer to what changes. */
#include "kernel/compile/rewrite.h"
#include <llvm-c/DebugInfo.h>
#include <string.h>

static LLVMTypeRef with_worker(const te_ir *ir, LLVMTypeRef function) {
  LLVMTypeRef parameters[TE_MAX_PARAMETERS + 1];
  const unsigned count = LLVMCountParamTypes(function);
  LLVMGetParamTypes(function, parameters);
  parameters[count] = ir->pointer;
  return LLVMFunctionType(LLVMGetReturnType(function), parameters, count + 1, false);
}

static bool has_room(te_ir *ir, LLVMValueRef user, LLVMTypeRef function) {
  return (LLVMCountParamTypes(function) <= TE_MAX_PARAMETERS && !LLVMIsFunctionVarArg(function)) ||
         te_ir_fail(ir, user, "a function needs a fixed number of parameters, and at most %u",
                    TE_MAX_PARAMETERS);
}

/* Replaces a function or a call, and keeps the attributes that say how its values are passed. */
static void replace(LLVMValueRef to, LLVMValueRef from, unsigned parameters) {
  static const char *const names[] = {"byval", "sret", "align", "signext", "zeroext"};
  const bool is_call = LLVMIsACallInst(from);
  for (size_t i = 0; i < TE_COUNT(names); i++)
    for (unsigned index = LLVMAttributeReturnIndex; index <= parameters; index++) {
      LLVMAttributeRef attribute = (is_call ? LLVMGetCallSiteEnumAttribute : LLVMGetEnumAttributeAtIndex)(
          from, index, LLVMGetEnumAttributeKindForName(names[i], strlen(names[i])));
      if (attribute) (is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index, attribute);
    }
  LLVMReplaceAllUsesWith(from, to);
  (is_call ? LLVMInstructionEraseFromParent : LLVMDeleteFunction)(from);
}

/* Under its own name, a kernel called memcpy or exp would be called in their place. */
static LLVMValueRef extend_function(te_ir *ir, LLVMValueRef old) {
  LLVMValueRef function =
      LLVMAddFunction(ir->module, "te.function", with_worker(ir, LLVMGlobalGetValueType(old)));
  LLVMSetLinkage(function, LLVMGetLinkage(old));
  LLVMSetSubprogram(function, LLVMGetSubprogram(old));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "nounwind"));
  for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old));) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(function, block);
  }
  for (unsigned i = 0; i < LLVMCountParams(old); i++) {
    const char *name = te_ir_name(LLVMGetParam(old, i));
    LLVMSetValueName2(LLVMGetParam(function, i), name, strlen(name));
    LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(function, i));
  }
  replace(function, old, LLVMCountParams(old));
  return function;
}

static bool extend_call(te_ir *ir, LLVMValueRef call, void *context) {
  (void)context;
  if (LLVMIsAInvokeInst(call)) return te_ir_fail(ir, call, "a kernel cannot handle exceptions");
  LLVMValueRef callee = LLVMIsACallInst(call) ? LLVMGetCalledValue(call) : NULL;
  if (!callee || LLVMIsAInlineAsm(callee) || (LLVMIsAFunction(callee) && LLVMIsDeclaration(callee)))
    return true;
  if (!has_room(ir, call, LLVMGetCalledFunctionType(call))) return false;
  LLVMValueRef arguments[TE_MAX_PARAMETERS + 1];
  const unsigned count = LLVMGetNumArgOperands(call);
  for (unsigned i = 0; i < count; i++) arguments[i] = LLVMGetOperand(call, i);
  arguments[count] = te_ir_worker(ir);
  LLVMTypeRef type = with_worker(ir, LLVMGetCalledFunctionType(call));
  replace(LLVMBuildCall2(ir->builder, type, callee, arguments, count + 1, ""), call, count);
  return true;
}

bool te_pass_worker(te_ir *ir, LLVMValueRef *kernel) {
  LLVMValueRef last = LLVMGetLastFunction(ir->module); /* the new ones come after it */
  for (LLVMValueRef old = LLVMGetFirstFunction(ir->module), next = NULL; old; old = next) {
    next = old == last ? NULL : LLVMGetNextFunction(old);
    if (LLVMIsDeclaration(old)) continue;
    if (!has_room(ir, old, LLVMGlobalGetValueType(old))) return false;
    const bool is_kernel = old == *kernel;
    LLVMValueRef function = extend_function(ir, old);
    if (is_kernel) *kernel = function;
  }
  return te_ir_visit(ir, extend_call, NULL);
}
