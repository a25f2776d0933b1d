/* Turns a spir64 kernel into a host function, step by step. */
#include "kernel/compile/compile.h"
#include "kernel/compile/rewrite.h"
#include "kernel/compile/variables.h"
#include "kernel/lower/lower.h"
#include "kernel/spelling/spelling.h"
#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PRIVATE_BYTES = 16 << 20, MOST_ALIGNMENT = 128 };

static const char entry_name[] = "te.entry";

/* Inlining makes each call of a collective a call site of its own, and shows which accesses are private.
 * Nothing here merges or drops an access to memory, so counts and findings follow the source. */
static const char early_passes[] =
    "always-inline,globaldce,function(scalarize-masked-mem-intrin,sroa<preserve-cfg>,instsimplify)";

/* A kernel is mostly calls of the runtime, so the standard pipelines would cost more than they gain. */
static const char late_passes[] =
    "always-inline,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),loop(indvars),loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound>"
    ","
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce,loop-simplify)";

static void define_entry(te_ir *ir, const te_kernel *kernel) {
  LLVMValueRef entry =
      LLVMAddFunction(ir->module, entry_name,
                      LLVMFunctionType(ir->void_type, (LLVMTypeRef[]){ir->pointer, ir->pointer}, 2, false));
  LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, entry, ""));
  LLVMValueRef arguments[TE_MAX_PARAMETERS + 1];
  arguments[kernel->parameter_count] = te_ir_worker(ir);
  for (uint32_t i = 0; i < kernel->parameter_count; i++) {
    LLVMValueRef pointer =
        te_ir_load(ir, ir->pointer, te_ir_offset(ir, LLVMGetParam(entry, 0), i * sizeof(void *)));
    LLVMValueRef parameter = LLVMGetParam(kernel->function, i);
    arguments[i] = te_is_argument_copy(parameter) ? pointer : te_ir_load(ir, LLVMTypeOf(parameter), pointer);
  }
  LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(kernel->function), kernel->function, arguments,
                 kernel->parameter_count + 1, "");
  LLVMBuildRetVoid(ir->builder);
}

/* A function's attributes describe it on the GPU: once it calls the runtime, it is no longer pure. */
static void make_ordinary(te_ir *ir, LLVMValueRef function, bool inlined) {
  const unsigned count = LLVMGetAttributeCountAtIndex(function, LLVMAttributeFunctionIndex);
  LLVMAttributeRef *attributes = calloc(count + 1, sizeof(LLVMAttributeRef));
  ir->exhausted |= !attributes;
  if (!attributes) return;
  LLVMGetAttributesAtIndex(function, LLVMAttributeFunctionIndex, attributes);
  for (unsigned i = 0; i < count; i++) {
    unsigned length = 0;
    const char *key =
        LLVMIsStringAttribute(attributes[i]) ? LLVMGetStringAttributeKind(attributes[i], &length) : NULL;
    if (key)
      LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, length);
    else
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     LLVMGetEnumAttributeKind(attributes[i]));
  }
  free(attributes);
  LLVMSetFunctionCallConv(function, LLVMCCallConv);
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "nounwind"));
  if (inlined)
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "alwaysinline"));
}

static bool place_in_local_memory(te_ir *ir, te_kernel *kernel, LLVMValueRef variable, LLVMTypeRef type) {
  const uint64_t size = LLVMABISizeOfType(ir->layout, type);
  const uint64_t address =
      te_local_add(&kernel->dispatch.local_layout, size, te_variable_origin(ir, variable));
  if (!address)
    return te_kernel_fail(kernel, ir->error,
                          "a local variable of %" PRIu64
                          " bytes, after %u bytes of others, does not fit in the %u of local memory",
                          size, kernel->dispatch.local_layout.bytes, kernel->dispatch.local_layout.capacity);
  LLVMReplaceAllUsesWith(variable,
                         LLVMConstIntToPtr(LLVMConstInt(ir->i64, address, false), LLVMTypeOf(variable)));
  return true;
}

