/* MLIR to LLVM IR, by MLIR's own tools. Each GPU module ends up inside it as spir64 bitcode. */
#ifndef TE_LAUNCH_MLIR_H
#define TE_LAUNCH_MLIR_H

#include "launch/tool.h"

/* Who an `xegpu` operation speaks for. */
typedef enum te_level {
  TE_LEVEL_AUTO,
  TE_LEVEL_LANE,
  TE_LEVEL_SUB_GROUP,
  TE_LEVEL_WORK_GROUP,
  TE_LEVEL_COUNT
} te_level;

typedef struct te_mlir_survey {
  bool has_kernels;
  te_level level;
} te_mlir_survey;

bool te_survey_mlir(const char *path, te_mlir_survey *survey, te_error *error);
bool te_compile_mlir(const char *path, const te_mlir_survey *survey, te_blob *ir, te_error *error);

#endif
