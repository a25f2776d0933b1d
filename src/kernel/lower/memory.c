/* The builtins that access memory: vector loads and stores, group copies and prefetches; and the generic
 * address space. Most become LLVM's own instructions, which are then checked like the kernel's. */
#include "kernel/lower/lower.h"
#include "kernel/run/hooks.h"
#include <string.h>

static LLVMValueRef lower_vector_access(te_builtin *call, const char *name, bool stores) {
  te_ir *ir = call->ir;
  const bool aligned = te_skip(&name, "a"), of_halves = te_skip(&name, "_half");
  te_rounding rounding = TE_ROUND_EVEN;
  uint32_t count = 1;
  te_skip_number(&name, &count);
  if (call->count != 2U + stores || !te_parse_rounding(name, &rounding)) return NULL;
  LLVMValueRef index = call->arguments[stores], pointer = call->arguments[stores + 1];
  LLVMTypeRef type = stores ? te_builtin_type(call, 0) : call->result;
  if (LLVMTypeOf(index) != ir->i64 || !te_is_pointer(LLVMTypeOf(pointer)) ||
      te_ir_components(type) != count || !(te_is_float(type) || (te_is_integer(type) && !of_halves)))
    return NULL;
  LLVMTypeRef stored = of_halves ? te_ir_shaped_like(LLVMHalfTypeInContext(ir->context), type) : type;
  index =
      LLVMBuildMul(call->builder, index, te_ir_integer(ir, ir->i64, aligned && count == 3 ? 4 : count), "");
  pointer = LLVMBuildGEP2(call->builder, te_ir_scalar(stored), pointer, &index, 1, "");
  LLVMValueRef value = call->arguments[0];
  if (stores && of_halves) value = te_convert_to_float(ir, value, true, stored, rounding);
  LLVMValueRef access = stores ? te_ir_store(ir, value, pointer) : te_ir_load(ir, stored, pointer);
  LLVMSetAlignment(access, te_size_of(ir, aligned ? stored : te_ir_scalar(stored)));
  return !stores && of_halves ? LLVMBuildFPCast(call->builder, access, type, "") : access;
}

/* Each work-item copies its share at once, and wait_group_events is a barrier, so an event holds nothing. */
static LLVMValueRef lower_group_copy(te_builtin *call, bool strided) {
  te_ir *ir = call->ir;
  LLVMValueRef *x = call->arguments, size = te_ir_integer(ir, ir->i64, call->element_bytes);
  if (!call->element_bytes || !te_is_pointer(te_builtin_type(call, 0)) ||
      !te_is_pointer(te_builtin_type(call, 1)) || te_builtin_type(call, 2) != ir->i64 ||
      (strided && te_builtin_type(call, 3) != ir->i64))
    return NULL;
  const bool to_local = LLVMGetPointerAddressSpace(te_builtin_type(call, 0)) == TE_ADDRESS_LOCAL;
  LLVMValueRef global_step = strided ? LLVMBuildMul(call->builder, x[3], size, "") : size;
  LLVMValueRef arguments[] = {
      te_ir_call_site(ir, call->instruction,
                      (te_call_site){.access = {TE_ITEM_STORE, .is_group_copy = true}}),
      LLVMBuildPtrToInt(call->builder, x[0], ir->i64, ""),
      to_local ? size : global_step,
      te_ir_call_site(ir, call->instruction, (te_call_site){.access = {TE_ITEM_LOAD, .is_group_copy = true}}),
      LLVMBuildPtrToInt(call->builder, x[1], ir->i64, ""),
      to_local ? global_step : size,
      x[2],
      size};
  te_ir_hook(ir, (te_host_fn *)te_item_copies, ir->void_type, 8, arguments);
  return x[call->count - 1];
}

static bool is_handle(LLVMValueRef value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMTargetExtTypeKind;
}

bool te_drop_handle(te_ir *ir, LLVMValueRef instruction, void *context) {
  (void)ir, (void)context;
  if (is_handle(instruction)) LLVMReplaceAllUsesWith(instruction, LLVMGetUndef(LLVMTypeOf(instruction)));
  if ((is_handle(instruction) && !LLVMIsACallInst(instruction)) ||
      (LLVMIsAStoreInst(instruction) && is_handle(LLVMGetOperand(instruction, 0))))
    LLVMInstructionEraseFromParent(instruction);
  return true;
}

static te_address_space space_of(const te_worker *worker, uint64_t address) {
  if (te_local_find(&worker->dispatch.local_layout, address)) return TE_ADDRESS_LOCAL;
  return address - (uintptr_t)worker->current->stack < worker->stacks.bytes ? TE_ADDRESS_PRIVATE
                                                                            : TE_ADDRESS_GLOBAL;
}

static LLVMValueRef points_to(te_builtin *call, te_address_space space) {
  te_ir *ir = call->ir;
  LLVMValueRef address = LLVMBuildPtrToInt(call->builder, call->arguments[0], ir->i64, "");
  LLVMValueRef found = te_ir_hook(ir, (te_host_fn *)space_of, ir->i32, 1, &address);
  return LLVMBuildICmp(call->builder, LLVMIntEQ, found, te_ir_integer(ir, ir->i32, space), "");
}

/* All address spaces have the same addresses here, so a cast changes nothing. clang puts "__" before
 * to_global. */
static LLVMValueRef lower_generic(te_builtin *call) {
  static const char *const casts[] = {[TE_ADDRESS_PRIVATE] = "to_private",
                                      [TE_ADDRESS_GLOBAL] = "to_global",
                                      [TE_ADDRESS_LOCAL] = "to_local"};
  te_ir *ir = call->ir;
  if (te_builtin_is(call, "get_fence", 1) && call->result == ir->i32)
    return LLVMBuildSelect(call->builder, points_to(call, TE_ADDRESS_LOCAL),
                           te_ir_integer(ir, ir->i32, TE_FENCE_LOCAL),
                           te_ir_integer(ir, ir->i32, TE_FENCE_GLOBAL), "");
  const char *name = call->name;
  te_skip(&name, "__");
  for (size_t i = 0; i < TE_COUNT(casts) && te_is_pointer(call->result); i++)
    if (casts[i] && strcmp(name, casts[i]) == 0)
      return LLVMBuildSelect(call->builder, points_to(call, (te_address_space)i),
                             LLVMBuildPointerCast(call->builder, call->arguments[0], call->result, ""),
                             LLVMConstNull(call->result), "");
  return NULL;
}

LLVMValueRef te_lower_memory(te_builtin *call) {
  if (te_builtin_is(call, "prefetch", 2) && call->result == call->ir->void_type) return call->instruction;
  if (te_builtin_is(call, "async_work_group_copy", 4)) return lower_group_copy(call, false);
  if (te_builtin_is(call, "async_work_group_strided_copy", 5)) return lower_group_copy(call, true);
  const char *name = call->name;
  if (te_skip(&name, "intel_sub_group_block_prefetch") && call->result == call->ir->void_type)
    return call->instruction;
  if (te_skip(&name, "vload")) return lower_vector_access(call, name, false);
  if (te_skip(&name, "vstore")) return lower_vector_access(call, name, true);
  return call->count == 1 && te_is_pointer(te_builtin_type(call, 0)) ? lower_generic(call) : NULL;
}
