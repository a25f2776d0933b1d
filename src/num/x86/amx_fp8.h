/* The fp8 multiplies, at the width of vectors.h. Their sums are exact, in the cheapest form that the
 * operands' exponents allow: 32-bit integers, doubles, or pairs of doubles. */
#ifndef TE_NUM_X86_AMX_FP8_H
#define TE_NUM_X86_AMX_FP8_H

#include "num/x86/vectors.h"

/* A sum of 64 products has six more bits than one. */
enum { WORD_BITS = 15, INTEGER_SUM_BITS = 31 - 6, DOUBLE_SUM_BITS = 53 - 6 };

INLINE int32_t fraction_bits(tileemu_type type) {
  return type == TILEEMU_E4M3 ? 3 : 2;
}

INLINE int32_t bias(tileemu_type type) {
  return type == TILEEMU_E4M3 ? 7 : 15;
}

INLINE float power_of_two(int32_t exponent) {
  return _mm_cvtss_f32(_mm_castsi128_ps(_mm_cvtsi32_si128((exponent + 127) << 23)));
}

INLINE int32_t least_byte(__m256i bytes) {
  const __m128i half = _mm_min_epu8(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1));
  return _mm_cvtsi128_si32(_mm_minpos_epu16(_mm_min_epu8(half, _mm_srli_epi16(half, 8)))) & 0xFF;
}

INLINE void measure(const te_tile *tile, tileemu_type type, te_widened *wide) {
  const uint32_t tag = TE_FIRST_FP8_FORM + (type == TILEEMU_E4M3);
  if (wide->form == tag) return;
  te_amx_settle(tile, wide);
  /* Less one, a zero wraps round and is never the smallest. */
  const __m256i ones = _mm256_set1_epi8(-1);
  __m256i least = _mm256_set1_epi8(0x7E), most = _mm256_setzero_si256();
  _Pragma("GCC unroll 4") for (uint32_t i = 0; i < 2 * TE_TILE_ROWS; i++) {
    const __m256i size = _mm256_and_si256(((const __m256i *)tile)[i], _mm256_set1_epi8(0x7F));
    least = _mm256_min_epu8(least, _mm256_add_epi8(size, ones));
    most = _mm256_max_epu8(most, size);
  }
  const int32_t fraction = fraction_bits(type), largest = 0xFF - least_byte(_mm256_xor_si256(most, ones));
  const int32_t lowest = (least_byte(least) + 1) >> fraction, field = lowest ? lowest : 1;
  wide->form = wide->last_form = tag;
  wide->fp8 = (te_fp8_range){.lowest_field = field,
                             .bits = largest ? (largest >> fraction) - field + fraction + 1 : 0,
                             .is_finite = largest < (type == TILEEMU_E4M3 ? 0x7F : 0x7C)};
}

/* The elements as words, in units of their lowest bit: the even ones in half[0] and the odd ones in half[1].
 */
INLINE void widen_to_words(const te_tile *tile, tileemu_type type, te_widened *wide) {
  if (wide->fp8.has_words) return;
  wide->fp8.has_words = true;
  const __m128i fraction = _mm_cvtsi32_si128(fraction_bits(type));
  const __m256i hidden = _mm256_set1_epi8((char)(1 << fraction_bits(type))),
                low_bytes = _mm256_set1_epi16(0xFF);
  const __m256i field_mask = _mm256_set1_epi8((char)(0x80 - (1 << fraction_bits(type))));
  const __m256i lowest = _mm256_set1_epi8((char)wide->fp8.lowest_field);
  const __m256i powers = _mm256_set1_epi64x((int64_t)0x8040201008040201), seven = _mm256_set1_epi8(7);
  for (uint32_t i = 0; i < 2 * TE_TILE_ROWS; i++) {
    const __m256i bytes = ((const __m256i *)tile)[i], field = _mm256_and_si256(bytes, field_mask);
    const __m256i significand =
        _mm256_or_si256(_mm256_and_si256(bytes, _mm256_sub_epi8(hidden, _mm256_set1_epi8(1))),
                        _mm256_min_epu8(field, hidden));
    const __m256i shift = _mm256_subs_epu8(_mm256_srl_epi16(field, fraction), lowest);
    /* 2^shift as two factors that fit bytes. */
    const __m256i first = _mm256_shuffle_epi8(powers, _mm256_min_epu8(shift, seven));
    const __m256i second = _mm256_shuffle_epi8(powers, _mm256_subs_epu8(shift, seven));
    const __m256i value = _mm256_sign_epi8(significand, bytes);
    ((__m256i *)&wide->half[0])[i] = _mm256_mullo_epi16(
        _mm256_maddubs_epi16(_mm256_and_si256(first, low_bytes), value), _mm256_and_si256(second, low_bytes));
    ((__m256i *)&wide->half[1])[i] = _mm256_mullo_epi16(
        _mm256_maddubs_epi16(_mm256_andnot_si256(low_bytes, first), value), _mm256_srli_epi16(second, 8));
  }
}

