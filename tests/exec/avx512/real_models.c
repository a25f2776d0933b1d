/* Plain C models of the floating-point instructions. They compute with libm in the x87's long double, which
 * shares no code with the companion. The caller has set the rounding mode, and collects the exceptions. */
#include "exec/avx512/model.h"
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <xmmintrin.h>

typedef long double real;

enum { DAZ = 1 << 6, FTZ = 1 << 15 };

/* Set round the model of a bf16 instruction, for which that is the format of size 2. */
static bool in_bfloat;

static int fraction_bits(uint32_t size) {
  if (size == 2 && in_bfloat) return 7;
  return size == 2 ? 10 : size == 4 ? 23 : 52;
}

static int bias(uint32_t size) {
  return size == 2 && !in_bfloat ? 15 : size == 8 ? 1023 : 127;
}

static uint64_t infinity_bits(uint32_t size) {
  return (uint64_t)(2 * bias(size) + 1) << fraction_bits(size);
}

static bool is_signaling(uint64_t bits, uint32_t size) {
  return (bits & ones(8 * size - 1)) > infinity_bits(size) && !(bits >> (fraction_bits(size) - 1) & 1);
}

/* Raises nothing. */
static real decode_quietly(uint64_t bits, uint32_t size, bool flush) {
  const int digits = fraction_bits(size), field = (int)((bits & ones(8 * size - 1)) >> digits);
  const uint64_t fraction = bits & ones(digits);
  real value =
      ldexpl(field ? fraction + ones(digits) + 1 : fraction, (field ? field : 1) - bias(size) - digits);
  if (!field && flush) value = 0;
  if (field == 2 * bias(size) + 1) value = fraction ? NAN : INFINITY;
  return bits >> (8 * size - 1) ? -value : value;
}

static bool flushes(uint32_t size, uint32_t control) {
  return size == 2 ? in_bfloat : (_mm_getcsr() & control) != 0;
}

static real decode(uint64_t bits, uint32_t size) {
  if (is_signaling(bits, size)) feraiseexcept(FE_INVALID);
  return decode_quietly(bits, size, flushes(size, DAZ));
}

static real largest(uint32_t size) {
  return decode_quietly(infinity_bits(size) - 1, size, false);
}

static real round_to_digits(real value, int lowest_exponent) {
  return ldexpl(nearbyintl(ldexpl(value, -lowest_exponent)), lowest_exponent);
}

/* IEEE 754 rounding as x86 does it: a result is tiny if it would be so with an unbounded exponent. */
static real round_to(real value, uint32_t size) {
  if (!isfinite(value) || value == 0) return value;
  const int digits = fraction_bits(size), exponent = ilogbl(value), least = 1 - bias(size);
  const bool tiny = fabsl(round_to_digits(value, exponent - digits)) < ldexpl(1, least);
  real rounded = round_to_digits(value, (exponent < least ? least : exponent) - digits);
  if (tiny && flushes(size, FTZ)) rounded = copysignl(0, value);
  if (fabsl(rounded) > largest(size)) {
    const int mode = fegetround();
    const bool stops = mode == FE_TOWARDZERO || mode == (value > 0 ? FE_DOWNWARD : FE_UPWARD);
    feraiseexcept(FE_OVERFLOW | FE_INEXACT);
    return copysignl(stops ? largest(size) : INFINITY, value);
  }
  if (rounded != value) feraiseexcept(tiny ? FE_INEXACT | FE_UNDERFLOW : FE_INEXACT);
  return rounded;
}

/* For a value that the format holds. */
static uint64_t encode_exactly(real value, uint32_t size) {
  const int digits = fraction_bits(size), least = 1 - bias(size);
  const uint64_t sign = (uint64_t)(signbit(value) != 0) << (8 * size - 1);
  if (!isfinite(value)) return sign | infinity_bits(size) | (uint64_t)(isnan(value) != 0) << (digits - 1);
  if (value == 0) return sign;
  const int exponent = ilogbl(value) < least ? least : ilogbl(value);
  return sign |
         (((uint64_t)(exponent - least) << digits) + (uint64_t)ldexpl(fabsl(value), digits - exponent));
}

static uint64_t encode(real value, uint32_t size) {
  return encode_exactly(round_to(value, size), size);
}

static real a_at(const model *m, uint32_t i) {
  return decode(lane_of(&m->a, m->source_element, i), m->source_element);
}

static real b_at(const model *m, uint32_t i) {
  return decode(lane_of(&m->b, m->source_element, i), m->source_element);
}

