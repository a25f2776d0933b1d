/* load_matrix and store_matrix: tiles of a matrix in shared local memory. */
#include "core/xe/step.h"
#include <string.h>

/* Where an element of a matrix lies, counted in elements from its start. */
static uint64_t index_of(const te_matrix_layout *layout, uint64_t row, uint64_t column) {
  if (layout->block_rows == 0)
    return layout->column_major ? column * layout->rows + row : row * layout->columns + column;
  const uint64_t height = layout->block_rows, width = layout->block_columns;
  const uint64_t inner_row = row % height, inner_column = column % width, top = row - inner_row,
                 left = column - inner_column;
  if (layout->column_major) return left * layout->rows + top * width + inner_column * height + inner_row;
  return top * layout->columns + left * height + inner_row * width + inner_column;
}

static uint64_t offset_of(const te_matrix_operands *matrix, uint32_t row, uint32_t column) {
  return matrix->layout.offset +
         index_of(&matrix->layout, (uint64_t)matrix->row + row, (uint64_t)matrix->column + column) *
             (matrix->element_bits / 8);
}

uint64_t te_matrix_element_offset(const te_matrix_operands *matrix, uint32_t index) {
  if (matrix->block_io) return offset_of(matrix, 0, 0) + index * (matrix->element_bits / 8);
  return offset_of(matrix, index / matrix->width, index % matrix->width);
}

static uint32_t blocks_along(uint32_t start, uint32_t size, uint32_t block) {
  return block ? (start % block + size - 1) / block + 1 : 1;
}

uint32_t te_matrix_blocks(const te_matrix_operands *matrix) {
  if (matrix->block_io) return 1;
  return blocks_along(matrix->row, matrix->height, matrix->layout.block_rows) *
         blocks_along(matrix->column, matrix->width, matrix->layout.block_columns);
}

/* The part of a tile that lies in one block of the layout, which makes one footprint. */
typedef struct piece {
  uint32_t row, column, height, width;
} piece;

static uint32_t length_in_block(uint64_t start, uint32_t left, uint32_t block) {
  return block && block - start % block < left ? (uint32_t)(block - start % block) : left;
}

static bool transfer_piece(const te_machine *machine, te_event *event, piece part, uint8_t *tile) {
  const te_matrix_operands *matrix = &event->op->matrix;
  const te_matrix_layout *layout = &matrix->layout;
  const uint32_t bytes = matrix->element_bits / 8, pitch = matrix->width * bytes;
  const uint64_t offset = offset_of(matrix, part.row, part.column);
  uint8_t *const corner = tile + part.row * pitch + part.column * bytes;
  if (!layout->column_major) {
    const te_footprint rows = {
        offset, (int64_t)(layout->block_columns ? layout->block_columns : layout->columns) * bytes,
        part.height, part.width * bytes};
    return te_xe_transfer(machine, event, &rows, 0, corner, pitch);
  }
  const te_footprint columns = {offset,
                                (int64_t)(layout->block_rows ? layout->block_rows : layout->rows) * bytes,
                                part.width, part.height * bytes};
  uint8_t turned[TE_MAX_TILE_ELEMENTS * sizeof(uint64_t)];
  const bool stores = event->access == TE_ACCESS_WRITE;
  if (!stores && !te_xe_transfer(machine, event, &columns, 0, turned, columns.row_bytes)) return false;
  for (uint32_t i = 0; i < part.height * part.width; i++) {
    uint8_t *const in_tile = corner + i % part.height * pitch + i / part.height * bytes, *const in_column =
                                                                                             turned +
                                                                                             i * bytes;
    memcpy(stores ? in_column : in_tile, stores ? in_tile : in_column, bytes);
  }
  return !stores || te_xe_transfer(machine, event, &columns, 0, turned, columns.row_bytes);
}

static bool transfer_tile(const te_machine *machine, te_event *event, uint8_t *tile) {
  const te_matrix_operands *matrix = &event->op->matrix;
  if (matrix->block_io) {
    const te_footprint run = {offset_of(matrix, 0, 0), 0, 1,
                              matrix->height * matrix->width * matrix->element_bits / 8};
    return te_xe_transfer(machine, event, &run, 0, tile, 0);
  }
  for (piece part = {0}; part.row < matrix->height; part.row += part.height) {
    part.height = length_in_block((uint64_t)matrix->row + part.row, matrix->height - part.row,
                                  matrix->layout.block_rows);
    for (part.column = 0; part.column < matrix->width; part.column += part.width) {
      part.width = length_in_block((uint64_t)matrix->column + part.column, matrix->width - part.column,
                                   matrix->layout.block_columns);
      if (!transfer_piece(machine, event, part, tile)) return false;
    }
  }
  return true;
}

/* Each 16 consecutive elements of the registers are one access, a lane for each. */
static uint32_t count_conflicts(const te_matrix_operands *matrix, uint32_t banks) {
  const uint32_t elements = matrix->height * matrix->width;
  uint32_t conflicts = 0;
  for (uint32_t first = 0; first < elements; first += TE_SUBGROUP_SIZE) {
    uint64_t offsets[TE_SUBGROUP_SIZE];
    uint32_t lanes = 0;
    for (; lanes < TE_SUBGROUP_SIZE && first + lanes < elements; lanes++)
      offsets[lanes] = te_matrix_element_offset(matrix, first + lanes);
    conflicts += te_bank_conflicts(offsets, lanes, matrix->element_bits / 8, banks);
  }
  return conflicts;
}

static bool leaves_matrix(const te_matrix_operands *matrix) {
  const te_matrix_layout *layout = &matrix->layout;
  if (matrix->block_io)
    return matrix->row >= layout->rows || matrix->column >= layout->columns ||
           index_of(layout, matrix->row, matrix->column) + matrix->height * matrix->width >
               (uint64_t)layout->rows * layout->columns;
  return (uint64_t)matrix->row + matrix->height > layout->rows ||
         (uint64_t)matrix->column + matrix->width > layout->columns;
}

/* A page fault leaves the registers as they were. */
static bool move_tile(te_machine *machine, te_event *event, te_access access) {
  if (!te_xe_begin(machine, event)) return false;
  const te_matrix_operands *matrix = &event->op->matrix;
  uint8_t *const registers = machine->state.grf + matrix->reg * TE_GRF_BYTES;
  uint8_t loaded[TE_MAX_TILE_ELEMENTS * sizeof(uint64_t)];
  event->access = access;
  event->local = true;
  if (!transfer_tile(machine, event, access == TE_ACCESS_READ ? loaded : registers)) return false;
  if (access == TE_ACCESS_READ) memcpy(registers, loaded, event->bytes);
  if (leaves_matrix(matrix)) event->notes |= TE_NOTE_OUTSIDE_MATRIX;
  event->xe.bank_conflicts = count_conflicts(matrix, te_xe_target_of(machine->settings.target)->local_banks);
  return true;
}

bool te_xe_load_matrix(te_machine *machine, te_event *event) {
  return move_tile(machine, event, TE_ACCESS_READ);
}

bool te_xe_store_matrix(te_machine *machine, te_event *event) {
  return move_tile(machine, event, TE_ACCESS_WRITE);
}
