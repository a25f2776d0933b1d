/* Picks the passes that an MLIR file needs, and runs them.
 *
 * Those for kernels follow --gpu-lower-to-xevm-pipeline, which has no room for keeping line numbers. They add
 * xegpu-optimize-block-loads, without which a transposed 16-bit operand is refused. */
#include "launch/mlir/passes.h"
#include "config.h"
#include <stdlib.h>

#define PIPELINE(passes) "--pass-pipeline=builtin.module(" passes ")"
#define GENERIC_FORM "--mlir-print-op-generic", "--mlir-print-local-scope", "--mlir-print-debuginfo"

#define TO_LOOPS "convert-linalg-to-loops,func.func(lower-vector-multi-reduction),convert-vector-to-scf,"
#define PREPARE                                                                                              \
  "gpu-kernel-outlining,cse," TO_LOOPS "xevm-attach-target{O=0},lower-affine,func.func(gpu-async-region),"
#define TO_SUB_GROUPS                                                                                        \
  "gpu.module(xegpu-wg-to-sg-distribute,cse,lower-affine,cse,xegpu-propagate-layout{layout-kind=inst},"      \
  "xegpu-blocking,canonicalize,cse),"
#define LAY_OUT_LANES                                                                                        \
  "gpu.module(xegpu-propagate-layout{layout-kind=lane},xegpu-optimize-block-loads,canonicalize,cse,xegpu-"   \
  "propagate-layout{layout-kind=lane})"
#define TO_LANES "gpu.module(xegpu-subgroup-distribute)"
#define TIDY_LANES "gpu.module(canonicalize,cse,loop-invariant-code-motion,cse,xegpu-vector-linearize),"
/* The C library has the math functions for which LLVM has no intrinsic. */
#define VECTORS_TO_LLVM                                                                                      \
  "convert-vector-to-llvm{enable-amx},convert-math-to-llvm,convert-math-to-libm,convert-vector-to-llvm,"     \
  "convert-to-llvm,reconcile-unrealized-casts,"
#define KERNELS_TO_LLVM                                                                                      \
  "gpu.module(convert-math-to-xevm,convert-xegpu-to-xevm,convert-gpu-to-llvm-spv{use-64bit-index=true},cse," \
  "reconcile-unrealized-casts),"                                                                             \
  "convert-scf-to-cf,expand-strided-metadata,gpu-to-llvm,lower-affine," VECTORS_TO_LLVM                      \
  "gpu.module(canonicalize,cse),ensure-debug-info-scope-on-llvm-func"
#define EMBED_KERNELS "gpu-module-to-binary{format=llvm}"
#define HOST_TO_LLVM                                                                                         \
  TO_LOOPS "expand-strided-metadata,lower-affine,convert-scf-to-cf," VECTORS_TO_LLVM                         \
           "ensure-debug-info-scope-on-llvm-func"

static bool edited(bool had_memory, const char *path, te_error *error) {
  return had_memory || TE_FAIL(error, "%s: out of memory", path);
}

bool te_read_mlir(const char *path, te_mlir *program, te_error *error) {
#ifndef HAVE_MLIR
  return TE_FAIL(error,
                 "%s: this build was made without MLIR; install llvm-22-dev, clang-22 and mlir-22-tools, "
                 "then build tileemu again",
                 path);
#endif
  const char *const arguments[] = {TE_TOOL("mlir-opt"), GENERIC_FORM, "--", path, NULL};
  if (!te_run_tool(arguments, NULL, stderr, path, &program->text, error)) return false;
  return edited(te_mlir_survey(program), path, error);
}

static bool filter(const char *const *arguments, const char *path, te_blob *text, te_error *error) {
  const te_blob input = *text;
  *text = (te_blob){0};
  const bool succeeded = te_run_tool(arguments, &input, stderr, path, text, error);
  free(input.bytes);
  return succeeded;
}

static bool run_passes(const char *pipeline, const char *path, te_blob *text, te_error *error) {
  return filter((const char *[]){TE_TOOL("mlir-opt"), pipeline, GENERIC_FORM, NULL}, path, text, error);
}

static bool distribute_to_lanes(const char *path, te_blob *text, te_error *error) {
  te_words locations = {0};
  const bool distributed = edited(te_mlir_stash_locations(text, &locations), path, error) &&
                           run_passes(PIPELINE(TO_LANES), path, text, error) &&
                           edited(te_mlir_restore_locations(text, &locations), path, error);
  te_words_free(&locations);
  return distributed;
}

static bool lower_kernels(const char *path, te_mlir *program, te_error *error) {
  te_blob *text = &program->text;
  if (program->level == TE_LEVEL_LANE)
    return run_passes(PIPELINE(PREPARE KERNELS_TO_LLVM), path, text, error);
  const char *first = program->level == TE_LEVEL_WORK_GROUP ? PIPELINE(PREPARE TO_SUB_GROUPS LAY_OUT_LANES)
                                                            : PIPELINE(PREPARE LAY_OUT_LANES);
  return run_passes(first, path, text, error) && distribute_to_lanes(path, text, error) &&
         run_passes(PIPELINE(TIDY_LANES KERNELS_TO_LLVM), path, text, error);
}

static bool to_llvm_dialect(const char *path, te_mlir *program, te_error *error) {
  if (!program->has_kernels) return run_passes(PIPELINE(HOST_TO_LLVM), path, &program->text, error);
  return lower_kernels(path, program, error) &&
         edited(te_mlir_keep_local_sizes(&program->text), path, error) &&
         run_passes(PIPELINE(EMBED_KERNELS), path, &program->text, error);
}

bool te_compile_mlir(const char *path, te_mlir *program, te_error *error) {
  return to_llvm_dialect(path, program, error) &&
         filter((const char *[]){TE_TOOL("mlir-translate"), "--mlir-to-llvmir", NULL}, path, &program->text,
                error);
}
