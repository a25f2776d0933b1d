/* Floating-point DPAS at the width of vectors.h: its operands as the host's numbers, and its sums as D. */
#ifndef TE_NUM_X86_DPAS_OPERANDS_H
#define TE_NUM_X86_DPAS_OPERANDS_H

#include "num/dpas_doubles.h"
#include "num/x86/vectors.h"
#include <string.h>

enum { ELEMENTS = TE_DPAS_MAX_ROWS * TE_DPAS_COLUMNS, A_ROW_BYTES = 4 * TE_DPAS_DEPTH };

#define EXPONENT_MASK INT64_C(0x7FF0000000000000)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `m` is a name */
#define EACH_ROW(m, height) UNROLL for (size_t m = 0; m < (height); m++)

/* Always eight rows: those that the instruction lacks are zero. */
typedef struct operands {
  alignas(64) double a[TE_DPAS_MAX_ROWS][TE_DPAS_FLOAT_K];
  float a_singles[TE_DPAS_MAX_ROWS][TE_DPAS_FLOAT_K], b[TE_DPAS_FLOAT_K][TE_DPAS_COLUMNS];
  float c_copy[ELEMENTS];
  const uint8_t *c; /* f32: the copy, or the registers themselves */
  size_t depth;
  bool rounds_plainly; /* D is f32 and keeps denormals. Otherwise: */
  double shifter;      /* adding this many times a value's leading bit rounds it to D's precision */
  double least_leading_bit, least_kept;
} operands;

INLINE bool has_dwords(tileemu_type type) {
  return type == TILEEMU_F32 || type == TILEEMU_TF32;
}

INLINE float smallest_normal(tileemu_type type) {
  return type == TILEEMU_F16 ? 0x1p-14F : 0x1p-126F;
}

/* The unsigned minimum of words or of dwords. */
INLINE longs lesser(longs x, longs y, bool of_dwords) {
  return of_dwords ? WIDE(min_epu32)(x, y) : WIDE(min_epu16)(x, y);
}

INLINE uint32_t least_of(longs values, bool of_dwords) {
#if TE_VECTOR_BYTES == 64
  const __m256i half =
      _mm512_castsi512_si256(lesser(values, _mm512_shuffle_i64x2(values, values, 0x4E), of_dwords));
#else
  const __m256i half = values;
#endif
  const __m128i low = _mm256_castsi256_si128(half), high = _mm256_extracti128_si256(half, 1);
  if (!of_dwords) return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_min_epu16(low, high)));
  __m128i least = _mm_min_epu32(low, high);
  least = _mm_min_epu32(least, _mm_shuffle_epi32(least, 0x4E));
  return (uint32_t)_mm_cvtsi128_si32(_mm_min_epu32(least, _mm_shuffle_epi32(least, 0xB1)));
}

/* Subtracting one from a magnitude sends zero to the top, out of the minimum's way. */
INLINE te_spread spread_of(const uint8_t *data, size_t bytes, tileemu_type type, te_denormals denormals) {
  const bool wide = has_dwords(type);
  longs largest = {0}, below_smallest = ~largest;
  UNROLL for (size_t i = 0; i < bytes / TE_VECTOR_BYTES; i++) {
    const longs size = (longs)(((const dwords *)data)[i] & (wide ? 0x7FFFFFFF : 0x7FFF7FFF));
    largest = wide ? WIDE(max_epu32)(largest, size) : WIDE(max_epu16)(largest, size);
    below_smallest =
        lesser(below_smallest, wide ? (longs)((dwords)size - 1) : (longs)((words)size - 1), wide);
  }
  const uint32_t mask = wide ? UINT32_MAX : UINT16_MAX;
  return te_spread_of(type, denormals, ~least_of(~largest, wide) & mask,
                      (least_of(below_smallest, wide) + 1) & mask);
}

/* Vector `index` of an array of any of the types. */
INLINE floats singles_of(const uint8_t *data, size_t index, tileemu_type type) {
  if (type == TILEEMU_F32) return ((const floats *)data)[index];
  if (type == TILEEMU_TF32) return (floats)(((const dwords *)data)[index] & 0xFFFFE000);
  const half_longs halves = ((const half_longs *)data)[index];
  return type == TILEEMU_F16 ? WIDE(cvtph_ps)(halves) : (floats)((dwords)WIDE(cvtepu16_epi32)(halves) << 16);
}

