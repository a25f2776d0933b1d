/* The AMX multiplies on AVX-512 with VNNI: a tile row is one vector. */
#include "num/amx_fast.h"
#include "num/backend.h"

#if defined(__x86_64__)
#define TE_VECTOR_BYTES 64
#include "num/x86/amx_fp8.h"
#include "num/x86/vnni.h"

enum { BLOCK_ROWS = 8 };

/* A widened tile keeps the two floats of a dword side by side, so that one broadcast feeds the even and the
 * odd chain. Of every four dwords, half[0] has the first two and half[1] the others. */
typedef enum form {
  FORM_NONE,
  FORM_BF16 = TE_FIRST_AVX512_FORM,
  FORM_F16,
  FORM_F16_CONJUGATE,
  FORM_F16_SWAPPED,
  /* For VDPBF16PS, which takes two steps of one chain, the high word's first. A dword then holds the elements
   * of k + 1 and k. Row r of A is in half[0]; rows k and k + 1 of B are in row k / 2 of both halves. */
  FORM_DOT_A,
  FORM_DOT_B
} form;

INLINE __m512i load(const te_row *row) {
  return _mm512_load_si512(row);
}

/* `previous` is the row before. */
INLINE void widen_row(form wanted, __m512i packed, __m512i previous, te_widened *wide, size_t row) {
  te_row *first = &wide->half[0].rows[row], *second = &wide->half[1].rows[row];
  if (wanted == FORM_DOT_A) {
    const __m128i order = _mm_setr_epi8(4, 5, 0, 1, 6, 7, 2, 3, 12, 13, 8, 9, 14, 15, 10, 11);
    _mm512_store_si512(first, _mm512_shuffle_epi8(packed, _mm512_broadcast_i32x4(order)));
    return;
  }
  if (wanted == FORM_DOT_B) {
    if (row % 2 == 0) return;
    _mm512_store_si512(&wide->half[0].rows[row / 2], _mm512_unpacklo_epi16(packed, previous));
    _mm512_store_si512(&wide->half[1].rows[row / 2], _mm512_unpackhi_epi16(packed, previous));
    return;
  }
  if (wanted == FORM_BF16) {
    _mm512_store_si512(first, _mm512_unpacklo_epi16(_mm512_setzero_si512(), packed));
    _mm512_store_si512(second, _mm512_unpackhi_epi16(_mm512_setzero_si512(), packed));
    return;
  }
  if (wanted == FORM_F16_CONJUGATE) packed = _mm512_xor_si512(packed, _mm512_set1_epi32(INT32_MIN));
  if (wanted == FORM_F16_SWAPPED) packed = _mm512_rol_epi32(packed, 16);
  packed = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
  _mm512_store_ps(first, _mm512_cvtph_ps(_mm512_castsi512_si256(packed)));
  _mm512_store_ps(second, _mm512_cvtph_ps(_mm512_extracti64x4_epi64(packed, 1)));
}

INLINE void widen(const te_tile *tile, te_widened *wide, form wanted) {
  if (wide->form == wanted) return;
  te_amx_settle(tile, wide);
  wide->form = wide->last_form = wanted;
  UNROLL for (size_t row = 0; row < TE_TILE_ROWS; row++)
      widen_row(wanted, load(&tile->rows[row]), load(&tile->rows[row & ~(size_t)1]), wide, row);
}

/* Copies a whole tile, and widens it on the way unless `wanted` is FORM_NONE. `ahead` is prefetched. */
INLINE void copy_rows(form wanted, te_tile *tile, te_widened *wide, const uint8_t *from, int64_t stride,
                      uintptr_t ahead, bool sole) {
  __m512i previous = _mm512_setzero_si512();
  UNROLL for (int64_t row = 0; row < TE_TILE_ROWS; row++) {
    __builtin_prefetch((const void *)(ahead + (uintptr_t)(row * stride)));
    const __m512i value = _mm512_loadu_si512(from + row * stride);
    if (!sole || row == 0) _mm512_store_si512(&tile->rows[row], value);
    if (wanted != FORM_NONE) widen_row(wanted, value, previous, wide, (size_t)row);
    previous = value;
  }
  wide->form = wanted;
  wide->is_sole = sole;
}

