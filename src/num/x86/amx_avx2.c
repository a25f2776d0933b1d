/* The AMX multiplies on AVX2 and FMA. */
#include "num/amx_fast.h"
#include "num/backend.h"

#if defined(__x86_64__)
#define TE_VECTOR_BYTES 32
#include "num/x86/amx_fp8.h"
#include <string.h>

/* A block is four rows of C in eight vectors. Taller blocks need fewer loads, but they do not divide 16, and
 * one short loop measures faster than three long bodies. */
enum { VECTORS = TE_TILE_ROWS * 2, BLOCK_ROWS = 4, BLOCK = 2 * BLOCK_ROWS };

/* half[0] holds the even elements of each dword and half[1] the odd ones, as f32 or as pairs of s16. */
typedef enum form { FORM_NONE, FORM_BF16, FORM_F16, FORM_F16_CONJUGATE, FORM_S8, FORM_U8 } form;

INLINE void widen_vector(form wanted, __m256i packed, __m256i *even, __m256i *odd) {
  if (wanted == FORM_BF16) {
    *even = _mm256_slli_epi32(packed, 16);
    *odd = _mm256_and_si256(packed, _mm256_set1_epi32(-0x10000));
  } else if (wanted == FORM_S8) {
    *even = _mm256_srai_epi16(_mm256_slli_epi16(packed, 8), 8);
    *odd = _mm256_srai_epi16(packed, 8);
  } else if (wanted == FORM_U8) {
    *even = _mm256_and_si256(packed, _mm256_set1_epi16(0xFF));
    *odd = _mm256_srli_epi16(packed, 8);
  } else {
    const __m128i unzip = _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
    if (wanted == FORM_F16_CONJUGATE) packed = _mm256_xor_si256(packed, _mm256_set1_epi32(INT32_MIN));
    packed = _mm256_permute4x64_epi64(_mm256_shuffle_epi8(packed, _mm256_broadcastsi128_si256(unzip)), 0xD8);
    *even = _mm256_castps_si256(_mm256_cvtph_ps(_mm256_castsi256_si128(packed)));
    *odd = _mm256_castps_si256(_mm256_cvtph_ps(_mm256_extracti128_si256(packed, 1)));
  }
}

/* Copies a whole tile, and widens it on the way unless `wanted` is FORM_NONE. `ahead` is prefetched. */
INLINE void copy_rows(form wanted, te_tile *tile, te_widened *wide, const uint8_t *from, int64_t stride,
                      uintptr_t ahead, bool sole) {
  __m256i *packed = (__m256i *)tile, *even = (__m256i *)&wide->half[0], *odd = (__m256i *)&wide->half[1];
  _Pragma("GCC unroll 4") for (int64_t row = 0; row < TE_TILE_ROWS; row++) {
    __builtin_prefetch((const void *)(ahead + (uintptr_t)(row * stride)));
    UNROLL for (int64_t side = 0; side < 2; side++) {
      const __m256i value = _mm256_loadu_si256((const __m256i_u *)(from + row * stride) + side);
      if (!sole) packed[2 * row + side] = value;
      if (wanted != FORM_NONE) widen_vector(wanted, value, &even[2 * row + side], &odd[2 * row + side]);
    }
  }
  if (sole) memcpy(tile, from, TE_ROW_BYTES);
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

/* A kernel uses a tile in the same way each time. */
TE_AVX2 void te_amx_load_avx2(te_tile *tile, te_widened *wide, const uint8_t *from, int64_t stride,
                              bool sole) {
  const uintptr_t ahead = te_walk_on(&wide->loads, from);
  if (wide->last_form == FORM_BF16)
    copy_as(FORM_BF16, tile, wide, from, stride, ahead, sole);
  else if (wide->last_form == FORM_S8)
    copy_as(FORM_S8, tile, wide, from, stride, ahead, sole);
  else if (wide->last_form == FORM_U8)
    copy_as(FORM_U8, tile, wide, from, stride, ahead, sole);
  else
    copy_as(FORM_NONE, tile, wide, from, stride, ahead, sole);
}

TE_AVX2 void te_amx_copy_avx2(uint8_t *to, int64_t to_stride, const uint8_t *from, int64_t from_stride) {
  copy_tile(to, to_stride, from, from_stride);
}

TE_AVX2 void te_amx_narrow_avx2(te_tile *tile, const te_widened *wide) {
  for (size_t i = 0; i < VECTORS; i++) {
    const dwords even = ((const dwords *)&wide->half[0])[i], odd = ((const dwords *)&wide->half[1])[i];
    if (wide->form == FORM_BF16)
      ((dwords *)tile)[i] = even >> 16 | odd;
    else
      ((words *)tile)[i] = ((words)even & 0xFF) | (words)odd << 8;
  }
}

INLINE void widen(const te_tile *tile, te_widened *wide, form wanted) {
  if (wide->form == wanted) return;
  te_amx_settle(tile, wide);
  wide->form = wide->last_form = wanted;
  const __m256i *packed = (const __m256i *)tile;
  __m256i *even = (__m256i *)&wide->half[0], *odd = (__m256i *)&wide->half[1];
  _Pragma("GCC unroll 4") for (uint32_t i = 0; i < VECTORS; i++)
      widen_vector(wanted, packed[i], &even[i], &odd[i]);
}

/* Vector `index` of the rows from `rows` on. */
INLINE __m256 load(const te_row *rows, size_t index) {
  return ((const __m256 *)rows)[index];
}

INLINE void store_block(te_row *rows, const __m256 block[BLOCK]) {
  UNROLL for (size_t i = 0; i < BLOCK; i++)((__m256 *)rows)[i] = block[i];
}

/* The two steps below add column k of a block of A times row k of B. They are assembly so that they keep
 * their place and their registers: given intrinsics, compilers hoist the loads until the sums spill. */

INLINE void float_step(const te_row *a, const te_row *b, size_t k, __m256 sums[BLOCK]) {
  const __m256 left = load(b, 2 * k), right = load(b, 2 * k + 1);
  UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
    __m256 factor;
    __asm__ volatile("vbroadcastss %3, %2\n vfmadd231ps %4, %2, %0\n vfmadd231ps %5, %2, %1"
                     : "+x"(sums[2 * r]), "+x"(sums[2 * r + 1]), "=&x"(factor)
                     : "m"(a[r].dwords[k]), "x"(left), "x"(right));
  }
}

