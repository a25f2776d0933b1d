/* Grids: tiles, registers and memory seen as matrices. */
#include "debug/timeline/grid.h"
#include <inttypes.h>
#include <string.h>

static uint32_t bits_of(tileemu_type type) {
  return te_types[type].bits;
}

te_grid te_dense_grid(te_space space, uint64_t start, tileemu_type type, uint64_t rows, uint64_t columns) {
  return (te_grid){space, type, start, (columns * bits_of(type) + 7) / 8, rows, columns, 1, 0, 0};
}

te_grid te_tile_grid(const te_tile_config *config, uint32_t tile, tileemu_type type) {
  const te_grid bytes = {TE_SPACE_TILE,
                         TILEEMU_U8,
                         TE_TILES_OFFSET + tile * sizeof(te_tile),
                         TE_ROW_BYTES,
                         config->rows[tile],
                         config->colsb[tile],
                         1,
                         0,
                         0};
  return te_grid_stored(bytes, type);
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
