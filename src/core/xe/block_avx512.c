/* The register images of a GEMM's 2D block loads, with AVX-512: one store for each register. */
#include "core/xe/step.h"
#include "num/backend.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define INLINE static inline __attribute__((always_inline)) TE_AVX512

INLINE __m128i load_quarter(const uint8_t *from) {
  return _mm_loadu_si128((const __m128i_u *)from);
}

INLINE __m256i load_half(const uint8_t *from) {
  return _mm256_loadu_si256((const __m256i_u *)from);
}

/* The 64 / row_bytes rows that fill a register. */
INLINE __m512i gather_rows(const uint8_t *rows, int64_t pitch, uint32_t row_bytes) {
  if (row_bytes == 64) return _mm512_loadu_si512(rows);
  if (row_bytes == 32)
    return _mm512_inserti64x4(_mm512_castsi256_si512(load_half(rows)), load_half(rows + pitch), 1);
  __m512i all = _mm512_castsi128_si512(load_quarter(rows));
  all = _mm512_inserti32x4(all, load_quarter(rows + pitch), 1);
  all = _mm512_inserti32x4(all, load_quarter(rows + 2 * pitch), 2);
  return _mm512_inserti32x4(all, load_quarter(rows + 3 * pitch), 3);
}

/* Gives each column's elements one dword. Quarter q first takes columns 4q to 4q + 3 of every row. */
INLINE __m512i interleave(__m512i rows, uint32_t row_bytes) {
  const __m512i places = row_bytes == 32
                             ? _mm512_setr_epi32(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15)
                             : _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  const __m128i order = row_bytes == 32 ? _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15)
                                        : _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return _mm512_shuffle_epi8(_mm512_permutexvar_epi32(places, rows), _mm512_broadcast_i32x4(order));
}

INLINE bool fill_registers(const te_block_shape *shape, const uint8_t *rows, int64_t pitch, uint8_t *image,
                           uint32_t row_bytes) {
  const uint32_t step = TE_GRF_BYTES / row_bytes, height = shape->height, count = shape->count;
  const bool transform = shape->transform && row_bytes < TE_GRF_BYTES;
  if (height % step) return false;
  for (uint32_t block = 0; block < count; block++, rows += row_bytes)
    for (uint32_t row = 0; row < height; row += step, image += TE_GRF_BYTES) {
      const __m512i plain = gather_rows(rows + row * pitch, pitch, row_bytes);
      _mm512_storeu_si512(image, transform ? interleave(plain, row_bytes) : plain);
    }
  return true;
}

/* Four columns of sixteen rows of dwords. Rows r, r + 4, r + 8 and r + 12 share a vector. */
INLINE void transpose_four(const uint8_t *rows, int64_t pitch, uint8_t *image, uint32_t column_bytes) {
  const __m512i r0 = gather_rows(rows, 4 * pitch, 16), r1 = gather_rows(rows + pitch, 4 * pitch, 16);
  const __m512i r2 = gather_rows(rows + 2 * pitch, 4 * pitch, 16),
                r3 = gather_rows(rows + 3 * pitch, 4 * pitch, 16);
  const __m512i left01 = _mm512_unpacklo_epi32(r0, r1), right01 = _mm512_unpackhi_epi32(r0, r1);
  const __m512i left23 = _mm512_unpacklo_epi32(r2, r3), right23 = _mm512_unpackhi_epi32(r2, r3);
  _mm512_storeu_si512(image, _mm512_unpacklo_epi64(left01, left23));
  _mm512_storeu_si512(image + column_bytes, _mm512_unpackhi_epi64(left01, left23));
  _mm512_storeu_si512(image + 2 * column_bytes, _mm512_unpacklo_epi64(right01, right23));
  _mm512_storeu_si512(image + 3 * column_bytes, _mm512_unpackhi_epi64(right01, right23));
}

TE_AVX512 bool te_block_arrange_avx512(const te_block_shape *shape, const uint8_t *rows, int64_t pitch,
                                       uint8_t *image) {
  const uint32_t height = shape->height, row_bytes = shape->width * shape->element_bits / 8;
  if (shape->transpose && shape->element_bits == 32 && shape->width % 4 == 0 &&
      (height == 16 || height == 32)) {
    for (uint32_t row = 0; row < height; row += 16)
      for (uint32_t column = 0; column < shape->width; column += 4)
        transpose_four(rows + row * pitch + 4 * column, pitch, image + 4 * (column * height + row),
                       4 * height);
    return true;
  }
  if (shape->transpose || (shape->transform && shape->width != TE_SUBGROUP_SIZE))
    return te_block_arrange_avx2(shape, rows, pitch, image);
  if (row_bytes == 16) return fill_registers(shape, rows, pitch, image, 16);
  if (row_bytes == 32) return fill_registers(shape, rows, pitch, image, 32);
  return row_bytes == 64 && fill_registers(shape, rows, pitch, image, 64);
}
#endif
