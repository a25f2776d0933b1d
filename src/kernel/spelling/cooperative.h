/* How a cooperative matrix is shared among the lanes. It is cut into tiles, each an operand of one DPAS, and
 * a lane holds of each tile what that builtin would take from it: units of one element or several. */
#ifndef TE_KERNEL_SPELLING_COOPERATIVE_H
#define TE_KERNEL_SPELLING_COOPERATIVE_H

#include "kernel/compile/ir.h"

typedef struct te_cooperative {
  LLVMTypeRef element;
  te_matrix_use use;
  uint32_t element_bytes, rows, columns;
  uint32_t tile_rows, tile_columns, tiles_down, tiles_across;
  uint32_t packing;               /* the elements in a unit: neighbours in a row of A, or in a column of B */
  uint32_t units_down, row_units; /* the rows of units in the matrix, and the units in a row of a tile */
} te_cooperative;

/* LLVM gives the translator's opaque type the size of a pointer. This is the module's text with types that
 * hold a lane's elements and still say the shape; the caller frees it. `text` stays NULL if there is nothing
 * to change. */
bool te_retype_matrices(const char *path, LLVMModuleRef module, char **text, te_error *error);

/* False unless te_retype_matrices has made this type. Its first member is the lane's elements, with room for
 * a sub-group of 16. They go by row of units, then by tile, then within the unit. */
bool te_cooperative_of(LLVMTypeRef type, te_cooperative *matrix);

/* Whether this is a cooperative matrix that was left opaque, since no DPAS takes its tiles. */
bool te_is_opaque_matrix(LLVMTypeRef type);

#endif
