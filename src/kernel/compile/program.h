/* A program: a spir64 module, from which kernels are compiled, and the variables that they share. */
#ifndef TE_KERNEL_COMPILE_PROGRAM_H
#define TE_KERNEL_COMPILE_PROGRAM_H

#include "kernel/compile/jit.h"
#include "kernel/run/device.h"
#include "kernel/source/tool.h"

/* Variables that lie in compiled code. Each is a buffer of the device. */
typedef TE_LIST(te_buffer) te_variables;

/* All zero is empty, and it must not move. It outlives its kernels, and one thread at a time uses it. */
typedef struct te_kernel_program {
  te_device *device;
  te_jit jit;             /* the module as it was read */
  te_jit storage;         /* of the variables, from when the first kernel is compiled */
  te_variables variables; /* those that kernels can write come first, in the module's order */
  bool placed;
} te_kernel_program;

/* Reads bitcode or IR text. `path` must outlive the program, which the caller frees after a failure too. */
bool te_kernel_program_open(te_kernel_program *program, te_device *device, const char *path,
                            const void *bytes, size_t size, te_error *error);
void te_kernel_program_free(te_kernel_program *program);

/* The kernel after `previous`, or the first if that is NULL. NULL after the last. */
LLVMValueRef te_next_kernel(const te_kernel_program *program, LLVMValueRef previous);

/* The size of the variables that kernels can write. */
uint64_t te_program_variable_bytes(const te_kernel_program *program);

/* Joins modules into one, as bitcode. */
bool te_link_modules(const char *path, const te_blob *modules, uint32_t count, FILE *log, te_blob *linked,
                     te_error *error);

#endif
