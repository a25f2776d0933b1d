/* DPAS with AVX2: integers through vpmaddwd, and floats through doubles. */
#include "num/backend.h"
#include "num/dpas_doubles.h"

#if defined(__x86_64__)
#include <immintrin.h>
#include <string.h>

/* The loops over rows, columns and types below must unroll, so that the sums stay in registers. */
#define KERNEL static inline __attribute__((always_inline)) TE_AVX2

/* Keeps the compiler from loading a value again for each use, or regrouping sums until they spill. */
#define IN_REGISTERS(x, y) __asm__("" : "+x"(x), "+x"(y))

enum { VECTOR_BYTES = 32, ROW_BYTES = 64, MAX_PAIRS = TE_DPAS_MAX_K / 2 };

KERNEL __m256i load(const void *from) {
  return _mm256_loadu_si256((const __m256i *)from);
}

KERNEL __m128i load_half(const void *from) {
  return _mm_loadu_si128((const __m128i *)from);
}

/* Integers. A dword of B holds 2n elements; pair p of it is elements p and p + n, as two words. Pair p of
 * B's register j is number 8p + j, in A as in B. */
typedef struct word_pairs {
  __m256i b[MAX_PAIRS][2];
  alignas(32) int32_t a[TE_DPAS_MAX_ROWS][MAX_PAIRS];
  uint32_t count;
} word_pairs;

KERNEL __m256i extract_pair(__m256i dwords, int32_t bits, bool is_signed, int32_t pair) {
  const __m256i at_top = _mm256_slli_epi16(dwords, 16 - bits * (pair + 1));
  return is_signed ? _mm256_srai_epi16(at_top, 16 - bits) : _mm256_srli_epi16(at_top, 16 - bits);
}

KERNEL void widen_b(const uint8_t *b, int32_t bits, bool is_signed, int32_t registers, word_pairs *pairs) {
#pragma GCC unroll 8
  for (int32_t j = 0; j < registers; j++) {
#pragma GCC unroll 8
    for (int32_t half = 0; half < 2; half++) {
      const __m256i dwords = load(b + j * ROW_BYTES + half * VECTOR_BYTES);
#pragma GCC unroll 8
      for (int32_t p = 0; p < 16 / bits; p++)
        pairs->b[p * registers + j][half] = extract_pair(dwords, bits, is_signed, p);
    }
  }
}

KERNEL void widen_a(const te_dpas_product *product, int32_t bits, bool is_signed, word_pairs *pairs) {
  const uint8_t *const a = product->a;
  for (uint32_t m = 0, rows = product->rows; m < rows; m++) {
    const __m256i dwords = load(a + m * VECTOR_BYTES);
#pragma GCC unroll 8
    for (int32_t p = 0; p < 16 / bits; p++)
      _mm256_store_si256((__m256i *)&pairs->a[m][p * TE_DPAS_DEPTH],
                         extract_pair(dwords, bits, is_signed, p));
  }
}

static bool is_signed(tileemu_type type) {
  return te_types[type].type_class == TE_SIGNED;
}

KERNEL void widen_alike(const te_dpas_product *product, int32_t bits, word_pairs *pairs) {
  if (is_signed(product->b_type))
    widen_b(product->b, bits, true, TE_DPAS_DEPTH, pairs);
  else
    widen_b(product->b, bits, false, TE_DPAS_DEPTH, pairs);
  if (is_signed(product->a_type))
    widen_a(product, bits, true, pairs);
  else
    widen_a(product, bits, false, pairs);
}

/* For mixed widths and 2-bit elements, whose A is not packed as B is. */
TE_AVX2 static void widen_unlike(const te_dpas_product *product, word_pairs *pairs) {
  const uint32_t bits = te_types[product->b_type].bits, per_word = 16 / bits,
                 registers = product->k * bits / 32;
  widen_b(product->b, (int32_t)bits, is_signed(product->b_type), (int32_t)registers, pairs);
  for (uint32_t m = 0; m < product->rows; m++) {
    int16_t row[TE_DPAS_MAX_K];
    te_dpas_a_row(product, m, row);
    for (uint32_t p = 0; p < per_word; p++)
      for (uint32_t j = 0, k = p; j < registers; j++, k += 2 * per_word)
        pairs->a[m][p * registers + j] = row[k + per_word] * 65536 | (uint16_t)row[k];
  }
}

