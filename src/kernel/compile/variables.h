/* Gives a module's variables their memory: local, constant and program-scope ones. */
#ifndef TE_KERNEL_COMPILE_VARIABLES_H
#define TE_KERNEL_COMPILE_VARIABLES_H

#include "kernel/compile/ir.h"
#include "kernel/compile/program.h"

static inline bool te_is_local(LLVMValueRef pointer) {
  return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == TE_ADDRESS_LOCAL;
}

/* Whether one kernel can leave a value in it for the next. */
bool te_is_program_variable(LLVMValueRef variable);

/* The `origin` of its buffer. */
te_site te_variable_origin(te_ir *ir, LLVMValueRef variable);

/* Gives the variables of a program that is not yet `placed` their memory. */
bool te_place_program_variables(te_kernel_program *program, te_error *error);

/* The one of a placed program that its SPIR-V lets the host reach by that name, or NULL. */
const te_buffer *te_variable_for_host(const te_kernel_program *program, const char *name);

/* Makes a copy of the program's module use the program's variables, which it places the first time. */
bool te_share_program_variables(te_ir *ir, te_kernel_program *program);

/* The variables that a module keeps become buffers: call the first before it is compiled, and the second
 * after. */
void te_export_variables(te_ir *ir, te_variables *variables);
bool te_register_variables(te_jit *jit, te_device *device, te_variables *variables, te_error *error);
void te_free_variables(te_device *device, te_variables *variables);

#endif
