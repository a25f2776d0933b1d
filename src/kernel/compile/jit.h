/* LLVM: reads a module, runs passes on it, and turns it into host code. */
#ifndef TE_KERNEL_COMPILE_JIT_H
#define TE_KERNEL_COMPILE_JIT_H

#include "base/error.h"
#include "kernel/compile/old_llvm.h"
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <stdio.h>

typedef void te_host_fn(void);

typedef struct te_host_symbol {
  const char *name;
  te_host_fn *function;
} te_host_symbol;

/* One module on its way to being code. All zero is empty, and it must not move. */
typedef struct te_jit {
  const char *path; /* the user's file, for messages */
  FILE *log;        /* for what LLVM would print */
  bool refused;     /* some of that was an error */
  bool is_copy;     /* the context and the machine are another's */
  LLVMContextRef context;
  LLVMModuleRef module; /* NULL once it has been compiled */
  LLVMTargetMachineRef machine;
  LLVMOrcLLJITRef engine;
} te_jit;

/* Reads bitcode or text. After a failure, of this or any other function, the caller still frees the jit. */
bool te_jit_read(te_jit *jit, FILE *log, const char *path, const void *bytes, size_t size, te_error *error);

/* Reads another module, and joins it to this one. */
bool te_jit_link(te_jit *jit, const void *bytes, size_t size, te_error *error);

/* `original` must outlive the copy. */
void te_jit_copy(te_jit *copy, const te_jit *original);

/* `what` says what it means if the module is invalid. */
bool te_jit_verify(const te_jit *jit, const char *what, te_error *error);

/* Gives the module the host's triple and data layout. */
void te_jit_retarget(te_jit *jit);

/* `passes` is in the syntax of `opt`. They know the host's costs only if `for_host`. */
bool te_jit_transform(te_jit *jit, const char *passes, bool for_host, te_error *error);

/* Compiles and links a valid module. What the module leaves undefined is looked for in the process. */
bool te_jit_compile(te_jit *jit, te_error *error);

/* The address of a function or variable with external linkage. */
bool te_jit_find(te_jit *jit, const char *name, uint64_t *address, te_error *error);
void te_jit_free(te_jit *jit);

#endif