KERNEL void multiply_integer_rows(const word_pairs *pairs, const uint8_t *c, uint8_t *d, uint64_t first,
                                  uint32_t rows) {
  __m256i sums[4][2];
#pragma GCC unroll 8
  for (uint32_t i = 0; i < 2 * rows; i++)
    sums[i / 2][i % 2] = c ? load(c + first * ROW_BYTES + i * VECTOR_BYTES) : _mm256_setzero_si256();
  for (uint64_t group = 0; group < pairs->count; group += 4) {
#pragma GCC unroll 4
    for (uint64_t i = 0; i < 4; i++) {
      __m256i left = pairs->b[group + i][0], right = pairs->b[group + i][1];
      IN_REGISTERS(left, right);
#pragma GCC unroll 4
      for (uint32_t m = 0; m < rows; m++) {
        const __m256i a =
            _mm256_castps_si256(_mm256_broadcast_ss((const float *)&pairs->a[first + m][group + i]));
        sums[m][0] = _mm256_add_epi32(sums[m][0], _mm256_madd_epi16(a, left));
        sums[m][1] = _mm256_add_epi32(sums[m][1], _mm256_madd_epi16(a, right));
        IN_REGISTERS(sums[m][0], sums[m][1]);
      }
    }
  }
#pragma GCC unroll 8
  for (uint32_t i = 0; i < 2 * rows; i++)
    _mm256_storeu_si256((__m256i *)(d + first * ROW_BYTES + i * VECTOR_BYTES), sums[i / 2][i % 2]);
}

TE_AVX2 static void multiply_integers(const te_dpas_product *product, uint8_t *d) {
  const uint32_t bits = te_types[product->a_type].bits;
  word_pairs pairs;
  pairs.count = product->k / 2;
  if (bits != te_types[product->b_type].bits || bits == 2)
    widen_unlike(product, &pairs);
  else if (bits == 8)
    widen_alike(product, 8, &pairs);
  else
    widen_alike(product, 4, &pairs);
  uint32_t row = 0;
  for (; row + 4 <= product->rows; row += 4) multiply_integer_rows(&pairs, product->c, d, row, 4);
  for (; row < product->rows; row++) multiply_integer_rows(&pairs, product->c, d, row, 1);
}

/* Floats. Subtracting one from a magnitude sends zero to the top, out of the minimum's way. */
KERNEL te_spread spread_of_words(const uint8_t *data, uint32_t vectors, tileemu_type type,
                                 te_denormals denormals) {
  const __m256i ones = _mm256_set1_epi16(-1);
  __m256i largest = _mm256_setzero_si256(), below_smallest = ones;
#pragma GCC unroll 16
  for (uint32_t i = 0; i < vectors; i++) {
    const __m256i size = _mm256_and_si256(load(data + i * VECTOR_BYTES), _mm256_set1_epi16(INT16_MAX));
    largest = _mm256_max_epu16(largest, size);
    below_smallest = _mm256_min_epu16(below_smallest, _mm256_add_epi16(size, ones));
  }
  largest = _mm256_xor_si256(largest, ones);
  const __m128i high =
      _mm_minpos_epu16(_mm_min_epu16(_mm256_castsi256_si128(largest), _mm256_extracti128_si256(largest, 1)));
  const __m128i low = _mm_minpos_epu16(
      _mm_min_epu16(_mm256_castsi256_si128(below_smallest), _mm256_extracti128_si256(below_smallest, 1)));
  return te_spread_of(type, denormals, (uint16_t)~_mm_cvtsi128_si32(high),
                      (uint16_t)(_mm_cvtsi128_si32(low) + 1));
}

KERNEL te_spread spread_of_dwords(const uint8_t *data, uint32_t vectors, tileemu_type type,
                                  te_denormals denormals) {
  const __m256i ones = _mm256_set1_epi32(-1);
  __m256i largest = _mm256_setzero_si256(), below_smallest = ones;
#pragma GCC unroll 16
  for (uint32_t i = 0; i < vectors; i++) {
    const __m256i size = _mm256_and_si256(load(data + i * VECTOR_BYTES), _mm256_set1_epi32(INT32_MAX));
    largest = _mm256_max_epu32(largest, size);
    below_smallest = _mm256_min_epu32(below_smallest, _mm256_add_epi32(size, ones));
  }
  /* One minimum reduces both: the complement of the largest in the low half, the smallest in the high. */
  largest = _mm256_xor_si256(largest, ones);
  __m256i both = _mm256_min_epu32(_mm256_permute2x128_si256(largest, below_smallest, 0x20),
                                  _mm256_permute2x128_si256(largest, below_smallest, 0x31));
  both = _mm256_min_epu32(both, _mm256_shuffle_epi32(both, 0x4E));
  both = _mm256_min_epu32(both, _mm256_shuffle_epi32(both, 0xB1));
  return te_spread_of(type, denormals, ~(uint32_t)_mm256_extract_epi32(both, 0),
                      (uint32_t)_mm256_extract_epi32(both, 4) + 1);
}

