/* The helpers that take floating-point numbers apart and put them together. */
#include "exec/avx512/helpers/real.h"

typedef uint64_t lane_fn(te_vector_call *call, te_format format, uint32_t lane);

static inline void each_lane(te_vector_call *call, lane_fn *compute) {
  const te_format format = te_format_in(call, call->op->row.element);
  TE_EACH_BIT(i, call->active) te_set_result(call, i, compute(call, format, i));
}

static uint64_t invalid(te_vector_call *call, te_format format) {
  call->raised |= TE_MXCSR_INVALID;
  return te_default_nan(format);
}

/* A finite, nonzero value as a significand from 1 up to 2, with the sign, and an exponent. */
static double split(double value, int32_t *exponent) {
  const te_format format = te_format_of(8);
  const uint64_t bits = te_double_bits(value);
  uint64_t fraction = bits & format.fraction;
  *exponent = (int32_t)((bits & format.exponent) >> 52) - 1023;
  if (!(bits & format.exponent)) {
    const int32_t shift = __builtin_clzll(fraction) - 11;
    fraction = fraction << shift & format.fraction;
    *exponent += 1 - shift;
  }
  return te_double_of((bits & format.sign) | te_double_bits(1) | fraction);
}

/* As te_round_whole takes it. */
static uint32_t immediate_mode(const te_vector_call *call) {
  return call->op->row.traits & TE_SILENT ? 0 : call->op->immediate & 7;
}

/* Keeps as many fraction bits as the immediate says. */
static double round_fraction(const te_vector_call *call, double value) {
  const int32_t kept = call->op->immediate >> 4;
  if (__builtin_fabs(value) >= 0x1p52) return value;
  /* A subnormal rounds as any other tiny value does, and scaling it would raise flags. */
  if (value != 0 && __builtin_fabs(value) < 0x1p-100) value = __builtin_copysign(0x1p-100, value);
  return te_round_whole(value * te_power_of_two(kept), immediate_mode(call)) * te_power_of_two(-kept);
}

enum { SUPPRESS_INEXACT = 8 };

static uint64_t round_scaled(te_vector_call *call, te_format format, uint32_t lane) {
  const uint64_t bits = te_real_lane(call->last, format, lane);
  if (te_lane_is_nan(format, bits)) return te_pass_nan(call, format, bits);
  const uint64_t rounded = te_round_to(format, round_fraction(call, te_widen(format, bits)));
  if (rounded != bits && !(call->op->immediate & SUPPRESS_INEXACT)) call->raised |= TE_MXCSR_INEXACT;
  return rounded;
}

static uint64_t reduce(te_vector_call *call, te_format format, uint32_t lane) {
  const uint64_t bits = te_real_lane(call->last, format, lane);
  if (te_lane_is_nan(format, bits)) return te_pass_nan(call, format, bits);
  if (te_is_infinite(format, bits)) return 0;
  const double value = te_widen(format, bits);
  return te_round_to(format, value - round_fraction(call, value));
}

/* Runs with every exception masked and leaves no flag but those in `kept`. */
static void quietly(te_vector_call *call, lane_fn *compute, uint32_t mode, uint32_t kept) {
  const uint32_t saved = _mm_getcsr();
  _mm_setcsr(mode | TE_MXCSR_MASKS);
  each_lane(call, compute);
  __asm__ volatile("" ::: "memory");
  _mm_setcsr(saved | (_mm_getcsr() & kept));
}

/* The subtraction rounds in the immediate's mode too. */
void te_helper_reduce(te_vector_call *call) {
  const uint32_t immediate = call->op->immediate;
  uint32_t mode = _mm_getcsr();
  if (immediate_mode(call) < 4)
    mode = (mode & ~(uint32_t)TE_MXCSR_ROUNDING) | immediate_mode(call) << TE_MXCSR_ROUNDING_SHIFT;
  quietly(call, reduce, mode, immediate & SUPPRESS_INEXACT ? 0 : TE_MXCSR_INEXACT);
}

