/* Grids: tiles, registers and memory seen as matrices, and the grids that an instruction works on. */
#include "debug/timeline/grid.h"
#include "core/xe/xe.h"
#include <inttypes.h>
#include <string.h>

static uint32_t bits_of(tileemu_type type) {
  return te_types[type].bits;
}

te_grid te_dense_grid(te_space space, uint64_t start, tileemu_type type, uint64_t rows, uint64_t columns) {
  return (te_grid){space, type, start, (columns * bits_of(type) + 7) / 8, rows, columns, 1, 0, 0};
}

te_grid te_tile_grid(const te_tile_config *config, uint32_t tile, tileemu_type type) {
  if (tile >= TE_TILES) return (te_grid){.pack = 1};
  const uint64_t columns = config->colsb[tile] * 8U / bits_of(type);
  te_grid grid = te_dense_grid(TE_SPACE_TILE, TE_TILES_OFFSET + tile * sizeof(te_tile), type,
                               columns ? config->rows[tile] : 0, columns);
  grid.pitch = TE_ROW_BYTES;
  return grid;
}

te_grid te_grid_stored(te_grid grid, tileemu_type type) {
  const uint32_t blocks = grid.block_columns ? (uint32_t)(grid.columns / grid.block_columns) : 1;
  const uint64_t columns = grid.columns / blocks * grid.pack * bits_of(grid.type) / bits_of(type);
  grid.rows = columns ? (grid.rows + grid.pack - 1) / grid.pack : 0;
  grid.columns = columns * blocks;
  if (grid.block_columns) grid.block_columns = (uint32_t)columns;
  grid.pack = 1;
  grid.type = type;
  return grid;
}

te_grid te_grid_unpacked(te_grid stored) {
  if (bits_of(stored.type) >= 32) return stored;
  stored.pack = 32 / bits_of(stored.type);
  if (stored.block_columns % stored.pack) stored.columns = 0;
  stored.columns /= stored.pack;
  stored.block_columns /= stored.pack;
  stored.rows = stored.columns ? stored.rows * stored.pack : 0;
  return stored;
}

/* The offset of an element's stored row, and its index there. */
static uint64_t locate(const te_grid *grid, uint64_t row, uint64_t column, uint64_t *index) {
  uint64_t offset = row / grid->pack * grid->pitch;
  if (grid->block_columns) {
    offset += column / grid->block_columns * grid->block_stride;
    column %= grid->block_columns;
  }
  *index = column * grid->pack + row % grid->pack;
  return offset;
}

uint64_t te_grid_byte(const te_grid *grid, uint64_t row, uint64_t column) {
  uint64_t index;
  const uint64_t offset = locate(grid, row, column, &index);
  return grid->start + offset + index * bits_of(grid->type) / 8;
}

uint64_t te_grid_span(const te_grid *grid) {
  if (!grid->rows) return 0;
  return te_grid_byte(grid, grid->rows - 1, grid->columns - 1) - grid->start + (bits_of(grid->type) + 7) / 8;
}

bool te_grid_find(const te_grid *grid, uint64_t byte, uint64_t *row, uint64_t *column) {
  uint64_t offset = byte - grid->start, first_column = 0;
  if (offset >= te_grid_span(grid)) return false;
  if (grid->block_columns) {
    first_column = offset / grid->block_stride * grid->block_columns;
    offset %= grid->block_stride;
  }
  const uint64_t index = offset % grid->pitch * 8 / bits_of(grid->type);
  *row = offset / grid->pitch * grid->pack + index % grid->pack;
  *column = first_column + index / grid->pack;
  return *row < grid->rows &&
         index / grid->pack < (grid->block_columns ? grid->block_columns : grid->columns);
}

uint64_t te_grid_element(const te_grid *grid, const uint8_t *byte, uint64_t row, uint64_t column) {
  const uint32_t width = bits_of(grid->type);
  uint64_t index = 0;
  if (width < 8) locate(grid, row, column, &index);
  return te_element_get(grid->type, byte, width < 8 ? index % (8 / width) : 0);
}

