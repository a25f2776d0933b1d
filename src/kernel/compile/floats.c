/* Makes floating-point arithmetic what the module says, whatever LLVM would make of it for this host: it
 * drops the leave to be inexact, and refuses the modes that the host's code would ignore. */
#include "kernel/compile/rewrite.h"
#include "kernel/lower/lower.h"

static LLVMValueRef twin_of_phi(te_ir *ir, LLVMValueRef loose) {
  LLVMValueRef twin = LLVMBuildPhi(ir->builder, LLVMTypeOf(loose), "");
  for (unsigned i = 0; i < LLVMCountIncoming(loose); i++) {
    LLVMValueRef value = LLVMGetIncomingValue(loose, i);
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(loose, i);
    LLVMAddIncoming(twin, &value, &block, 1);
  }
  return twin;
}

static void copy_attributes(te_ir *ir, LLVMValueRef from, LLVMValueRef to, LLVMAttributeIndex index) {
  const unsigned count = LLVMGetCallSiteAttributeCount(from, index);
  LLVMAttributeRef *attributes = calloc(count + 1, sizeof(LLVMAttributeRef));
  ir->exhausted |= !attributes;
  if (!attributes) return;
  LLVMGetCallSiteAttributes(from, index, attributes);
  for (unsigned i = 0; i < count; i++) LLVMAddCallSiteAttribute(to, index, attributes[i]);
  free(attributes);
}

/* The attributes of its arguments say how they are passed. */
static LLVMValueRef twin_of_call(te_ir *ir, LLVMValueRef loose) {
  const unsigned count = LLVMGetNumArgOperands(loose);
  LLVMValueRef *arguments = calloc(count + 1, sizeof(LLVMValueRef));
  ir->exhausted |= !arguments;
  if (!arguments) return NULL;
  for (unsigned i = 0; i < count; i++) arguments[i] = LLVMGetOperand(loose, i);
  LLVMValueRef twin = LLVMBuildCall2(ir->builder, LLVMGetCalledFunctionType(loose), LLVMGetCalledValue(loose),
                                     arguments, count, "");
  free(arguments);
  for (unsigned i = 1; i <= count; i++) copy_attributes(ir, loose, twin, i);
  return twin;
}

/* The same operation without its fast-math flags, which the C API cannot clear. NULL for any other. */
static LLVMValueRef strict_twin(te_ir *ir, LLVMValueRef loose) {
  if (LLVMIsAPHINode(loose)) return twin_of_phi(ir, loose);
  if (LLVMIsACallInst(loose)) return twin_of_call(ir, loose);
  LLVMValueRef x[3] = {0};
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(loose);
  for (unsigned i = 0; i < 3 && i < (unsigned)LLVMGetNumOperands(loose); i++) x[i] = LLVMGetOperand(loose, i);
  if (LLVMIsABinaryOperator(loose)) return LLVMBuildBinOp(ir->builder, opcode, x[0], x[1], "");
  if (LLVMIsACastInst(loose)) return LLVMBuildCast(ir->builder, opcode, x[0], LLVMTypeOf(loose), "");
  if (opcode == LLVMFCmp) return LLVMBuildFCmp(ir->builder, LLVMGetFCmpPredicate(loose), x[0], x[1], "");
  if (opcode == LLVMSelect) return LLVMBuildSelect(ir->builder, x[0], x[1], x[2], "");
  return opcode == LLVMFNeg ? LLVMBuildFNeg(ir->builder, x[0], "") : NULL;
}

/* The rounding that a constrained intrinsic names only tells LLVM what the mode already is. */
static bool asks_for_directed_rounding(LLVMValueRef instruction) {
  const char *name = te_ir_callee(instruction);
  if (!te_skip(&name, "llvm.experimental.constrained.")) return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++) {
    unsigned length = 0;
    const char *text = LLVMGetMDString(LLVMGetOperand(instruction, i), &length);
    char mode[32];
    snprintf(mode, sizeof mode, "%.*s", (int)length, text ? text : "");
    name = mode;
    if (te_skip(&name, "round.")) return strcmp(name, "tonearest") != 0 && strcmp(name, "dynamic") != 0;
  }
  return false;
}

static bool make_strict(te_ir *ir, LLVMValueRef instruction, void *context) {
  (void)context;
  if (asks_for_directed_rounding(instruction))
    return te_ir_fail(ir, instruction,
                      "%s: tileemu rounds only to nearest-even, but in conversions such as convert_half_rtz",
                      te_ir_callee(instruction));
  LLVMValueRef twin = LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction)
                          ? strict_twin(ir, instruction)
                          : NULL;
  if (!twin) return true;
  LLVMReplaceAllUsesWith(instruction, twin);
  LLVMInstructionEraseFromParent(instruction);
  return true;
}

/* The translator keeps each as a node of the kernel, the mode and its operands. Other kernels are gone by
 * now. */
static bool check_mode(te_ir *ir, LLVMValueRef node) {
  static const struct {
    uint32_t number;
    const char *name;
  } modes[] = {{4460, "DenormFlushToZero"},
               {4463, "RoundingModeRTZ"},
               {5620, "RoundingModeRTPINTEL"},
               {5621, "RoundingModeRTNINTEL"},
               {5622, "FloatingPointModeALTINTEL"}};
  if (LLVMGetNumOperands(node) < 2) return true;
  LLVMValueRef kernel = LLVMIsAFunction(LLVMGetOperand(node, 0)),
               mode = LLVMIsAConstantInt(LLVMGetOperand(node, 1));
  for (size_t i = 0; kernel && mode && i < TE_COUNT(modes); i++)
    if (mode == LLVMConstInt(ir->i32, modes[i].number, false))
      return te_ir_fail(
          ir, kernel,
          "the kernel has the execution mode %s, and tileemu rounds only to nearest-even and keeps denormals",
          modes[i].name);
  return true;
}

bool te_make_floats_strict(te_ir *ir) {
  static const char list[] = "spirv.ExecutionMode";
  const unsigned count = LLVMGetNamedMetadataNumOperands(ir->module, list);
  LLVMValueRef *nodes = calloc(count + 1, sizeof(LLVMValueRef));
  if (!nodes) return TE_FAIL(ir->error, "%s: out of memory", ir->path);
  LLVMGetNamedMetadataOperands(ir->module, list, nodes);
  bool is_plain = true;
  for (unsigned i = 0; is_plain && i < count; i++) is_plain = check_mode(ir, nodes[i]);
  free(nodes);
  return is_plain && te_ir_visit(ir, make_strict, NULL);
}
