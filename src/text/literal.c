/* Elements as text, both ways. The C library only ever sees digits and an exponent, never a decimal point, so
 * the locale has no say. */
#include "text/literal.h"
#include "text/names.h"
#include "text/scanner.h"
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The longest exact double has 767 digits; any beyond these matter only in being zero or not. */
enum { MOST_DIGITS = 800, LARGEST_EXPONENT = 100000 };

typedef enum verdict { GOOD, MALFORMED, OUT_OF_RANGE } verdict;

static verdict parse_magnitude(const char *text, const char *end, uint32_t base, uint64_t *value) {
  bool overflow = false;
  *value = 0;
  if (text == end) return MALFORMED;
  for (; text < end; text++) {
    const uint32_t letter = (uint32_t)(*text | 0x20) - 'a';
    const uint32_t digit = te_is_digit(*text) ? (uint32_t)(*text - '0') : letter < 6 ? letter + 10 : base;
    if (digit >= base) return MALFORMED;
    overflow |= __builtin_mul_overflow(*value, base, value) || __builtin_add_overflow(*value, digit, value);
  }
  return overflow ? OUT_OF_RANGE : GOOD;
}

static const char *skip_sign(const char *text, const char *end, bool *negative) {
  *negative = text < end && *text == '-';
  return text + (text < end && (*text == '-' || *text == '+'));
}

static uint64_t all_ones(tileemu_type type) {
  return UINT64_MAX >> (64 - te_types[type].bits);
}

static verdict parse_integer(tileemu_type type, const char *text, const char *end, uint64_t *bits) {
  bool negative;
  uint64_t magnitude;
  const verdict parsed = parse_magnitude(skip_sign(text, end, &negative), end, 10, &magnitude);
  const uint64_t largest = te_types[type].type_class == TE_SIGNED ? all_ones(type) / 2 + negative
                           : negative                             ? 0
                                                                  : all_ones(type);
  *bits = (negative ? -magnitude : magnitude) & all_ones(type);
  return parsed == GOOD && magnitude > largest ? OUT_OF_RANGE : parsed;
}

/* Rewrites "1.5e3" as "15e2". */
static bool remove_point(const char *text, const char *end, char *out) {
  size_t digits = 0;
  int64_t exponent = 0;
  bool any = false, after_point = false, lost = false, negative = false;
  for (; text < end && (te_is_digit(*text) || (*text == '.' && !after_point)); text++) {
    after_point |= *text == '.';
    if (*text == '.') continue;
    any = true;
    exponent += (digits == MOST_DIGITS) - after_point;
    if (digits == MOST_DIGITS)
      lost |= *text != '0';
    else if (digits || *text != '0')
      out[digits++] = *text;
  }
  uint64_t written = 0;
  if (text < end) {
    if ((*text | 0x20) != 'e') return false;
    const verdict parsed = parse_magnitude(skip_sign(text + 1, end, &negative), end, 10, &written);
    if (parsed == MALFORMED) return false;
    if (parsed == OUT_OF_RANGE || written > INT32_MAX) written = INT32_MAX;
  }
  exponent += negative ? -(int64_t)written : (int64_t)written;
  if (llabs(exponent) > LARGEST_EXPONENT) exponent = exponent < 0 ? -LARGEST_EXPONENT : LARGEST_EXPONENT;
  snprintf(out + digits, TE_LITERAL_SIZE, "%de%" PRId64, lost, exponent - 1);
  return any;
}

