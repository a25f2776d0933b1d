/* The operands of the Xe instructions. */
#ifndef TE_CORE_XE_OP_H
#define TE_CORE_XE_OP_H

#include "num/dot.h"

enum { TE_GRF_BYTES = 64, TE_GRF_MAX = 256, TE_SUBGROUP_SIZE = 16, TE_MAX_LANES = 32 };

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

/* Element j of all lanes lies in one run of whole registers, then element j + 1. */
typedef struct te_lanes_shape {
  uint32_t element_bits;
  uint32_t count; /* consecutive elements for each lane */
  uint32_t lanes;
  bool widened; /* each 8- or 16-bit element takes a dword of the registers */
  bool block;   /* one lane and no offsets; the elements lie packed in the registers */
} te_lanes_shape;

/* Gather and scatter. Lane l accesses base + offsets[l], modulo 2^64, if bit l of the mask is set. */
typedef struct te_lanes_operands {
  uint64_t base;
  te_xe_operand offsets; /* in bytes: integers of 16, 32 or 64 bits */
  te_lanes_shape shape;
  uint32_t reg, mask;
  bool local;       /* in shared local memory */
  bool zero_masked; /* a gather zeroes its masked lanes, as MLIR's does */
} te_lanes_operands;

/* A matrix in shared local memory. */
typedef struct te_matrix_layout {
  uint32_t offset; /* in bytes */
  uint32_t rows, columns;
  uint32_t block_rows, block_columns; /* both 0 if it is not blocked */
  bool column_major;
} te_matrix_layout;

/* load_matrix and store_matrix. The registers hold the tile densely, row after row. */
typedef struct te_matrix_operands {
  te_matrix_layout layout;
  uint32_t element_bits;
  uint32_t row, column, height, width; /* the tile */
  uint32_t reg;
  bool block_io; /* height * width consecutive elements from the tile's first, whatever the layout */
} te_matrix_operands;

/* Each operand holds one value or one vector for each lane, densely, lane after lane. */
typedef struct te_dot_operands {
  te_xe_operand d, a, b;
  te_xe_operand c;     /* the accumulator: AccSat forms only */
  uint32_t components; /* 1 for scalars */
  uint32_t lanes;
  bool packed; /* the 4x8 format */
} te_dot_operands;

/* Bytes of the register file. An unused range has size 0. */
typedef struct te_register_range {
  uint32_t offset, size;
} te_register_range;

static inline uint32_t te_registers_for(uint32_t bytes) {
  return (bytes + TE_GRF_BYTES - 1) / TE_GRF_BYTES;
}

/* In bytes: one element, and the run of registers that holds it for all lanes. */
static inline uint32_t te_lanes_unit(const te_lanes_shape *shape) {
  return shape->widened ? 4 : shape->element_bits / 8;
}

static inline uint32_t te_lanes_run(const te_lanes_shape *shape) {
  return te_registers_for(shape->lanes * te_lanes_unit(shape)) * TE_GRF_BYTES;
}

static inline uint32_t te_first_register(te_register_range range) {
  return range.offset / TE_GRF_BYTES;
}

static inline uint32_t te_end_register(te_register_range range) {
  return range.size ? te_registers_for(range.offset + range.size) : 0;
}

static inline bool te_ranges_overlap(te_register_range x, te_register_range y) {
  return x.size && y.size && x.offset < y.offset + y.size && y.offset < x.offset + x.size;
}

/* `read` is C, B, A for DPAS and the dot products; otherwise the data stored, then the lanes' offsets.
 * The ranges include padding and masked lanes. */
typedef struct te_register_use {
  te_register_range written, read[3];
} te_register_use;

/* What an Xe instruction did, beyond what every event says. */
typedef struct te_xe_effects {
  te_register_use registers;
  uint32_t clipped_bytes;  /* of a block, outside its surface */
  uint32_t bank_conflicts; /* extra turns of local memory */
  uint32_t noted_lanes;    /* a bit for each lane that the event's note is about */
} te_xe_effects;

#endif
