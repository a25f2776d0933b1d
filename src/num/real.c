/* Floating point in integer arithmetic: one unpacked form, and one rounding routine for every format. */
#include "num/real.h"
#include <string.h>

#define ONE UINT64_C(1)
#define QUIET_BIT (ONE << 63)

static const te_real default_nan = {TE_NAN, true, 0, QUIET_BIT};

static int32_t bias_of(const te_type_info *info) {
  return (1 << (info->exponent_bits - 1)) - 1;
}

static uint32_t padding_of(const te_type_info *info) {
  return info->bits - 1U - info->exponent_bits - info->fraction_bits;
}

static int32_t bit_length(uint64_t value) {
  return 64 - __builtin_clzll(value);
}

te_real te_unpack(tileemu_type type, uint64_t bits, te_denormals denormals) {
  const te_type_info *info = &te_types[type];
  const uint64_t fraction_mask = (ONE << info->fraction_bits) - 1, top = (ONE << info->exponent_bits) - 1;
  const uint64_t fraction = bits >> padding_of(info) & fraction_mask;
  const uint64_t field = bits >> (padding_of(info) + info->fraction_bits) & top;
  const bool negative = (bits >> (info->bits - 1) & 1) != 0;
  if (field == top && (!info->lacks_infinity || fraction == fraction_mask))
    return (te_real){fraction ? TE_NAN : TE_INFINITE, negative, 0, fraction << (64 - info->fraction_bits)};
  if (field == 0 && (fraction == 0 || denormals == TE_FLUSH_DENORMALS))
    return (te_real){TE_ZERO, negative, 0, 0};
  return (te_real){TE_FINITE, negative, (field ? (int32_t)field : 1) - bias_of(info) - info->fraction_bits,
                   field ? fraction | (fraction_mask + 1) : fraction};
}

/* value / 2^shift, to nearest-even. */
static uint64_t shift_rounding(uint64_t value, int32_t shift) {
  if (shift <= 0) return value << -shift;
  if (shift > 64) return 0;
  const uint64_t kept = shift == 64 ? 0 : value >> shift, lost = value << (64 - shift);
  return kept + (lost > QUIET_BIT || (lost == QUIET_BIT && (kept & 1)));
}

/* The exponent and fraction fields of a finite value, which may exceed the format's largest. */
static uint64_t round_magnitude(const te_type_info *info, te_real value, te_denormals denormals) {
  const int32_t length = bit_length(value.significand), precision = info->fraction_bits + 1;
  const int32_t field = value.exponent + length - 1 + bias_of(info);
  if (field >= 1 << info->exponent_bits) return UINT64_MAX;
  if (field < 1 && denormals == TE_KEEP_DENORMALS)
    return shift_rounding(value.significand, length - precision + 1 - field);
  const uint64_t rounded = shift_rounding(value.significand, length - precision);
  if (field < 1) return field == 0 && rounded >> precision ? ONE << info->fraction_bits : 0;
  /* The leading bit adds one to the field, and a carry out of the rounding one more. */
  return ((uint64_t)(field - 1) << info->fraction_bits) + rounded;
}

uint64_t te_pack(tileemu_type type, te_real value, te_denormals denormals) {
  const te_type_info *info = &te_types[type];
  const uint64_t ones = (ONE << (info->exponent_bits + info->fraction_bits)) - 1;
  const uint64_t overflow = info->lacks_infinity ? ones : ones >> info->fraction_bits << info->fraction_bits;
  uint64_t magnitude = 0;
  if (value.kind == TE_NAN) {
    magnitude = overflow | (value.significand | QUIET_BIT) >> (64 - info->fraction_bits);
  } else if (value.kind != TE_ZERO) {
    magnitude = value.kind == TE_FINITE ? round_magnitude(info, value, denormals) : overflow;
    if (magnitude > overflow) magnitude = overflow;
  }
  return (uint64_t)value.negative << (info->bits - 1) | magnitude << padding_of(info);
}

te_real te_real_from_integer(te_int128 value, int32_t exponent) {
  if (value == 0) return (te_real){TE_ZERO, false, 0, 0};
  const te_uint128 magnitude = value < 0 ? -(te_uint128)value : (te_uint128)value;
  const int32_t excess = magnitude >> 64 ? bit_length((uint64_t)(magnitude >> 64)) : 0;
  const bool inexact = (magnitude >> excess << excess) != magnitude;
  return (te_real){TE_FINITE, value < 0, exponent + excess, (uint64_t)(magnitude >> excess) | inexact};
}

te_real te_real_multiply(te_real a, te_real b) {
  if (a.kind == TE_NAN) return a;
  if (b.kind == TE_NAN) return b;
  const bool negative = a.negative != b.negative, zero = a.kind == TE_ZERO || b.kind == TE_ZERO;
  if (a.kind == TE_INFINITE || b.kind == TE_INFINITE)
    return zero ? default_nan : (te_real){TE_INFINITE, negative, 0, 0};
  return (te_real){zero ? TE_ZERO : TE_FINITE, negative, a.exponent + b.exponent,
                   a.significand * b.significand};
}

/* A finite value in units of 2^exponent, with any bits that fall off the end folded into the lowest. */
static int64_t align_to(te_real value, int32_t exponent) {
  const int32_t shift = exponent - value.exponent;
  uint64_t magnitude = 1;
  if (shift <= 0)
    magnitude = value.significand << -shift;
  else if (shift < 64)
    magnitude = value.significand >> shift | (value.significand << (64 - shift) != 0);
  return value.negative ? -(int64_t)magnitude : (int64_t)magnitude;
}

te_real te_real_add(te_real a, te_real b) {
  if (a.kind == TE_NAN) return a;
  if (b.kind == TE_NAN) return b;
  if (a.kind == TE_INFINITE) return b.kind == TE_INFINITE && a.negative != b.negative ? default_nan : a;
  if (b.kind == TE_INFINITE) return b;
  if (a.kind == TE_ZERO) return b.kind == TE_ZERO ? (te_real){TE_ZERO, a.negative && b.negative, 0, 0} : b;
  if (b.kind == TE_ZERO) return a;
  /* The larger takes 62 bits. The smaller loses bits only if it is too small to cancel more than one. */
  const int32_t top_a = a.exponent + bit_length(a.significand),
                top_b = b.exponent + bit_length(b.significand);
  const int32_t exponent = (top_a > top_b ? top_a : top_b) - 62;
  return te_real_from_integer(align_to(a, exponent) + align_to(b, exponent), exponent);
}

uint64_t te_convert(tileemu_type to, tileemu_type from, uint64_t bits) {
  te_real value;
  if (te_types[from].type_class == TE_FLOAT)
    value = te_unpack(from, bits, TE_KEEP_DENORMALS);
  else if (te_types[from].type_class == TE_SIGNED)
    value = te_real_from_integer(te_integer_value(from, bits), 0);
  else
    value = te_real_from_integer(bits, 0);
  return te_pack(to, value, TE_KEEP_DENORMALS);
}

bool te_is_nan(tileemu_type type, uint64_t bits) {
  return te_types[type].type_class == TE_FLOAT && te_unpack(type, bits, TE_KEEP_DENORMALS).kind == TE_NAN;
}

double te_to_double(tileemu_type type, uint64_t bits) {
  const uint64_t wide = te_convert(TILEEMU_F64, type, bits);
  double value;
  memcpy(&value, &wide, sizeof value);
  return value;
}
