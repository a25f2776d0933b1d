/* The AMX multiplies of 8-bit integers and 16-bit floats, on AVX2 and FMA. */
#include "num/amx_fast.h"
#include "num/backend.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define INLINE static inline __attribute__((always_inline)) TE_AVX2
#define UNROLL _Pragma("GCC unroll 16")

/* Nearest-even with exceptions masked; FTZ and DAZ make the host's FMA the tile unit's. */
enum { MXCSR_IEEE = 0x1F80, MXCSR_DAZ = 0x40, MXCSR_FTZ = 0x8000 };
enum { VECTORS = TE_TILE_ROWS * 2, MAX_BLOCK_ROWS = 6 };

/* half[0] holds the even elements of each dword and half[1] the odd ones, as f32 or as pairs of s16. */
typedef enum form { FORM_BF16 = 1, FORM_F16, FORM_F16_CONJUGATE, FORM_S8, FORM_U8 } form;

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

INLINE void widen(const te_tile *tile, te_widened *wide, form wanted) {
  if (wide->form == wanted) return;
  wide->form = wanted;
  const __m256i *packed = (const __m256i *)tile;
  __m256i *even = (__m256i *)&wide->half[0], *odd = (__m256i *)&wide->half[1];
  _Pragma("GCC unroll 8") for (uint32_t i = 0; i < VECTORS; i++)
      widen_vector(wanted, packed[i], &even[i], &odd[i]);
}

INLINE __m256 load(const te_row *row, uint32_t side) {
  return _mm256_load_ps((const float *)row + 8 * side);
}

INLINE void store(te_row *row, uint32_t side, __m256 value) {
  _mm256_store_ps((float *)row + 8 * side, value);
}

INLINE __m256 broadcast(const te_row *row, uint32_t k) {
  return _mm256_broadcast_ss((const float *)row + k);
}

/* One chain of FMAs from +0 for `count` rows. Padding K with zeros would turn a flushed -0 into +0. */
INLINE void chain(const te_row *a, const te_row *b, uint32_t count, uint32_t depth, __m256 sums[][2]) {
  UNROLL for (uint32_t r = 0; r < count; r++) sums[r][0] = sums[r][1] = _mm256_setzero_ps();
  UNROLL for (uint32_t k = 0; k < depth; k++) {
    const __m256 left = load(&b[k], 0), right = load(&b[k], 1);
    UNROLL for (uint32_t r = 0; r < count; r++) {
      const __m256 factor = broadcast(&a[r], k);
      sums[r][0] = _mm256_fmadd_ps(factor, left, sums[r][0]);
      sums[r][1] = _mm256_fmadd_ps(factor, right, sums[r][1]);
    }
    /* Keeps the compiler from hoisting loads until it runs out of registers. */
    __asm__ volatile("" ::: "memory");
  }
}

/* Stores new rows of C, unless one holds a NaN. */
INLINE void finish(const te_amx_product *p, uint32_t first, uint32_t count, __m256 sums[][2]) {
  te_row mended[MAX_BLOCK_ROWS];
  __m256 nans = _mm256_setzero_ps();
  UNROLL for (uint32_t r = 0; r < count; r++) nans =
      _mm256_or_ps(nans, _mm256_cmp_ps(sums[r][0], sums[r][1], _CMP_UNORD_Q));
  const bool clean = __builtin_expect(_mm256_movemask_ps(nans) == 0, 1);
  te_row *into = clean ? &p->c->rows[first] : mended;
  UNROLL for (uint32_t r = 0; r < count; r++) {
    store(&into[r], 0, sums[r][0]);
    store(&into[r], 1, sums[r][1]);
  }
  if (!clean) te_amx_store_mending(p, first, count, mended);
}

INLINE void float_block(const te_amx_product *p, uint32_t first, uint32_t count, uint32_t depth) {
  const uint32_t crossed = p->math == TE_MATH_COMPLEX_IMAGINARY;
  te_row even[MAX_BLOCK_ROWS];
  __m256 sums[MAX_BLOCK_ROWS][2];
  chain(&p->wide_a->half[crossed].rows[first], p->wide_b->half[0].rows, count, depth, sums);
  UNROLL for (uint32_t i = 0; i < 2 * count; i++) store(&even[i / 2], i % 2, sums[i / 2][i % 2]);
  chain(&p->wide_a->half[1 - crossed].rows[first], p->wide_b->half[1].rows, count, depth, sums);
  const te_row *c = &p->c->rows[first];
  UNROLL for (uint32_t i = 0; i < 2 * count; i++) {
    const __m256 both = _mm256_add_ps(load(&even[i / 2], i % 2), sums[i / 2][i % 2]);
    sums[i / 2][i % 2] = _mm256_add_ps(load(&c[i / 2], i % 2), both);
  }
  finish(p, first, count, sums);
}

