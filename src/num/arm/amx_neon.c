/* The AMX multiplies on NEON.
 *
 * Arm flushes a result that is tiny before rounding, where the tile unit looks after rounding. So nothing is
 * left to the hardware's flushing: inputs are flushed by hand, and any output whose sum passes through a
 * denormal is marked as NaN, which sends it to the reference. */
#include "num/amx_fast.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define KERNEL static __attribute__((noinline)) void

enum { QUADS = TE_ROW_DWORDS / 4, BLOCK_ROWS = 4, BLOCK = QUADS * BLOCK_ROWS };

/* half[0] holds the even elements of each dword as f32, and half[1] the odd ones. */
typedef enum form { FORM_BF16 = 1, FORM_BF16_FLUSHED, FORM_F16, FORM_F16_CONJUGATE } form;

static float32x4_t load(const te_row *row, uint32_t quad) {
  return vreinterpretq_f32_u32(vld1q_u32(&row->dwords[4 * quad]));
}

static void store(te_row *row, uint32_t quad, float32x4_t value) {
  vst1q_u32(&row->dwords[4 * quad], vreinterpretq_u32_f32(value));
}

static float32x4_t broadcast(const te_row *row, uint32_t k) {
  return vreinterpretq_f32_u32(vld1q_dup_u32(&row->dwords[k]));
}

static float32x4_t flush(float32x4_t value) {
  const uint32x4_t tiny = vcaltq_f32(value, vdupq_n_f32(0x1p-126F));
  return vreinterpretq_f32_u32(vbicq_u32(vreinterpretq_u32_f32(value), vshrq_n_u32(tiny, 1)));
}

/* NaN wherever a non-zero value is at most the smallest normal, which it may have been rounded up to. A sum
 * that underflows all the way to zero has its right sign either way. */
static float32x4_t mark_tiny(float32x4_t value) {
  const uint32x4_t tiny = vbicq_u32(vcaleq_f32(value, vdupq_n_f32(0x1p-126F)), vceqzq_f32(value));
  return vreinterpretq_f32_u32(vorrq_u32(vreinterpretq_u32_f32(value), tiny));
}

static void widen(const te_tile *tile, te_widened *wide, form wanted) {
  if (wide->form == wanted) return;
  wide->form = wanted;
  const bool half_precision = wanted == FORM_F16 || wanted == FORM_F16_CONJUGATE;
  for (uint32_t i = 0; i < TE_TILE_ROWS * QUADS; i++) {
    const uint16x4x2_t pairs = vld2_u16(&tile->rows[i / QUADS].words[i % QUADS * 8]);
    UNROLL for (uint32_t half = 0; half < 2; half++) {
      float32x4_t value = half_precision ? vcvt_f32_f16(vreinterpret_f16_u16(pairs.val[half]))
                                         : vreinterpretq_f32_u32(vshll_n_u16(pairs.val[half], 16));
      if (wanted == FORM_BF16_FLUSHED) value = flush(value);
      if (wanted == FORM_F16_CONJUGATE && half == 1) value = vnegq_f32(value);
      store(&wide->half[half].rows[i / QUADS], i % QUADS, value);
    }
  }
}

/* The lowest exponent field among a bf16 tile's normal elements. */
static uint32_t lowest_exponent(const te_tile *tile) {
  uint16x8_t least = vdupq_n_u16(UINT16_MAX);
  for (uint32_t i = 0; i < TE_TILE_ROWS * QUADS; i++) {
    const uint16x8_t field =
        vandq_u16(vld1q_u16(&tile->rows[i / QUADS].words[i % QUADS * 8]), vdupq_n_u16(0x7F80));
    least = vminq_u16(least, vsubq_u16(field, vdupq_n_u16(0x80)));
  }
  return (vminvq_u16(least) >> 7) + 1U;
}

static inline __attribute__((always_inline)) void chain(const te_row *a, const te_row *b, uint32_t depth,
                                                        bool watch, float32x4_t sums[BLOCK]) {
  UNROLL for (uint32_t i = 0; i < BLOCK; i++) sums[i] = vdupq_n_f32(0);
  for (uint32_t k = 0; k < depth; k++) {
    UNROLL for (uint32_t i = 0; i < BLOCK; i++) {
      sums[i] = vfmaq_f32(sums[i], broadcast(&a[i / QUADS], k), load(&b[k], i % QUADS));
      if (watch) sums[i] = mark_tiny(sums[i]);
    }
  }
}

