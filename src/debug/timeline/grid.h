/* Grids: tiles, registers and memory seen as matrices. */
#ifndef TE_DEBUG_TIMELINE_GRID_H
#define TE_DEBUG_TIMELINE_GRID_H

#include "trace/replay.h"
#include <stdio.h>

enum { TE_GRID_NAME_SIZE = 48 };

/* With no rows it is empty. */
typedef struct te_grid {
  te_space space;
  tileemu_type type;
  uint64_t start; /* an address; for tiles and registers, an offset into te_state */
  uint64_t pitch; /* bytes from one stored row to the next */
  uint64_t rows, columns;
  uint32_t pack;                        /* rows that share a stored row, as in B's pairs; 1 if none do */
  uint32_t block_columns, block_stride; /* Xe blocks side by side; 0 if there is one */
} te_grid;

static inline bool te_grid_in_state(const te_grid *grid) {
  return !te_space_is_memory(grid->space);
}

/* Of 8, 16, 32 or 64 bits. */
tileemu_type te_unsigned_type(uint32_t bits);

/* A tile in its configured shape. */
te_grid te_tile_grid(const te_tile_config *config, uint32_t tile, tileemu_type type);

/* Dense rows. */
te_grid te_dense_grid(te_space space, uint64_t start, tileemu_type type, uint64_t rows, uint64_t columns);

/* The same bytes as they are stored, in a type that may differ. */
te_grid te_grid_stored(te_grid grid, tileemu_type type);

/* The logical K x N matrix of a stored grid whose dwords each hold consecutive k. */
te_grid te_grid_unpacked(te_grid stored);

/* The byte that an element starts in, on the scale of `start`. */
uint64_t te_grid_byte(const te_grid *grid, uint64_t row, uint64_t column);

/* The bytes from `start` to the end of the last element. */
uint64_t te_grid_span(const te_grid *grid);

/* The first element that has bits in this byte. False if there is none. */
bool te_grid_find(const te_grid *grid, uint64_t byte, uint64_t *row, uint64_t *column);

/* An element's bits, where `byte` points to a copy of its te_grid_byte and what follows. */
uint64_t te_grid_element(const te_grid *grid, const uint8_t *byte, uint64_t row, uint64_t column);

/* "tmm3", "r16", "r16+32", "slm+64", a buffer's name or an address. Returns `out`. */
const char *te_grid_name(const te_grid *grid, const te_guest *guest, char out[TE_GRID_NAME_SIZE]);

/* What one thread can see. It lasts until the replay changes. */
typedef struct te_contents {
  const te_machine *machine;
  te_guest guest;
  const uint8_t *local;
} te_contents;

/* False if the bytes lie outside that space. */
bool te_contents_copy(const te_contents *contents, te_space space, uint64_t start, void *into, uint32_t size);
bool te_contents_get(const te_contents *contents, const te_grid *grid, uint64_t row, uint64_t column,
                     uint64_t *bits);

#endif