INLINE dwords add_word_products(dwords sum, longs a, longs b) {
#if TE_VECTOR_BYTES == 64
  return (dwords)_mm512_dpwssd_epi32((longs)sum, a, b);
#else
  return sum + (dwords)_mm256_madd_epi16(a, b);
#endif
}

/* Each of the three ways leaves the sums in `once`, rounded to f32. */
KERNEL void sum_in_integers(const te_amx_product *p, te_tile *once) {
  enum { SUMS = 8, HEIGHT = SUMS / PER_ROW };
  widen_to_words(p->a, p->a_type, p->wide_a);
  widen_to_words(p->b, p->b_type, p->wide_b);
  const float unit = power_of_two(p->wide_a->fp8.lowest_field - bias(p->a_type) - fraction_bits(p->a_type) +
                                  p->wide_b->fp8.lowest_field - bias(p->b_type) - fraction_bits(p->b_type));
  const te_tile *a = p->wide_a->half, *b = p->wide_b->half;
  for (size_t first = 0, depth = p->depth; first < p->rows; first += HEIGHT) {
    dwords sums[SUMS];
    UNROLL for (size_t i = 0; i < SUMS; i++) sums[i] = (dwords){0};
    for (size_t k = 0; k < depth; k++) {
      UNROLL for (size_t step = 0; step < 2 * SUMS; step++) {
        const size_t half = step / SUMS, i = step % SUMS;
        const longs factor = WIDE(set1_epi32)((int32_t)a[half].rows[first + i / PER_ROW].dwords[k]);
        sums[i] = add_word_products(sums[i], factor, ((const longs *)&b[half].rows[k])[i % PER_ROW]);
        IN_REGISTER(sums[i]);
      }
    }
    UNROLL for (size_t i = 0; i < SUMS; i++)((floats *)&once->rows[first])[i] =
        WIDE(cvtepi32_ps)((longs)sums[i]) * unit;
  }
}

/* A row of A is in its own order. One of B is two groups of eight columns, each by the byte of the dword. */
typedef struct fp8_doubles {
  alignas(64) double rows[TE_TILE_ROWS][TE_ROW_BYTES];
} fp8_doubles;

/* Both formats go through f16, which leaves e4m3 256 times too small. */
INLINE void widen_sixteen(__m128i bytes, tileemu_type type, double *into) {
  __m256i halves = _mm256_slli_epi16(_mm256_cvtepi8_epi16(bytes), type == TILEEMU_E5M2 ? 8 : 7);
  if (type == TILEEMU_E4M3) {
    /* Bit 14 must be clear, but for a NaN: only its magnitude carries into that bit. */
    halves = _mm256_and_si256(halves, _mm256_set1_epi16(~0x4000));
    const __m256i carried = _mm256_add_epi16(halves, _mm256_set1_epi16(0x80));
    halves = _mm256_or_si256(halves, _mm256_and_si256(carried, _mm256_set1_epi16(0x4000)));
  }
  /* Loads take the vectors apart more cheaply than shuffles would. */
  __asm__("" : "+m"(halves));
  floats singles[16 / LANES];
  UNROLL for (size_t i = 0; i < 16 / LANES; i++) singles[i] =
      WIDE(cvtph_ps)(((const half_longs *)&halves)[i]);
  __asm__("" : "+m"(singles));
  UNROLL for (size_t i = 0; i < 16 / DOUBLE_LANES; i++)((doubles *)into)[i] =
      WIDE(cvtps_pd)(((const half_floats *)singles)[i]);
}

INLINE void widen_to_doubles(const te_tile *tile, tileemu_type type, size_t rows, bool is_b,
                             fp8_doubles *out) {
  const __m128i by_byte = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  for (size_t i = 0; i < 2 * rows; i++) {
    __m256i bytes = ((const __m256i *)tile)[i];
    if (is_b)
      bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(by_byte)),
                                          _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    UNROLL for (size_t half = 0; half < 2; half++) {
      const __m128i sixteen = half ? _mm256_extracti128_si256(bytes, 1) : _mm256_castsi256_si128(bytes);
      double *into = &out->rows[i / 2][i % 2 * 32 + 16 * half];
      if (type == TILEEMU_E4M3)
        widen_sixteen(sixteen, TILEEMU_E4M3, into);
      else
        widen_sixteen(sixteen, TILEEMU_E5M2, into);
    }
  }
}

