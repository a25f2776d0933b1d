/* The AMX instructions, the configuration format and the shape rules. */
#ifndef TE_CORE_AMX_AMX_H
#define TE_CORE_AMX_AMX_H

#include "core/machine.h"

te_execute_fn te_amx_load_config, te_amx_store_config, te_amx_release;
te_execute_fn te_amx_zero, te_amx_load, te_amx_store, te_amx_multiply, te_amx_move_row;

/* Whether a zero, load, store or multiply that the target has can raise nothing but a page fault. */
bool te_amx_is_legal(const te_machine *machine, const te_op *op);

/* Decodes the 64 bytes of LDTILECFG. Returns the #GP that they would raise, if any. */
te_fault te_config_decode(const uint8_t bytes[TE_CONFIG_BYTES], te_tile_config *config);
void te_config_encode(const te_tile_config *config, uint8_t bytes[TE_CONFIG_BYTES]);

/* Sets the configuration as XRSTOR does: an invalid one gives INIT. Tile data inside the new shapes stays. */
void te_amx_restore_config(te_machine *machine, const uint8_t bytes[TE_CONFIG_BYTES]);

static inline uint64_t te_amx_row_address(const te_amx_operands *operands, uint32_t row) {
  const uint64_t address = operands->address + (uint64_t)operands->stride * row;
  return operands->address32 ? (uint32_t)address + operands->segment_base : address;
}

/* All the rows of the tile that a load or store names, whichever of them one step reaches. */
static inline te_footprint te_amx_rows_of(const te_tile_config *config, const te_amx_operands *operands) {
  return (te_footprint){operands->address, operands->stride, config->rows[operands->tile],
                        config->colsb[operands->tile]};
}

typedef struct te_tile_shape {
  uint64_t rows, colsb;
} te_tile_shape;

static inline te_tile_shape te_shape_of(const te_tile_config *config, uint32_t tile) {
  return (te_tile_shape){config->rows[tile], config->colsb[tile]};
}

/* The tile-size rule: at most 16 rows of at most 64 bytes, in whole dwords. */
static inline te_rule te_check_tile_size(te_tile_shape shape) {
  if (shape.rows > TE_TILE_ROWS) return TE_RULE_CONFIG_ROWS;
  if (shape.colsb > TE_ROW_BYTES) return TE_RULE_CONFIG_COLSB;
  return shape.colsb % 4 ? TE_RULE_TILE_WIDTH : TE_RULE_NONE;
}

/* The multiply-shape rule: M, N and K agree between the three tiles. */
static inline te_rule te_check_multiply_shape(te_tile_shape c, te_tile_shape a, te_tile_shape b) {
  if (c.rows != a.rows) return TE_RULE_SHAPE_ROWS;
  if (c.colsb != b.colsb) return TE_RULE_SHAPE_COLUMNS;
  return a.colsb / 4 != b.rows ? TE_RULE_SHAPE_DEPTH : TE_RULE_NONE;
}

/* A register operand as rows of bytes. An operand that the op lacks has kind NONE. */
typedef struct te_amx_register {
  te_amx_operand_kind kind;
  tileemu_type type;
  uint32_t number, offset; /* the offset is into te_state */
  uint32_t rows, row_bytes, pitch;
} te_amx_register;

te_amx_register te_amx_register_of(const te_tile_config *config, const te_op *op, te_role role);

/* The arithmetic of a valid multiply on this machine, for te_amx_element: it has no widened tiles, and its
 * C must not be written. */
te_amx_product te_amx_product_of(const te_machine *machine, const te_op *op);

/* The same for a backend, which writes C. */
te_amx_product te_amx_product_to_run(te_machine *machine, const te_op *op);

#endif
