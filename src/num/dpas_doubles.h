/* Floating-point DPAS in the host's doubles: the part that every fast backend shares. */
#ifndef TE_NUM_DPAS_DOUBLES_H
#define TE_NUM_DPAS_DOUBLES_H

#include "num/dpas.h"
#include <stdalign.h>

enum { TE_DPAS_FLOAT_K = 16 };

/* The operands by value, denormals included. Every product of two factors is exact in a double. */
typedef struct te_dpas_doubles {
  alignas(64) double a[TE_DPAS_MAX_ROWS][TE_DPAS_FLOAT_K];
  double b[TE_DPAS_FLOAT_K][TE_DPAS_COLUMNS];
  double sums[TE_DPAS_MAX_ROWS][TE_DPAS_COLUMNS]; /* C at first */
} te_dpas_doubles;

/* How far an operand's bits reach: every element is below 2^top and a multiple of 2^low. */
typedef struct te_spread {
  int32_t top, low;
} te_spread;

/* From the largest magnitude and the smallest that is not zero, as bit patterns; both 0 for all zeros. An
 * infinity, a NaN or a denormal to be flushed reaches too far for any sum. The layouts are spelled out here
 * so that they fold to constants. */
static inline te_spread te_spread_of(tileemu_type type, te_denormals denormals, uint32_t largest,
                                     uint32_t smallest) {
  const int32_t far = 1 << 12, bias = type == TILEEMU_F16 ? 15 : 127;
  const int32_t fraction_bits = type == TILEEMU_F32 ? 23 : type == TILEEMU_BF16 ? 7 : 10;
  const int32_t shift = type == TILEEMU_TF32 ? 23 : fraction_bits;
  const int32_t high = (int32_t)(largest >> shift), low = (int32_t)(smallest >> shift);
  if (largest == 0) return (te_spread){-far, far};
  if (high > 2 * bias || (low == 0 && denormals == TE_FLUSH_DENORMALS)) return (te_spread){4 * far, -4 * far};
  return (te_spread){high - bias + 1, low - bias - fraction_bits};
}

/* Whether doubles add C and all the products without rounding, in any order. Sixteen products need four more
 * bits than one, and C one more. */
static inline bool te_dpas_fits_doubles(te_spread a, te_spread b, te_spread c) {
  const int32_t top = a.top + b.top + 4, low = a.low + b.low;
  return (top > c.top ? top : c.top) + 1 - (low < c.low ? low : c.low) <= 53;
}

/* Both need the host to round to nearest, keep denormals and mask exceptions. */

/* Sums under any model, for any data. A sum that is not proved to round to the reference's D becomes NaN. */
void te_dpas_sum_carefully(const te_dpas_product *product, te_dpas_doubles *values);

/* Rounds the sums to D. The reference supplies each element whose sum is NaN. */
void te_dpas_narrow(const te_dpas_product *product, const te_dpas_doubles *values, uint8_t *d);

#endif