static uint64_t read_double(const char *digits, int rounding) {
  const int saved = fegetround();
  if (saved != rounding) fesetround(rounding);
  const double value = strtod(digits, NULL);
  if (saved != rounding) fesetround(saved);
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static uint64_t round_decimal(tileemu_type type, const char *digits) {
  uint64_t wide = read_double(digits, FE_TONEAREST);
  if (type == TILEEMU_F64) return wide;
  /* Rounding twice goes wrong only where the double lands on a tie; there, round it to odd. */
  if (wide && te_convert(type, TILEEMU_F64, wide - 1) != te_convert(type, TILEEMU_F64, wide + 1)) {
    const uint64_t below = read_double(digits, FE_DOWNWARD);
    wide = below | (below != read_double(digits, FE_UPWARD));
  }
  return te_convert(type, TILEEMU_F64, wide);
}

static verdict parse_float(tileemu_type type, const char *text, const char *end, uint64_t *bits) {
  bool negative;
  text = skip_sign(text, end, &negative);
  const size_t length = (size_t)(end - text);
  const bool nan = te_name_equals(text, length, "nan");
  char digits[MOST_DIGITS + TE_LITERAL_SIZE];
  if (nan || te_name_equals(text, length, "inf") || te_name_equals(text, length, "infinity"))
    *bits = te_pack(type, (te_real){.kind = nan ? TE_NAN : TE_INFINITE}, TE_KEEP_DENORMALS);
  else if (remove_point(text, end, digits))
    *bits = round_decimal(type, digits);
  else
    return MALFORMED;
  *bits |= (uint64_t)negative << (te_types[type].bits - 1);
  return te_is_nan(type, *bits) && !nan ? OUT_OF_RANGE : GOOD; /* e4m3 has no infinity to overflow to */
}

bool te_literal_parse(tileemu_type type, const char *text, size_t length, uint64_t *bits, te_error *error) {
  const char *end = text + length, *name = te_types[type].name;
  const bool is_float = te_types[type].type_class == TE_FLOAT;
  const int shown = length < 80 ? (int)length : 80;
  verdict parsed;
  if (length > 2 && text[0] == '0' && (text[1] | 0x20) == 'x') {
    parsed = parse_magnitude(text + 2, end, 16, bits);
    if (parsed == GOOD && *bits > all_ones(type)) parsed = OUT_OF_RANGE;
  } else {
    parsed = is_float ? parse_float(type, text, end, bits) : parse_integer(type, text, end, bits);
  }
  if (parsed == OUT_OF_RANGE) return TE_FAIL(error, "%.*s does not fit in %s", shown, text, name);
  return parsed == GOOD ||
         TE_FAIL(error, "'%.*s' is not a value of type %s: write %s or a hex bit pattern", shown, text, name,
                 is_float ? "a decimal number, inf, nan" : "a whole number");
}

/* A positive value to `precision` digits, plain where that is short. */
static void format_decimal(double value, int precision, char *out, size_t size) {
  char scientific[TE_LITERAL_SIZE], digits[20];
  snprintf(scientific, sizeof scientific, "%.*e", precision - 1, value);
  int count = 0;
  const char *at = scientific;
  for (; *at != 'e'; at++)
    if (te_is_digit(*at) && count < (int)sizeof digits) digits[count++] = *at;
  const int exponent = (int)strtol(at + 1, NULL, 10);
  while (count > 1 && digits[count - 1] == '0') count--;
  if (exponent < -4 || exponent > 9)
    snprintf(out, size, "%.1s%s%.*se%d", digits, count > 1 ? "." : "", count - 1, digits + 1,
             (int16_t)exponent);
  else if (exponent < 0)
    snprintf(out, size, "0.%.*s%.*s", -exponent - 1, "000", count, digits);
  else if (count <= exponent + 1)
    snprintf(out, size, "%.*s%.*s", count, digits, exponent + 1 - count, "000000000");
  else
    snprintf(out, size, "%.*s.%.*s", exponent + 1, digits, count - exponent - 1, digits + exponent + 1);
}

static void format_float(tileemu_type type, uint64_t bits, char *out) {
  te_real value = te_unpack(type, bits, TE_KEEP_DENORMALS);
  if (value.negative && value.kind != TE_NAN) *out++ = '-';
  if (value.kind != TE_FINITE) {
    snprintf(out, TE_LITERAL_SIZE - 1, "%s",
             value.kind == TE_NAN    ? "nan"
             : value.kind == TE_ZERO ? "0"
                                     : "inf");
    return;
  }
  value.negative = false;
  const uint64_t wanted = te_pack(type, value, TE_KEEP_DENORMALS);
  const double magnitude = te_to_double(type, wanted);
  /* Every digit before the point is shown: 448 reads better than the 450 that also rounds to it. */
  int precision = 1;
  for (uint64_t whole = magnitude < 1e10 ? (uint64_t)magnitude : 0; whole >= 10; whole /= 10) precision++;
  for (uint64_t read_back = 0; precision <= 17 && read_back != wanted; precision++) {
    format_decimal(magnitude, precision, out, TE_LITERAL_SIZE - 1);
    parse_float(type, out, out + strlen(out), &read_back);
  }
}

const char *te_literal_number(tileemu_type type, uint64_t bits, char out[TE_LITERAL_SIZE]) {
  if (te_types[type].type_class == TE_FLOAT)
    format_float(type, bits, out);
  else if (te_types[type].type_class == TE_SIGNED)
    snprintf(out, TE_LITERAL_SIZE, "%" PRId64, te_integer_value(type, bits));
  else
    snprintf(out, TE_LITERAL_SIZE, "%" PRIu64, bits);
  return out;
}

const char *te_literal_bits(tileemu_type type, uint64_t bits, char out[TE_LITERAL_SIZE]) {
  snprintf(out, TE_LITERAL_SIZE, "0x%0*" PRIx64, (te_types[type].bits + 3) / 4 & 31, bits);
  return out;
}
