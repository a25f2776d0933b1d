/* The reference DPAS, in integer arithmetic: integers, and the four models of floating-point summation. */
#include "num/dpas.h"
#include <stddef.h>

enum {
  DIGIT_BITS = 32,
  /* The smallest product of two tf32 denormals is 2^-272, and no sum reaches 2^262. */
  LOWEST_EXPONENT = -272 - 2 * DIGIT_BITS,
  DIGITS = 20
};

const tileemu_numerics te_dpas_models[TE_DPAS_MODELS] = {TILEEMU_NUMERICS_EXACT, TILEEMU_NUMERICS_CHAIN,
                                                         TILEEMU_NUMERICS_STAGE, TILEEMU_NUMERICS_WIDE};

static const te_real quiet_nan = {TE_NAN, false, 0, 0};

static bool all_finite(const te_real *terms, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (terms[i].kind == TE_INFINITE || terms[i].kind == TE_NAN) return false;
  return true;
}

/* The infinity or NaN that terms which are not all finite add up to. */
static te_real sum_special(const te_real *terms, uint32_t count) {
  te_real sum = {TE_ZERO, false, 0, 0};
  for (uint32_t i = 0; i < count; i++)
    if (!all_finite(&terms[i], 1)) sum = te_real_add(sum, terms[i]);
  return sum;
}

/* Leaves every digit in 0 .. 2^32 - 1. False if the number is negative. */
static bool carry(int64_t digits[DIGITS]) {
  int64_t over = 0;
  for (uint32_t i = 0; i < DIGITS; i++) {
    over += digits[i];
    digits[i] = over & UINT32_MAX;
    over >>= DIGIT_BITS;
  }
  digits[DIGITS - 1] += over * (INT64_C(1) << DIGIT_BITS);
  return over == 0;
}

static te_real from_digits(int64_t digits[DIGITS]) {
  const bool negative = !carry(digits);
  if (negative) {
    for (uint32_t i = 0; i < DIGITS; i++) digits[i] = -digits[i];
    carry(digits);
  }
  int32_t low = DIGITS - 3;
  while (low > 0 && digits[low + 2] == 0) low--;
  te_int128 top =
      (te_int128)digits[low + 2] << 2 * DIGIT_BITS | (te_int128)digits[low + 1] << DIGIT_BITS | digits[low];
  for (int32_t i = 0; i < low; i++) top |= digits[i] != 0;
  return te_real_from_integer(negative ? -top : top, LOWEST_EXPONENT + low * DIGIT_BITS);
}

/* The exact sum of terms of at most 24 bits, ready to be packed. As in IEEE 754, only -0 terms give -0. */
static te_real sum_exactly(const te_real *terms, uint32_t count) {
  if (!all_finite(terms, count)) return sum_special(terms, count);
  int64_t digits[DIGITS] = {0};
  bool all_negative = true;
  for (uint32_t i = 0; i < count; i++) {
    all_negative = all_negative && terms[i].negative;
    if (terms[i].kind == TE_ZERO) continue;
    const uint32_t place = (uint32_t)(terms[i].exponent - LOWEST_EXPONENT);
    const int64_t magnitude = (int64_t)(terms[i].significand << place % DIGIT_BITS);
    digits[place / DIGIT_BITS] += terms[i].negative ? -magnitude : magnitude;
  }
  te_real sum = from_digits(digits);
  if (sum.kind == TE_ZERO) sum.negative = all_negative;
  return sum;
}

/* A finite term in units of 2^exponent, toward minus infinity. */
static int64_t floor_to(te_real term, int32_t exponent) {
  const int64_t value = term.negative ? -(int64_t)term.significand : (int64_t)term.significand;
  const int32_t shift = exponent - term.exponent;
  return shift < 0 ? value * (INT64_C(1) << -shift) : value >> (shift < 63 ? shift : 63);
}

/* Cuts every term to the bits that the largest keeps, and adds them. Two's complement has no -0. */
static te_real sum_cut(const te_real *terms, uint32_t count) {
  if (!all_finite(terms, count)) return sum_special(terms, count);
  int32_t top = LOWEST_EXPONENT;
  for (uint32_t i = 0; i < count; i++) {
    if (terms[i].kind == TE_ZERO) continue;
    const int32_t end = terms[i].exponent + 64 - __builtin_clzll(terms[i].significand);
    if (end > top) top = end;
  }
  int64_t sum = 0;
  for (uint32_t i = 0; i < count; i++)
    if (terms[i].kind != TE_ZERO) sum += floor_to(terms[i], top - TE_DPAS_WIDE_BITS);
  return te_real_from_integer(sum, top - TE_DPAS_WIDE_BITS);
}