static void put(model *m, uint32_t i, real value) {
  set_lane(&m->out, m->element, i, encode(value, m->element));
}

static void put_exactly(model *m, uint32_t i, real value) {
  set_lane(&m->out, m->element, i, encode_exactly(value, m->element));
}

static real operate(char operation, volatile real a, volatile real b, volatile real c) {
  volatile real result = operation == '/'   ? a / b
                         : operation == 'r' ? sqrtl(b)
                         : operation == '*' ? a * b
                                            : fmal(a, b, c);
  return result;
}

/* Rounded to odd, so that the rounding to a lane's format gives what a single one would. */
static real precisely(char operation, real a, real b, real c) {
  const int mode = fegetround(), was_inexact = fetestexcept(FE_INEXACT);
  if (isnan(a) || isnan(b) || isnan(c)) return NAN;
  feclearexcept(FE_INEXACT);
  fesetround(FE_TOWARDZERO);
  real result = operate(operation, a, b, c);
  fesetround(mode);
  if (fetestexcept(FE_INEXACT))
    *(uint8_t *)&result |= 1;
  else
    result = operate(operation, a, b, c); /* the sign of a zero depends on the mode */
  feraiseexcept(was_inexact);
  return result;
}

#define REAL_LANEWISE(name, value)                                                                           \
  static void name(model *m) {                                                                               \
    EACH_ACTIVE(i) put(m, i, value);                                                                         \
  }

REAL_LANEWISE(add, precisely('+', a_at(m, i), 1, b_at(m, i)))
REAL_LANEWISE(subtract, precisely('+', a_at(m, i), 1, -b_at(m, i)))
REAL_LANEWISE(multiply, precisely('*', a_at(m, i), b_at(m, i), 0))
REAL_LANEWISE(divide, precisely('/', a_at(m, i), b_at(m, i), 0))
REAL_LANEWISE(root, precisely('r', 0, b_at(m, i), 0))

static void fused(model *m) {
  const char *order = strpbrk(m->name, "12");
  m->keeps_old = true;
  EACH_ACTIVE(i) {
    const real operands[] = {decode(lane_of(&m->old, m->element, i), m->element), a_at(m, i), b_at(m, i)};
    const bool subtracts = name_has(m, "addsub")   ? i % 2 == 0
                           : name_has(m, "subadd") ? i % 2 == 1
                                                   : name_has(m, "sub");
    const real factor = operands[order[0] - '1'], term = operands[order[2] - '1'];
    put(m, i,
        precisely('+', name_has(m, "fnm") ? -factor : factor, operands[order[1] - '1'],
                  subtracts ? -term : term));
  }
}

static void extreme(model *m) {
  EACH_ACTIVE(i) {
    const real a = a_at(m, i), b = b_at(m, i);
    if (isunordered(a, b)) feraiseexcept(FE_INVALID);
    put_exactly(m, i, (name_has(m, "min") ? isless(a, b) : isgreater(a, b)) ? a : b);
  }
}

static void compare(model *m) {
  /* The manual's table: the answers for greater, less, equal and unordered, and whether a quiet NaN signals.
   */
  static const char *const table[] = {"FFTFn", "FTFFy", "FTTFy", "FFFTn", "TTFTn", "TFTTy", "TFFTy", "TTTFn",
                                      "FFTTn", "FTFTy", "FTTTy", "FFFFn", "TTFFn", "TFTFy", "TFFFy", "TTTTn"};
  const char *row = table[m->immediate % 16];
  EACH_ACTIVE(i) {
    const real a = a_at(m, i), b = b_at(m, i);
    if (isunordered(a, b) && (row[4] == 'y') == (m->immediate % 32 < 16)) feraiseexcept(FE_INVALID);
    m->out.u64[0] |= (uint64_t)(row[isunordered(a, b) ? 3
                                    : isless(a, b)    ? 1
                                    : isgreater(a, b) ? 0
                                                      : 2] == 'T')
                     << i;
  }
}

static void order(model *m) {
  const real a = a_at(m, 0), b = b_at(m, 0);
  if (isunordered(a, b) && !name_has(m, "ucom")) feraiseexcept(FE_INVALID);
  m->out.u64[0] = isunordered(a, b) ? 0x45 : isless(a, b) ? 0x01 : isgreater(a, b) ? 0 : 0x40;
  if (name_has(m, "comx"))
    m->out.u64[0] = isunordered(a, b) ? 0x885 : isless(a, b) ? 0x801 : isgreater(a, b) ? 0 : 0x8C0;
  m->sets_flags = true;
}

