/* Constants lie in the code of each kernel that uses them. Program-scope variables are compiled once, as a
 * module without functions, which lets LLVM lay out their initial values. */
#include "kernel/compile/variables.h"
#include "kernel/source/spirv.h"
#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>

bool te_is_program_variable(LLVMValueRef variable) {
  return !LLVMIsDeclaration(variable) && !LLVMIsGlobalConstant(variable) && !te_is_local(variable) &&
         LLVMGetLinkage(variable) != LLVMAppendingLinkage;
}

te_site te_variable_origin(te_ir *ir, LLVMValueRef variable) {
  /* clang puts the kernel's name and a dot before that of a variable in it. */
  const char *name = te_ir_name(variable), *dot = strchr(name, '.');
  return te_device_origin(ir->device, te_ir_site(ir, variable), dot ? dot + 1 : name);
}

static const char *symbol_of(uint64_t index, char out[32]) {
  snprintf(out, 32, "te.variable.%u", (uint32_t)index);
  return out;
}

static void export(te_ir *ir, te_variables *variables, LLVMValueRef variable) {
  char symbol[32];
  symbol_of(variables->count, symbol);
  const te_buffer buffer = {.size = LLVMABISizeOfType(ir->layout, LLVMGlobalGetValueType(variable)),
                            .origin = te_variable_origin(ir, variable),
                            .forbidden = LLVMIsGlobalConstant(variable) ? TE_ACCESS_WRITE : TE_ACCESS_NONE};
  ir->exhausted |= !TE_LIST_ADD(*variables, buffer);
  LLVMSetValueName2(variable, symbol, strlen(symbol));
  LLVMSetLinkage(variable, LLVMExternalLinkage);
  LLVMSetUnnamedAddress(variable, LLVMNoUnnamedAddr);
  LLVMSetGlobalConstant(variable, false);
  LLVMSetThreadLocal(variable, false);
  LLVMSetSection(variable, "");
  LLVMSetComdat(variable, NULL);
}

/* The module's own are internal by now, and call sites are private. */
void te_export_variables(te_ir *ir, te_variables *variables) {
  for (LLVMValueRef variable = LLVMGetFirstGlobal(ir->module); variable;
       variable = LLVMGetNextGlobal(variable))
    if (LLVMGetLinkage(variable) == LLVMInternalLinkage) export(ir, variables, variable);
}

bool te_register_variables(te_jit *jit, te_device *device, te_variables *variables, te_error *error) {
  for (uint64_t i = 0; i < variables->count; i++) {
    te_buffer *buffer = &variables->items[i];
    char symbol[32];
    if (!te_jit_find(jit, symbol_of(i, symbol), &buffer->declared.address, error)) return false;
    buffer->bytes = te_host_pointer(buffer->declared.address);
    if (!te_guest_insert(&device->memory, *buffer)) return TE_FAIL(error, "%s: out of memory", jit->path);
  }
  return true;
}

void te_free_variables(te_device *device, te_variables *variables) {
  for (uint64_t i = 0; i < variables->count; i++) te_device_release(device, variables->items[i].bytes);
  free(variables->items);
  *variables = (te_variables){0};
}

static bool keep_only_variables(te_ir *ir, te_kernel_program *program) {
  te_ir_internalize(ir, NULL);
  for (LLVMValueRef variable = LLVMGetFirstGlobal(ir->module); variable;
       variable = LLVMGetNextGlobal(variable))
    if (te_is_program_variable(variable)) export(ir, &program->variables, variable);
  if (!te_jit_transform(&program->storage, "globaldce", false, ir->error)) return false;
  LLVMValueRef function = LLVMGetFirstFunction(ir->module);
  if (function)
    return te_ir_fail(ir, function, "a program-scope variable cannot hold the address of the function '%s'",
                      te_ir_name(function));
  te_export_variables(ir, &program->variables);
  LLVMStripModuleDebugInfo(ir->module);
  return true;
}

bool te_place_program_variables(te_kernel_program *program, te_error *error) {
  te_jit_copy(&program->storage, &program->jit);
  te_ir ir = te_ir_open(&program->storage, program->device, error);
  const bool kept = keep_only_variables(&ir, program);
  program->placed = te_ir_close(&ir) && kept && te_jit_verify(&program->storage, "invalid LLVM IR", error) &&
                    te_jit_compile(&program->storage, error) &&
                    te_register_variables(&program->storage, program->device, &program->variables, error);
  if (program->placed) return true;
  te_free_variables(program->device, &program->variables);
  te_jit_free(&program->storage);
  return false;
}

bool te_share_program_variables(te_ir *ir, te_kernel_program *program) {
  uint64_t index = 0;
  for (LLVMValueRef variable = LLVMGetFirstGlobal(ir->module); variable;
       variable = LLVMGetNextGlobal(variable)) {
    if (!te_is_program_variable(variable)) continue;
    if (!program->placed && !te_place_program_variables(program, ir->error)) return false;
    LLVMValueRef address = LLVMConstInt(ir->i64, program->variables.items[index++].declared.address, false);
    LLVMReplaceAllUsesWith(variable, LLVMConstIntToPtr(address, LLVMTypeOf(variable)));
  }
  return true;
}

static LLVMValueRef variable_behind(LLVMValueRef pointer) {
  while (LLVMIsAConstantExpr(pointer)) pointer = LLVMGetOperand(pointer, 0);
  return LLVMIsAGlobalVariable(pointer);
}

/* An annotation starts with its variable and its text. */
static LLVMValueRef annotated_with(LLVMModuleRef module, const char *name) {
  const size_t prefix = strlen(TE_HOST_NAME_PREFIX);
  LLVMValueRef holder = LLVMGetNamedGlobal(module, "llvm.global.annotations");
  LLVMValueRef list = holder ? LLVMIsAConstantArray(LLVMGetInitializer(holder)) : NULL;
  for (int i = 0; list && i < LLVMGetNumOperands(list); i++) {
    LLVMValueRef annotation = LLVMIsAConstantStruct(LLVMGetOperand(list, (unsigned)i));
    LLVMValueRef label = annotation && LLVMGetNumOperands(annotation) > 1
                             ? variable_behind(LLVMGetOperand(annotation, 1))
                             : NULL;
    LLVMValueRef bytes = label ? LLVMIsAConstantDataArray(LLVMGetInitializer(label)) : NULL;
    size_t size = 0;
    const char *text = bytes && LLVMIsConstantString(bytes) ? LLVMGetAsString(bytes, &size) : "";
    if (size == prefix + strlen(name) + 1 && memcmp(text, TE_HOST_NAME_PREFIX, prefix) == 0 &&
        memcmp(text + prefix, name, size - prefix) == 0)
      return variable_behind(LLVMGetOperand(annotation, 0));
  }
  return NULL;
}

const te_buffer *te_variable_for_host(const te_kernel_program *program, const char *name) {
  LLVMValueRef wanted = annotated_with(program->jit.module, name);
  const te_buffer *buffer = program->variables.items;
  for (LLVMValueRef variable = LLVMGetFirstGlobal(program->jit.module); variable;
       variable = LLVMGetNextGlobal(variable)) {
    if (!te_is_program_variable(variable)) continue;
    if (variable == wanted) return buffer;
    buffer++;
  }
  return NULL;
}