static te_real round_to_f32(te_real value) {
  return te_unpack(TILEEMU_F32, te_pack(TILEEMU_F32, value, TE_KEEP_DENORMALS), TE_KEEP_DENORMALS);
}

static te_real sum_group(tileemu_numerics numerics, const te_real *terms, uint32_t count) {
  switch (numerics) {
  case TILEEMU_NUMERICS_CHAIN:
  case TILEEMU_NUMERICS_STAGE:
    return round_to_f32(sum_exactly(terms, count));
  case TILEEMU_NUMERICS_WIDE:
    return sum_cut(terms, count);
  default:
    return sum_exactly(terms, count);
  }
}

static bool is_float(const te_dpas_product *product) {
  return te_types[product->a_type].type_class == TE_FLOAT;
}

uint32_t te_dpas_group(const te_dpas_product *product) {
  if (!is_float(product)) return product->k;
  if (product->numerics == TILEEMU_NUMERICS_CHAIN) return 1;
  const bool staged =
      product->numerics == TILEEMU_NUMERICS_STAGE || product->numerics == TILEEMU_NUMERICS_WIDE;
  return staged ? product->k / TE_DPAS_DEPTH : product->k;
}

static void add_floats(const te_dpas_product *product, te_dpas_terms *terms, bool keep_sums) {
  te_real addends[1 + TE_DPAS_MAX_K];
  addends[0] = te_unpack(product->c_type, terms->c, product->c_denormals);
  uint32_t count = 1;
  for (uint32_t k = 0; k < product->k; k++) {
    addends[count++] = te_real_multiply(te_unpack(product->a_type, terms->a[k], product->factor_denormals),
                                        te_unpack(product->b_type, terms->b[k], product->factor_denormals));
    if (count <= terms->group) continue;
    addends[0] = sum_group(product->numerics, addends, count);
    count = 1;
    if (keep_sums) terms->sum[k] = te_pack(TILEEMU_F64, addends[0], TE_KEEP_DENORMALS);
  }
  terms->sum_type = TILEEMU_F64;
  terms->d = (uint32_t)te_pack(product->d_type, addends[0].kind == TE_NAN ? quiet_nan : addends[0],
                               product->d_denormals);
}

static void add_integers(const te_dpas_product *product, te_dpas_terms *terms) {
  terms->d = terms->c;
  for (uint32_t k = 0; k < product->k; k++) {
    terms->d += (uint32_t)(te_integer_value(product->a_type, terms->a[k]) *
                           te_integer_value(product->b_type, terms->b[k]));
    terms->sum[k] = terms->d;
  }
  terms->sum_type = product->d_type;
}

static void evaluate(const te_dpas_product *product, uint32_t row, uint32_t column, te_dpas_terms *terms,
                     bool keep_sums) {
  terms->group = te_dpas_group(product);
  terms->c =
      product->c ? (uint32_t)te_element_get(product->c_type, product->c, row * TE_DPAS_COLUMNS + column) : 0;
  for (uint32_t k = 0; k < product->k; k++) {
    terms->a[k] = (uint32_t)te_element_get(product->a_type, product->a, te_dpas_a_index(product, row, k));
    terms->b[k] = (uint32_t)te_element_get(product->b_type, product->b, te_dpas_b_index(product, k, column));
  }
  if (is_float(product))
    add_floats(product, terms, keep_sums);
  else
    add_integers(product, terms);
}

void te_dpas_explain(const te_dpas_product *product, uint32_t row, uint32_t column, te_dpas_terms *terms) {
  *terms = (te_dpas_terms){0};
  evaluate(product, row, column, terms, true);
}

uint32_t te_dpas_element(const te_dpas_product *product, uint32_t row, uint32_t column) {
  te_dpas_terms terms;
  evaluate(product, row, column, &terms, false);
  return terms.d;
}

void te_dpas_reference(const te_dpas_product *product, uint8_t *d) {
  for (uint32_t row = 0; row < product->rows; row++)
    for (uint32_t column = 0; column < TE_DPAS_COLUMNS; column++)
      te_element_set(product->d_type, d, row * TE_DPAS_COLUMNS + column,
                     te_dpas_element(product, row, column));
}
