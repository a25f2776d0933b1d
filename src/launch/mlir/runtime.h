/* The functions that the host half of an MLIR program finds in tileemu. */
#ifndef TE_LAUNCH_MLIR_RUNTIME_H
#define TE_LAUNCH_MLIR_RUNTIME_H

#include "kernel/compile/jit.h"
#include "launch/launch.h"

/* A ranked memref's descriptor. */
typedef struct te_memref {
  uint8_t *allocation, *data;
  int64_t offset;
  int64_t extents[]; /* then as many strides; all in elements */
} te_memref;

/* MLIR's GPU calls, and the allocator. Both lists end in a NULL name. */
extern const te_host_symbol te_runtime_symbols[];

/* Stand-ins for the helpers that Intel's MLIR tests take from a library of their own. */
extern const te_host_symbol te_test_helper_symbols[];

/* Those functions are given no context, so this sets it. They must be called under te_guard. */
void te_runtime_start(te_launch *launch, te_error *error);

/* Returns memory that the program cannot go on without. If it is NULL, the program is stopped. */
void *te_runtime_needs(void *memory);

/* False if a kernel could not be compiled or launched: the error is then set. */
bool te_runtime_end(void);

#endif
