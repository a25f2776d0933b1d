/* Atomics and fences. They become LLVM's own, with the order and scope that the kernel asks for. */
#include "kernel/lower/lower.h"
#include <string.h>

/* clang's values of memory_order. */
enum { ORDER_RELAXED = 0, ORDER_ACQUIRE = 2, ORDER_RELEASE = 3, ORDER_ACQ_REL = 4, ORDER_SEQ_CST = 5 };

static bool is_atomic_type(LLVMTypeRef type) {
  tileemu_type element = TILEEMU_U8;
  return type == te_ir_scalar(type) && te_ir_element_type(type, false, &element);
}

static uint64_t constant_or(const te_builtin *call, uint32_t argument, uint64_t otherwise) {
  LLVMValueRef constant = argument < call->count ? LLVMIsAConstantInt(call->arguments[argument]) : NULL;
  return constant && LLVMTypeOf(constant) == call->ir->i32 ? LLVMConstIntGetZExtValue(constant) : otherwise;
}

/* An order that is left out, or is not known until the kernel runs, is the strongest. Of one that the access
 * cannot have, the half that it can have remains. */
static LLVMAtomicOrdering ordering_at(const te_builtin *call, uint32_t argument, bool reads, bool writes) {
  const uint64_t order = constant_or(call, argument, ORDER_SEQ_CST);
  if (order >= ORDER_SEQ_CST) return LLVMAtomicOrderingSequentiallyConsistent;
  const bool acquires = reads && (order == ORDER_ACQUIRE || order == ORDER_ACQ_REL),
             releases = writes && (order == ORDER_RELEASE || order == ORDER_ACQ_REL);
  if (acquires) return releases ? LLVMAtomicOrderingAcquireRelease : LLVMAtomicOrderingAcquire;
  return releases ? LLVMAtomicOrderingRelease : LLVMAtomicOrderingMonotonic;
}

static LLVMValueRef in_scope(te_builtin *call, LLVMValueRef atomic, uint64_t scope) {
  const char *name = scope == TE_MEMORY_SCOPE_WORK_GROUP                                        ? "work_group"
                     : scope == TE_MEMORY_SCOPE_SUB_GROUP || scope == TE_MEMORY_SCOPE_WORK_ITEM ? "sub_group"
                                                                                                : "";
  LLVMSetAtomicSyncScopeID(atomic, LLVMGetSyncScopeID(call->ir->context, name, strlen(name)));
  return atomic;
}

/* `scope` is the number of that argument, which may be left out. */
static LLVMValueRef finish(te_builtin *call, LLVMValueRef atomic, LLVMTypeRef type, uint32_t scope) {
  LLVMSetAlignment(atomic, te_size_of(call->ir, type));
  return in_scope(call, atomic, constant_or(call, scope, TE_MEMORY_SCOPE_DEVICE));
}

/* `order` is the number of that argument here and below, and the scope follows it. */
static LLVMValueRef update(te_builtin *call, const char *name, LLVMValueRef value, uint32_t order) {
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
    LLVMValueRef atomic = LLVMBuildAtomicRMW(call->builder, operation, call->arguments[0], value,
                                             ordering_at(call, order, true, true), false);
    return finish(call, atomic, LLVMTypeOf(value), order + 1);
  }
  return NULL;
}

static LLVMValueRef load(te_builtin *call, uint32_t order) {
  LLVMValueRef atomic = te_ir_load(call->ir, call->result, call->arguments[0]);
  LLVMSetOrdering(atomic, ordering_at(call, order, true, false));
  return finish(call, atomic, call->result, order + 1);
}

static LLVMValueRef store(te_builtin *call, LLVMValueRef value, uint32_t order) {
  LLVMValueRef atomic = te_ir_store(call->ir, value, call->arguments[0]);
  LLVMSetOrdering(atomic, ordering_at(call, order, false, true));
  return finish(call, atomic, LLVMTypeOf(value), order + 1);
}

/* Returns the old bits and whether they were the expected ones. The orders for success and failure follow the
 * new value. */
static LLVMValueRef compare_and_swap(te_builtin *call, LLVMValueRef expected) {
  LLVMValueRef desired = call->arguments[2];
  if (te_is_float(LLVMTypeOf(desired))) desired = te_as_bits(call, desired);
  LLVMValueRef atomic = LLVMBuildAtomicCmpXchg(
      call->builder, call->arguments[0], LLVMBuildBitCast(call->builder, expected, LLVMTypeOf(desired), ""),
      desired, ordering_at(call, 3, true, true), ordering_at(call, 4, true, false), false);
  return finish(call, atomic, LLVMTypeOf(desired), 5);
}

static bool is_private_variable(LLVMValueRef pointer) {
  while (LLVMIsAAddrSpaceCastInst(pointer) || LLVMIsAGetElementPtrInst(pointer))
    pointer = LLVMGetOperand(pointer, 0);
  return LLVMIsAAllocaInst(pointer) != NULL;
}