static void classify(model *m) {
  const uint32_t size = m->element;
  EACH_ACTIVE(i) {
    const uint64_t bits = lane_of(&m->b, size, i);
    const real x = decode_quietly(bits, size, flushes(size, DAZ));
    const bool finite = isfinite(x) && x != 0, minus = signbit(x);
    const bool classes[] = {isnan(x) && !is_signaling(bits, size),
                            x == 0 && !minus,
                            x == 0 && minus,
                            isinf(x) && !minus,
                            isinf(x) && minus,
                            finite && ilogbl(x) <= -bias(size),
                            finite && minus,
                            is_signaling(bits, size)};
    for (uint32_t c = 0; c < 8; c++) m->out.u64[0] |= (uint64_t)(classes[c] && (m->immediate >> c & 1)) << i;
  }
}

/* Returns the mode to go back to. */
static int use_immediate_rounding(const model *m) {
  static const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  const int mode = fegetround();
  if (m->has_immediate && !(m->immediate & 4) && !in_bfloat) fesetround(modes[m->immediate & 3]);
  return mode;
}

static void round_scaled(model *m) {
  const int mode = use_immediate_rounding(m);
  m->flags_differ = m->element == 2 && m->immediate >> 4 == 15; /* only there can the result be subnormal */
  EACH_ACTIVE(i) {
    const real x = b_at(m, i), rounded = round_to_digits(x, -(int)(m->immediate >> 4));
    if (islessgreater(x, rounded) && !(m->immediate & 8)) feraiseexcept(FE_INEXACT);
    put_exactly(m, i, rounded);
  }
  fesetround(mode);
}

static void reduce(model *m) {
  const int mode = use_immediate_rounding(m);
  EACH_ACTIVE(i) {
    const real x = b_at(m, i);
    put(m, i, isinf(x) ? 0 : precisely('+', x, 1, -round_to_digits(x, -(int)(m->immediate >> 4))));
  }
  feclearexcept(FE_UNDERFLOW | (m->immediate & 8 ? FE_INEXACT : 0));
  fesetround(mode);
}

/* Without the inexact flag that floorl may raise, and no further out than matters. */
static int floor_of(real x) {
  const real nearby = nearbyintl(fminl(fmaxl(x, -5000), 5000));
  return (int)nearby - (nearby > x);
}

static void scale(model *m) {
  EACH_ACTIVE(i) {
    const real a = a_at(m, i), b = b_at(m, i);
    const bool quiet_nan = isnan(a) && !is_signaling(lane_of(&m->a, m->element, i), m->element);
    const real factor = isnan(b) ? b : isinf(b) ? (b > 0 ? b : 0) : ldexpl(1, floor_of(b));
    put(m, i, quiet_nan && isinf(b) ? factor : precisely('*', a, factor, 0));
  }
}

static void exponent(model *m) {
  EACH_ACTIVE(i) {
    const real x = b_at(m, i);
    put(m, i, x == 0 ? -INFINITY : !isfinite(x) ? fabsl(x) : (real)ilogbl(x));
  }
}

static void mantissa(model *m) {
  EACH_ACTIVE(i) {
    const real x = b_at(m, i);
    real result = isnan(x) ? x : 1;
    if (isfinite(x) && x != 0) {
      const real upper[] = {2, ilogbl(x) % 2 ? 1 : 2, 1, 1.5};
      result = ldexpl(fabsl(x), -ilogbl(x));
      if (result >= upper[m->immediate & 3]) result /= 2;
    }
    if (isless(x, 0) && (m->immediate & 8)) {
      feraiseexcept(FE_INVALID);
      result = NAN;
    }
    put(m, i, m->immediate & 4 ? result : copysignl(result, x));
  }
}

static void range(model *m) {
  EACH_ACTIVE(i) {
    const real a = a_at(m, i), b = b_at(m, i);
    const bool by_size = (m->immediate & 2) && islessgreater(fabsl(a), fabsl(b));
    const bool a_first = by_size ? fabsl(a) < fabsl(b) : a == b ? signbit(a) != 0 : isless(a, b);
    real result = isnan(b) ? a : isnan(a) ? b : a_first != (m->immediate & 1) ? a : b;
    if (is_signaling(lane_of(&m->a, m->element, i), m->element) ||
        is_signaling(lane_of(&m->b, m->element, i), m->element))
      result = NAN;
    const real signs[] = {a, result, 1, -1};
    put_exactly(m, i, copysignl(result, signs[m->immediate >> 2 & 3]));
  }
}

