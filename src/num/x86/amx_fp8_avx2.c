/* The fp8 multiplies on AVX2: exact sums in doubles.
 *
 * A double sums 64 products exactly if they span at most 47 bits. Where the exponents spread wider, A is cut
 * into bands of magnitude that are each narrow enough, and the bands' sums are added as integers. */
#include "num/amx_fast.h"
#include "num/backend.h"

#if defined(__x86_64__)
#include <immintrin.h>

enum { EXACT_BITS = 53 - 6, UNIT = -32 /* every product is a multiple of 2^UNIT */ };

/* The finite non-zero elements of a tile are multiples of 2^low, below 2^high, and have `precision` bits. */
typedef struct spread {
  int32_t low, high, precision;
} spread;

typedef struct doubles {
  alignas(32) double at[TE_TILE_ROWS][4][TE_ROW_DWORDS]; /* row, byte of the dword, dword */
} doubles;

typedef struct sums {
  alignas(32) double at[TE_TILE_ROWS][TE_ROW_DWORDS];
} sums;

static TE_AVX2 spread measure(const te_tile *tile, tileemu_type type) {
  const int32_t fraction = te_types[type].fraction_bits, bias = (1 << (te_types[type].exponent_bits - 1)) - 1;
  /* Less one, a zero wraps round and is never the smallest. */
  __m256i least = _mm256_set1_epi8(0x7E), most = _mm256_setzero_si256();
  for (uint32_t i = 0; i < 2 * TE_TILE_ROWS; i++) {
    const __m256i magnitude = _mm256_and_si256(((const __m256i *)tile)[i], _mm256_set1_epi8(0x7F));
    least = _mm256_min_epu8(least, _mm256_sub_epi8(magnitude, _mm256_set1_epi8(1)));
    most = _mm256_max_epu8(most, magnitude);
  }
  uint8_t lows[32], highs[32], low = 0x7E, high = 0;
  _mm256_storeu_si256((__m256i *)lows, least);
  _mm256_storeu_si256((__m256i *)highs, most);
  for (uint32_t i = 0; i < 32; i++) {
    low = lows[i] < low ? lows[i] : low;
    high = highs[i] > high ? highs[i] : high;
  }
  const int32_t low_field = (low + 1) >> fraction;
  return (spread){(low_field ? low_field : 1) - bias - fraction, (high >> fraction) - bias + 1, fraction + 1};
}

/* Eight fp8 values, one in the high byte of each word. Both formats go through f16. */
static inline TE_AVX2 __m256 to_floats(__m128i words, tileemu_type type) {
  if (type == TILEEMU_E5M2) return _mm256_cvtph_ps(words);
  const __m128i magnitude = _mm_and_si128(words, _mm_set1_epi16(0x7F00));
  const __m128i nan = _mm_cmpeq_epi16(magnitude, _mm_set1_epi16(0x7F00));
  const __m128i scaled = _mm_or_si128(_mm_xor_si128(words, magnitude), _mm_srli_epi16(magnitude, 1));
  return _mm256_mul_ps(_mm256_cvtph_ps(_mm_or_si128(scaled, nan)), _mm256_set1_ps(256));
}

/* Elements whose magnitude is below `from`, or at least `to`, become zero; a NaN limit is none. */
static TE_AVX2 void widen(const te_tile *tile, tileemu_type type, uint32_t rows, float from, float to,
                          doubles *out) {
  for (uint32_t i = 0; i < 2 * rows; i++) {
    const __m256i packed = ((const __m256i *)tile)[i];
    UNROLL for (int32_t byte = 0; byte < 4; byte++) {
      const __m256i high = _mm256_and_si256(_mm256_srli_epi32(_mm256_slli_epi32(packed, 24 - 8 * byte), 16),
                                            _mm256_set1_epi32(0xFF00));
      __m256 values =
          to_floats(_mm_packus_epi32(_mm256_castsi256_si128(high), _mm256_extracti128_si256(high, 1)), type);
      const __m256 magnitude = _mm256_andnot_ps(_mm256_set1_ps(-0.0F), values);
      const __m256 outside = _mm256_or_ps(_mm256_cmp_ps(magnitude, _mm256_set1_ps(from), _CMP_LT_OQ),
                                          _mm256_cmp_ps(magnitude, _mm256_set1_ps(to), _CMP_GE_OQ));
      values = _mm256_andnot_ps(outside, values);
      double *into = &out->at[i / 2][byte][8 * (i % 2)];
      _mm256_store_pd(into, _mm256_cvtps_pd(_mm256_castps256_ps128(values)));
      _mm256_store_pd(into + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1)));
    }
  }
}

