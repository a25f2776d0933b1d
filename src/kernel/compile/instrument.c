/* An access to a private variable is checked in line; any other asks the runtime for its host address. */
#include "kernel/check/checks.h"
#include "kernel/compile/rewrite.h"
#include "kernel/lower/lower.h"
#include "kernel/run/hooks.h"
#include <string.h>

static LLVMValueRef add_offset_of_indices(te_ir *ir, LLVMValueRef offset, LLVMValueRef step) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(step);
  for (int i = 1; i < LLVMGetNumOperands(step); i++) {
    LLVMValueRef index = LLVMGetOperand(step, (unsigned)i), distance = NULL;
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      const unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
      distance = LLVMConstInt(ir->i64, LLVMOffsetOfElement(ir->layout, type, member), false);
      type = LLVMStructGetTypeAtIndex(type, member);
    } else {
      if (i > 1) type = LLVMGetElementType(type);
      distance = LLVMBuildMul(ir->builder, LLVMBuildIntCast2(ir->builder, index, ir->i64, true, ""),
                              LLVMConstInt(ir->i64, LLVMABISizeOfType(ir->layout, type), false), "");
    }
    offset = LLVMBuildAdd(ir->builder, offset, distance, "");
  }
  return offset;
}

/* The offset is summed from the indices. Subtracting addresses would keep the variable out of registers. */
static void check_private(te_ir *ir, LLVMValueRef instruction, te_access_form form, LLVMValueRef pointer,
                          LLVMValueRef size) {
  LLVMBuilderRef builder = ir->builder;
  LLVMValueRef offset = LLVMConstNull(ir->i64);
  for (; te_derives_pointer(pointer); pointer = LLVMGetOperand(pointer, 0))
    if (LLVMIsAGetElementPtrInst(pointer)) offset = add_offset_of_indices(ir, offset, pointer);
  LLVMValueRef room =
      LLVMConstInt(ir->i64, LLVMABISizeOfType(ir->layout, LLVMGetAllocatedType(pointer)), false);
  LLVMValueRef outside =
      LLVMBuildOr(builder, LLVMBuildICmp(builder, LLVMIntUGT, size, room, ""),
                  LLVMBuildICmp(builder, LLVMIntUGT, offset, LLVMBuildSub(builder, room, size, ""), ""), "");
  LLVMValueRef mask = LLVMConstInt(ir->i64, form.alignment_mask, false);
  LLVMValueRef misaligned = ir->device->check && form.alignment_mask
                                ? LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, offset, mask, ""), "")
                                : LLVMConstNull(ir->i1);
  if (LLVMIsNull(outside) && LLVMIsNull(misaligned)) return;
  LLVMValueRef arguments[] = {te_ir_call_site(ir, instruction, (te_call_site){.access = form}), offset, size,
                              room};
  te_ir_hook_if(ir, outside, (te_host_fn *)te_item_overruns, 4, arguments);
  te_ir_hook_if(ir, misaligned, (te_host_fn *)te_item_misaligns, 4, arguments);
}

static void check_access(te_ir *ir, LLVMValueRef instruction, unsigned operand, te_access_form form,
                         LLVMValueRef size) {
  LLVMValueRef pointer = LLVMGetOperand(instruction, operand), origin = pointer;
  while (te_derives_pointer(origin)) origin = LLVMGetOperand(origin, 0);
  if (te_is_argument_copy(origin)) return;
  if (LLVMIsAAllocaInst(origin)) {
    check_private(ir, instruction, form, pointer, size);
    return;
  }
  LLVMValueRef arguments[] = {te_ir_call_site(ir, instruction, (te_call_site){.access = form}),
                              LLVMBuildPtrToInt(ir->builder, pointer, ir->i64, ""), size};
  LLVMSetOperand(instruction, operand,
                 te_ir_hook(ir, (te_host_fn *)te_item_accesses, LLVMTypeOf(pointer), 3, arguments));
}

static bool has_scope(const te_ir *ir, LLVMValueRef atomic, const char *name) {
  return LLVMGetAtomicSyncScopeID(atomic) == LLVMGetSyncScopeID(ir->context, name, strlen(name));
}