const char *te_grid_name(const te_grid *grid, const te_guest *guest, char out[TE_GRID_NAME_SIZE]) {
  const te_buffer *buffer = guest ? te_guest_buffer_holding(guest, grid->start, 1) : NULL;
  uint64_t rest = 0;
  if (grid->space == TE_SPACE_TILE) {
    snprintf(out, TE_GRID_NAME_SIZE, "tmm%" PRIu64, (grid->start - TE_TILES_OFFSET) / sizeof(te_tile));
  } else if (grid->space == TE_SPACE_ZMM) {
    snprintf(out, TE_GRID_NAME_SIZE, "zmm%" PRIu64, (grid->start - TE_ZMM_OFFSET) / TE_ROW_BYTES);
  } else if (grid->space == TE_SPACE_REGISTERS) {
    snprintf(out, TE_GRID_NAME_SIZE, "r%" PRIu64, (grid->start - TE_GRF_OFFSET) / TE_GRF_BYTES);
    rest = (grid->start - TE_GRF_OFFSET) % TE_GRF_BYTES;
  } else if (grid->space == TE_SPACE_LOCAL) {
    snprintf(out, TE_GRID_NAME_SIZE, "slm");
    rest = grid->start;
  } else if (buffer) {
    snprintf(out, TE_GRID_NAME_SIZE, "%.26s", buffer->declared.name);
    rest = grid->start - buffer->declared.address;
  } else {
    snprintf(out, TE_GRID_NAME_SIZE, "0x%" PRIx64, grid->start);
  }
  const size_t length = strlen(out);
  if (rest) snprintf(out + length, TE_GRID_NAME_SIZE - length, "+%" PRIu64, rest);
  return out;
}

bool te_contents_copy(const te_contents *contents, te_space space, uint64_t start, void *into,
                      uint32_t size) {
  if (space == TE_SPACE_MEMORY) return te_guest_read(&contents->guest, start, into, size);
  const uint8_t *bytes =
      space == TE_SPACE_LOCAL ? contents->local : (const uint8_t *)&contents->machine->state;
  const uint64_t limit =
      space == TE_SPACE_LOCAL ? te_local_bytes(contents->machine->settings.target) : sizeof(te_state);
  if (!bytes || start > limit || size > limit - start) return false;
  memcpy(into, bytes + start, size);
  return true;
}

bool te_contents_get(const te_contents *contents, const te_grid *grid, uint64_t row, uint64_t column,
                     uint64_t *bits) {
  const uint32_t width = bits_of(grid->type);
  uint8_t bytes[8];
  *bits = 0;
  if (!te_contents_copy(contents, grid->space, te_grid_byte(grid, row, column), bytes, (width + 7) / 8))
    return false;
  *bits = te_grid_element(grid, bytes, row, column);
  return true;
}

tileemu_type te_unsigned_type(uint32_t bits) {
  return bits == 8 ? TILEEMU_U8 : bits == 16 ? TILEEMU_U16 : bits == 32 ? TILEEMU_U32 : TILEEMU_U64;
}

static te_grid registers(te_xe_operand operand, uint64_t rows, uint64_t columns) {
  return te_dense_grid(TE_SPACE_REGISTERS, TE_GRF_OFFSET + operand.offset, operand.type, rows, columns);
}

static te_grid block_grid(const te_block_shape *shape, te_xe_operand image) {
  te_grid grid = shape->transpose ? registers(image, shape->width, shape->height)
                                  : registers(image, shape->height, shape->width * shape->count);
  if (shape->transform) grid.pack = 32 / shape->element_bits;
  const uint64_t stored_rows = (grid.rows + grid.pack - 1) / grid.pack;
  grid.pitch = te_block_bytes(shape) / stored_rows;
  if (shape->count > 1) {
    grid.block_columns = shape->width;
    grid.block_stride = te_block_stride(shape);
  }
  return grid;
}

