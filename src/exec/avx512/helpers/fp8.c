/* The helpers that convert between half precision and the two fp8 formats. They ignore MXCSR. */
#include "exec/avx512/helpers/helpers.h"
#include "num/real.h"

enum { NO_BIAS = -1, HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00, HALF_UNIT = 0x400 };

/* Drops `shift` bits: to nearest even, or toward zero after adding `bias`, in 256ths of the last place. */
static uint32_t shorten(uint32_t value, uint32_t shift, int32_t bias) {
  if (bias != NO_BIAS) return (value + ((uint32_t)bias << shift >> 8)) >> shift;
  return (value + (1U << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

/* It may come out too large. The exponent of E4M3 is 8 less than half precision's. */
static uint32_t e4m3_magnitude(uint32_t magnitude, int32_t bias) {
  const uint32_t field = magnitude / HALF_UNIT;
  if (field > 8) return shorten(magnitude - 8 * HALF_UNIT, 7, bias);
  return field ? shorten(HALF_UNIT + magnitude % HALF_UNIT, 16 - field, bias) : shorten(magnitude, 15, bias);
}

/* Past the largest value comes infinity in E5M2, and NaN in E4M3. Saturation takes in the infinities too. */
static uint8_t to_fp8(uint32_t half, uint32_t variant, int32_t bias) {
  const bool is_e4m3 = variant & TE_E4M3;
  const uint32_t magnitude = half % HALF_SIGN, sign = (half & HALF_SIGN) >> 8;
  const uint32_t limit = (is_e4m3 ? 0x7FU : 0x7CU) - ((variant & TE_SATURATING) != 0);
  if (magnitude > HALF_INFINITY) return (uint8_t)(is_e4m3 ? sign | 0x7F : half >> 8 | 2);
  const uint32_t rounded = is_e4m3 ? e4m3_magnitude(magnitude, bias) : shorten(magnitude, 8, bias);
  return (uint8_t)(sign | (rounded < limit ? rounded : limit));
}

/* With twice as many lanes as a source has, the last source gives the low half. */
void te_helper_to_fp8(te_vector_call *call) {
  const uint32_t count = call->op->length / 2U, variant = call->op->row.variant;
  TE_EACH_BIT(i, call->active) {
    const uint32_t half = i < count ? call->last->u16[i] : call->first->u16[i - count];
    call->result.u8[i] = to_fp8(half, variant, variant & TE_BIASED ? call->first->u8[2 * i] : NO_BIAS);
  }
}

void te_helper_from_fp8(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  call->result.u16[i] = (uint16_t)te_convert(TILEEMU_F16, TILEEMU_E4M3, call->last->u8[i]);
}
