/* DPAS with AVX2: integers through vpmaddwd, and floats as dpas_floats.h has them. */
#include "num/dpas.h"

#if defined(__x86_64__)
#define TE_VECTOR_BYTES 32
#include "num/x86/dpas_floats.h"

/* Keeps the compiler from loading a value again for each use, or regrouping sums until they spill. */
#define IN_REGISTERS(x, y) __asm__("" : "+x"(x), "+x"(y))

enum { VECTOR_BYTES = 32, ROW_BYTES = 64, MAX_PAIRS = TE_DPAS_MAX_K / 2 };

INLINE __m256i load(const void *from) {
  return _mm256_loadu_si256((const __m256i *)from);
}

/* A dword of B holds 2n elements; pair p of it is elements p and p + n, as two words. Pair p of
 * B's register j is number 8p + j, in A as in B. */
typedef struct word_pairs {
  __m256i b[MAX_PAIRS][2];
  alignas(32) int32_t a[TE_DPAS_MAX_ROWS][MAX_PAIRS];
  uint32_t count;
} word_pairs;

INLINE __m256i extract_pair(__m256i packed, int32_t bits, bool is_signed, int32_t pair) {
  const __m256i at_top = _mm256_slli_epi16(packed, 16 - bits * (pair + 1));
  return is_signed ? _mm256_srai_epi16(at_top, 16 - bits) : _mm256_srli_epi16(at_top, 16 - bits);
}

INLINE void widen_b(const uint8_t *b, int32_t bits, bool is_signed, int32_t registers, word_pairs *pairs) {
#pragma GCC unroll 8
  for (int32_t j = 0; j < registers; j++) {
#pragma GCC unroll 8
    for (int32_t half = 0; half < 2; half++) {
      const __m256i packed = load(b + j * ROW_BYTES + half * VECTOR_BYTES);
#pragma GCC unroll 8
      for (int32_t p = 0; p < 16 / bits; p++)
        pairs->b[p * registers + j][half] = extract_pair(packed, bits, is_signed, p);
    }
  }
}

INLINE void widen_a(const te_dpas_product *product, int32_t bits, bool is_signed, word_pairs *pairs) {
  const uint8_t *const a = product->a;
  for (uint32_t m = 0, rows = product->rows; m < rows; m++) {
    const __m256i packed = load(a + m * VECTOR_BYTES);
#pragma GCC unroll 8
    for (int32_t p = 0; p < 16 / bits; p++)
      _mm256_store_si256((__m256i *)&pairs->a[m][p * TE_DPAS_DEPTH],
                         extract_pair(packed, bits, is_signed, p));
  }
}

static bool is_signed(tileemu_type type) {
  return te_types[type].type_class == TE_SIGNED;
}

INLINE void widen_alike(const te_dpas_product *product, int32_t bits, word_pairs *pairs) {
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

INLINE void multiply_integer_rows(const word_pairs *pairs, const uint8_t *c, uint8_t *d, uint64_t first,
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

TARGET void te_dpas_avx2(const te_dpas_product *product, uint8_t *d) {
  if (te_types[product->a_type].type_class == TE_FLOAT)
    multiply_floats(product, d);
  else
    multiply_integers(product, d);
}
#endif