/* Khronos's translator makes OpenCL 1's atomics relaxed and gives them the work-group's scope, though they
 * have the device's. */
static bool may_be_old_atomic(const te_ir *ir, LLVMValueRef atomic, LLVMAtomicOrdering ordering) {
  enum { OPENCL_C = 3, FIELDS = 2 };
  static const char name[] = "spirv.Source";
  LLVMValueRef source, fields[FIELDS];
  if (ordering != LLVMAtomicOrderingMonotonic ||
      !(LLVMIsAAtomicRMWInst(atomic) || LLVMIsAAtomicCmpXchgInst(atomic)) ||
      LLVMGetNamedMetadataNumOperands(ir->module, name) != 1)
    return false;
  LLVMGetNamedMetadataOperands(ir->module, name, &source);
  if (LLVMGetMDNodeNumOperands(source) != FIELDS) return false;
  LLVMGetMDNodeOperands(source, fields);
  return fields[0] == LLVMConstInt(ir->i32, OPENCL_C, false);
}

static te_reach reach_of(const te_ir *ir, LLVMValueRef atomic, LLVMAtomicOrdering ordering) {
  if (has_scope(ir, atomic, "sub_group")) return TE_REACH_SUB_GROUP;
  return has_scope(ir, atomic, "work_group") && !may_be_old_atomic(ir, atomic, ordering) ? TE_REACH_GROUP
                                                                                         : TE_REACH_DEVICE;
}

static te_access_form ordering_of(const te_ir *ir, LLVMValueRef atomic) {
  const LLVMAtomicOrdering ordering =
      LLVMIsAAtomicCmpXchgInst(atomic) ? LLVMGetCmpXchgSuccessOrdering(atomic) : LLVMGetOrdering(atomic);
  const bool is_both = ordering >= LLVMAtomicOrderingAcquireRelease;
  return (te_access_form){.reach = reach_of(ir, atomic, ordering),
                          .is_atomic = true,
                          .acquires = is_both || ordering == LLVMAtomicOrderingAcquire,
                          .releases = is_both || ordering == LLVMAtomicOrderingRelease};
}

static void check_value_access(te_ir *ir, LLVMValueRef instruction, unsigned operand, te_item_access kind,
                               LLVMValueRef value) {
  te_access_form form = LLVMIsAtomic(instruction) ? ordering_of(ir, instruction) : (te_access_form){0};
  LLVMTypeRef type = LLVMTypeOf(value);
  form.kind = kind;
  form.idle = te_idle_parts_noted(ir, instruction);
  form.polls = kind != TE_ITEM_STORE && (form.is_atomic || LLVMGetVolatile(instruction));
  form.alignment_mask = LLVMGetAlignment(instruction) - 1;
  form.cast_mask = te_cast_mask(ir, instruction);
  if (ir->device->trusts_only_elements)
    form.alignment_mask &= LLVMABIAlignmentOfType(ir->layout, te_ir_scalar(type)) - 1;
  check_access(ir, instruction, operand, form,
               LLVMConstInt(ir->i64, LLVMStoreSizeOfType(ir->layout, type), false));
  /* The claimed alignment may not hold, and the host must not rely on it. */
  if (!form.is_atomic) LLVMSetAlignment(instruction, 1);
}

static void check_bulk_operand(te_ir *ir, LLVMValueRef call, unsigned operand, te_access_form form) {
  const unsigned align = LLVMGetEnumAttributeKindForName("align", strlen("align"));
  LLVMAttributeRef claim = LLVMGetCallSiteEnumAttribute(call, operand + 1, align);
  if (claim && !ir->device->trusts_only_elements)
    form.alignment_mask = (uint32_t)LLVMGetEnumAttributeValue(claim) - 1;
  check_access(ir, call, operand, form,
               LLVMBuildIntCast2(ir->builder, LLVMGetOperand(call, 2), ir->i64, false, ""));
  LLVMRemoveCallSiteEnumAttribute(call, operand + 1, align);
}

static void check_bulk_access(te_ir *ir, LLVMValueRef call, bool has_source) {
  if (has_source)
    check_bulk_operand(ir, call, 1, (te_access_form){.kind = TE_ITEM_LOAD, .idle.padding = true});
  check_bulk_operand(ir, call, 0, (te_access_form){.kind = TE_ITEM_STORE});
}