static TE_AVX2 __attribute__((noinline)) void five_rows(const te_amx_product *p, uint32_t first) {
  float_block(p, first, 5, TE_ROW_DWORDS);
}

static TE_AVX2 __attribute__((noinline)) void two_chains(const te_amx_product *p) {
  if (p->a_type == TILEEMU_BF16) {
    widen(p->a, p->wide_a, FORM_BF16);
    widen(p->b, p->wide_b, FORM_BF16);
  } else {
    widen(p->a, p->wide_a, p->math == TE_MATH_COMPLEX_REAL ? FORM_F16_CONJUGATE : FORM_F16);
    widen(p->b, p->wide_b, FORM_F16);
  }
  if (p->rows > 12 && p->depth == TE_ROW_DWORDS) {
    five_rows(p, 0);
    five_rows(p, 5);
    float_block(p, 10, 6, TE_ROW_DWORDS);
    return;
  }
  for (uint32_t first = 0; first < p->rows; first += 4) float_block(p, first, 4, p->depth);
}

static TE_AVX2 __attribute__((noinline)) void llvm_order(const te_amx_product *p) {
  widen(p->a, p->wide_a, FORM_BF16);
  widen(p->b, p->wide_b, FORM_BF16);
  for (uint32_t first = 0; first < p->rows; first += 4) {
    __m256 sums[4][2];
    UNROLL for (uint32_t i = 0; i < 8; i++) sums[i / 2][i % 2] = load(&p->c->rows[first + i / 2], i % 2);
    for (uint32_t step = 0; step < 2 * p->depth; step++) {
      const te_row *a = &p->wide_a->half[step % 2].rows[first],
                   *b = &p->wide_b->half[step % 2].rows[step / 2];
      UNROLL for (uint32_t i = 0; i < 8; i++) {
        const __m256 term = _mm256_mul_ps(broadcast(&a[i / 2], step / 2), load(b, i % 2));
        sums[i / 2][i % 2] = _mm256_add_ps(sums[i / 2][i % 2], term);
      }
    }
    finish(p, first, 4, sums);
  }
}

INLINE void widen_bytes(const te_tile *tile, te_widened *wide, tileemu_type type) {
  if (type == TILEEMU_S8)
    widen(tile, wide, FORM_S8);
  else
    widen(tile, wide, FORM_U8);
}

/* vpmaddubsw would do twice the work at a time, but it saturates. */
static TE_AVX2 __attribute__((noinline)) void bytes(const te_amx_product *p) {
  widen_bytes(p->a, p->wide_a, p->a_type);
  widen_bytes(p->b, p->wide_b, p->b_type);
  const uint32_t depth = p->depth;
  for (uint32_t first = 0; first < p->rows; first += 4) {
    __m256i *c = (__m256i *)&p->c->rows[first], sums[8];
    UNROLL for (uint32_t i = 0; i < 8; i++) sums[i] = c[i];
    for (uint32_t k = 0; k < depth; k++) {
      UNROLL for (uint32_t half = 0; half < 2; half++) {
        const __m256i *b = (const __m256i *)&p->wide_b->half[half].rows[k];
        UNROLL for (uint32_t i = 0; i < 8; i++) {
          const __m256i a = _mm256_castps_si256(broadcast(&p->wide_a->half[half].rows[first + i / 2], k));
          sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(a, b[i % 2]));
          __asm__("" : "+x"(sums[i]));
        }
      }
    }
    UNROLL for (uint32_t i = 0; i < 8; i++) c[i] = sums[i];
  }
}

/* The kernels are not inlined here, so that no arithmetic can move across the MXCSR switch. */
void te_amx_multiply_avx2(const te_amx_product *product) {
  if (product->math == TE_MATH_INT8) {
    bytes(product);
    return;
  }
  const uint32_t saved = _mm_getcsr();
  if (product->math == TE_MATH_FP8) {
    _mm_setcsr(MXCSR_IEEE | MXCSR_FTZ);
    te_amx_fp8_avx2(product);
  } else if (product->math == TE_MATH_LLVM) {
    _mm_setcsr(MXCSR_IEEE);
    llvm_order(product);
  } else {
    _mm_setcsr(MXCSR_IEEE | MXCSR_FTZ | MXCSR_DAZ);
    two_chains(product);
  }
  _mm_setcsr(saved);
}
#endif