INLINE void copy_as(form wanted, te_tile *tile, te_widened *wide, const uint8_t *from, int64_t stride,
                    uintptr_t ahead, bool sole) {
  if (sole && wanted != FORM_NONE)
    copy_rows(wanted, tile, wide, from, stride, ahead, true);
  else
    copy_rows(wanted, tile, wide, from, stride, ahead, false);
}

TE_AVX512 void te_amx_load_avx512(te_tile *tile, te_widened *wide, const uint8_t *from, int64_t stride,
                                  bool sole) {
  const uintptr_t ahead = te_walk_on(&wide->loads, from);
  if (wide->last_form == FORM_BF16)
    copy_as(FORM_BF16, tile, wide, from, stride, ahead, sole);
  else if (wide->last_form == FORM_DOT_A)
    copy_as(FORM_DOT_A, tile, wide, from, stride, ahead, sole);
  else if (wide->last_form == FORM_DOT_B)
    copy_as(FORM_DOT_B, tile, wide, from, stride, ahead, sole);
  else
    copy_as(FORM_NONE, tile, wide, from, stride, ahead, sole);
}

TE_AVX512 void te_amx_copy_avx512(uint8_t *to, int64_t to_stride, const uint8_t *from, int64_t from_stride) {
  copy_tile(to, to_stride, from, from_stride);
}

TE_AVX512 void te_amx_narrow_avx512(te_tile *tile, const te_widened *wide) {
  const __m128i order = _mm_setr_epi8(2, 3, 6, 7, 0, 1, 4, 5, 10, 11, 14, 15, 8, 9, 12, 13);
  for (size_t row = 0; row < TE_TILE_ROWS; row++) {
    const bool paired = wide->form == FORM_DOT_B;
    const size_t from = paired ? row / 2 : row;
    dwords first = (dwords)load(&wide->half[0].rows[from]), second = (dwords)load(&wide->half[1].rows[from]);
    if (paired && row % 2) first <<= 16, second <<= 16;
    _mm512_store_si512(&tile->rows[row],
                       wide->form == FORM_DOT_A
                           ? _mm512_shuffle_epi8((longs)first, _mm512_broadcast_i32x4(order))
                           : _mm512_packus_epi32((longs)(first >> 16), (longs)(second >> 16)));
  }
}

/* The steps are assembly for the reason that amx_avx2.c gives. This one advances both chains of a block by
 * dword k. */
INLINE void float_step(const te_tile *a, const te_tile *b, size_t first, size_t k,
                       __m512 sums[BLOCK_ROWS][2]) {
  const __m512i left = load(&b[0].rows[k]), right = load(&b[1].rows[k]);
  UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
    const uint32_t(*pair)[2] =
        (const uint32_t(*)[2]) & a[k / 2 % 2].rows[first + r].dwords[k / 4 * 4 + k % 2 * 2];
    __m512 factors;
    __asm__ volatile("vbroadcastsd %3, %2\n vfmadd231ps %4, %2, %0\n vfmadd231ps %5, %2, %1"
                     : "+v"(sums[r][0]), "+v"(sums[r][1]), "=&v"(factors)
                     : "m"(*pair), "v"(left), "v"(right));
  }
}

/* The same for dwords 2 * pair and 2 * pair + 1. */
INLINE void dot_step(const te_tile *a, const te_tile *b, size_t first, size_t pair,
                     __m512 sums[BLOCK_ROWS][2]) {
  const __m512i left = load(&b[0].rows[pair]), right = load(&b[1].rows[pair]);
  UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
    __m512 factors;
    __asm__ volatile("vbroadcastsd %3, %2\n vdpbf16ps %4, %2, %0\n vdpbf16ps %5, %2, %1"
                     : "+v"(sums[r][0]), "+v"(sums[r][1]), "=&v"(factors)
                     : "m"(*(const uint32_t(*)[2]) & a->rows[first + r].dwords[2 * pair]), "v"(left),
                       "v"(right));
  }
}

typedef enum steps { FULL_DOTS, FULL_FMAS, SOME_FMAS } steps;

