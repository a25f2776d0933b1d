/* Products of bytes with VPDPBUSD, in the layout that AMX and DPAS share, at the width of vectors.h. */
#ifndef TE_NUM_X86_VNNI_H
#define TE_NUM_X86_VNNI_H

#include "num/dpas.h"
#include "num/x86/vectors.h"

/* D = C + A * B. Rows of B, C and D have 64 bytes, and C may be NULL. */
typedef struct byte_product {
  const uint8_t *a, *b, *c;
  uint8_t *d;
  size_t rows, depth, a_pitch; /* the depth is in dwords */
} byte_product;

/* Adds four products to each lane. Of the two factors, only B's has the sign that is named. */
INLINE void add_bytes(dwords sums[PER_ROW], const void *a, const dwords b[PER_ROW], bool b_signed) {
  const uint8_t(*four)[4] = a;
  dwords factor;
#if TE_VECTOR_BYTES == 64
  if (b_signed)
    __asm__ volatile("vpbroadcastd %2, %1\n vpdpbusd %3, %1, %0"
                     : "+v"(sums[0]), "=&v"(factor)
                     : "m"(*four), "v"(b[0]));
  else
    __asm__ volatile("vpdpbusd %1%{1to16%}, %2, %0" : "+v"(sums[0]) : "m"(*four), "v"(b[0]));
#else
  __asm__ volatile("vpbroadcastd %1, %0" : "=x"(factor) : "m"(*four));
  UNROLL for (size_t i = 0; i < PER_ROW; i++) __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums[i]) :
                                                               "x"(b_signed ? factor : b[i]),
                                                               "x"(b_signed ? b[i] : factor));
#endif
}

static const uint32_t top_bits = 0x80808080;

/* With `flipped`, A's bytes are each 0x80 too large, and what that adds to a column is taken off. */
INLINE void byte_block(const byte_product *p, size_t first, size_t height, bool b_signed, bool flipped) {
  dwords sums[TE_TILE_ROWS][PER_ROW], excess[PER_ROW] = {{0}};
  const uint8_t *a = p->a + first * p->a_pitch;
  UNROLL for (size_t i = 0; i < height * PER_ROW; i++) sums[i / PER_ROW][i % PER_ROW] =
      p->c ? ((const dwords *)p->c)[first * PER_ROW + i] : (dwords){0};
  for (size_t k = 0; k < p->depth; k++) {
    dwords b[PER_ROW];
    UNROLL for (size_t i = 0; i < PER_ROW; i++) b[i] = ((const dwords *)p->b)[k * PER_ROW + i];
    if (flipped) add_bytes(excess, &top_bits, b, b_signed);
    UNROLL for (size_t r = 0; r < height; r++) add_bytes(sums[r], a + r * p->a_pitch + 4 * k, b, b_signed);
  }
  UNROLL for (size_t i = 0; i < height * PER_ROW; i++)((dwords *)p->d)[first * PER_ROW + i] =
      sums[i / PER_ROW][i % PER_ROW] - excess[i % PER_ROW];
}

/* VNNI wants one signed and one unsigned factor. Where they are alike, flipping the top bit of A's bytes
 * gives them the other type. */
INLINE void bytes_as(byte_product p, size_t height, bool b_signed, bool alike) {
  te_tile flipped;
  if (alike) {
    const size_t size = p.rows * p.a_pitch, whole = size / TE_VECTOR_BYTES;
    _Pragma("GCC unroll 4") for (size_t i = 0; i < whole; i++)((dwords *)&flipped)[i] =
        ((const dwords *)p.a)[i] ^ top_bits;
    if (size % TE_VECTOR_BYTES)
      ((half_ints *)&flipped)[2 * whole] = ((const half_ints *)p.a)[2 * whole] ^ (int32_t)top_bits;
    p.a = (const uint8_t *)&flipped;
  }
  size_t first = 0;
  for (; first + height <= p.rows; first += height) byte_block(&p, first, height, b_signed, alike);
  for (; first < p.rows; first++) byte_block(&p, first, 1, b_signed, alike);
}

INLINE void multiply_bytes(byte_product p, size_t height, tileemu_type a_type, tileemu_type b_type) {
  if (a_type == TILEEMU_S8 && b_type == TILEEMU_S8)
    bytes_as(p, height, true, true);
  else if (b_type == TILEEMU_S8)
    bytes_as(p, height, true, false);
  else if (a_type == TILEEMU_S8)
    bytes_as(p, height, false, false);
  else
    bytes_as(p, height, false, true);
}

/* Rows outside a tile's shape are zero, so a block may reach into them. */
INLINE void multiply_byte_tiles(const te_amx_product *p) {
  const size_t height = TE_VECTOR_BYTES == 64 ? TE_TILE_ROWS : 4;
  const size_t rows = p->rows <= 2 ? p->rows : (p->rows + height - 1) / height * height;
  uint8_t *c = (uint8_t *)p->c;
  te_amx_settle_factors(p);
  p->wide_a->last_form = p->wide_b->last_form = 0; /* their next loads need no widening */
  multiply_bytes(
      (byte_product){(const uint8_t *)p->a, (const uint8_t *)p->b, c, c, rows, p->depth, TE_ROW_BYTES},
      height, p->a_type, p->b_type);
}

INLINE bool is_of_bytes(const te_dpas_product *p) {
  return te_types[p->a_type].bits == 8 && te_types[p->b_type].bits == 8;
}

INLINE void multiply_byte_registers(const te_dpas_product *p, uint8_t *d) {
  multiply_bytes((byte_product){p->a, p->b, p->c, d, p->rows, TE_DPAS_DEPTH, 4 * TE_DPAS_DEPTH},
                 TE_DPAS_MAX_ROWS / PER_ROW, p->a_type, p->b_type);
}

#endif
