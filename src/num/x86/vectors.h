/* Vectors of TE_VECTOR_BYTES, which the includer defines as 32 or 64, for code that is written once and
 * compiled for both AVX2 and AVX-512. */
#ifndef TE_NUM_X86_VECTORS_H
#define TE_NUM_X86_VECTORS_H

#include "num/amx_fast.h"
#include "num/backend.h"
#include <immintrin.h>
#include <stddef.h>

#if TE_VECTOR_BYTES == 64
#define TARGET TE_AVX512
#define WIDE(intrinsic) _mm512_##intrinsic
#else
#define TARGET TE_AVX2
#define WIDE(intrinsic) _mm256_##intrinsic
#endif

#define INLINE static inline __attribute__((always_inline)) TARGET
#define KERNEL static TARGET __attribute__((noinline))

/* Pins a value to a register at this point. Otherwise compilers load it again for each use, or hoist the
 * loads of an unrolled loop until the sums spill. */
#define IN_REGISTER(value) __asm__ volatile("" : "+v"(value))

/* LANES is of dwords. A row of a tile, or an Xe register, is PER_ROW vectors. */
enum { LANES = TE_VECTOR_BYTES / 4, DOUBLE_LANES = LANES / 2, PER_ROW = TE_ROW_BYTES / TE_VECTOR_BYTES };

/* All may alias anything, at any address. */
#define VECTOR(bytes) __attribute__((vector_size(bytes), may_alias, aligned(1)))
typedef float floats VECTOR(TE_VECTOR_BYTES);
typedef double doubles VECTOR(TE_VECTOR_BYTES);
typedef uint16_t words VECTOR(TE_VECTOR_BYTES);
typedef int32_t ints VECTOR(TE_VECTOR_BYTES);
typedef uint32_t dwords VECTOR(TE_VECTOR_BYTES);
typedef long long longs VECTOR(TE_VECTOR_BYTES); /* as the intrinsics spell it */
typedef float half_floats VECTOR(TE_VECTOR_BYTES / 2);
typedef uint16_t half_words VECTOR(TE_VECTOR_BYTES / 2);
typedef int32_t half_ints VECTOR(TE_VECTOR_BYTES / 2);
typedef long long half_longs VECTOR(TE_VECTOR_BYTES / 2);

INLINE ints choose(ints mask, ints yes, ints no) {
  return (yes & mask) | (no & ~mask);
}

INLINE void copy_tile(uint8_t *to, int64_t to_stride, const uint8_t *from, int64_t from_stride) {
  UNROLL for (int64_t row = 0; row < TE_TILE_ROWS; row++) {
    UNROLL for (size_t i = 0; i < PER_ROW; i++)((longs *)(to + row * to_stride))[i] =
        ((const longs *)(from + row * from_stride))[i];
  }
}

enum { ALL_AGREE = (1 << DOUBLE_LANES) - 1 };

/* A bit for each lane whose bits agree. */
INLINE uint32_t agreement(half_floats x, half_floats y) {
#if TE_VECTOR_BYTES == 64
  return (uint32_t)_mm256_movemask_ps((half_floats)((half_ints)x == (half_ints)y));
#else
  return (uint32_t)_mm_movemask_ps((half_floats)((half_ints)x == (half_ints)y));
#endif
}

INLINE bool are_all_set(longs mask) {
#if TE_VECTOR_BYTES == 64
  return _mm512_test_epi64_mask(mask, mask) == 0xFF;
#else
  return _mm256_movemask_pd((doubles)mask) == 0xF;
#endif
}

INLINE doubles magnitude(doubles value) {
  return (doubles)((longs)value & INT64_MAX);
}

/* False for a NaN. */
INLINE longs is_not_zero(doubles value) {
  return (longs)(magnitude(value) > 0);
}

/* Knuth's two-sum: `*lost` is exactly what the rounding took from the result. */
INLINE doubles two_sum(doubles x, doubles y, doubles *lost) {
  const doubles sum = x + y, y_taken = sum - x;
  *lost = (x - (sum - y_taken)) + (y - y_taken);
  return sum;
}

/* x + y, cut toward zero and made odd if it is inexact. Rounding that to fewer bits is as good as rounding
 * the exact sum. A `y` that is zero or NaN leaves `x` as it is. */
INLINE doubles add_to_odd(doubles x, doubles y) {
  doubles lost;
  const longs sum = (longs)two_sum(x, y, &lost), inexact = is_not_zero(lost);
  const longs odd = (sum + (inexact & (longs)((sum ^ (longs)lost) < 0))) | (inexact & 1);
  return (doubles)choose((ints)is_not_zero(y), (ints)odd, (ints)x);
}

#endif
