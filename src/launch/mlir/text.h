/* Reads and annotates MLIR in its generic form, printed with local scope and locations. That has one
 * operation on each line, with all its types, and neither comments nor aliases. Debian ships no C API for
 * MLIR. */
#ifndef TE_LAUNCH_MLIR_TEXT_H
#define TE_LAUNCH_MLIR_TEXT_H

#include "kernel/source/tool.h"

/* Who an `xegpu` operation speaks for. */
typedef enum te_level {
  TE_LEVEL_AUTO,
  TE_LEVEL_LANE,
  TE_LEVEL_SUB_GROUP,
  TE_LEVEL_WORK_GROUP,
  TE_LEVEL_COUNT
} te_level;

typedef struct te_mlir {
  te_blob text;
  bool has_kernels;
  te_level level;
} te_mlir;

/* Each of these is false when out of memory. */

/* Sets `has_kernels` and `level`, and respells what MLIR 22's passes for Xe cannot take. */
bool te_mlir_survey(te_mlir *program);

/* xegpu-subgroup-distribute gives each operation the location of its function, but copies its attributes. So
 * each xegpu operation is given an attribute before it, which stands for a location kept in `locations`. */
bool te_mlir_stash_locations(te_blob *text, te_words *locations);
bool te_mlir_restore_locations(te_blob *text, const te_words *locations);

/* A work-group attribution has become a pointer parameter, whose size would be lost on the way to LLVM IR.
 * This restates it as the parameter's `byref` type. */
bool te_mlir_keep_local_sizes(te_blob *text);

#endif