/* vpmaddubsw would do twice the work at a time, but it saturates. */
INLINE void integer_step(const te_row *a, const te_row *b, size_t k, __m256 sums[BLOCK]) {
  const __m256 left = load(b, 2 * k), right = load(b, 2 * k + 1);
  UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
    __m256 factor, product;
    __asm__ volatile("vpbroadcastd %4, %2\n vpmaddwd %5, %2, %3\n vpmaddwd %6, %2, %2\n"
                     "vpaddd %3, %0, %0\n vpaddd %2, %1, %1"
                     : "+x"(sums[2 * r]), "+x"(sums[2 * r + 1]), "=&x"(factor), "=&x"(product)
                     : "m"(a[r].dwords[k]), "x"(left), "x"(right));
  }
}

/* One chain of FMAs from +0. Padding K with zeros would turn a flushed -0 into +0. */
INLINE void chain(const te_row *a, const te_row *b, bool full, size_t depth, __m256 sums[BLOCK]) {
  UNROLL for (size_t i = 0; i < BLOCK; i++) sums[i] = _mm256_setzero_ps();
  if (full) {
    UNROLL for (size_t k = 0; k < TE_ROW_DWORDS; k++) float_step(a, b, k, sums);
  } else {
    for (size_t k = 0; k < depth; k++) float_step(a, b, k, sums);
  }
}

/* Stores a new block of C. A NaN needs more care: infinity times padding gives one outside the shape. */
INLINE void finish(const te_amx_product *p, uint32_t first, const __m256 sums[BLOCK]) {
  __m256 nans = _mm256_cmp_ps(sums[0], sums[1], _CMP_UNORD_Q);
  UNROLL for (size_t i = 2; i < BLOCK; i += 2) nans =
      _mm256_or_ps(nans, _mm256_cmp_ps(sums[i], sums[i + 1], _CMP_UNORD_Q));
  if (__builtin_expect(_mm256_movemask_ps(nans) == 0, 1)) {
    store_block(&p->c->rows[first], sums);
    return;
  }
  te_row results[BLOCK_ROWS];
  store_block(results, sums);
  te_amx_store_nans(p, first, BLOCK_ROWS, results);
}