static void minimum_or_maximum(model *m) {
  EACH_ACTIVE(i) {
    real a = a_at(m, i), b = b_at(m, i);
    if ((m->immediate & 16) && isnan(a)) a = b;
    if ((m->immediate & 16) && isnan(b)) b = a;
    const bool by_size = (m->immediate & 2) && islessgreater(fabsl(a), fabsl(b));
    const bool a_first = by_size ? fabsl(a) < fabsl(b) : a == b ? signbit(a) != 0 : isless(a, b);
    const real result = a_first != (m->immediate & 1) ? a : b, signs[] = {a, result, 1, -1};
    put_exactly(m, i, isunordered(a, b) ? NAN : copysignl(result, signs[m->immediate >> 2 & 3]));
  }
}

static void complex_product(model *m) {
  const real sign = name_has(m, "fcm") ? -1 : 1;
  EACH_ACTIVE(i) {
    const real a[] = {decode(m->a.u16[2 * i], 2), decode(m->a.u16[2 * i + 1], 2)};
    const real b[] = {decode(m->b.u16[2 * i], 2), sign * decode(m->b.u16[2 * i + 1], 2)};
    for (uint32_t part = 0; part < 2; part++) {
      const real first = name_has(m, "madd")
                             ? precisely('+', a[part], b[0], decode(m->old.u16[2 * i + part], 2))
                             : precisely('*', a[part], b[0], 0);
      m->out.u16[2 * i + part] =
          (uint16_t)encode(precisely('+', part ? a[0] : -a[1], b[1], round_to(first, 2)), 2);
    }
  }
}

static void scalar_complex_product(model *m) {
  m->scalar = true;
  m->lanes = 1;
  complex_product(m);
}

static void fix_up(model *m) {
  const uint32_t size = m->element;
  EACH_ACTIVE(i) {
    const uint64_t bits = lane_of(&m->a, size, i);
    const real x = decode_quietly(bits, size, _mm_getcsr() & DAZ);
    const uint32_t token = isnan(x) ? is_signaling(bits, size)
                           : x == 0 ? 2
                           : x == 1 ? 3
                                    : (isinf(x) ? 4 : 6) + (x > 0);
    const real old = decode_quietly(lane_of(&m->old, size, i), size, false);
    const real half_pi = size == 4 ? 1.57079632679489662F : 1.57079632679489662;
    const real responses[] = {old, x,  NAN, NAN, -INFINITY, INFINITY, copysignl(INFINITY, x), -0.0L,
                              0,   -1, 1,   0.5, 90,        half_pi,  largest(size),          -largest(size)};
    const uint32_t faulting_tokens[] = {2, 2, 3, 3, 1, 4, 6, 5};
    for (uint32_t bit = 0; bit < 8; bit++)
      if ((m->immediate >> bit & 1) && token == faulting_tokens[bit])
        feraiseexcept(bit == 0 || bit == 2 ? FE_DIVBYZERO : FE_INVALID);
    put_exactly(m, i, responses[lane_of(&m->b, size, i) >> 4 * token & 15]);
  }
}

static void estimate(model *m) {
  const int mode = fegetround();
  fesetround(FE_TONEAREST);
  EACH_ACTIVE(i) {
    const real x = b_at(m, i);
    put(m, i, precisely('/', 1, name_has(m, "sqrt") ? decode(encode(precisely('r', 0, x, 0), 8), 8) : x, 0));
  }
  fesetround(mode);
  feclearexcept(FE_ALL_EXCEPT);
}