/* `rows` is a multiple of four. */
static TE_AVX2 void multiply(const doubles *a, const doubles *b, uint32_t rows, uint32_t depth, sums *out) {
  for (uint32_t block = 0; block < rows / 2; block++) {
    const uint32_t first = block / 2 * 4, column = block % 2 * 8;
    __m256d total[8];
    UNROLL for (uint32_t i = 0; i < 8; i++) total[i] = _mm256_setzero_pd();
    for (uint32_t k = 0; k < depth; k++) {
      UNROLL for (uint32_t byte = 0; byte < 4; byte++) {
        UNROLL for (uint32_t i = 0; i < 8; i++) {
          const __m256d factor = _mm256_set1_pd(a->at[first + i / 2][byte][k]);
          total[i] = _mm256_fmadd_pd(factor, _mm256_load_pd(&b->at[k][byte][column + i % 2 * 4]), total[i]);
        }
      }
    }
    UNROLL for (uint32_t i = 0; i < 8; i++)
        _mm256_store_pd(&out->at[first + i / 2][column + i % 2 * 4], total[i]);
  }
}

static TE_AVX2 void add_to_c(const te_amx_product *p, const sums *exact) {
  for (uint32_t row = 0; row < p->rows; row++) {
    te_row result;
    __m128 nans = _mm_setzero_ps();
    for (uint32_t column = 0; column < TE_ROW_DWORDS; column += 4) {
      const __m128 once = _mm256_cvtpd_ps(_mm256_load_pd(&exact->at[row][column]));
      const __m128 sum = _mm_add_ps(_mm_load_ps((const float *)&p->c->rows[row] + column), once);
      nans = _mm_or_ps(nans, _mm_cmpunord_ps(sum, sum));
      _mm_store_ps((float *)&result + column, sum);
    }
    if (_mm_movemask_ps(nans))
      te_amx_store_mending(p, row, 1, &result);
    else
      p->c->rows[row] = result;
  }
}

static float power_of_two(int32_t exponent) {
  const union {
    uint32_t bits;
    float value;
  } power = {(uint32_t)(exponent + 127) << 23};
  return power.value;
}

static TE_AVX2 void multiply_in_bands(const te_amx_product *p, const doubles *b, spread a, int32_t room) {
  const uint32_t rows = (p->rows + 3) & ~3U;
  te_int128 totals[TE_TILE_ROWS][TE_ROW_DWORDS] = {{0}};
  uint32_t special[TE_TILE_ROWS] = {0};
  doubles band;
  sums part = {{{0}}};
  /* What is at least 2^(low + precision - 1) is a multiple of 2^low. */
  float from = 0;
  for (int32_t low = a.low; !__builtin_isnan(from); low += room - a.precision + 1) {
    const float to = low + room < a.high ? power_of_two(low + room) : __builtin_nanf("");
    widen(p->a, p->a_type, rows, from, to, &band);
    multiply(&band, b, rows, p->depth, &part);
    for (uint32_t row = 0; row < p->rows; row++)
      for (uint32_t column = 0; column < p->columns; column++) {
        const double sum = part.at[row][column];
        if (!__builtin_isfinite(sum)) {
          special[row] |= 1U << column;
          continue;
        }
        const int64_t whole = (int64_t)sum, fraction = (int64_t)((sum - (double)whole) * 0x1p32);
        totals[row][column] += (te_int128)whole * (INT64_C(1) << -UNIT) + fraction;
      }
    from = to;
  }
  for (uint32_t row = 0; row < p->rows; row++)
    for (uint32_t column = 0; column < p->columns; column++) {
      uint32_t *c = &p->c->rows[row].dwords[column];
      *c = special[row] >> column & 1 ? te_amx_element(p, row, column)
                                      : te_amx_fp8_finish(*c, totals[row][column], UNIT);
    }
}

TE_AVX2 void te_amx_fp8_avx2(const te_amx_product *product) {
  const spread a = measure(product->a, product->a_type), b = measure(product->b, product->b_type);
  const int32_t room = EXACT_BITS - (b.high - b.low); /* at least 14 */
  const float none = __builtin_nanf("");
  doubles wide_b;
  widen(product->b, product->b_type, product->depth, 0, none, &wide_b);
  if (a.high - a.low > room) {
    multiply_in_bands(product, &wide_b, a, room);
    return;
  }
  const uint32_t rows = (product->rows + 3) & ~3U;
  doubles wide_a;
  sums exact;
  widen(product->a, product->a_type, rows, 0, none, &wide_a);
  multiply(&wide_a, &wide_b, rows, product->depth, &exact);
  add_to_c(product, &exact);
}
#endif