/* Only a failure writes what it found. Where no other work-item could tell, a success writes it too. */
static LLVMValueRef lower_compare_exchange(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMValueRef place = call->arguments[1];
  if (call->count < 3 || !te_is_pointer(LLVMTypeOf(place)) || !is_atomic_type(te_builtin_type(call, 2)))
    return NULL;
  LLVMTypeRef type = te_builtin_type(call, 2);
  const uint32_t size = te_size_of(ir, type);
  LLVMValueRef expected = te_ir_load(ir, type, place);
  LLVMSetAlignment(expected, size);
  LLVMValueRef outcome = compare_and_swap(call, expected),
               swapped = LLVMBuildExtractValue(call->builder, outcome, 1, "");
  if (!is_private_variable(place)) {
    LLVMValueRef nowhere =
        LLVMBuildPointerCast(call->builder, te_ir_variable(ir, type, size), LLVMTypeOf(place), "");
    place = LLVMBuildSelect(call->builder, swapped, nowhere, place, "");
  }
  LLVMSetAlignment(te_ir_store(ir, LLVMBuildExtractValue(call->builder, outcome, 0, ""), place), size);
  return swapped;
}

/* Those of OpenCL 1.2 are relaxed. They are given that order as arguments, as the explicit ones have it. */
static LLVMValueRef lower_old_atomic(te_builtin *call) {
  const bool steps = te_builtin_is(call, "inc", 1) || te_builtin_is(call, "dec", 1),
             compares = te_builtin_is(call, "cmpxchg", 3);
  if (!is_atomic_type(call->result) || (steps ? !te_is_integer(call->result) : call->count != 2U + compares))
    return NULL;
  if (steps)
    call->arguments[call->count++] = te_ir_integer(call->ir, call->result, call->name[0] == 'i' ? 1 : -1);
  for (uint32_t i = 1; i < call->count; i++)
    if (te_builtin_type(call, i) != call->result) return NULL;
  for (uint32_t i = 0; i <= compares; i++)
    call->arguments[call->count++] = te_ir_integer(call->ir, call->ir->i32, ORDER_RELAXED);
  if (!compares) return update(call, steps ? "add" : call->name, call->arguments[1], 2);
  LLVMValueRef old = LLVMBuildExtractValue(call->builder, compare_and_swap(call, call->arguments[1]), 0, "");
  return LLVMBuildBitCast(call->builder, old, call->result, "");
}

static LLVMValueRef lower_atomic(te_builtin *call) {
  te_ir *ir = call->ir;
  if (call->count == 0 || !te_is_pointer(te_builtin_type(call, 0))) return NULL;
  const char *suffix = strstr(call->name, "_explicit");
  char text[32];
  snprintf(text, sizeof text, "%.*s", (int)(suffix ? (size_t)(suffix - call->name) : strlen(call->name)),
           call->name);
  const char *name = text;
  if (strcmp(name, "flag_clear") == 0) return store(call, LLVMConstNull(ir->i32), 1);
  if (strcmp(name, "flag_test_and_set") == 0)
    return LLVMBuildIsNotNull(call->builder, update(call, "exchange", te_ir_integer(ir, ir->i32, 1), 1), "");
  if (strcmp(name, "load") == 0) return is_atomic_type(call->result) ? load(call, 1) : NULL;
  if (te_skip(&name, "compare_exchange_")) return lower_compare_exchange(call);
  if (call->count < 2 || !is_atomic_type(te_builtin_type(call, 1))) return lower_old_atomic(call);
  LLVMValueRef value = call->arguments[1];
  if (strcmp(name, "store") == 0) return store(call, value, 2);
  if (strcmp(name, "init") == 0) {
    LLVMValueRef plain = te_ir_store(ir, value, call->arguments[0]);
    LLVMSetAlignment(plain, te_size_of(ir, LLVMTypeOf(value)));
    return plain;
  }
  return te_skip(&name, "fetch_") || strcmp(name, "exchange") == 0 ? update(call, name, value, 2)
                                                                   : lower_old_atomic(call);
}

/* A fence without flags, or a relaxed one, orders nothing. */
static LLVMValueRef fence(te_builtin *call, LLVMAtomicOrdering ordering, uint64_t scope) {
  if (call->result != call->ir->void_type) return NULL;
  if (ordering == LLVMAtomicOrderingMonotonic || constant_or(call, 0, TE_FENCE_GLOBAL) == 0)
    return call->instruction;
  LLVMValueRef made = in_scope(call, LLVMBuildFence(call->builder, ordering, false, ""), scope);
  te_ir_set_fence_flags(call->ir, made, (uint32_t)constant_or(call, 0, TE_FENCE_LOCAL | TE_FENCE_GLOBAL));
  return made;
}

/* OpenCL 1's fences have no scope, and its kernels use them between work-groups. */
LLVMValueRef te_lower_atomic(te_builtin *call) {
  if (te_builtin_is(call, "mem_fence", 1))
    return fence(call, LLVMAtomicOrderingAcquireRelease, TE_MEMORY_SCOPE_DEVICE);
  if (te_builtin_is(call, "read_mem_fence", 1))
    return fence(call, LLVMAtomicOrderingAcquire, TE_MEMORY_SCOPE_DEVICE);
  if (te_builtin_is(call, "write_mem_fence", 1))
    return fence(call, LLVMAtomicOrderingRelease, TE_MEMORY_SCOPE_DEVICE);
  if (te_builtin_is(call, "atomic_work_item_fence", 3))
    return fence(call, ordering_at(call, 1, true, true), constant_or(call, 2, TE_MEMORY_SCOPE_DEVICE));
  return te_skip(&call->name, "atomic_") || te_skip(&call->name, "atom_") ? lower_atomic(call) : NULL;
}