static void finish(const te_amx_product *p, uint32_t first, const te_row results[BLOCK_ROWS]) {
  float32x4_t largest = vdupq_n_f32(0); /* FMAX hands a NaN on */
  UNROLL for (uint32_t i = 0; i < BLOCK; i++) largest =
      vmaxq_f32(largest, load(&results[i / QUADS], i % QUADS));
  if (__builtin_isnan(vmaxvq_f32(largest))) {
    te_amx_store_mending(p, first, BLOCK_ROWS, results);
    return;
  }
  for (uint32_t r = 0; r < BLOCK_ROWS; r++) p->c->rows[first + r] = results[r];
}

KERNEL two_chains(const te_amx_product *p) {
  const bool brain = p->a_type == TILEEMU_BF16;
  const form plain = brain ? FORM_BF16_FLUSHED : FORM_F16;
  widen(p->a, p->wide_a, p->math == TE_MATH_COMPLEX_REAL ? FORM_F16_CONJUGATE : plain);
  widen(p->b, p->wide_b, plain);
  /* A chain cannot underflow while every product is a multiple of 2^-126, as with f16 it always is. */
  const bool watch = brain && lowest_exponent(p->a) + lowest_exponent(p->b) < 2 * (127 + 7) - 126;
  const uint32_t crossed = p->math == TE_MATH_COMPLEX_IMAGINARY;
  for (uint32_t first = 0; first < p->rows; first += BLOCK_ROWS) {
    te_row results[BLOCK_ROWS];
    UNROLL for (uint32_t half = 0; half < 2; half++) {
      const te_row *a = &p->wide_a->half[half ^ crossed].rows[first], *b = p->wide_b->half[half].rows;
      float32x4_t sums[BLOCK];
      if (watch)
        chain(a, b, p->depth, true, sums);
      else
        chain(a, b, p->depth, false, sums);
      UNROLL for (uint32_t i = 0; i < BLOCK; i++) {
        if (half == 1) {
          /* A tiny sum of two floats is exact, so flushing it afterwards is right. */
          const float32x4_t both = flush(vaddq_f32(load(&results[i / QUADS], i % QUADS), sums[i]));
          sums[i] = flush(vaddq_f32(flush(load(&p->c->rows[first + i / QUADS], i % QUADS)), both));
        }
        store(&results[i / QUADS], i % QUADS, sums[i]);
      }
    }
    finish(p, first, results);
  }
}

KERNEL llvm_order(const te_amx_product *p) {
  widen(p->a, p->wide_a, FORM_BF16);
  widen(p->b, p->wide_b, FORM_BF16);
  for (uint32_t first = 0; first < p->rows; first += BLOCK_ROWS) {
    te_row results[BLOCK_ROWS];
    float32x4_t sums[BLOCK];
    UNROLL for (uint32_t i = 0; i < BLOCK; i++) sums[i] = load(&p->c->rows[first + i / QUADS], i % QUADS);
    for (uint32_t step = 0; step < 2 * p->depth; step++) {
      const te_row *a = &p->wide_a->half[step % 2].rows[first],
                   *b = &p->wide_b->half[step % 2].rows[step / 2];
      UNROLL for (uint32_t i = 0; i < BLOCK; i++) sums[i] =
          vaddq_f32(sums[i], vmulq_f32(broadcast(&a[i / QUADS], step / 2), load(b, i % QUADS)));
    }
    UNROLL for (uint32_t i = 0; i < BLOCK; i++) store(&results[i / QUADS], i % QUADS, sums[i]);
    finish(p, first, results);
  }
}

static int16x8_t extend(uint8x8_t bytes, tileemu_type type) {
  return type == TILEEMU_S8 ? vmovl_s8(vreinterpret_s8_u8(bytes)) : vreinterpretq_s16_u16(vmovl_u8(bytes));
}

