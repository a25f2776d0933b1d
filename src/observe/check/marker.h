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
 * for any type, and sets `*lone` if it leaves out a dword that may be data. The second also finds single
 * elements, and needs them to be 16-bit floats. */
bool te_find_marked_dwords(const te_tile *tile, uint32_t rows, uint64_t found[TE_TILE_ROWS], bool *lone);
bool te_find_marked_halves(const te_tile *tile, uint32_t rows, uint64_t found[TE_TILE_ROWS]);

/* The last 1 to 3 bytes of a dword, which look like the marker in each of a factor's first rows or columns.
 */
typedef struct te_marked_tail {
  uint32_t lines, dword;
  uint32_t bytes; /* a bit for each of the four; 0 if there is no such tail */
  bool is_sure;   /* data would hardly look so */
} te_marked_tail;

/* For a factor of bytes, with `count` rows or columns of `depth` dwords. It needs no quick test before it. */
te_marked_tail te_find_marked_tail(const te_tile *tile, bool columns, uint32_t count, uint32_t depth);

/* The top bit of each byte of a word, side by side. */
static inline uint64_t te_top_bits(uint64_t word) {
  return (word & UINT64_C(0x8080808080808080)) * UINT64_C(0x0002040810204081) >> 56;
}

#endif
