/* Keeps a kernel from taking its host down with it: by overrunning a variable through a pointer, recursing
 * without end, calling a stray address, or looping where nobody can stop it. */
#include "kernel/compile/rewrite.h"
#include "kernel/run/hooks.h"

enum {
  PADDING_BYTES = 64, /* after a variable, so that a short overrun does not land in the next */
  DEEPEST_DERIVATION = 64
};

/* Whether the pointer goes anywhere but into accesses that have been checked in line, and into the runtime.
 */
/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static bool escapes(LLVMValueRef pointer, uint32_t depth) {
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (te_derives_pointer(user)) {
      if (depth == DEEPEST_DERIVATION || escapes(user, depth + 1)) return true;
    } else if (LLVMIsAStoreInst(user)) {
      if (LLVMGetOperand(user, 0) == pointer) return true;
    } else if (LLVMIsACallInst(user)) {
      if (!te_ir_calls_host(user) && !LLVMIsAIntrinsicInst(user)) return true;
    } else if (!LLVMIsALoadInst(user) && !LLVMIsAICmpInst(user)) {
      return true;
    }
  }
  return false;
}

/* Returns the function's first record: `first`, if there is one already. */
static LLVMValueRef declare(te_ir *ir, LLVMValueRef first, LLVMValueRef address, LLVMTypeRef type) {
  LLVMValueRef record =
      te_ir_variable(ir, LLVMArrayType2(ir->i8, sizeof(te_private_variable)), alignof(te_private_variable));
  LLVMValueRef size = LLVMConstInt(ir->i64, LLVMABISizeOfType(ir->layout, type), false);
  te_ir_hook(ir, (te_host_fn *)te_item_declares, ir->void_type, 3, (LLVMValueRef[]){record, address, size});
  return first ? first : record;
}

static LLVMValueRef pad(te_ir *ir, LLVMValueRef variable) {
  LLVMTypeRef members[] = {LLVMGetAllocatedType(variable), LLVMArrayType2(ir->i8, PADDING_BYTES)};
  LLVMValueRef padded =
      te_ir_variable(ir, LLVMStructTypeInContext(ir->context, members, 2, false), LLVMGetAlignment(variable));
  LLVMReplaceAllUsesWith(variable, padded);
  return padded;
}

static void declare_variables(te_ir *ir, LLVMValueRef function) {
  LLVMValueRef first = NULL;
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMTypeRef type = te_ir_type_attribute(function, i, "byval");
    if (type) first = declare(ir, first, LLVMGetParam(function, i), type);
  }
  /* What this adds goes to the top or before the builder, and escapes nowhere. */
  for (LLVMValueRef variable = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)); variable;
       variable = LLVMGetNextInstruction(variable))
    if (LLVMIsAAllocaInst(variable) && escapes(variable, 0))
      first = declare(ir, first, pad(ir, variable), LLVMGetAllocatedType(variable));
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); first && block;
       block = LLVMGetNextBasicBlock(block)) {
    if (!LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block))) continue;
    LLVMPositionBuilderBefore(ir->builder, LLVMGetBasicBlockTerminator(block));
    te_ir_hook(ir, (te_host_fn *)te_item_forgets, ir->void_type, 1, &first);
  }
}

static bool check_call(te_ir *ir, LLVMValueRef call, void *context) {
  (void)context;
  if (!te_ir_calls_program(call)) return true;
  LLVMValueRef site = LLVMConstInt(ir->i64, te_ir_site(ir, call), false);
  te_ir_hook(ir, (te_host_fn *)te_item_calls, ir->void_type, 1, &site);
  if (LLVMIsAFunction(LLVMGetCalledValue(call))) return true;
  LLVMValueRef callee = LLVMBuildPtrToInt(ir->builder, LLVMGetCalledValue(call), ir->i64, "");
  LLVMValueRef stray = LLVMConstAllOnes(ir->i1);
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function) && LLVMGlobalGetValueType(function) == LLVMGetCalledFunctionType(call))
      stray = LLVMBuildAnd(
          ir->builder, stray,
          LLVMBuildICmp(ir->builder, LLVMIntNE, callee, LLVMConstPtrToInt(function, ir->i64), ""), "");
  te_ir_hook_if(ir, stray, (te_host_fn *)te_item_traps, 1, &site);
  return true;
}

bool te_contain(te_ir *ir) {
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
       function = LLVMGetNextFunction(function)) {
    if (LLVMIsDeclaration(function)) continue;
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(start)) start = LLVMGetNextInstruction(start);
    LLVMPositionBuilderBefore(ir->builder, start);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    declare_variables(ir, function);
  }
  return te_ir_visit(ir, check_call, NULL);
}

static void tick(te_ir *ir, LLVMValueRef branch) {
  LLVMBuilderRef builder = ir->builder;
  LLVMPositionBuilderBefore(builder, branch);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef counter = te_ir_offset(ir, te_ir_worker(ir), offsetof(te_worker, turns_left));
  LLVMValueRef left =
      LLVMBuildSub(builder, te_ir_load(ir, ir->i64, counter), LLVMConstInt(ir->i64, 1, false), "");
  LLVMValueRef site = LLVMConstInt(ir->i64, te_ir_site(ir, branch), false);
  te_ir_store(ir, left, counter);
  te_ir_hook_if(ir, LLVMBuildICmp(builder, LLVMIntSLT, left, LLVMConstNull(ir->i64), ""),
                (te_host_fn *)te_item_ticks, 1, &site);
}

/* Every loop has a branch to a block that does not lie after it. */
void te_count_turns(te_ir *ir) {
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
       function = LLVMGetNextFunction(function)) {
    te_map seen = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
      LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
      bool goes_back = false;
      ir->exhausted |= !te_map_put(&seen, (uintptr_t)block, (te_map_value){1});
      for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
        goes_back |= te_map_get(&seen, (uintptr_t)LLVMGetSuccessor(branch, i)).number;
      if (goes_back) tick(ir, branch);
    }
    te_map_free(&seen);
  }
}
