/* The register images of the usual 2D block loads, with AVX2. None of these shapes has padding. */
#include "core/xe/step.h"
#include "num/backend.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define KERNEL static inline __attribute__((always_inline)) TE_AVX2

KERNEL __m128i load_half(const uint8_t *from) {
  return _mm_loadu_si128((const __m128i *)from);
}

KERNEL __m256i load(const uint8_t *from) {
  return _mm256_loadu_si256((const __m256i *)from);
}

KERNEL __m256i load_two(const uint8_t *low, const uint8_t *high) {
  return _mm256_set_m128i(load_half(high), load_half(low));
}

KERNEL void store(uint8_t *into, __m256i value) {
  _mm256_storeu_si256((__m256i *)into, value);
}

/* One register from the 64 / row_bytes rows that fill it. */
KERNEL void copy_rows(const uint8_t *rows, int64_t pitch, uint32_t row_bytes, uint8_t *image) {
  if (row_bytes == 16) {
    store(image, load_two(rows, rows + pitch));
    store(image + 32, load_two(rows + 2 * pitch, rows + 3 * pitch));
  } else {
    store(image, load(rows));
    store(image + 32, load(row_bytes == 32 ? rows + pitch : rows + 32));
  }
}

/* The unpack instructions work within 128-bit halves, so the quarters are first put in the order 0 2 1 3. */
KERNEL void interleave_words(__m256i first, __m256i second, uint8_t *image) {
  first = _mm256_permute4x64_epi64(first, 0xD8);
  second = _mm256_permute4x64_epi64(second, 0xD8);
  store(image, _mm256_unpacklo_epi16(first, second));
  store(image + 32, _mm256_unpackhi_epi16(first, second));
}

/* Two rows of 16 bytes as one row of 16 words. */
KERNEL __m256i pair_bytes(const uint8_t *rows, int64_t pitch) {
  return _mm256_or_si256(_mm256_cvtepu8_epi16(load_half(rows)),
                         _mm256_slli_epi16(_mm256_cvtepu8_epi16(load_half(rows + pitch)), 8));
}

/* Four columns of eight rows of dwords. Rows r and r + 4 share a vector. */
KERNEL void transpose_four(const uint8_t *rows, int64_t pitch, uint8_t *image, uint32_t column_bytes) {
  const __m256i r0 = load_two(rows, rows + 4 * pitch), r1 = load_two(rows + pitch, rows + 5 * pitch);
  const __m256i r2 = load_two(rows + 2 * pitch, rows + 6 * pitch),
                r3 = load_two(rows + 3 * pitch, rows + 7 * pitch);
  const __m256i left01 = _mm256_unpacklo_epi32(r0, r1), right01 = _mm256_unpackhi_epi32(r0, r1);
  const __m256i left23 = _mm256_unpacklo_epi32(r2, r3), right23 = _mm256_unpackhi_epi32(r2, r3);
  store(image, _mm256_unpacklo_epi64(left01, left23));
  store(image + column_bytes, _mm256_unpackhi_epi64(left01, left23));
  store(image + 2 * column_bytes, _mm256_unpacklo_epi64(right01, right23));
  store(image + 3 * column_bytes, _mm256_unpackhi_epi64(right01, right23));
}

TE_AVX2 static bool transpose(const te_block_shape *shape, const uint8_t *rows, int64_t pitch,
                              uint8_t *image) {
  const uint32_t height = shape->height;
  if (shape->element_bits != 32 || shape->width % 4 || (height != 8 && height != 16 && height != 32))
    return false;
  for (uint32_t row = 0; row < height; row += 8)
    for (uint32_t column = 0; column < shape->width; column += 4)
      transpose_four(rows + row * pitch + 4 * column, pitch, image + 4 * (column * height + row), 4 * height);
  return true;
}

KERNEL bool fill_registers(const te_block_shape *shape, const uint8_t *rows, int64_t pitch, uint8_t *image,
                           uint32_t row_bytes, bool transform) {
  const uint32_t step = TE_GRF_BYTES / row_bytes, height = shape->height, count = shape->count;
  if (height % step) return false;
  for (uint32_t block = 0; block < count; block++) {
    for (uint32_t row = 0; row < height; row += step, image += TE_GRF_BYTES) {
      const uint8_t *const from = rows + row * pitch + block * row_bytes;
      if (!transform)
        copy_rows(from, pitch, row_bytes, image);
      else if (row_bytes == 32)
        interleave_words(load(from), load(from + pitch), image);
      else
        interleave_words(pair_bytes(from, pitch), pair_bytes(from + 2 * pitch, pitch), image);
    }
  }
  return true;
}

TE_AVX2 bool te_block_arrange_avx2(const te_block_shape *shape, const uint8_t *rows, int64_t pitch,
                                   uint8_t *image) {
  if (shape->transpose) return transpose(shape, rows, pitch, image);
  if (shape->transform && shape->width != TE_SUBGROUP_SIZE) return false;
  switch (shape->width * shape->element_bits / 8) {
  case 16:
    return fill_registers(shape, rows, pitch, image, 16, shape->transform);
  case 32:
    return fill_registers(shape, rows, pitch, image, 32, shape->transform);
  case 64:
    return fill_registers(shape, rows, pitch, image, 64, false);
  default:
    return false;
  }
}
#endif