static te_grid moved_registers(const te_op *op) {
  const te_register_use use = te_xe_register_use(op);
  const te_register_range range = use.written.size ? use.written : use.read[0];
  te_xe_operand image = {range.offset, TILEEMU_U8};
  if (te_ops[op->opcode].form == TE_FORM_BLOCK) {
    image.type = te_unsigned_type(op->block.shape.element_bits);
    return block_grid(&op->block.shape, image);
  }
  if (te_ops[op->opcode].form == TE_FORM_MATRIX) {
    image.type = te_unsigned_type(op->matrix.element_bits);
    return registers(image, op->matrix.height, op->matrix.width);
  }
  const te_lanes_shape *shape = &op->lanes.shape;
  image.type = te_unsigned_type(shape->widened ? 32 : shape->element_bits);
  if (shape->block) return registers(image, 1, shape->count);
  te_grid grid = registers(image, shape->count, shape->lanes);
  grid.pitch = (grid.pitch + TE_GRF_BYTES - 1) / TE_GRF_BYTES * TE_GRF_BYTES;
  return grid;
}

static void xe_operands(const te_op *op, te_operands *operands) {
  if (op->opcode == TILEEMU_OP_DPAS) {
    const te_dpas_operands *dpas = &op->dpas;
    const uint32_t k = te_dpas_k(dpas->b.type, dpas->a.type), pack = 32 / bits_of(dpas->b.type);
    operands->data = registers(dpas->d, dpas->rows, TE_DPAS_COLUMNS);
    if (!dpas->null_c) operands->c = registers(dpas->c, dpas->rows, TE_DPAS_COLUMNS);
    operands->a = registers(dpas->a, dpas->rows, k);
    operands->b = te_grid_unpacked(registers(dpas->b, k / pack, TE_DPAS_COLUMNS * pack));
  } else if (te_ops[op->opcode].form == TE_FORM_DOT) {
    operands->data = registers(op->dot.d, 1, op->dot.lanes);
  } else if (op->opcode != TILEEMU_OP_PREFETCH2D) {
    operands->data = moved_registers(op);
  }
}

static tileemu_type row_move_type(tileemu_opcode opcode) {
  if (opcode == TILEEMU_OP_TILEMOVROW) return TILEEMU_U32;
  if (opcode == TILEEMU_OP_TCVTROWD2PS) return TILEEMU_F32;
  return opcode == TILEEMU_OP_TCVTROWPS2PHH || opcode == TILEEMU_OP_TCVTROWPS2PHL ? TILEEMU_F16
                                                                                  : TILEEMU_BF16;
}

static void amx_operands(const te_tile_config *config, const te_op *op, te_operands *operands) {
  const te_op_info *info = &te_ops[op->opcode];
  if (info->form == TE_FORM_MULTIPLY) {
    operands->c = te_tile_grid(config, op->amx.tile, info->math == TE_MATH_INT8 ? TILEEMU_S32 : TILEEMU_F32);
    operands->a = te_tile_grid(config, op->amx.a, info->a_type);
    operands->b = te_grid_unpacked(te_tile_grid(config, op->amx.b, info->b_type));
    operands->data = operands->c;
  } else if (info->form == TE_FORM_ROW && op->amx.zmm < TE_ZMM_COUNT) {
    const tileemu_type type = row_move_type(op->opcode);
    operands->data = te_dense_grid(TE_SPACE_ZMM, TE_ZMM_OFFSET + op->amx.zmm * sizeof(te_row), type, 1,
                                   TE_ROW_BYTES * 8 / bits_of(type));
  } else if (info->form == TE_FORM_TILE || info->form == TE_FORM_LOAD || info->form == TE_FORM_STORE) {
    operands->data = te_tile_grid(config, op->amx.tile, TILEEMU_U32);
  }
}

te_operands te_operands_of(const te_machine *machine, const te_op *op) {
  const te_grid empty = {.pack = 1};
  te_operands operands = {empty, empty, empty, empty};
  if (!te_target_has(machine->target, te_ops[op->opcode].feature)) return operands;
  if (!te_opcode_is_xe(op->opcode))
    amx_operands(&machine->state.amx.config, op, &operands);
  else if (te_xe_validate(&machine->settings, op).kind == TILEEMU_OK)
    xe_operands(op, &operands);
  return operands;
}
