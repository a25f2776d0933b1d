/* Tells the marker from data that happens to look like it. */
#include "observe/check/marker.h"
#include <string.h>

typedef uint16_t half_vector __attribute__((vector_size(16)));
typedef uint32_t dword_vector __attribute__((vector_size(16)));

enum { HALF = (uint16_t)TE_MARKER };

/* As a row that starts at an odd address has it. */
#define SHIFTED_MARKER (TE_MARKER << 8 | TE_MARKER >> 24)

bool te_may_hold_marker(const te_tile *tile, uint32_t rows) {
  const uint8_t *at = (const uint8_t *)tile, *end = at + rows * TE_ROW_BYTES;
  dword_vector hits = {0}, part;
  for (; at < end; at += TE_ROW_BYTES) {
    _Pragma("GCC unroll 4") for (uint32_t i = 0; i < TE_ROW_BYTES; i += sizeof part) {
      memcpy(&part, at + i, sizeof part);
      hits |= (dword_vector)((half_vector)part == HALF) | (dword_vector)(part == SHIFTED_MARKER);
    }
  }
  return (hits[0] | hits[1] | hits[2] | hits[3]) != 0;
}

/* A bit for each byte of a row that lies in a marked half, or in a marked dword. */
static inline uint64_t marked_bytes(const te_row *row, bool in_halves) {
  uint64_t mask = 0, words[2];
  dword_vector part;
  _Pragma("GCC unroll 4") for (uint32_t at = 0; at < TE_ROW_BYTES; at += sizeof part) {
    memcpy(&part, row->bytes + at, sizeof part);
    part = in_halves ? (dword_vector)((half_vector)part == HALF)
                     : (dword_vector)((part == TE_MARKER) | (part == SHIFTED_MARKER));
    memcpy(words, &part, sizeof words);
    mask |= (te_top_bits(words[0]) | te_top_bits(words[1]) << 8) << at;
  }
  return mask;
}

/* Any dword occurs in integer data now and then, so it takes two neighbours. */
bool te_find_marked_dwords(const te_tile *tile, uint32_t rows, uint64_t found[TE_TILE_ROWS], bool *lone) {
  uint64_t equal[TE_TILE_ROWS + 2] = {0}, any = 0; /* with an empty row above and below */
  for (uint32_t row = 0; row < rows; row++) equal[row + 1] = marked_bytes(&tile->rows[row], false);
  for (uint32_t row = 0; row < rows; row++) {
    const uint64_t own = equal[row + 1];
    any |= found[row] |= own & (own << 4 | own >> 4 | equal[row] | equal[row + 2]);
    *lone |= (own & ~found[row]) != 0;
  }
  return any != 0;
}

/* Only random bits hold this NaN by chance, and those are full of huge values too. */
static bool looks_random(const te_tile *tile, uint32_t rows) {
  enum { HUGE_EXPONENT = 0x6000 };
  const uint8_t *at = (const uint8_t *)tile, *end = at + rows * TE_ROW_BYTES;
  half_vector huge = {0}, part;
  for (; at < end; at += sizeof part) {
    memcpy(&part, at, sizeof part);
    huge |= (half_vector)((part != HALF) & ((part & HUGE_EXPONENT) == HUGE_EXPONENT));
  }
  const dword_vector any = (dword_vector)huge;
  return (any[0] | any[1] | any[2] | any[3]) != 0;
}

bool te_find_marked_halves(const te_tile *tile, uint32_t rows, uint64_t found[TE_TILE_ROWS]) {
  uint64_t any = 0;
  if (looks_random(tile, rows)) return false;
  for (uint32_t row = 0; row < rows; row++) any |= found[row] |= marked_bytes(&tile->rows[row], true);
  return any != 0;
}

static uint32_t dword_at(const te_tile *tile, bool columns, uint32_t line, uint32_t k) {
  return columns ? tile->rows[k].dwords[line] : tile->rows[line].dwords[k];
}

static bool is_empty(uint32_t dword) {
  return dword == 0 || dword == TE_MARKER || dword == SHIFTED_MARKER;
}

/* How many of its last bytes, up to 3, are the marker's. */
static uint32_t marked_end(uint32_t dword) {
  const uint32_t plain = dword ^ TE_MARKER, shifted = dword ^ SHIFTED_MARKER;
  return (uint32_t)__builtin_clz((plain < shifted ? plain : shifted) | 1) / 8;
}

/* Equal rows, as of a batch's padding, make one chance into many. So either they differ, or nothing else in
 * the first is near the marker's bytes. */
static bool is_unlike_data(const te_tile *tile, bool columns, te_marked_tail tail) {
  enum { ENOUGH = 3 };
  uint32_t changes = 0, large = 0;
  for (uint32_t line = 1, k = tail.dword - (tail.dword > 0); line < tail.lines; line++)
    changes += dword_at(tile, columns, line, k) != dword_at(tile, columns, line - 1, k);
  for (uint32_t k = 0; k < tail.dword; k++) {
    const uint32_t dword = dword_at(tile, columns, 0, k);
    large |= dword & dword << 1 & 0x80808080;
  }
  return changes >= ENOUGH || (tail.dword >= 2 * ENOUGH && !large);
}

/* One byte is never sure: it is -1 or 255, as in an alpha channel. */
te_marked_tail te_find_marked_tail(const te_tile *tile, bool columns, uint32_t count, uint32_t depth) {
  te_marked_tail tail = {.dword = depth - 1};
  while (tail.dword && is_empty(dword_at(tile, columns, 0, tail.dword))) tail.dword--;
  uint32_t length = 3, in_all = UINT32_MAX;
  bool is_broken = false; /* by a line with data there, which may be a stale one */
  for (; tail.lines < count; tail.lines++) {
    const uint32_t dword = dword_at(tile, columns, tail.lines, tail.dword), own = marked_end(dword);
    if (is_empty(dword) || (is_broken = own == 0)) break;
    if (own < length) length = own;
    in_all &= dword;
  }
  if (!tail.lines || in_all >> 16 == UINT16_MAX || (is_broken && length < 2)) return tail;
  tail.bytes = 0xF & 0xF0 >> length;
  tail.is_sure = length > 1 && !is_broken && is_unlike_data(tile, columns, tail);
  return tail;
}