/* Only the last multiplication or conversion rounds. */
static uint64_t scale_finite(te_format format, double value, double power) {
  const int32_t reach = format.bytes == 8 ? 1100 : 400;
  int32_t exponent;
  const double significand = split(value, &exponent);
  exponent += power > 4000 ? 4000 : power < -4000 ? -4000 : (int32_t)te_round_whole(power, 1);
  exponent = exponent > reach ? reach : exponent < -reach ? -reach : exponent;
  volatile double partial = significand * te_power_of_two(exponent / 2);
  return te_round_to(format, partial * te_power_of_two(exponent - exponent / 2));
}

static uint64_t scale(te_vector_call *call, te_format format, uint32_t lane) {
  const uint64_t value = te_real_lane(call->first, format, lane),
                 power = te_real_lane(call->last, format, lane);
  const bool down = power & format.sign;
  if (te_is_signaling(format, power)) call->raised |= TE_MXCSR_INVALID;
  if (te_lane_is_nan(format, value)) { /* an infinite power overrides a quiet NaN */
    if (te_is_signaling(format, value) || !te_is_infinite(format, power))
      return te_pass_nan(call, format, value);
    return down ? 0 : format.exponent;
  }
  if (te_lane_is_nan(format, power)) return te_pass_nan(call, format, power);
  if (te_is_infinite(format, power)) {
    if (down ? te_is_infinite(format, value) : te_is_zero(format, value)) return invalid(call, format);
    return (value & format.sign) | (down ? 0 : format.exponent);
  }
  if (te_is_infinite(format, value) || te_is_zero(format, value)) return value;
  return scale_finite(format, te_widen(format, value), te_widen(format, power));
}

/* The end of every exp(): eight normal floats whose results are normal too, so that nothing rounds. */
static bool scale_ordinary_singles(te_vector_call *call, uint32_t half) {
  const __m256i value = ((const __m256i *)call->first)[half], power = ((const __m256i *)call->last)[half];
  const __m256i magnitude = _mm256_and_si256(power, _mm256_set1_epi32(INT32_MAX));
  if (_mm256_movemask_epi8(_mm256_cmpgt_epi32(magnitude, _mm256_set1_epi32(0x44000000)))) return false;
  const __m256i steps = _mm256_cvttps_epi32(
      _mm256_round_ps(_mm256_castsi256_ps(power), _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC));
  const __m256i before = _mm256_and_si256(_mm256_srli_epi32(value, 23), _mm256_set1_epi32(0xFF));
  const __m256i after = _mm256_add_epi32(before, steps);
  const __m256i low = _mm256_cmpgt_epi32(_mm256_set1_epi32(1), _mm256_min_epi32(before, after));
  const __m256i high = _mm256_cmpgt_epi32(_mm256_max_epi32(before, after), _mm256_set1_epi32(254));
  if (_mm256_movemask_epi8(_mm256_or_si256(low, high))) return false;
  ((__m256i *)&call->result)[half] = _mm256_add_epi32(value, _mm256_slli_epi32(steps, 23));
  return true;
}

void te_helper_scale(te_vector_call *call) {
  const bool sixteen_singles = call->op->row.element == 4 && call->op->lanes == 16;
  if (sixteen_singles && scale_ordinary_singles(call, 0) && scale_ordinary_singles(call, 1)) return;
  each_lane(call, scale);
}

static uint64_t get_exponent(te_vector_call *call, te_format format, uint32_t lane) {
  const uint64_t bits = te_real_lane(call->last, format, lane);
  if (te_lane_is_nan(format, bits)) return te_pass_nan(call, format, bits);
  if (te_is_infinite(format, bits)) return format.exponent;
  if (te_is_zero(format, bits)) return format.sign | format.exponent;
  int32_t exponent;
  split(te_widen(format, bits), &exponent);
  return te_round_to(format, exponent);
}

static uint64_t get_mantissa(te_vector_call *call, te_format format, uint32_t lane) {
  enum { FROM_ONE, FROM_HALF_TO_TWO, FROM_HALF, FROM_THREE_QUARTERS, POSITIVE = 4, NEGATIVE_IS_INVALID = 8 };
  const uint32_t control = call->op->immediate, interval = control & 3;
  const uint64_t bits = te_real_lane(call->last, format, lane);
  const uint64_t sign = control & POSITIVE ? 0 : bits & format.sign;
  if (te_lane_is_nan(format, bits)) return te_pass_nan(call, format, bits);
  if (te_is_zero(format, bits)) return sign | te_round_to(format, 1);
  if ((bits & format.sign) && (control & NEGATIVE_IS_INVALID)) return invalid(call, format);
  if (te_is_infinite(format, bits)) return sign | te_round_to(format, 1);
  int32_t exponent;
  const double significand = __builtin_fabs(split(te_widen(format, bits), &exponent));
  const bool halve = interval == FROM_HALF || (interval == FROM_HALF_TO_TWO && (exponent & 1)) ||
                     (interval == FROM_THREE_QUARTERS && significand >= 1.5);
  return sign | te_round_to(format, halve ? significand / 2 : significand);
}