/* Widening multiply-adds, which every AArch64 CPU has; the dot-product instructions are optional. */
KERNEL bytes(const te_amx_product *p) {
  int16_t a[TE_TILE_ROWS][TE_ROW_BYTES];
  int16x8_t b[TE_ROW_BYTES][2]; /* by logical k */
  for (uint32_t i = 0; i < TE_TILE_ROWS * 8; i++)
    vst1q_s16(&a[i / 8][i % 8 * 8], extend(vld1_u8(&p->a->rows[i / 8].bytes[i % 8 * 8]), p->a_type));
  for (uint32_t i = 0; i < 2 * p->depth; i++) {
    const uint8x8x4_t quads = vld4_u8(&p->b->rows[i / 2].bytes[i % 2 * 32]);
    UNROLL for (uint32_t byte = 0; byte < 4; byte++) b[i / 2 * 4 + byte][i % 2] =
        extend(quads.val[byte], p->b_type);
  }
  for (uint32_t first = 0; first < p->rows; first += BLOCK_ROWS) {
    te_row *c = &p->c->rows[first];
    int32x4_t sums[BLOCK];
    UNROLL for (uint32_t i = 0; i < BLOCK; i++) sums[i] =
        vreinterpretq_s32_f32(load(&c[i / QUADS], i % QUADS));
    for (uint32_t k = 0; k < 4 * p->depth; k++) {
      UNROLL for (uint32_t i = 0; i < BLOCK; i += 2) {
        const int16x8_t row = b[k][i / 2 % 2];
        sums[i] = vmlal_n_s16(sums[i], vget_low_s16(row), a[first + i / QUADS][k]);
        sums[i + 1] = vmlal_high_n_s16(sums[i + 1], row, a[first + i / QUADS][k]);
      }
    }
    UNROLL for (uint32_t i = 0; i < BLOCK; i++)
        store(&c[i / QUADS], i % QUADS, vreinterpretq_f32_s32(sums[i]));
  }
}

static double fp8_value(uint8_t byte, tileemu_type type) {
  const uint16_t sign = (uint16_t)((byte & 0x80) << 8), magnitude = byte & 0x7F;
  if (type == TILEEMU_E4M3 && magnitude == 0x7F) return __builtin_nan("");
  const uint16_t half = (uint16_t)(sign | magnitude << (type == TILEEMU_E5M2 ? 8 : 7));
  const float value = vgetq_lane_f32(vcvt_f32_f16(vreinterpret_f16_u16(vdup_n_u16(half))), 0);
  return type == TILEEMU_E5M2 ? value : value * 256;
}

/* Each product is exact in a double, and is split at its binary point. The 64 whole parts take at most 38
 * bits and so do the fractions, so both sums are exact. */
KERNEL fp8(const te_amx_product *p) {
  enum { PAIRS = TE_ROW_DWORDS / 2 };
  double b[TE_ROW_BYTES][TE_ROW_DWORDS];
  for (uint32_t k = 0; k < 4 * p->depth; k++)
    for (uint32_t column = 0; column < TE_ROW_DWORDS; column++)
      b[k][column] = fp8_value(p->b->rows[k / 4].bytes[4 * column + k % 4], p->b_type);
  for (uint32_t row = 0; row < p->rows; row++) {
    float64x2_t wholes[PAIRS], fractions[PAIRS];
    UNROLL for (uint32_t i = 0; i < PAIRS; i++) wholes[i] = fractions[i] = vdupq_n_f64(0);
    for (uint32_t k = 0; k < 4 * p->depth; k++) {
      const double a = fp8_value(p->a->rows[row].bytes[k], p->a_type);
      UNROLL for (uint32_t i = 0; i < PAIRS; i++) {
        const float64x2_t term = vmulq_n_f64(vld1q_f64(&b[k][2 * i]), a), whole = vrndq_f64(term);
        wholes[i] = vaddq_f64(wholes[i], whole);
        fractions[i] = vaddq_f64(fractions[i], vsubq_f64(term, whole));
      }
    }
    for (uint32_t column = 0; column < p->columns; column++) {
      const double whole = wholes[column / 2][column % 2], fraction = fractions[column / 2][column % 2];
      uint32_t *c = &p->c->rows[row].dwords[column];
      if (!__builtin_isfinite(whole))
        *c = te_amx_element(p, row, column);
      else
        *c = te_amx_fp8_finish(
            *c, (te_int128)(int64_t)whole * (INT64_C(1) << 32) + (int64_t)(fraction * 0x1p32), -32);
    }
  }
}

/* The kernels are not inlined here, so that no arithmetic can move across the FPCR switch. */
void te_amx_multiply_neon(const te_amx_product *product) {
  if (product->math == TE_MATH_INT8) {
    bytes(product);
    return;
  }
  uint64_t control, status;
  __asm__ volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(control), "=r"(status)::"memory");
  if (control) __asm__ volatile("msr fpcr, xzr" ::: "memory");
  if (product->math == TE_MATH_FP8)
    fp8(product);
  else if (product->math == TE_MATH_LLVM)
    llvm_order(product);
  else
    two_chains(product);
  if (control) __asm__ volatile("msr fpcr, %0" ::"r"(control) : "memory");
  __asm__ volatile("msr fpsr, %0" ::"r"(status) : "memory");
}
#endif
