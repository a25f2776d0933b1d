/* DPAS with NEON: integers through widening multiply-adds, and floats through doubles. */
#include "num/dpas_doubles.h"

#if defined(__aarch64__)
#include <arm_neon.h>

enum { ROW_BYTES = 64, QUARTERS = 4 };

static uint32x4_t load_dwords(const uint8_t *from) {
  return vreinterpretq_u32_u8(vld1q_u8(from));
}

/* Row k of B, four columns to a vector. */
static void widen_b_row(const te_dpas_product *product, uint32_t k, int16x4_t row[QUARTERS]) {
  const te_type_info *type = &te_types[product->b_type];
  const uint32_t bit = k * type->bits;
  const int32x4_t to_top = vdupq_n_s32((int32_t)(32 - type->bits - bit % 32)),
                  down = vdupq_n_s32(type->bits - 32);
  for (uint32_t i = 0; i < QUARTERS; i++) {
    const uint32x4_t at_top = vshlq_u32(load_dwords(product->b + bit / 32 * ROW_BYTES + 16 * i), to_top);
    row[i] = vmovn_s32(type->type_class == TE_SIGNED ? vshlq_s32(vreinterpretq_s32_u32(at_top), down)
                                                     : vreinterpretq_s32_u32(vshlq_u32(at_top, down)));
  }
}

static void multiply_integers(const te_dpas_product *product, uint8_t *d) {
  int16x4_t b[TE_DPAS_MAX_K][QUARTERS];
  for (uint32_t k = 0; k < product->k; k++) widen_b_row(product, k, b[k]);
  for (uint32_t m = 0; m < product->rows; m++) {
    int16_t a[TE_DPAS_MAX_K];
    int32x4_t sums[QUARTERS];
    te_dpas_a_row(product, m, a);
#pragma GCC unroll 8
    for (uint32_t i = 0; i < QUARTERS; i++)
      sums[i] = vreinterpretq_s32_u32(product->c ? load_dwords(product->c + m * ROW_BYTES + 16 * i)
                                                 : vdupq_n_u32(0));
    for (uint32_t k = 0; k < product->k; k++) {
#pragma GCC unroll 8
      for (uint32_t i = 0; i < QUARTERS; i++) sums[i] = vmlal_n_s16(sums[i], b[k][i], a[k]);
    }
#pragma GCC unroll 8
    for (uint32_t i = 0; i < QUARTERS; i++)
      vst1q_u8(d + m * ROW_BYTES + 16 * i, vreinterpretq_u8_s32(sums[i]));
  }
}

/* Subtracting one from a magnitude sends zero to the top, out of the minimum's way. */
typedef struct extremes {
  uint32x4_t largest, below_smallest;
} extremes;

/* Four elements, each in the low bits of a dword. */
static void widen_four(uint32x4_t bits, tileemu_type type, double *into, extremes *seen) {
  const uint32x4_t size = vandq_u32(bits, vdupq_n_u32((1U << (te_types[type].bits - 1)) - 1));
  seen->largest = vmaxq_u32(seen->largest, size);
  seen->below_smallest = vminq_u32(seen->below_smallest, vsubq_u32(size, vdupq_n_u32(1)));
  if (type == TILEEMU_BF16) bits = vshlq_n_u32(bits, 16);
  if (type == TILEEMU_TF32) bits = vandq_u32(bits, vdupq_n_u32(UINT32_MAX << 13));
  const float32x4_t floats =
      type == TILEEMU_F16 ? vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(bits))) : vreinterpretq_f32_u32(bits);
  vst1q_f64(into, vcvt_f64_f32(vget_low_f32(floats)));
  vst1q_f64(into + 2, vcvt_high_f64_f32(floats));
}

/* A NULL operand is zero. With `interleaved`, each register holds two rows of 16-bit elements. */
static te_spread widen(const uint8_t *data, uint32_t rows, uint32_t columns, tileemu_type type,
                       te_denormals denormals, bool interleaved, double (*into)[TE_DPAS_COLUMNS]) {
  extremes seen = {vdupq_n_u32(0), vdupq_n_u32(UINT32_MAX)};
  for (uint32_t row = 0; row < rows; row++) {
    for (uint32_t i = 0; i < columns; i += 4) {
      uint32x4_t bits = vdupq_n_u32(0);
      if (data && interleaved) {
        const uint32x4_t both = load_dwords(data + row / 2 * ROW_BYTES + 4 * i);
        bits = row % 2 ? vshrq_n_u32(both, 16) : vandq_u32(both, vdupq_n_u32(UINT16_MAX));
      } else if (data) {
        const uint32_t index = row * columns + i;
        bits = te_types[type].bits == 32 ? load_dwords(data + 4 * index)
                                         : vmovl_u16(vreinterpret_u16_u8(vld1_u8(data + 2 * index)));
      }
      widen_four(bits, type, &into[row][i], &seen);
    }
  }
  return te_spread_of(type, denormals, vmaxvq_u32(seen.largest), vminvq_u32(seen.below_smallest) + 1);
}

static void multiply_double_row(te_dpas_doubles *values, uint32_t row, uint32_t depth) {
  float64x2_t sums[TE_DPAS_COLUMNS / 2];
#pragma GCC unroll 8
  for (uint32_t i = 0; i < TE_DPAS_COLUMNS / 2; i++) sums[i] = vld1q_f64(&values->sums[row][2 * i]);
  for (uint32_t k = 0; k < depth; k++) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < TE_DPAS_COLUMNS / 2; i++)
      sums[i] = vfmaq_n_f64(sums[i], vld1q_f64(&values->b[k][2 * i]), values->a[row][k]);
  }
#pragma GCC unroll 8
  for (uint32_t i = 0; i < TE_DPAS_COLUMNS / 2; i++) vst1q_f64(&values->sums[row][2 * i], sums[i]);
}

/* Not inlined, so that no arithmetic moves across its caller's changes to FPCR. */
__attribute__((noinline)) static void multiply_floats(const te_dpas_product *product, uint8_t *d) {
  te_dpas_doubles values;
  const te_spread a = widen(product->a, product->rows, product->k, product->a_type, product->factor_denormals,
                            false, values.a);
  const te_spread b = widen(product->b, product->k, TE_DPAS_COLUMNS, product->b_type,
                            product->factor_denormals, product->b_type != TILEEMU_TF32, values.b);
  const te_spread c = widen(product->c, product->rows, TE_DPAS_COLUMNS, product->c_type, product->c_denormals,
                            false, values.sums);
  if (product->numerics == TILEEMU_NUMERICS_EXACT && te_dpas_fits_doubles(a, b, c))
    for (uint32_t row = 0; row < product->rows; row++) multiply_double_row(&values, row, product->k);
  else
    te_dpas_sum_carefully(product, &values);
  te_dpas_narrow(product, &values, d);
}

void te_dpas_neon(const te_dpas_product *product, uint8_t *d) {
  if (te_types[product->a_type].type_class != TE_FLOAT) {
    multiply_integers(product, d);
    return;
  }
  uint64_t control, status;
  __asm__ volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(control), "=r"(status) : : "memory");
  if (control) __asm__ volatile("msr fpcr, xzr" : : : "memory");
  multiply_floats(product, d);
  if (control) __asm__ volatile("msr fpcr, %0" : : "r"(control) : "memory");
  __asm__ volatile("msr fpsr, %0" : : "r"(status) : "memory");
}
#endif
