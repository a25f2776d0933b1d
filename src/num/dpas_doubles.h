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

/* The exponent fields of an operand's largest element, and of its smallest that is not zero. If all are zero,
 * `smallest` is above every field. */
typedef struct te_exponent_spread {
  int32_t largest, smallest;
} te_exponent_spread;

/* From the largest magnitude and the smallest non-zero one, as bit patterns. */
static inline te_exponent_spread te_spread_of(tileemu_type type, uint32_t largest, uint32_t smallest) {
  const uint32_t shift = te_types[type].bits - 1U - te_types[type].exponent_bits;
  return (te_exponent_spread){(int32_t)(largest >> shift), smallest ? (int32_t)(smallest >> shift) : 1 << 12};
}

/* Whether doubles add C and all the products without rounding, in any order: nothing is infinite, NaN or to
 * be flushed, and 53 bits reach from the lowest bit of any term to the highest of any sum. */
static inline bool te_dpas_fits_doubles(const te_dpas_product *product, te_exponent_spread a,
                                        te_exponent_spread b, te_exponent_spread c) {
  const te_type_info *factor = &te_types[product->a_type],
                     *addend = &te_types[product->c ? product->c_type : TILEEMU_F32];
  const int32_t bias = (1 << (factor->exponent_bits - 1)) - 1,
                c_bias = (1 << (addend->exponent_bits - 1)) - 1;
  if (a.largest > 2 * bias || b.largest > 2 * bias || c.largest > 2 * c_bias) return false;
  if (product->factor_denormals == TE_FLUSH_DENORMALS && (a.smallest == 0 || b.smallest == 0)) return false;
  if (product->c_denormals == TE_FLUSH_DENORMALS && c.smallest == 0) return false;
  /* A factor is below 2^(exponent + 1), sixteen products add four bits, and C one more. */
  const int32_t top = a.largest + b.largest - 2 * bias + 2 + 4, c_top = c.largest - c_bias + 1;
  const int32_t low = a.smallest + b.smallest - 2 * (bias + factor->fraction_bits);
  const int32_t c_low = c.smallest - c_bias - addend->fraction_bits;
  return (top > c_top ? top : c_top) + 1 - (low < c_low ? low : c_low) <= 53;
}

/* Both need the host to round to nearest, keep denormals and mask exceptions. */

/* Sums under any model, for any data. A sum that is not proved to round to the reference's D becomes NaN. */
void te_dpas_sum_carefully(const te_dpas_product *product, te_dpas_doubles *values);

/* Rounds the sums to D. The reference supplies each element whose sum is NaN. */
void te_dpas_narrow(const te_dpas_product *product, const te_dpas_doubles *values, uint8_t *d);

#endif