/* An integer that orders as the value does, with -0 below +0. */
static int64_t order_of(te_format format, uint64_t bits) {
  return bits & format.sign ? -1 - (int64_t)(bits & ~format.sign) : (int64_t)bits;
}

/* By the low bits of the immediate, which VRANGE and VMINMAX share. A number wins over a NaN. */
static uint64_t choose_extreme(const te_vector_call *call, te_format format, uint64_t a, uint64_t b) {
  enum { LARGER = 1, BY_MAGNITUDE = 2 };
  const uint32_t control = call->op->immediate;
  const uint64_t a_size = a & ~format.sign, b_size = b & ~format.sign;
  const bool less = (control & BY_MAGNITUDE) && a_size != b_size ? a_size < b_size
                                                                 : order_of(format, a) < order_of(format, b);
  const uint64_t chosen = te_lane_is_nan(format, b)                                 ? a
                          : te_lane_is_nan(format, a) || less == (control & LARGER) ? b
                                                                                    : a;
  const uint64_t signs[] = {a & format.sign, chosen & format.sign, 0, format.sign};
  return (chosen & ~format.sign) | signs[control >> 2 & 3];
}

static uint64_t range(te_vector_call *call, te_format format, uint32_t lane) {
  const uint64_t a = te_real_lane(call->first, format, lane), b = te_real_lane(call->last, format, lane);
  if (te_is_signaling(format, a)) return te_pass_nan(call, format, a);
  if (te_is_signaling(format, b)) return te_pass_nan(call, format, b);
  return choose_extreme(call, format, a, b);
}

/* Of two NaNs a signaling one wins, and then the first. A NaN lends no sign to a number. */
static uint64_t extremum(te_vector_call *call, te_format format, uint32_t lane) {
  enum { PREFERS_NUMBERS = 16 };
  const uint64_t a = te_real_lane(call->first, format, lane), b = te_real_lane(call->last, format, lane);
  const bool a_is_nan = te_lane_is_nan(format, a), b_is_nan = te_lane_is_nan(format, b);
  if (!a_is_nan && !b_is_nan) return choose_extreme(call, format, a, b);
  const bool first_wins = te_is_signaling(format, a) || (a_is_nan && !te_is_signaling(format, b));
  const uint64_t nan = te_pass_nan(call, format, first_wins ? a : b), number = a_is_nan ? b : a;
  if (a_is_nan == b_is_nan || !(call->op->immediate & PREFERS_NUMBERS)) return nan;
  return choose_extreme(call, format, number, number);
}

typedef enum token {
  QUIET_NAN,
  SIGNALING_NAN,
  ZERO,
  ONE,
  MINUS_INFINITY,
  PLUS_INFINITY,
  NEGATIVE,
  POSITIVE
} token;

static token token_of(te_format format, uint64_t bits) {
  if (te_lane_is_nan(format, bits)) return bits & format.quiet ? QUIET_NAN : SIGNALING_NAN;
  if (te_is_zero(format, bits)) return ZERO;
  if (bits == te_round_to(format, 1)) return ONE;
  if (te_is_infinite(format, bits)) return bits & format.sign ? MINUS_INFINITY : PLUS_INFINITY;
  return bits & format.sign ? NEGATIVE : POSITIVE;
}

