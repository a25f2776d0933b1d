/* MLIR to LLVM IR, by MLIR's own tools. Each GPU module ends up inside it as spir64 bitcode. */
#ifndef TE_LAUNCH_MLIR_PASSES_H
#define TE_LAUNCH_MLIR_PASSES_H

#include "launch/mlir/text.h"

/* Parses and surveys a file. The caller frees the program's text, after a failure too. */
bool te_read_mlir(const char *path, te_mlir *program, te_error *error);

/* Leaves LLVM IR in the program's text. */
bool te_compile_mlir(const char *path, te_mlir *program, te_error *error);

#endif