KERNEL te_spread spread_of(const uint8_t *data, uint32_t elements, tileemu_type type,
                           te_denormals denormals) {
  if (type == TILEEMU_F32 || type == TILEEMU_TF32)
    return spread_of_dwords(data, elements / 8, type, denormals);
  return spread_of_words(data, elements / 16, type, denormals);
}

/* Four consecutive elements. */
KERNEL __m256d widen_four(const uint8_t *data, uint32_t index, tileemu_type type) {
  if (type == TILEEMU_F32) return _mm256_cvtps_pd(_mm_castsi128_ps(load_half(data + 4 * index)));
  if (type == TILEEMU_TF32)
    return _mm256_cvtps_pd(
        _mm_castsi128_ps(_mm_and_si128(load_half(data + 4 * index), _mm_set1_epi32(-(1 << 13)))));
  const __m128i words = _mm_loadl_epi64((const __m128i *)(data + 2 * index));
  if (type == TILEEMU_F16) return _mm256_cvtps_pd(_mm_cvtph_ps(words));
  return _mm256_cvtps_pd(_mm_castsi128_ps(_mm_unpacklo_epi16(_mm_setzero_si128(), words)));
}

KERNEL void widen_rows(const uint8_t *data, uint32_t rows, uint32_t columns, tileemu_type type,
                       double (*into)[TE_DPAS_COLUMNS]) {
#pragma GCC unroll 2
  for (uint64_t row = 0; row < rows;
       row++, data += columns * (type == TILEEMU_F32 || type == TILEEMU_TF32 ? 4 : 2)) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < columns; i += 4) _mm256_store_pd(&into[row][i], widen_four(data, i, type));
  }
}

/* Four columns of one register of B, which holds one row of tf32 or two interleaved rows of 16 bits. */
KERNEL void widen_b_quarter(const uint8_t *from, tileemu_type type, __m256d rows[2]) {
  const __m128i dwords = load_half(from);
  if (type == TILEEMU_TF32) {
    rows[0] = widen_four(from, 0, type);
  } else if (type == TILEEMU_F16) {
    const __m256 both = _mm256_cvtph_ps(
        _mm_shuffle_epi8(dwords, _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15)));
    rows[0] = _mm256_cvtps_pd(_mm256_castps256_ps128(both));
    rows[1] = _mm256_cvtps_pd(_mm256_extractf128_ps(both, 1));
  } else {
    rows[0] = _mm256_cvtps_pd(_mm_castsi128_ps(_mm_slli_epi32(dwords, 16)));
    rows[1] = _mm256_cvtps_pd(_mm_castsi128_ps(_mm_and_si128(dwords, _mm_set1_epi32(-(1 << 16)))));
  }
}

KERNEL uint32_t rows_in_register(tileemu_type type) {
  return type == TILEEMU_TF32 ? 1 : 2;
}

/* Whether plain sums of the doubles are exact. */
KERNEL bool fits_doubles(const te_dpas_product *product, tileemu_type type, tileemu_type c_type,
                         uint32_t rows) {
  const uint32_t k = TE_DPAS_DEPTH * rows_in_register(type);
  return te_dpas_fits_doubles(
      spread_of(product->a, rows * k, type, product->factor_denormals),
      spread_of(product->b, k * TE_DPAS_COLUMNS, type, product->factor_denormals),
      product->c ? spread_of(product->c, rows * TE_DPAS_COLUMNS, c_type, product->c_denormals)
                 : te_spread_of(c_type, TE_KEEP_DENORMALS, 0, 0));
}

/* Adds the products for four columns. B is widened on the way, on ports that the FMAs leave free. */
KERNEL void add_products(const te_dpas_doubles *values, const uint8_t *b, tileemu_type type, uint32_t rows,
                         __m256d *sums) {
  const uint32_t ops = rows_in_register(type);
#pragma GCC unroll 8
  for (uint32_t j = 0; j < TE_DPAS_DEPTH; j++) {
    __m256d b_rows[2];
    widen_b_quarter(b + j * ROW_BYTES, type, b_rows);
#pragma GCC unroll 16
    for (uint32_t i = 0; i < ops * rows; i++)
      sums[i % rows] = _mm256_fmadd_pd(_mm256_set1_pd(values->a[i % rows][j * ops + i / rows]),
                                       b_rows[i / rows], sums[i % rows]);
  }
}