static uint64_t fix_up(te_vector_call *call, te_format format, uint32_t lane) {
  static const uint8_t reports_invalid[] = {
      [ZERO] = 0x02,     [ONE] = 0x08,           [SIGNALING_NAN] = 0x10, [MINUS_INFINITY] = 0x20,
      [NEGATIVE] = 0x40, [PLUS_INFINITY] = 0x80, [POSITIVE] = 0};
  const uint64_t bits = te_real_lane(call->first, format, lane), control = call->op->immediate;
  const uint64_t half_pi = format.bytes == 4 ? 0x3FC90FDB : 0x3FF921FB54442D18;
  const token kind = token_of(format, bits);
  const uint64_t responses[] = {te_get_lane(call->old, format.bytes, lane),
                                bits,
                                bits | format.exponent | format.quiet,
                                te_default_nan(format),
                                format.sign | format.exponent,
                                format.exponent,
                                (bits & format.sign) | format.exponent,
                                format.sign,
                                0,
                                te_round_to(format, -1),
                                te_round_to(format, 1),
                                te_round_to(format, 0.5),
                                te_round_to(format, 90),
                                half_pi,
                                format.exponent - 1,
                                format.sign | (format.exponent - 1)};
  if (control & reports_invalid[kind]) call->raised |= TE_MXCSR_INVALID;
  if ((kind == ZERO && (control & 1)) || (kind == ONE && (control & 4))) call->raised |= TE_MXCSR_DIVIDE;
  return responses[te_get_lane(call->last, format.bytes, lane) >> 4 * kind & 15];
}

/* The bits of VFPCLASS's immediate that a value answers to. */
static uint32_t classes_of(te_format format, uint64_t bits) {
  const bool negative = bits & format.sign;
  if (te_lane_is_nan(format, bits)) return bits & format.quiet ? 0x01 : 0x80;
  if (te_is_zero(format, bits)) return negative ? 0x04 : 0x02;
  if (te_is_infinite(format, bits)) return negative ? 0x10 : 0x08;
  return (bits & format.exponent ? 0 : 0x20) | (negative ? 0x40 : 0);
}

void te_helper_classify(te_vector_call *call) {
  const te_format format = te_format_in(call, call->op->row.element);
  TE_EACH_BIT(i, call->active) {
    const bool matches = classes_of(format, te_real_lane(call->last, format, i)) & call->op->immediate;
    call->result.u64[0] |= (uint64_t)matches << i;
  }
}

/* The 2-byte formats round the same estimate to nearest. */
static uint64_t reciprocal(te_vector_call *call, te_format format, uint32_t lane) {
  const uint64_t bits = te_real_lane(call->last, format, lane), sign = bits & format.sign;
  if (te_lane_is_nan(format, bits)) return bits | format.quiet;
  if (te_is_zero(format, bits) || te_is_infinite(format, bits)) return bits ^ format.exponent;
  int32_t exponent;
  const double significand = split(te_widen(format, bits ^ sign), &exponent);
  return sign | scale_finite(format, te_estimate_reciprocal(significand), -exponent);
}

static uint64_t reciprocal_root(te_vector_call *call, te_format format, uint32_t lane) {
  const uint64_t bits = te_real_lane(call->last, format, lane);
  if (te_lane_is_nan(format, bits)) return bits | format.quiet;
  if (te_is_zero(format, bits) || bits == format.exponent) return bits ^ format.exponent;
  if (bits & format.sign) return te_default_nan(format);
  int32_t exponent;
  const double significand = split(te_widen(format, bits), &exponent);
  return scale_finite(format, te_estimate_reciprocal_root(significand, exponent & 1), -(exponent >> 1));
}

void te_helper_reciprocal(te_vector_call *call) {
  quietly(call, reciprocal, _mm_getcsr() & ~(uint32_t)TE_MXCSR_ROUNDING, 0);
}

void te_helper_reciprocal_root(te_vector_call *call) {
  quietly(call, reciprocal_root, _mm_getcsr() & ~(uint32_t)TE_MXCSR_ROUNDING, 0);
}

void te_helper_round_scaled(te_vector_call *call) {
  each_lane(call, round_scaled);
}

void te_helper_exponent(te_vector_call *call) {
  each_lane(call, get_exponent);
}

void te_helper_mantissa(te_vector_call *call) {
  each_lane(call, get_mantissa);
}

void te_helper_range(te_vector_call *call) {
  each_lane(call, range);
}

void te_helper_extremum(te_vector_call *call) {
  each_lane(call, extremum);
}

void te_helper_fix_up(te_vector_call *call) {
  each_lane(call, fix_up);
}