/* Two vectors of columns, in `height` rows. With `split`, a sum starts so high that it keeps only whole
 * numbers, and a second one gathers the fractions that it drops. Neither then needs over 39 bits. */
INLINE void sum_block(const te_amx_product *p, const fp8_doubles wide[2], size_t first, size_t column,
                      size_t height, bool split, te_tile *once) {
  const double start = split ? 0x1.8p52 : 0;
  const double scale = (p->a_type == TILEEMU_E4M3 ? 256 : 1) * (p->b_type == TILEEMU_E4M3 ? 256 : 1);
  const size_t second = DOUBLE_LANES == 8 ? 32 : 4;
  doubles sums[8], fractions[8];
  UNROLL for (size_t i = 0; i < 2 * height; i++) fractions[i] = (doubles){0}, sums[i] = fractions[i] + start;
  for (size_t k = 0, depth = p->depth; k < depth; k++) {
    UNROLL for (size_t byte = 0; byte < 4; byte++) {
      const double *row = &wide[1].rows[k][4 * column + 8 * byte];
      doubles b[2] = {*(const doubles *)row, *(const doubles *)(row + second)};
      IN_REGISTER(b[0]);
      IN_REGISTER(b[1]);
      UNROLL for (size_t i = 0; i < 2 * height; i++) {
        const doubles a = WIDE(set1_pd)(wide[0].rows[first + i / 2][4 * k + byte]), before = sums[i];
        sums[i] = WIDE(fmadd_pd)(a, b[i % 2], before);
        if (split) fractions[i] += WIDE(fmadd_pd)(a, b[i % 2], before - sums[i]);
        IN_REGISTER(sums[i]);
      }
    }
  }
  UNROLL for (size_t i = 0; i < 2 * height; i++) {
    const doubles sum = split ? add_to_odd(sums[i] - start, fractions[i]) : sums[i];
    ((half_floats *)&once->rows[first + i / 2].dwords[column])[i % 2] = WIDE(cvtpd_ps)(sum * scale);
  }
}

KERNEL void sum_in_doubles(const te_amx_product *p, bool split, te_tile *once) {
  fp8_doubles wide[2];
  widen_to_doubles(p->a, p->a_type, (p->rows + 3) & ~3U, false, &wide[0]);
  widen_to_doubles(p->b, p->b_type, p->depth, true, &wide[1]);
  for (size_t first = 0; first < p->rows; first += split ? 2 : 4)
    for (size_t column = 0; column < TE_ROW_DWORDS; column += 2 * DOUBLE_LANES) {
      if (split)
        sum_block(p, wide, first, column, 2, true, once);
      else
        sum_block(p, wide, first, column, 4, false, once);
    }
}

/* The host takes a denormal C for zero, but here it counts: added to +0, it leaves a zero of its own sign. */
INLINE void add_to_c(const te_amx_product *p, const te_tile *once) {
  static const te_row columns = {.dwords = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
  const int32_t width = (int32_t)p->columns;
  ints *tile = (ints *)p->c;
  for (size_t i = 0, count = p->rows * PER_ROW; i < count; i++) {
    const ints c = tile[i], term = ((const ints *)once)[i], sum = (ints)((floats)c + (floats)term);
    const ints tiny = (c > INT32_MIN) & (c < INT32_MIN + 0x800000) & (term == 0);
    const ints result =
        choose((sum & INT32_MAX) > 0x7F800000, (ints){0} - 0x400000, sum | (tiny & INT32_MIN));
    tile[i] = result & (((const ints *)&columns)[i % PER_ROW] < width);
  }
}

KERNEL void multiply_fp8(const te_amx_product *p) {
  measure(p->a, p->a_type, p->wide_a);
  measure(p->b, p->b_type, p->wide_b);
  const te_fp8_range a = p->wide_a->fp8, b = p->wide_b->fp8;
  te_tile once;
  if (a.is_finite && b.is_finite && a.bits <= WORD_BITS && b.bits <= WORD_BITS &&
      a.bits + b.bits <= INTEGER_SUM_BITS)
    sum_in_integers(p, &once);
  else
    sum_in_doubles(p, a.bits + b.bits > DOUBLE_SUM_BITS, &once);
  add_to_c(p, &once);
}

#endif