/* The usual case: all eight rows, from an f32 or null C to an f32 D. */
KERNEL void multiply_directly(const te_dpas_product *product, tileemu_type type,
                              const te_dpas_doubles *values, uint8_t *d) {
  const uint8_t *const b = product->b, *const c = product->c;
  for (uint64_t at = 0; at < ROW_BYTES; at += 16) {
    __m256d sums[TE_DPAS_MAX_ROWS];
    __asm__("" : : "r"(values) : "memory"); /* or all of A's broadcasts are hoisted and spilled */
#pragma GCC unroll 8
    for (uint32_t m = 0; m < TE_DPAS_MAX_ROWS; m++)
      sums[m] = c ? widen_four(c + at + m * ROW_BYTES, 0, TILEEMU_F32) : _mm256_setzero_pd();
    add_products(values, b + at, type, TE_DPAS_MAX_ROWS, sums);
#pragma GCC unroll 8
    for (uint32_t m = 0; m < TE_DPAS_MAX_ROWS; m++)
      _mm_storeu_ps((float *)(d + at + m * ROW_BYTES), _mm256_cvtpd_ps(sums[m]));
  }
}

KERNEL void widen_all(const te_dpas_product *product, te_dpas_doubles *values) {
  const uint32_t ops = rows_in_register(product->b_type);
  widen_rows(product->a, product->rows, product->k, product->a_type, values->a);
  for (uint32_t i = 0; i < TE_DPAS_DEPTH * 4; i++) {
    __m256d b_rows[2] = {{0}};
    widen_b_quarter(product->b + 16 * i, product->b_type, b_rows);
    for (uint32_t k = 0; k < ops; k++) _mm256_store_pd(&values->b[i / 4 * ops + k][i % 4 * 4], b_rows[k]);
  }
  if (product->c)
    widen_rows(product->c, product->rows, TE_DPAS_COLUMNS, product->c_type, values->sums);
  else
    memset(values->sums, 0, product->rows * sizeof *values->sums);
}

KERNEL void multiply_double_row(te_dpas_doubles *values, uint32_t row, uint32_t depth) {
  __m256d sums[4];
  memcpy(sums, values->sums[row], sizeof sums);
  for (uint32_t k = 0; k < depth; k++) {
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++)
      sums[i] =
          _mm256_fmadd_pd(_mm256_set1_pd(values->a[row][k]), _mm256_load_pd(&values->b[k][4 * i]), sums[i]);
  }
  memcpy(values->sums[row], sums, sizeof sums);
}

KERNEL bool try_directly(const te_dpas_product *product, tileemu_type type, te_dpas_doubles *values,
                         uint8_t *d) {
  const uint32_t k = TE_DPAS_DEPTH * rows_in_register(type);
  widen_rows(product->a, TE_DPAS_MAX_ROWS, k, type, values->a);
  if (!fits_doubles(product, type, TILEEMU_F32, TE_DPAS_MAX_ROWS)) return false;
  multiply_directly(product, type, values, d);
  return true;
}

/* Not inlined, so that no arithmetic moves across its caller's changes to MXCSR. */
TE_AVX2 __attribute__((noinline)) static void multiply_floats(const te_dpas_product *product, uint8_t *d) {
  const bool exact = product->numerics == TILEEMU_NUMERICS_EXACT;
  te_dpas_doubles values;
  if (exact && product->rows == TE_DPAS_MAX_ROWS && product->c_type == TILEEMU_F32 &&
      product->d_type == TILEEMU_F32 && product->d_denormals == TE_KEEP_DENORMALS &&
      (product->a_type == TILEEMU_BF16  ? try_directly(product, TILEEMU_BF16, &values, d)
       : product->a_type == TILEEMU_F16 ? try_directly(product, TILEEMU_F16, &values, d)
                                        : try_directly(product, TILEEMU_TF32, &values, d)))
    return;
  const bool plain = exact && fits_doubles(product, product->a_type, product->c_type, product->rows);
  widen_all(product, &values);
  for (uint32_t row = 0; plain && row < product->rows; row++) multiply_double_row(&values, row, product->k);
  _mm256_zeroupper(); /* the shared code is SSE */
  if (!plain) te_dpas_sum_carefully(product, &values);
  te_dpas_narrow(product, &values, d);
}

TE_AVX2 void te_dpas_avx2(const te_dpas_product *product, uint8_t *d) {
  if (te_types[product->a_type].type_class != TE_FLOAT) {
    multiply_integers(product, d);
    return;
  }
  const uint32_t saved = _mm_getcsr(), plain = _MM_MASK_MASK | (saved & _MM_EXCEPT_MASK);
  if (saved != plain) _mm_setcsr(plain);
  multiply_floats(product, d);
  _mm_setcsr(saved);
}
#endif
