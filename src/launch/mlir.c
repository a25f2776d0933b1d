/* Picks the passes that an MLIR file needs, and runs them. */
#include "launch/mlir.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has(const char *line, const char *text) {
  return strstr(line, text) != NULL;
}

/* A lane sees a flat piece of a block and one mask bit. A sub-group sees the whole block and a mask of lanes.
 */
static bool speaks_for_sub_group(const char *line) {
  static const char *const operations[] = {"\"xegpu.load_nd\"", "\"xegpu.store_nd\"", "\"xegpu.dpas\"",
                                           "\"xegpu.load\"", "\"xegpu.store\""};
  bool relevant = false;
  for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) relevant |= has(line, operations[i]);
  const char *descriptor = strstr(line, "tensor_desc<");
  char *end = NULL;
  const unsigned long block = descriptor ? strtoul(descriptor + strlen("tensor_desc<"), &end, 10) : 0;
  const bool flat_block = block > 1 && end[0] == 'x' && !strchr("0123456789", end[1]);
  for (const char *at = line; relevant && (at = strstr(at, "vector<"));) {
    const unsigned long size = strtoul(at + strlen("vector<"), &end, 10);
    at = end;
    if (at[0] != 'x') continue;
    if (strchr("0123456789", at[1]) || (size > 1 && strncmp(at, "xi1>", 4) == 0) ||
        (flat_block && size == block))
      return true;
  }
  return false;
}

/* The generic form has one operation on each line, with its types, and neither comments nor aliases. */
bool te_survey_mlir(const char *path, te_mlir_survey *survey, te_error *error) {
  const char *const arguments[] = {"mlir-opt",
                                   "--mlir-print-op-generic",
                                   "--mlir-print-local-scope",
                                   "--mlir-elide-elementsattrs-if-larger=16",
                                   "--",
                                   path,
                                   NULL};
  te_blob text = {0};
  if (!te_run_tool(arguments, NULL, path, &text, error)) return false;
  *survey = (te_mlir_survey){.level = TE_LEVEL_LANE};
  char *rest = NULL;
  for (char *line = strtok_r(text.bytes, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    survey->has_kernels |= has(line, "\"gpu.module\"") || has(line, "\"gpu.launch\"");
    if (has(line, "sg_layout = ")) survey->level = TE_LEVEL_WORK_GROUP;
    if (survey->level == TE_LEVEL_LANE && speaks_for_sub_group(line)) survey->level = TE_LEVEL_SUB_GROUP;
  }
  free(text.bytes);
  return true;
}

/* These follow --gpu-lower-to-xevm-pipeline, which has no room for the pass that keeps line numbers. They add
 * xegpu-optimize-block-loads, without which a transposed 16-bit operand is refused. */
static const char to_sub_groups[] =
    "xegpu-wg-to-sg-distribute,cse,lower-affine,cse,xegpu-propagate-layout{layout-kind=inst},"
    "xegpu-blocking,canonicalize,cse,";
static const char to_lanes[] =
    "xegpu-propagate-layout{layout-kind=lane},xegpu-optimize-block-loads,canonicalize,cse,"
    "xegpu-propagate-layout{layout-kind=lane},xegpu-subgroup-distribute,canonicalize,cse,"
    "loop-invariant-code-motion,cse,xegpu-vector-linearize,";
static const char kernel_pipeline[] = "--pass-pipeline=builtin.module(gpu-kernel-outlining,cse,convert-"
                                      "linalg-to-loops,convert-vector-to-scf,xevm-attach-target{O=0},"
                                      "lower-affine,func.func(gpu-async-region),"
                                      "gpu.module(%s%sconvert-math-to-xevm,convert-xegpu-to-xevm,convert-gpu-"
                                      "to-llvm-spv{use-64bit-index=true},cse,reconcile-unrealized-casts),"
                                      "convert-scf-to-cf,expand-strided-metadata,gpu-to-llvm,lower-affine,"
                                      "convert-vector-to-llvm{enable-amx},convert-to-llvm,"
                                      "reconcile-unrealized-casts,gpu.module(canonicalize,cse),ensure-debug-"
                                      "info-scope-on-llvm-func,gpu-module-to-binary{format=llvm})";
static const char host_pipeline[] = "--pass-pipeline=builtin.module(convert-linalg-to-loops,convert-vector-"
                                    "to-scf,expand-strided-metadata,lower-affine,convert-scf-to-cf,"
                                    "convert-vector-to-llvm{enable-amx},convert-to-llvm,reconcile-unrealized-"
                                    "casts,ensure-debug-info-scope-on-llvm-func)";

bool te_compile_mlir(const char *path, const te_mlir_survey *survey, te_blob *ir, te_error *error) {
  char for_kernels[sizeof kernel_pipeline + sizeof to_sub_groups + sizeof to_lanes];
  snprintf(for_kernels, sizeof for_kernels, kernel_pipeline,
           survey->level >= TE_LEVEL_WORK_GROUP ? to_sub_groups : "",
           survey->level >= TE_LEVEL_SUB_GROUP ? to_lanes : "");
  const char *const lower[] = {
      "mlir-opt", survey->has_kernels ? for_kernels : host_pipeline, "--mlir-print-debuginfo", "--", path,
      NULL};
  const char *const translate[] = {"mlir-translate", "--mlir-to-llvmir", NULL};
  te_blob lowered = {0};
  const bool compiled =
      te_run_tool(lower, NULL, path, &lowered, error) && te_run_tool(translate, &lowered, path, ir, error);
  free(lowered.bytes);
  return compiled;
}