/* Of f16 pairs, the first or the second of each. */
INLINE floats unzip_f16(const dwords *pairs, uint32_t which) {
#if TE_VECTOR_BYTES == 64
  return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((longs)(*pairs >> 16 * which)));
#else
  const __m128i unzip = _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
  const __m128i low = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i_u *)pairs), unzip);
  const __m128i high = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i_u *)pairs + 1), unzip);
  return _mm256_cvtph_ps(which ? _mm_unpackhi_epi64(low, high) : _mm_unpacklo_epi64(low, high));
#endif
}

/* A register of B holds one row of tf32, or two interleaved rows of 16 bits. */
INLINE void widen_factors(const uint8_t *a, const uint8_t *b, tileemu_type type, operands *o) {
  UNROLL for (size_t i = 0; i < TE_DPAS_DEPTH * PER_ROW; i++) {
    const size_t row = i / PER_ROW, part = i % PER_ROW;
    const dwords *pairs = (const dwords *)b + i;
    if (type == TILEEMU_TF32) {
      ((floats *)o->b)[i] = singles_of(b, i, type);
      const __m256i eight = _mm256_loadu_si256((const __m256i_u *)a + row);
      _mm256_store_si256((__m256i *)o->a_singles[row] + part,
                         _mm256_and_si256(eight, _mm256_set1_epi32(part ? 0 : -(1 << 13))));
      if (PER_ROW == 1) _mm256_store_ps(&o->a_singles[row][8], _mm256_setzero_ps());
      continue;
    }
    ((floats *)o->a_singles)[i] = singles_of(a, i, type);
    const floats even = type == TILEEMU_F16 ? unzip_f16(pairs, 0) : (floats)(*pairs << 16);
    const floats odd = type == TILEEMU_F16 ? unzip_f16(pairs, 1) : (floats)(*pairs & 0xFFFF0000);
    ((floats *)o->b[2 * row])[part] = even;
    ((floats *)o->b[2 * row + 1])[part] = odd;
  }
}

INLINE void flush(void *values, size_t count, tileemu_type type) {
  const ints limit = (ints)((floats){0} + smallest_normal(type));
  for (ints *at = values, *end = at + count / LANES; at < end; at++)
    *at &= ((*at & INT32_MAX) >= limit) | INT32_MIN;
}

/* `bytes` of `data`, and zeros up to `size`. */
INLINE const uint8_t *padded(const uint8_t *data, size_t bytes, void *copy, size_t size) {
  if (bytes == size) return data;
  UNROLL for (size_t at = 0; at < size; at += TE_VECTOR_BYTES)((longs *)copy)[at / TE_VECTOR_BYTES] =
      (longs){0};
  for (size_t at = 0; at < bytes; at += 32) {
    __m256i piece = _mm256_loadu_si256((const __m256i_u *)(data + at));
    IN_REGISTER(piece); /* or the loop becomes a slow REP MOVS */
    _mm256_storeu_si256((__m256i_u *)((uint8_t *)copy + at), piece);
  }
  return copy;
}

INLINE te_spread take_c(const te_dpas_product *p, bool measured, operands *o) {
  const size_t rows = p->c ? p->rows : 0;
  if (p->c_type == TILEEMU_F32) {
    o->c = padded(p->c, rows * TE_ROW_BYTES, o->c_copy, sizeof o->c_copy);
    return measured ? spread_of(o->c, sizeof o->c_copy, TILEEMU_F32, p->c_denormals) : (te_spread){0};
  }
  uint16_t copy[ELEMENTS];
  const uint8_t *c = padded(p->c, rows * TE_ROW_BYTES / 2, copy, sizeof copy);
  for (size_t i = 0; i < ELEMENTS / LANES; i++)
    ((floats *)o->c_copy)[i] = singles_of(c, i, p->c_type == TILEEMU_F16 ? TILEEMU_F16 : TILEEMU_BF16);
  o->c = (const uint8_t *)o->c_copy;
  return spread_of(c, sizeof copy, p->c_type == TILEEMU_F16 ? TILEEMU_F16 : TILEEMU_BF16, p->c_denormals);
}