static void note_fence(te_ir *ir, LLVMValueRef fence) {
  const te_access_form form = ordering_of(ir, fence);
  te_ir_hook(ir, (te_host_fn *)te_item_fences, ir->void_type, 2,
             (LLVMValueRef[]){te_ir_constant(ir, &form, sizeof form), te_ir_fence_flags(ir, fence)});
}

static void replace(LLVMValueRef instruction, LLVMValueRef value) {
  LLVMReplaceAllUsesWith(instruction, value);
  LLVMInstructionEraseFromParent(instruction);
}

static void call_trap(te_ir *ir, LLVMValueRef instruction) {
  LLVMValueRef site = LLVMConstInt(ir->i64, te_ir_site(ir, instruction), false);
  te_ir_hook(ir, (te_host_fn *)te_item_traps, ir->void_type, 1, &site);
}

static void instrument_intrinsic(te_ir *ir, LLVMValueRef call) {
  const char *name = te_ir_callee(call);
  if (te_skip(&name, "llvm.memcpy.") || te_skip(&name, "llvm.memmove.")) {
    check_bulk_access(ir, call, true);
  } else if (te_skip(&name, "llvm.memset.")) {
    check_bulk_access(ir, call, false);
  } else if (te_skip(&name, "llvm.trap") || te_skip(&name, "llvm.debugtrap")) {
    call_trap(ir, call);
  } else if (te_skip(&name, "llvm.fmuladd.")) {
    /* Left to itself it fuses on some hosts only. */
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)};
    replace(call, te_ir_intrinsic(ir, "llvm.fma", 3, operands));
  }
}

/* OpenCL gives a division by zero, or one that overflows, some value and no exception. */
static void tame_division(te_ir *ir, LLVMValueRef division, bool is_signed) {
  LLVMBuilderRef builder = ir->builder;
  LLVMValueRef divisor = LLVMGetOperand(division, 1), traps = LLVMBuildIsNull(builder, divisor, "");
  LLVMTypeRef type = LLVMTypeOf(divisor);
  LLVMValueRef one = te_ir_integer(ir, type, 1);
  if (is_signed) {
    LLVMValueRef least =
        LLVMBuildShl(builder, one, te_ir_integer(ir, type, LLVMGetIntTypeWidth(te_ir_scalar(type)) - 1), "");
    LLVMValueRef overflows =
        LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetOperand(division, 0), least, ""),
                     LLVMBuildICmp(builder, LLVMIntEQ, divisor, LLVMConstAllOnes(type), ""), "");
    traps = LLVMBuildOr(builder, traps, overflows, "");
  }
  LLVMSetOperand(division, 1, LLVMBuildSelect(builder, traps, one, divisor, ""));
}

static bool instrument(te_ir *ir, LLVMValueRef instruction, void *context) {
  (void)context;
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  switch (opcode) {
  case LLVMLoad:
    check_value_access(ir, instruction, 0, TE_ITEM_LOAD, instruction);
    break;
  case LLVMStore:
    check_value_access(ir, instruction, 1, TE_ITEM_STORE, LLVMGetOperand(instruction, 0));
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    check_value_access(ir, instruction, 0, TE_ITEM_ATOMIC, LLVMGetOperand(instruction, 1));
    break;
  case LLVMFence:
    if (ir->device->check) note_fence(ir, instruction);
    break;
  case LLVMCall:
    instrument_intrinsic(ir, instruction);
    break;
  case LLVMUnreachable:
    call_trap(ir, instruction);
    break;
  case LLVMSDiv:
  case LLVMSRem:
    tame_division(ir, instruction, true);
    break;
  case LLVMUDiv:
  case LLVMURem:
    tame_division(ir, instruction, false);
    break;
  case LLVMFPToSI:
  case LLVMFPToUI:
    replace(instruction, te_convert_to_integer(ir, LLVMGetOperand(instruction, 0), LLVMTypeOf(instruction),
                                               opcode == LLVMFPToSI));
    break;
  default:
    break;
  }
  return true;
}

bool te_instrument(te_ir *ir) {
  return te_note_idle_parts(ir) && te_ir_visit(ir, instrument, NULL);
}