static bool place_local_variables(te_ir *ir, te_kernel *kernel) {
  for (LLVMValueRef variable = LLVMGetFirstGlobal(ir->module); variable;
       variable = LLVMGetNextGlobal(variable)) {
    if (te_is_local(variable) &&
        !place_in_local_memory(ir, kernel, variable, LLVMGlobalGetValueType(variable)))
      return false;
    if (!te_is_local(variable) && LLVMIsDeclaration(variable))
      return te_kernel_fail(kernel, ir->error, "it uses the variable '%s', which is not defined",
                            te_ir_name(variable));
  }
  return true;
}

/* MLIR allocates inside loops, which would use up a fiber's stack. A private variable starts as zero, so that
 * a kernel that reads it too early does the same on every run. */
static bool place_variable(te_ir *ir, te_kernel *kernel, LLVMValueRef variable) {
  LLVMValueRef count = LLVMIsAConstantInt(LLVMGetOperand(variable, 0));
  if (!count) return te_ir_fail(ir, variable, "a variable of a kernel needs a constant size");
  LLVMTypeRef type = LLVMGetAllocatedType(variable);
  if (LLVMConstIntGetZExtValue(count) != 1) type = LLVMArrayType2(type, LLVMConstIntGetZExtValue(count));
  if (te_is_local(variable)) {
    if (!place_in_local_memory(ir, kernel, variable, type)) return false;
  } else {
    LLVMValueRef hoisted = te_ir_variable(ir, type, LLVMGetAlignment(variable));
    LLVMBuildMemSet(ir->builder, hoisted, te_starting_byte(ir, variable),
                    LLVMConstInt(ir->i64, LLVMABISizeOfType(ir->layout, type), false), 1);
    LLVMReplaceAllUsesWith(variable, LLVMBuildPointerCast(ir->builder, hoisted, LLVMTypeOf(variable), ""));
  }
  LLVMInstructionEraseFromParent(variable);
  return true;
}

static bool drop_hints(te_ir *ir, LLVMValueRef instruction, void *context) {
  (void)ir, (void)context;
  const char *name = te_ir_callee(instruction);
  if (te_skip(&name, "llvm.lifetime.") || te_skip(&name, "llvm.assume"))
    LLVMInstructionEraseFromParent(instruction);
  return true;
}

static bool prepare_instruction(te_ir *ir, LLVMValueRef instruction, void *kernel) {
  if (LLVMIsAAllocaInst(instruction)) return place_variable(ir, kernel, instruction);
  if (LLVMIsACallInst(instruction)) LLVMSetInstructionCallConv(instruction, LLVMCCallConv);
  te_note_cast(ir, instruction);
  return true;
}

static bool add_private_bytes(te_ir *ir, LLVMValueRef instruction, void *context) {
  te_kernel *kernel = context;
  if (!LLVMIsAAllocaInst(instruction)) return true;
  kernel->dispatch.private_bytes +=
      LLVMABISizeOfType(ir->layout, LLVMGetAllocatedType(instruction)) + LLVMGetAlignment(instruction);
  return kernel->dispatch.private_bytes <= MAX_PRIVATE_BYTES ||
         te_kernel_fail(kernel, ir->error, "its private variables take more than %u bytes",
                        MAX_PRIVATE_BYTES);
}

