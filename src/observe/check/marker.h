/* The marker: the value that new memory is filled with, where ordinary stores cannot be seen. Whatever still
 * holds it in a tile was never written, or was copied from memory that was not. */
#ifndef TE_OBSERVE_CHECK_MARKER_H
#define TE_OBSERVE_CHECK_MARKER_H

#include "core/machine.h"

/* It is a quiet NaN as f32, bf16 and f16, so it survives arithmetic and the conversion of f32 to bf16. */
#define TE_MARKER UINT32_C(0xFFE5FFE5)

/* A quick test, without which the two below find nothing. */
bool te_may_hold_marker(const te_tile *tile, uint32_t rows);

/* Each sets a bit for each byte that holds the marker, and returns whether there is one. The first is right
 * for any type; the second also finds single elements, and needs them to be 16-bit floats. */
bool te_find_marked_dwords(const te_tile *tile, uint32_t rows, uint64_t found[TE_TILE_ROWS]);
bool te_find_marked_halves(const te_tile *tile, uint32_t rows, uint64_t found[TE_TILE_ROWS]);

/* The top bit of each byte of a word, side by side. */
static inline uint64_t te_top_bits(uint64_t word) {
  return (word & UINT64_C(0x8080808080808080)) * UINT64_C(0x0002040810204081) >> 56;
}

#endif
