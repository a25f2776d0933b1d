/* What the tile instructions do once they are known to be legal: te_step and plans share it. */
#ifndef TE_CORE_AMX_ROWS_H
#define TE_CORE_AMX_ROWS_H

#include "core/machine.h"
#include <string.h>

static inline void te_copy_rows(const te_machine *machine, uint8_t *to, int64_t to_stride,
                                const uint8_t *from, int64_t from_stride, const te_footprint *shape) {
  enum { HALF = TE_ROW_BYTES / 2 };
  const int64_t rows = shape->rows;
  const uint32_t size = shape->row_bytes;
  if (rows * size == sizeof(te_tile) && machine->kernels.amx_copy) {
    machine->kernels.amx_copy(to, to_stride, from, from_stride);
  } else if (size == TE_ROW_BYTES) {
    _Pragma("GCC unroll 4") for (int64_t r = 0; r < rows; r++)
        memcpy(to + r * to_stride, from + r * from_stride, TE_ROW_BYTES);
  } else if (size >= HALF) { /* two halves that overlap are faster than a call */
    for (int64_t r = 0; r < rows; r++) {
      memcpy(to + r * to_stride, from + r * from_stride, HALF);
      memcpy(to + r * to_stride + size - HALF, from + r * from_stride + size - HALF, HALF);
    }
  } else {
    for (int64_t r = 0; r < rows; r++) memcpy(to + r * to_stride, from + r * from_stride, size);
  }
}

/* A memset becomes a REP STOS that takes several times as long. */
static inline void te_zero_rows(te_machine *machine, uint32_t tile) {
  static const te_row zeros;
  te_copy_rows(machine, (uint8_t *)&machine->state.amx.tiles[tile], TE_ROW_BYTES, zeros.bytes, 0,
               &(te_footprint){.rows = TE_TILE_ROWS, .row_bytes = TE_ROW_BYTES});
  te_amx_forget(&machine->widened[tile]);
}

/* In both, `host` is where the footprint has been mapped, and `first` is the tile's row that it starts at. */
static inline void te_load_rows(te_machine *machine, uint32_t tile, uint32_t first, const te_footprint *rows,
                                const uint8_t *host) {
  te_tile *into = &machine->state.amx.tiles[tile];
  te_amx_forget(&machine->widened[tile]);
  if (rows->rows * rows->row_bytes == sizeof *into && machine->kernels.amx_load)
    machine->kernels.amx_load(into, &machine->widened[tile], host, rows->stride, false);
  else
    te_copy_rows(machine, (uint8_t *)&into->rows[first], TE_ROW_BYTES, host, rows->stride, rows);
}

static inline void te_store_rows(const te_machine *machine, uint32_t tile, uint32_t first,
                                 const te_footprint *rows, uint8_t *host) {
  te_copy_rows(machine, host, rows->stride, (const uint8_t *)&machine->state.amx.tiles[tile].rows[first],
               TE_ROW_BYTES, rows);
}

static inline uint32_t te_amx_macs(const te_amx_product *product) {
  return product->rows * product->columns * product->depth * (te_types[product->a_type].bits == 8 ? 4 : 2);
}

#endif
