/* The builtins that access memory: vector loads and stores, atomics, group copies, fences and prefetches.
 * Most become LLVM's own instructions, which are then checked like the kernel's. */
#include "kernel/lower/lower.h"
#include "kernel/run/hooks.h"
#include <string.h>

static LLVMValueRef lower_vector_access(te_builtin *call, const char *name, bool stores) {
  te_ir *ir = call->ir;
  const bool padded = te_skip(&name, "a"), of_halves = te_skip(&name, "_half");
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
      LLVMBuildMul(call->builder, index, te_ir_integer(ir, ir->i64, padded && count == 3 ? 4 : count), "");
  pointer = LLVMBuildGEP2(call->builder, te_ir_scalar(stored), pointer, &index, 1, "");
  LLVMValueRef value = stores ? call->arguments[0] : te_ir_load(ir, stored, pointer);
  if (of_halves) value = te_convert_to_float(ir, value, true, stores ? stored : type, rounding);
  return stores ? te_ir_store(ir, value, pointer) : value;
}

/* A worker runs one work-item at a time, so no access needs an order. Between workers it is only atomic. */
static LLVMValueRef update(te_builtin *call, const char *name, LLVMValueRef value) {
  static const struct {
    const char *name;
    LLVMAtomicRMWBinOp floats, signed_integers, unsigned_integers;
  } updates[] = {{"add", LLVMAtomicRMWBinOpFAdd, LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
                 {"sub", LLVMAtomicRMWBinOpFSub, LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
                 {"min", LLVMAtomicRMWBinOpFMin, LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin},
                 {"max", LLVMAtomicRMWBinOpFMax, LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax},
                 {"and", LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd},
                 {"or", LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr},
                 {"xor", LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor},
                 {"xchg", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
                 {"exchange", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg}};
  for (size_t i = 0; i < TE_COUNT(updates); i++) {
    if (strcmp(name, updates[i].name) != 0) continue;
    const LLVMAtomicRMWBinOp operation = te_is_float(LLVMTypeOf(value)) ? updates[i].floats
                                         : te_builtin_signed(call, 0)   ? updates[i].signed_integers
                                                                        : updates[i].unsigned_integers;
    return LLVMBuildAtomicRMW(call->builder, operation, call->arguments[0], value,
                              LLVMAtomicOrderingMonotonic, false);
  }
  return NULL;
}

/* Returns the old bits and whether they were the expected ones. */
static LLVMValueRef compare_and_swap(te_builtin *call, LLVMValueRef expected) {
  LLVMTypeRef bits = LLVMIntTypeInContext(
      call->ir->context, (uint32_t)LLVMSizeOfTypeInBits(call->ir->layout, LLVMTypeOf(expected)));
  return LLVMBuildAtomicCmpXchg(call->builder, call->arguments[0],
                                LLVMBuildBitCast(call->builder, expected, bits, ""),
                                LLVMBuildBitCast(call->builder, call->arguments[2], bits, ""),
                                LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
}

static LLVMValueRef lower_compare_exchange(te_builtin *call) {
  if (call->count < 3 || !te_is_pointer(te_builtin_type(call, 1))) return NULL;
  LLVMValueRef outcome =
      compare_and_swap(call, te_ir_load(call->ir, te_builtin_type(call, 2), call->arguments[1]));
  te_ir_store(call->ir, LLVMBuildExtractValue(call->builder, outcome, 0, ""), call->arguments[1]);
  return LLVMBuildExtractValue(call->builder, outcome, 1, "");
}

static LLVMValueRef lower_atomic(te_builtin *call, const char *rest) {
  te_ir *ir = call->ir;
  if (call->count == 0 || !te_is_pointer(te_builtin_type(call, 0))) return NULL;
  te_skip(&rest, "fetch_");
  const char *suffix = strstr(rest, "_explicit");
  char name[32];
  snprintf(name, sizeof name, "%.*s", (int)(suffix ? (size_t)(suffix - rest) : strlen(rest)), rest);
  LLVMValueRef pointer = call->arguments[0],
               one = te_ir_integer(ir, te_is_integer(call->result) ? call->result : ir->i32, 1);
  if (strcmp(name, "inc") == 0) return update(call, "add", one);
  if (strcmp(name, "dec") == 0) return update(call, "sub", one);
  if (strcmp(name, "flag_clear") == 0) return te_ir_store(ir, LLVMConstNull(ir->i32), pointer);
  if (strcmp(name, "flag_test_and_set") == 0)
    return LLVMBuildIsNotNull(call->builder, update(call, "xchg", te_ir_integer(ir, ir->i32, 1)), "");
  if (strcmp(name, "load") == 0 && call->result != ir->void_type) {
    LLVMValueRef load = te_ir_load(ir, call->result, pointer);
    LLVMSetVolatile(load, true);
    return load;
  }
  if (call->count < 2) return NULL;
  if (strcmp(name, "store") == 0 || strcmp(name, "init") == 0)
    return te_ir_store(ir, call->arguments[1], pointer);
  if (strcmp(name, "cmpxchg") == 0 && call->count == 3)
    return LLVMBuildExtractValue(call->builder, compare_and_swap(call, call->arguments[1]), 0, "");
  if (te_skip(&rest, "compare_exchange_")) return lower_compare_exchange(call);
  return update(call, name, call->arguments[1]);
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
      te_ir_call_site(ir, call->instruction, (te_call_site){.access.kind = TE_ITEM_STORE}),
      LLVMBuildPtrToInt(call->builder, x[0], ir->i64, ""),
      to_local ? size : global_step,
      te_ir_call_site(ir, call->instruction, (te_call_site){.access.kind = TE_ITEM_LOAD}),
      LLVMBuildPtrToInt(call->builder, x[1], ir->i64, ""),
      to_local ? global_step : size,
      x[2],
      size};
  te_ir_hook(ir, (te_host_fn *)te_item_copies, ir->void_type, 8, arguments);
  return x[call->count - 1];
}

LLVMValueRef te_lower_memory(te_builtin *call) {
  static const char *const without_effect[] = {"mem_fence", "read_mem_fence", "write_mem_fence",
                                               "atomic_work_item_fence", "prefetch"};
  for (size_t i = 0; i < TE_COUNT(without_effect) && call->result == call->ir->void_type; i++)
    if (te_builtin_is(call, without_effect[i], call->count)) return call->instruction;
  if (te_builtin_is(call, "async_work_group_copy", 4)) return lower_group_copy(call, false);
  if (te_builtin_is(call, "async_work_group_strided_copy", 5)) return lower_group_copy(call, true);
  const char *name = call->name;
  if (te_skip(&name, "intel_sub_group_block_prefetch") && call->result == call->ir->void_type)
    return call->instruction;
  if (te_skip(&name, "vload")) return lower_vector_access(call, name, false);
  if (te_skip(&name, "vstore")) return lower_vector_access(call, name, true);
  return te_skip(&name, "atomic_") || te_skip(&name, "atom_") ? lower_atomic(call, name) : NULL;
}
