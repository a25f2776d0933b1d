/* Under --check, marks what optimising would hide: the first value of each private variable, and the accesses
 * whose alignment clang may have understated. */
#include "kernel/check/checks.h"
#include "kernel/compile/rewrite.h"

static const char fill_name[] = "te.fill";

static LLVMTypeRef fill_type(const te_ir *ir) {
  return LLVMFunctionType(ir->i8, (LLVMTypeRef[]){ir->i64}, 1, false);
}

/* A variable has no line, but the start of its lifetime has that of the declaration. */
static LLVMValueRef first_user(LLVMValueRef variable) {
  LLVMValueRef first = variable;
  for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
    const unsigned line = LLVMGetDebugLocLine(LLVMGetUser(use));
    if (line && (first == variable || line < LLVMGetDebugLocLine(first))) first = LLVMGetUser(use);
  }
  return first;
}

/* The call has no effect, so it goes where the variable is sure to be written before it is read. An AMX
 * machine's stores could not be undone for a trial. */
LLVMValueRef te_starting_byte(te_ir *ir, LLVMValueRef variable) {
  const te_device *device = ir->device;
  if (!device->check ||
      (device->suppressions && device->suppressions->disabled >> TE_CODE_UNINITIALIZED & 1) ||
      !te_target_has(&te_targets[device->settings.target], TE_FEATURE_XE))
    return LLVMConstNull(ir->i8);
  LLVMValueRef fill = LLVMGetNamedFunction(ir->module, fill_name);
  if (!fill) fill = LLVMAddFunction(ir->module, fill_name, fill_type(ir));
  LLVMValueRef site = LLVMConstInt(ir->i64, te_ir_site(ir, first_user(variable)), false);
  LLVMValueRef call = LLVMBuildCall2(ir->builder, fill_type(ir), fill, &site, 1, "");
  static const char *const attributes[] = {"nounwind", "willreturn", "memory"}; /* of which 0 means none */
  for (size_t i = 0; i < TE_COUNT(attributes); i++)
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, te_ir_attribute(ir, attributes[i]));
  return call;
}

bool te_is_starting_byte(const te_ir *ir, LLVMValueRef instruction) {
  return strcmp(te_ir_callee(instruction), fill_name) == 0 &&
         LLVMGetCalledFunctionType(instruction) == fill_type(ir);
}

static bool ask_for_byte(te_ir *ir, LLVMValueRef call, void *any) {
  if (!te_is_starting_byte(ir, call)) return true;
  LLVMValueRef site = LLVMGetOperand(call, 0);
  LLVMValueRef fill = te_ir_hook(ir, (te_host_fn *)te_item_fills, ir->i32, 1, &site);
  LLVMReplaceAllUsesWith(call, LLVMBuildTrunc(ir->builder, fill, ir->i8, ""));
  LLVMInstructionEraseFromParent(call);
  return *(bool *)any = true;
}

bool te_ask_for_starting_bytes(te_ir *ir) {
  bool any = false;
  te_ir_visit(ir, ask_for_byte, &any);
  return any;
}

static unsigned cast_kind(const te_ir *ir) {
  static const char name[] = "te.cast";
  return LLVMGetMDKindIDInContext(ir->context, name, sizeof name - 1);
}

static uint32_t alignment_of_type(const te_ir *ir, LLVMValueRef access) {
  LLVMValueRef value = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
  const uint64_t size = LLVMStoreSizeOfType(ir->layout, LLVMTypeOf(value));
  return size & (size - 1) || size > TE_MAX_LANE_BYTES ? 1 : (uint32_t)size;
}

/* For `*(local float4 *)&tile[row][0]` clang claims only the array's alignment, exactly as it does if the
 * type is one that may be less aligned. */
void te_note_cast(te_ir *ir, LLVMValueRef access) {
  const bool stores = LLVMIsAStoreInst(access);
  if (!ir->device->check || ir->device->trusts_only_elements || !(stores || LLVMIsALoadInst(access)) ||
      LLVMGetAlignment(access) >= alignment_of_type(ir, access))
    return;
  LLVMValueRef origin = LLVMGetOperand(access, stores);
  while (te_derives_pointer(origin)) origin = LLVMGetOperand(origin, 0);
  if (LLVMIsAConstant(origin))
    LLVMSetMetadata(access, cast_kind(ir),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, NULL, 0)));
}

uint32_t te_cast_mask(const te_ir *ir, LLVMValueRef access) {
  const bool is_noted =
      LLVMGetMetadata(access, cast_kind(ir)) && (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access));
  return is_noted ? alignment_of_type(ir, access) - 1 : 0;
}