/* Fills all but `a`. With `measured`, it tells whether plain sums in doubles are exact. */
INLINE bool take_operands(const te_dpas_product *p, tileemu_type type, bool measured, operands *o) {
  uint8_t copy[TE_DPAS_MAX_ROWS * A_ROW_BYTES];
  const uint8_t *a = padded(p->a, p->rows * A_ROW_BYTES, copy, sizeof copy);
  const te_spread none = te_spread_of(type, TE_KEEP_DENORMALS, 0, 0);
  const te_spread of_a = measured ? spread_of(a, sizeof copy, type, p->factor_denormals) : none;
  measured &= te_dpas_fits_doubles(of_a, (te_spread){.top = 8, .low = 0}, none); /* with the narrowest B */
  const te_spread of_b =
      measured ? spread_of(p->b, TE_DPAS_DEPTH * TE_ROW_BYTES, type, p->factor_denormals) : none;
  o->depth = type == TILEEMU_TF32 ? TE_DPAS_DEPTH : 2 * TE_DPAS_DEPTH;
  widen_factors(a, p->b, type, o);
  const bool may_fit = measured && te_dpas_fits_doubles(of_a, of_b, none);
  const te_spread of_c = take_c(p, may_fit, o);
  if (may_fit && te_dpas_fits_doubles(of_a, of_b, of_c)) return true;
  if (p->factor_denormals == TE_FLUSH_DENORMALS) {
    flush(o->a_singles, ELEMENTS, type);
    flush(o->b, o->depth * TE_DPAS_COLUMNS, type);
  }
  if (p->c_denormals == TE_FLUSH_DENORMALS) {
    if (o->c != (const uint8_t *)o->c_copy) o->c = memcpy(o->c_copy, o->c, sizeof o->c_copy);
    flush(o->c_copy, ELEMENTS, p->c_type);
  }
  return false;
}

INLINE doubles doubles_at(const void *singles, size_t index) {
  return WIDE(cvtps_pd)(*(const half_floats *)((const uint8_t *)singles + sizeof(float) * index));
}

INLINE doubles factor(const operands *o, size_t row, size_t k) {
  return WIDE(set1_pd)(o->a[row][k]);
}

INLINE void put(void *results, size_t row, size_t column, half_floats values) {
  *(half_floats *)((uint8_t *)results + sizeof(float) * (row * TE_DPAS_COLUMNS + column)) = values;
}

INLINE void choose_rounding(const te_dpas_product *p, operands *o) {
  const bool keeps = p->d_denormals == TE_KEEP_DENORMALS;
  o->rounds_plainly = keeps && p->d_type == TILEEMU_F32;
  if (o->rounds_plainly) return;
  o->shifter = (double)(INT64_C(1) << (52 - te_types[p->d_type].fraction_bits));
  o->least_leading_bit = keeps ? smallest_normal(p->d_type) : 0;
  o->least_kept = keeps ? 0 : smallest_normal(p->d_type);
}

/* The power of two that each value starts with; a finite stand-in for an infinity or a NaN. */
INLINE doubles leading_bit(doubles value) {
  return WIDE(min_pd)((doubles)((longs)value & EXPONENT_MASK), WIDE(set1_pd)(0x1p400));
}

/* Rounds to values of D's type, and gives them as f32. */
INLINE half_floats narrow(const operands *o, doubles sum) {
  if (__builtin_expect(o->rounds_plainly, 1)) return WIDE(cvtpd_ps)(sum);
  const doubles shifter = WIDE(max_pd)(leading_bit(sum), WIDE(set1_pd)(o->least_leading_bit)) * o->shifter;
  const doubles size = (magnitude(sum) + shifter) - shifter;
  return WIDE(cvtpd_ps)((doubles)(((longs)size & ~(longs)(size < o->least_kept)) | ((longs)sum & INT64_MIN)));
}

/* From what `narrow` gave. DPAS has only one NaN. */
INLINE void store_d(const te_dpas_product *p, const float *results, uint8_t *d) {
  const tileemu_type type = p->d_type;
  for (size_t i = 0, count = p->rows * PER_ROW; i < count; i++) {
    ints bits = ((const ints *)results)[i];
    bits = choose((bits & INT32_MAX) > 0x7F800000, (ints){0} + 0x7FC00000, bits);
    if (type == TILEEMU_F32)
      ((ints *)d)[i] = bits;
    else if (type == TILEEMU_F16)
      ((half_longs *)d)[i] = WIDE(cvtps_ph)((floats)bits, _MM_FROUND_TO_NEAREST_INT);
    else
      ((half_words *)d)[i] = __builtin_convertvector((dwords)bits >> 16, half_words);
  }
}

#endif