static uint64_t to_integer(const model *m, real x, uint32_t bytes) {
  const bool is_unsigned = name_has(m, "2u") || name_has(m, "2iu");
  const real whole = nearbyintl(x), most = ones(8 * bytes - !is_unsigned),
             least = is_unsigned ? 0 : -most - 1;
  if (isnan(x) || whole > most || whole < least) {
    feraiseexcept(FE_INVALID);
    if (m->name[strlen(m->name) - 1] != 's') return is_unsigned ? UINT64_MAX : ones(8 * bytes - 1) + 1;
    return isnan(x) ? 0 : x > 0 ? (uint64_t)most : (uint64_t)(int64_t)least;
  }
  if (whole != x) feraiseexcept(FE_INEXACT);
  return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

static bool is_real_format(const char *text) {
  return (text[0] == 'p' || text[0] == 'b' || text[0] == 's') && text[1] != 'i';
}

static void convert(model *m) {
  const char *from = m->name + strlen("vcvt") + name_has(m, "cvtt"), *to = strrchr(m->name, '2') + 1;
  const uint32_t integer_bytes = m->scalar && !is_real_format(from) ? m->b_bytes : m->source_element;
  const int mode = use_immediate_rounding(m);
  if (name_has(m, "cvtt")) fesetround(FE_TOWARDZERO);
  m->real_result = is_real_format(to);
  if (m->scalar && !m->real_result) m->element = m->out_bytes;
  EACH_ACTIVE(i) {
    real x =
        *from == 'u' ? (real)lane_of(&m->b, integer_bytes, i) : (real)signed_lane_of(&m->b, integer_bytes, i);
    if (is_real_format(from)) x = b_at(m, i);
    set_lane(&m->out, m->element, i,
             m->real_result ? encode(x, m->element)
             : *to == 'i'   ? to_integer(m, x, 1) & 0xFF
                            : to_integer(m, x, m->element));
  }
  fesetround(mode);
}

static void convert_both(model *m) {
  const uint32_t count = m->length / 4;
  m->lanes = 2 * count;
  EACH_ACTIVE(i) put(m, i, i < count ? b_at(m, i) : a_at(m, i - count));
}

/* Without the sign. Past the largest value, the series goes on as if there were no infinity or NaN. */
static real fp8_value(uint32_t code, bool is_e4m3) {
  const int digits = is_e4m3 ? 3 : 2, field = (int)code >> digits;
  return ldexpl((code & ones(digits)) + (field ? 1U << digits : 0),
                (field ? field : 1) - (is_e4m3 ? 7 : 15) - digits);
}

/* A search among all values. A bias is in 256ths of the gap, of which a normal E4M3 has the use of half. */
static uint32_t fp8_code(const model *m, real x, uint32_t bias) {
  const bool is_e4m3 = name_has(m, "hf8");
  const uint32_t beyond = is_e4m3 ? 0x7F : 0x7C;
  uint32_t code = 0;
  while (code < beyond && fp8_value(code + 1, is_e4m3) <= x) code++;
  const real part =
      (x - fp8_value(code, is_e4m3)) / (fp8_value(code + 1, is_e4m3) - fp8_value(code, is_e4m3));
  code += name_has(m, "bias") ? part + bias / 256.0L >= 1 : part > 0.5 || (part == 0.5 && code % 2);
  return code < beyond ? code : beyond - name_has(m, "8s");
}

static void to_fp8(model *m) {
  const uint32_t count = m->length / 2;
  m->lanes = name_has(m, "cvt2") ? 2 * count : count;
  EACH_ACTIVE(i) {
    const uint32_t bits = i < count ? m->b.u16[i] : m->a.u16[i - count];
    const real x = decode_quietly(bits & 0x7FFF, 2, false);
    const uint32_t nan = name_has(m, "hf8") ? 0x7F : bits >> 8 | 2;
    m->out.u8[i] = (uint8_t)((bits >> 8 & 0x80) | (isnan(x) ? nan : fp8_code(m, x, m->a.u8[2 * i % 64])));
  }
  feclearexcept(FE_ALL_EXCEPT);
}

static void from_fp8(model *m) {
  EACH_ACTIVE(i) {
    const uint32_t code = m->b.u8[i] & 0x7F;
    m->out.u16[i] = (uint16_t)((m->b.u8[i] & 0x80U) << 8 |
                               (code == 0x7F ? 0x7F80 : encode_exactly(fp8_value(code, true), 2)));
  }
}

static void widen_chosen(model *m) {
  EACH_ACTIVE(i) {
    const uint32_t bits = m->b.u16[name_has(m, "bcst") ? 0 : 2 * i + name_has(m, "neo")];
    m->out.u32[i] = is_bfloat(m) ? bits << 16 : (uint32_t)encode_exactly(decode_quietly(bits, 2, false), 4);
  }
}

static void to_bf16(model *m) {
  const uint32_t count = m->length / 4;
  const int mode = fegetround();
  fesetround(FE_TONEAREST);
  m->lanes = m->has_a ? 2 * count : count;
  EACH_ACTIVE(i) {
    const uint32_t bits = i < count ? m->b.u32[i] : m->a.u32[i - count];
    const real x = decode_quietly(bits, 4, true);
    const real rounded = isfinite(x) && x != 0 ? round_to_digits(x, ilogbl(x) - 7) : x;
    m->out.u16[i] = (uint16_t)((isnan(x) ? bits | 0x400000 : encode(rounded, 4)) >> 16);
  }
  fesetround(mode);
  feclearexcept(FE_ALL_EXCEPT);
}

static void dot_halves(model *m) {
  fenv_t saved;
  fegetenv(&saved);
  fesetround(FE_TONEAREST);
  _mm_setcsr(_mm_getcsr() | DAZ | FTZ);
  EACH_ACTIVE(i) {
    m->out.u32[i] = m->old.u32[i];
    for (uint32_t j = 2 * i + 2; j-- > 2 * i;) {
      const real a = decode(m->a.u16[j], 2), b = decode(m->b.u16[j], 2);
      put(m, i, precisely('+', a, b, decode(m->out.u32[i], 4)));
    }
  }
  fesetenv(&saved);
}

void model_compute(model *m) {
  in_bfloat = is_bfloat(m);
  if (in_bfloat) fesetround(FE_TONEAREST);
  m->row->compute(m);
  if (in_bfloat) feclearexcept(FE_ALL_EXCEPT);
}

/* clang-format off */
const model_row real_models[] = {
#define COMPLEX(name) \
    {name "cph", complex_product, 4, MODEL_REAL | MODEL_COMPLEX}, {name "csh", scalar_complex_product, 4, MODEL_REAL | MODEL_COMPLEX}
    COMPLEX("vfmul"), COMPLEX("vfcmul"), COMPLEX("vfmadd"), COMPLEX("vfcmadd"),
    {"vminmax%", minimum_or_maximum, 0, MODEL_REAL}, {"vcomx%", order, 0, 0}, {"vucomx%", order, 0, 0},
    {"vcvtph2?f8*", to_fp8, 0, 0}, {"vcvt2ph2*", to_fp8, 0, 0}, {"vcvtbias*", to_fp8, 0, 0}, {"vcvthf82ph", from_fp8, 0, 0},
    {"vcvt2ps2phx", convert_both, 0, MODEL_REAL}, {"vdpphps", dot_halves, 4, MODEL_REAL},
    {"vcvtnee*", widen_chosen, 4, MODEL_REAL}, {"vcvtneo*", widen_chosen, 4, MODEL_REAL}, {"vbcstne*", widen_chosen, 4, MODEL_REAL},
    {"vadd%", add, 0, MODEL_REAL}, {"vsub%", subtract, 0, MODEL_REAL}, {"vmul%", multiply, 0, MODEL_REAL},
    {"vdiv%", divide, 0, MODEL_REAL}, {"vsqrt%", root, 0, MODEL_REAL},
    {"vmin%", extreme, 0, MODEL_REAL}, {"vmax%", extreme, 0, MODEL_REAL},
    {"vfm??????%", fused, 0, MODEL_REAL}, {"vfnm??????%", fused, 0, MODEL_REAL}, {"vfm?????????%", fused, 0, MODEL_REAL},
    {"vcmp%", compare, 0, 0}, {"vcomi%", order, 0, 0}, {"vucomi%", order, 0, 0}, {"vfpclass%", classify, 0, 0},
    {"vrndscale%", round_scaled, 0, MODEL_REAL}, {"vreduce%", reduce, 0, MODEL_REAL}, {"vscalef%", scale, 0, MODEL_REAL},
    {"vgetexp%", exponent, 0, MODEL_REAL}, {"vgetmant%", mantissa, 0, MODEL_REAL},
    {"vrange%", range, 0, MODEL_REAL}, {"vfixupimm%", fix_up, 0, MODEL_REAL},
    {"vrcp14%", estimate, 0, MODEL_REAL | MODEL_ESTIMATE}, {"vrsqrt14%", estimate, 0, MODEL_REAL | MODEL_ESTIMATE},
    {"vrcp%", estimate, 0, MODEL_REAL | MODEL_ESTIMATE}, {"vrsqrt%", estimate, 0, MODEL_REAL | MODEL_ESTIMATE},
    {"vcvtneps2bf16", to_bf16, 0, 0}, {"vcvtne2ps2bf16", to_bf16, 0, MODEL_WHOLE}, {"vcvt*", convert, 0, 0},
    {"vdpbf16ps", dot_halves, 4, MODEL_REAL},
    {NULL, NULL, 0, 0}};
/* clang-format on */