/* Stores a new block of C. Which NaN wins in VDPBF16PS is not relied on. */
INLINE void finish(const te_amx_product *p, steps kind, uint32_t first, const __m512 results[BLOCK_ROWS]) {
  __mmask16 ordered = 0xFFFF;
  UNROLL for (size_t r = 0; r < BLOCK_ROWS; r += 2) ordered =
      _mm512_mask_cmp_ps_mask(ordered, results[r], results[r + 1], _CMP_ORD_Q);
  if (__builtin_expect(ordered == 0xFFFF, 1)) {
    te_row *c = &p->c->rows[first];
    UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) _mm512_store_ps(&c[r], results[r]);
    return;
  }
  te_row rows[BLOCK_ROWS];
  UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) _mm512_store_ps(&rows[r], results[r]);
  if (kind == FULL_DOTS) te_amx_redo_new_nans(p, first, BLOCK_ROWS, rows);
  te_amx_store_nans(p, first, BLOCK_ROWS, rows);
}

INLINE void float_blocks(const te_amx_product *p, steps kind) {
  const te_tile *a = p->wide_a->half, *b = p->wide_b->half;
  for (uint32_t first = 0; first < p->rows; first += BLOCK_ROWS) {
    __m512 sums[BLOCK_ROWS][2], results[BLOCK_ROWS];
    UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) sums[r][0] = sums[r][1] = _mm512_setzero_ps();
    if (kind == FULL_DOTS) {
      UNROLL for (size_t pair = 0; pair < TE_ROW_DWORDS / 2; pair++) dot_step(a, b, first, pair, sums);
    } else if (kind == FULL_FMAS) {
      UNROLL for (size_t k = 0; k < TE_ROW_DWORDS; k++) float_step(a, b, first, k, sums);
    } else {
      for (size_t k = 0; k < p->depth; k++) float_step(a, b, first, k, sums);
    }
    UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
      const __m512 even = _mm512_shuffle_ps(sums[r][0], sums[r][1], 0x88),
                   odd = _mm512_shuffle_ps(sums[r][0], sums[r][1], 0xDD);
      const __m512 both = TE_IN_ORDER("vaddps", even, odd);
      results[r] = TE_IN_ORDER("vaddps", _mm512_load_ps(&p->c->rows[first + r]), both);
    }
    finish(p, kind, first, results);
  }
}

KERNEL void two_chains(const te_amx_product *p) {
  if (p->a_type == TILEEMU_BF16) {
    widen(p->a, p->wide_a, FORM_BF16);
    widen(p->b, p->wide_b, FORM_BF16);
  } else {
    if (p->math == TE_MATH_COMPLEX_REAL)
      widen(p->a, p->wide_a, FORM_F16_CONJUGATE);
    else if (p->math == TE_MATH_COMPLEX_IMAGINARY)
      widen(p->a, p->wide_a, FORM_F16_SWAPPED);
    else
      widen(p->a, p->wide_a, FORM_F16);
    widen(p->b, p->wide_b, FORM_F16);
  }
  if (p->depth == TE_ROW_DWORDS)
    float_blocks(p, FULL_FMAS);
  else
    float_blocks(p, SOME_FMAS);
}

KERNEL void two_chains_of_dots(const te_amx_product *p) {
  widen(p->a, p->wide_a, FORM_DOT_A);
  widen(p->b, p->wide_b, FORM_DOT_B);
  float_blocks(p, FULL_DOTS);
}

KERNEL void bytes(const te_amx_product *p) {
  multiply_byte_tiles(p);
}

void te_amx_multiply_avx512(const te_amx_product *product) {
  if (product->math == TE_MATH_INT8)
    bytes(product);
  else if (product->math == TE_MATH_FP8)
    multiply_fp8(product);
  else if (product->math == TE_MATH_LLVM)
    te_amx_multiply_avx2(product);
  else
    two_chains(product);
}

void te_amx_multiply_avx512_bf16(const te_amx_product *product) {
  if (product->math == TE_MATH_PAIRS && product->a_type == TILEEMU_BF16 && product->depth == TE_ROW_DWORDS)
    two_chains_of_dots(product);
  else
    te_amx_multiply_avx512(product);
}
#endif