/* A structure becomes a private variable, which starts as a copy of the argument. */
static void copy_structures(te_ir *ir, const te_kernel *kernel) {
  LLVMValueRef function = kernel->function;
  LLVMPositionBuilderBefore(ir->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  LLVMSetCurrentDebugLocation2(ir->builder, NULL);
  for (uint32_t i = 0; i < kernel->parameter_count; i++) {
    if (kernel->parameters[i].kind != TE_PARAMETER_STRUCTURE) continue;
    LLVMValueRef parameter = LLVMGetParam(function, i);
    LLVMValueRef copy = te_ir_variable(ir, te_ir_type_attribute(function, i, "byval"), MOST_ALIGNMENT);
    LLVMReplaceAllUsesWith(parameter, copy);
    LLVMBuildMemCpy(ir->builder, copy, 1, parameter, 1,
                    LLVMConstInt(ir->i64, kernel->parameters[i].bytes, false));
    LLVMRemoveEnumAttributeAtIndex(function, i + 1,
                                   LLVMGetEnumAttributeKindForName("byval", strlen("byval")));
    LLVMRemoveEnumAttributeAtIndex(function, i + 1,
                                   LLVMGetEnumAttributeKindForName("align", strlen("align")));
    LLVMSetValueName2(parameter, TE_ARGUMENT_COPY, strlen(TE_ARGUMENT_COPY));
  }
}

static bool rewrite(te_ir *ir, te_kernel *kernel) {
  te_jit *jit = &kernel->jit;
  if (kernel->dispatch.lanes != TE_SUBGROUP_SIZE && kernel->dispatch.lanes != TE_MAX_LANES)
    return te_kernel_fail(kernel, ir->error,
                          "it asks for sub-groups of %u, and %s has only those of 16 and 32",
                          kernel->dispatch.lanes, te_targets[kernel->device->settings.target].name);
  te_take_over_assertions(ir);
  if (!te_share_program_variables(ir, kernel->program) || !te_ir_keep_only(ir, jit, kernel->function))
    return false;
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMGetIntrinsicID(function))
      make_ordinary(ir, function, function != kernel->function && !LLVMIsDeclaration(function));
  if (!place_local_variables(ir, kernel) || !te_make_floats_strict(ir) ||
      !te_ir_visit(ir, prepare_instruction, kernel) || !te_ir_visit(ir, drop_hints, NULL))
    return false;
  copy_structures(ir, kernel);
  if (!te_jit_transform(jit, early_passes, false, ir->error) || !te_pass_worker(ir, &kernel->function) ||
      !te_lower_builtins(ir) || !te_instrument(ir) || !te_ir_visit(ir, add_private_bytes, kernel) ||
      !te_contain(ir))
    return false;
  kernel->dispatch.call_site_count = ir->call_site_count;
  te_export_variables(ir, &kernel->variables);
  LLVMSetCurrentDebugLocation2(ir->builder, NULL);
  define_entry(ir, kernel);
  if (!te_jit_verify(jit, "a builtin is declared with types that it does not have", ir->error) ||
      !te_jit_transform(jit, late_passes, true, ir->error))
    return false;
  /* An array that stays in memory still has its starting bytes, even if an initializer covers them. */
  if (kernel->device->check && !te_jit_transform(jit, "function(dse,adce)", true, ir->error)) return false;
  kernel->dispatch.has_fills = te_ask_for_starting_bytes(ir);
  te_make_bundles(ir);
  te_count_turns(ir);
  LLVMStripModuleDebugInfo(ir->module);
  return !ir->exhausted && te_jit_transform(jit, "always-inline", true, ir->error);
}

bool te_kernel_compile(te_kernel *kernel, te_error *error) {
  te_jit_copy(&kernel->jit, &kernel->program->jit);
  kernel->function = LLVMGetNamedFunction(kernel->jit.module, kernel->name);
  te_ir ir = te_ir_open(&kernel->jit, kernel->device, error);
  ir.function = kernel->title;
  ir.lanes = kernel->dispatch.lanes;
  const bool rewritten = rewrite(&ir, kernel);
  kernel->function = NULL;
  uint64_t entry = 0;
  if (!te_ir_close(&ir) || !rewritten || !te_jit_compile(&kernel->jit, error) ||
      !te_jit_find(&kernel->jit, entry_name, &entry, error))
    return false;
  kernel->dispatch.entry = (te_entry_fn *)(uintptr_t)entry;
  return te_register_variables(&kernel->jit, kernel->device, &kernel->variables, error);
}
