/* The operands of the Xe instructions. */
#ifndef TE_CORE_XE_OP_H
#define TE_CORE_XE_OP_H

#include <stdbool.h>
#include <stdint.h>
#include <tileemu/types.h>

enum { TE_GRF_BYTES = 64, TE_GRF_MAX = 256, TE_SUBGROUP_SIZE = 16 };

typedef struct te_xe_operand {
  uint32_t offset; /* in bytes from the start of r0 */
  tileemu_type type;
} te_xe_operand;

typedef struct te_dpas_operands {
  te_xe_operand d, c, b, a;
  uint32_t depth, rows;
  bool null_c;
} te_dpas_operands;

typedef struct te_surface {
  uint64_t base;
  uint32_t width, height, pitch; /* bytes, rows, bytes */
} te_surface;

typedef struct te_block_shape {
  uint32_t element_bits;
  uint32_t width, height, count; /* elements, rows, blocks side by side */
  bool transform, transpose;
} te_block_shape;

typedef struct te_block_operands {
  te_surface surface;
  te_block_shape shape;
  int32_t x, y; /* elements, rows */
  uint32_t reg; /* the first register; unused by a prefetch */
} te_block_operands;

#endif