INLINE void float_blocks(const te_amx_product *p, bool full) {
  const uint32_t crossed = p->math == TE_MATH_COMPLEX_IMAGINARY;
  const te_tile *a = p->wide_a->half, *b = p->wide_b->half;
  for (uint32_t first = 0; first < p->rows; first += BLOCK_ROWS) {
    __m256 even[BLOCK], odd[BLOCK];
    chain(&a[crossed].rows[first], b[0].rows, full, p->depth, even);
    chain(&a[1 - crossed].rows[first], b[1].rows, full, p->depth, odd);
    UNROLL for (size_t i = 0; i < BLOCK; i++) {
      const __m256 both = TE_IN_ORDER("vaddps", even[i], odd[i]);
      odd[i] = TE_IN_ORDER("vaddps", load(&p->c->rows[first], i), both);
    }
    finish(p, first, odd);
  }
}

KERNEL void two_chains(const te_amx_product *p) {
  if (p->a_type == TILEEMU_BF16) {
    widen(p->a, p->wide_a, FORM_BF16);
    widen(p->b, p->wide_b, FORM_BF16);
  } else {
    if (p->math == TE_MATH_COMPLEX_REAL)
      widen(p->a, p->wide_a, FORM_F16_CONJUGATE);
    else
      widen(p->a, p->wide_a, FORM_F16);
    widen(p->b, p->wide_b, FORM_F16);
  }
  if (p->depth == TE_ROW_DWORDS)
    float_blocks(p, true);
  else
    float_blocks(p, false);
}

KERNEL void llvm_order(const te_amx_product *p) {
  widen(p->a, p->wide_a, FORM_BF16);
  widen(p->b, p->wide_b, FORM_BF16);
  for (uint32_t first = 0; first < p->rows; first += BLOCK_ROWS) {
    __m256 sums[BLOCK];
    UNROLL for (size_t i = 0; i < BLOCK; i++) sums[i] = load(&p->c->rows[first], i);
    for (uint32_t step = 0; step < 2 * p->depth; step++) {
      const te_row *a = &p->wide_a->half[step % 2].rows[first],
                   *b = &p->wide_b->half[step % 2].rows[step / 2];
      UNROLL for (size_t i = 0; i < BLOCK; i++) {
        const __m256 factor = _mm256_castsi256_ps(_mm256_set1_epi32((int32_t)a[i / 2].dwords[step / 2]));
        const __m256 term = TE_IN_ORDER("vmulps", factor, load(b, i % 2));
        sums[i] = TE_IN_ORDER("vaddps", sums[i], term);
      }
    }
    finish(p, first, sums);
  }
}

INLINE void widen_bytes(const te_tile *tile, te_widened *wide, tileemu_type type) {
  if (type == TILEEMU_S8)
    widen(tile, wide, FORM_S8);
  else
    widen(tile, wide, FORM_U8);
}

KERNEL void bytes(const te_amx_product *p) {
  widen_bytes(p->a, p->wide_a, p->a_type);
  widen_bytes(p->b, p->wide_b, p->b_type);
  const te_tile *a = p->wide_a->half, *b = p->wide_b->half;
  /* Unlike floats, integers may be padded with zeros. */
  const size_t depth = (p->depth + 3) & ~3U;
  for (uint32_t first = 0; first < p->rows; first += BLOCK_ROWS) {
    __m256 sums[BLOCK];
    UNROLL for (size_t i = 0; i < BLOCK; i++) sums[i] = load(&p->c->rows[first], i);
    for (size_t k = 0; k < depth; k += 4) {
      UNROLL for (size_t i = 0; i < 8; i++)
          integer_step(&a[i % 2].rows[first], b[i % 2].rows, k + i / 2, sums);
    }
    store_block(&p->c->rows[first], sums);
  }
}

void te_amx_multiply_avx2(const te_amx_product *product) {
  if (product->math == TE_MATH_INT8) {
    bytes(product);
  } else if (product->math == TE_MATH_FP8) {
    multiply_fp8(product);
  } else if (product->math == TE_MATH_LLVM) {
    /* The kernel is not inlined, so no arithmetic can move across the switch. */
    const uint32_t flushing = _mm_getcsr();
    _mm_setcsr(TE_MXCSR_IEEE);
    llvm_order(product);
    _mm_setcsr(flushing);
  } else {
    two_chains(product);
  }
}
#endif
