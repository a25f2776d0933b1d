/* Floating-point lanes of 2, 4 or 8 bytes. Helpers compute in the host's doubles, which hold every such
 * value, so that one last conversion rounds as MXCSR says. NaNs are dealt with as bits before that. */
#ifndef TE_EXEC_AVX512_HELPERS_REAL_H
#define TE_EXEC_AVX512_HELPERS_REAL_H

#include "exec/avx512/helpers/helpers.h"
#include <immintrin.h>
#include <string.h>

/* The fields of a format, as masks. */
typedef struct te_format {
  uint32_t bytes;
  uint64_t sign, exponent, fraction, quiet;
} te_format;

static inline te_format te_format_of(uint32_t bytes) {
  const uint64_t fraction = te_ones(bytes == 2 ? 10 : bytes == 4 ? 23 : 52);
  const uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
  return (te_format){bytes, sign, sign - 1 - fraction, fraction, fraction / 2 + 1};
}

static inline bool te_is_bfloat(te_format format) {
  return format.fraction == 0x7F;
}

/* The format that this instruction means by that size. */
static inline te_format te_format_in(const te_vector_call *call, uint32_t bytes) {
  return bytes == 2 && (call->op->row.traits & TE_BFLOAT) ? (te_format){2, 0x8000, 0x7F80, 0x7F, 0x40}
                                                          : te_format_of(bytes);
}

static inline bool te_lane_is_nan(te_format format, uint64_t bits) {
  return (bits & ~format.sign) > format.exponent;
}

static inline bool te_is_signaling(te_format format, uint64_t bits) {
  return te_lane_is_nan(format, bits) && !(bits & format.quiet);
}

static inline bool te_is_infinite(te_format format, uint64_t bits) {
  return (bits & ~format.sign) == format.exponent;
}

static inline bool te_is_zero(te_format format, uint64_t bits) {
  return !(bits & ~format.sign);
}

static inline uint64_t te_default_nan(te_format format) {
  return format.sign | format.exponent | format.quiet;
}

static inline uint64_t te_double_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double te_double_of(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* For exponents of normal doubles. */
static inline double te_power_of_two(int32_t exponent) {
  return te_double_of((uint64_t)(exponent + 1023) << 52);
}

/* A lane, with a subnormal made zero under DAZ, which half precision ignores and bf16 always has. */
static inline uint64_t te_real_lane(const te_vector *vector, te_format format, uint32_t lane) {
  const uint64_t bits = te_get_lane(vector, format.bytes, lane);
  const bool subnormal = !(bits & format.exponent) && (bits & format.fraction);
  return subnormal && (format.bytes == 2 ? te_is_bfloat(format) : (_mm_getcsr() & TE_MXCSR_DAZ) != 0)
             ? bits & format.sign
             : bits;
}

/* Quiets a NaN, as an operation that passes it on does. */
static inline uint64_t te_pass_nan(te_vector_call *call, te_format format, uint64_t bits) {
  if (te_is_signaling(format, bits)) call->raised |= TE_MXCSR_INVALID;
  return bits | format.quiet;
}

double te_widen(te_format format, uint64_t bits);
uint64_t te_round_to(te_format format, double value);

/* To an integer, raising nothing. `mode` is as MXCSR has it, or 4 for MXCSR's own. */
double te_round_whole(double value, uint32_t mode);

/* estimates.c. For a significand from 1 up to 2, or for twice that. */
double te_estimate_reciprocal(double significand);
double te_estimate_reciprocal_root(double significand, bool doubled);

#endif
