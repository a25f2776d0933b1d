/* Blocks of C that hold NaNs, for both x86 backends.
 *
 * Of several NaN operands, an x86 FMA or addition passes on the first, and so does the tile unit. The kernels
 * pin their operands in the reference's order, so their NaNs already have its bits. */
#include "num/amx_fast.h"

#if defined(__x86_64__)
#define TE_VECTOR_BYTES 32
#include "num/x86/vectors.h"

#define QUIET(payload) (0x7FC00000 + (payload))
#define SIGNALLING(payload) (0x7F800000 + (payload))

INLINE floats multiply_add(floats a, floats b, floats sum) {
  __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
  return sum;
}

/* An emulated CPU, such as QEMU's, may choose otherwise. Asking takes a few cycles. */
INLINE bool first_nan_wins(void) {
  const uint32_t one = 0x3F800000, infinity = 0x7F800000, invalid = 0xFFC00000;
  const dwords a = {QUIET(1), QUIET(1), SIGNALLING(1), one, one, 0, 0, QUIET(1)};
  const dwords b = {QUIET(2), SIGNALLING(2), QUIET(2), QUIET(2), SIGNALLING(2), infinity, infinity, one};
  const dwords c = {QUIET(3), QUIET(3), QUIET(3), QUIET(3), QUIET(3), QUIET(3), one, QUIET(3)};
  const dwords fused = {QUIET(1), QUIET(1), QUIET(1), QUIET(2), QUIET(2), QUIET(3), invalid, QUIET(1)};
  const dwords product = {QUIET(1), QUIET(1), QUIET(1), QUIET(2), QUIET(2), invalid, invalid, QUIET(1)};
  const dwords sum = {QUIET(1), QUIET(1), QUIET(1), QUIET(2), QUIET(2), infinity, infinity, QUIET(1)};
  const dwords wrong = ((dwords)multiply_add((floats)a, (floats)b, (floats)c) ^ fused) |
                       ((dwords)TE_IN_ORDER("vmulps", (floats)a, (floats)b) ^ product) |
                       ((dwords)TE_IN_ORDER("vaddps", (floats)a, (floats)b) ^ sum);
  return _mm256_testz_si256((longs)wrong, (longs)wrong);
}

TARGET void te_amx_store_nans(const te_amx_product *product, uint32_t first, uint32_t count,
                              const te_row *results) {
  if (!first_nan_wins()) {
    te_amx_store_mending(product, first, count, results);
    return;
  }
  const ints lanes = {0, 1, 2, 3, 4, 5, 6, 7};
  const int32_t columns = (int32_t)product->columns;
  const ints inside[PER_ROW] = {lanes < columns, lanes + LANES < columns};
  const uint32_t rows = product->rows - first < count ? product->rows - first : count;
  ints *c = (ints *)&product->c->rows[first];
  for (size_t row = 0; row < rows; row++) {
    UNROLL for (size_t i = 0; i < PER_ROW; i++) c[row * PER_ROW + i] =
        ((const ints *)&results[row])[i] & inside[i];
  }
}

INLINE ints is_nan(ints bits) {
  return (bits & INT32_MAX) > 0x7F800000;
}

INLINE void bf16_row(const te_amx_product *p, uint32_t row, te_row *result) {
  te_amx_settle_factors(p);
  floats even[PER_ROW] = {{0}}, odd[PER_ROW] = {{0}};
  for (uint32_t k = 0; k < p->depth; k++) {
    const dwords a = (dwords){0} + p->a->rows[row].dwords[k];
    UNROLL for (size_t i = 0; i < PER_ROW; i++) {
      const dwords b = ((const dwords *)&p->b->rows[k])[i];
      even[i] = multiply_add((floats)(a << 16), (floats)(b << 16), even[i]);
      odd[i] = multiply_add((floats)(a & 0xFFFF0000), (floats)(b & 0xFFFF0000), odd[i]);
    }
  }
  UNROLL for (size_t i = 0; i < PER_ROW; i++) {
    const floats both = TE_IN_ORDER("vaddps", even[i], odd[i]);
    ((floats *)result)[i] = TE_IN_ORDER("vaddps", ((const floats *)&p->c->rows[row])[i], both);
  }
}

TARGET void te_amx_redo_new_nans(const te_amx_product *product, uint32_t first, uint32_t count,
                                 te_row *results) {
  for (uint32_t row = first; row < first + count && row < product->rows; row++) {
    const ints *before = (const ints *)&product->c->rows[row], *after = (const ints *)&results[row - first];
    const ints fresh = (is_nan(after[0]) & ~is_nan(before[0])) | (is_nan(after[1]) & ~is_nan(before[1]));
    if (_mm256_movemask_ps((floats)fresh)) bf16_row(product, row, &results[row - first]);
  }
}
#endif
