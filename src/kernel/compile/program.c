/* Reads and links programs. */
#include "kernel/compile/program.h"
#include "kernel/compile/variables.h"
#include "kernel/lower/lower.h"
#include <llvm-c/BitWriter.h>

bool te_kernel_program_open(te_kernel_program *program, te_device *device, const char *path,
                            const void *bytes, size_t size, te_error *error) {
  program->device = device;
  if (!te_jit_read(&program->jit, device->log, path, bytes, size, error)) return false;
  const char *triple = LLVMGetTarget(program->jit.module);
  return !*triple || te_skip(&triple, "spir64") || te_skip(&triple, "spirv64") ||
         TE_FAIL(error, "%s: this is LLVM IR for %s; compile it with --target=spir64", path, triple);
}

void te_kernel_program_free(te_kernel_program *program) {
  te_free_variables(program->device, &program->variables);
  te_jit_free(&program->storage);
  te_jit_free(&program->jit);
  *program = (te_kernel_program){0};
}

LLVMValueRef te_next_kernel(const te_kernel_program *program, LLVMValueRef previous) {
  LLVMValueRef function =
      previous ? LLVMGetNextFunction(previous) : LLVMGetFirstFunction(program->jit.module);
  while (function &&
         (LLVMIsDeclaration(function) || LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv))
    function = LLVMGetNextFunction(function);
  return function;
}

uint64_t te_program_variable_bytes(const te_kernel_program *program) {
  LLVMModuleRef module = program->jit.module;
  uint64_t bytes = 0;
  for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = LLVMGetNextGlobal(variable))
    if (te_is_program_variable(variable))
      bytes += LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(variable));
  return bytes;
}

static bool save(const te_jit *jit, te_blob *bitcode, te_error *error) {
  LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(jit->module);
  te_blob_copy(bitcode, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  return bitcode->bytes || TE_FAIL(error, "%s: out of memory", jit->path);
}

bool te_link_modules(const char *path, const te_blob *modules, uint32_t count, FILE *log, te_blob *linked,
                     te_error *error) {
  te_jit jit;
  bool joined = te_jit_read(&jit, log, path, modules[0].bytes, modules[0].size, error);
  for (uint32_t i = 1; joined && i < count; i++)
    joined = te_jit_link(&jit, modules[i].bytes, modules[i].size, error);
  joined = joined && save(&jit, linked, error);
  te_jit_free(&jit);
  return joined;
}
