/* Checks the values in a multiply. One pass over the result clears nearly all of them. */
#include "observe/check/parts.h"
#include <string.h>

enum { MAX_SIDE = 16 };

typedef uint32_t dword_vector __attribute__((vector_size(16)));

static bool any_bit(dword_vector vector) {
  return (vector[0] | vector[1] | vector[2] | vector[3]) != 0;
}

bool te_any_near(const uint8_t *dwords, uint32_t size, uint32_t limit) {
  dword_vector near = {0}, value;
  for (uint32_t at = 0; at < size; at += sizeof value) {
    memcpy(&value, dwords + at, sizeof value);
    near |= (dword_vector)((value + (TE_OVERFLOW_REACH - limit)) / (2 * TE_OVERFLOW_REACH) == 0);
  }
  return any_bit(near);
}

/* Adding one to an exponent of all ones carries into the sign. */
static bool any_not_finite(tileemu_type type, const uint8_t *elements, uint32_t size) {
  const te_type_info *info = &te_types[type];
  const uint32_t each = info->bits == 16 ? 0x10001 : 1;
  const uint32_t sign = each << (info->bits - 1), one = sign >> info->exponent_bits;
  dword_vector carries = {0}, value;
  for (uint32_t at = 0; at < size; at += sizeof value) {
    memcpy(&value, elements + at, sizeof value);
    carries |= (value & (sign - one)) + one;
  }
  return any_bit(carries & sign);
}

/* An element, by its place in the logical matrix. */
typedef struct element {
  char operand;
  uint32_t row, column;
} element;

static element a_element(uint32_t row, uint32_t k) {
  return (element){'A', row, k};
}

/* The element of B that A's `k` meets. */
static element b_element(const te_check_product *product, uint32_t k, uint32_t column) {
  return (element){'B', k ^ (uint32_t)product->crossed, column};
}

static const te_check_operand *operand_of(const te_check_product *product, element at) {
  return at.operand == 'A' ? &product->a : at.operand == 'B' ? &product->b : &product->c;
}

static uint32_t index_of(const te_check_product *product, element at) {
  if (at.operand == 'A') return at.row * product->a_pitch + at.column;
  if (at.operand == 'C') return at.row * MAX_SIDE + at.column;
  const uint32_t per_dword = 32U / te_types[product->b.type].bits;
  return (at.row / per_dword * MAX_SIDE + at.column) * per_dword + at.row % per_dword;
}

static uint32_t byte_of(const te_check_product *product, element at) {
  const te_check_operand *operand = operand_of(product, at);
  return operand->offset + index_of(product, at) * te_types[operand->type].bits / 8;
}

static uint64_t bits_of(const te_check_product *product, element at) {
  const te_check_operand *operand = operand_of(product, at);
  return te_element_get(operand->type, operand->file + operand->offset, index_of(product, at));
}

static bool is_undefined(const te_check_product *product, element at) {
  const te_check_operand *operand = operand_of(product, at);
  if (!operand->undefined) return false;
  const uint32_t byte = byte_of(product, at);
  return (operand->undefined[byte / 64] >> byte % 64 &
          te_low_bits((te_types[operand->type].bits + 7U) / 8)) != 0;
}

/* A row of A or a column of B: a bit for each k. An undefined element is in no other class. */
typedef struct classes {
  uint64_t zero, infinite, nan, undefined;
} classes;

typedef struct factors {
  classes a[MAX_SIDE], b[MAX_SIDE];
  uint64_t a_padding, b_padding; /* the k at which the operand is zero throughout */
} factors;

static void classify(const te_check_product *product, element at, uint32_t k, classes *line) {
  const uint64_t bit = UINT64_C(1) << k, bits = bits_of(product, at);
  const tileemu_type type = operand_of(product, at)->type;
  if (is_undefined(product, at)) {
    line->undefined |= bit;
  } else if (te_types[type].type_class != TE_FLOAT) {
    if (bits == 0) line->zero |= bit;
  } else {
    const te_real_kind kind = te_unpack(type, bits, TE_KEEP_DENORMALS).kind;
    if (kind == TE_ZERO) line->zero |= bit;
    if (kind == TE_INFINITE) line->infinite |= bit;
    if (kind == TE_NAN) line->nan |= bit;
  }
}

static void classify_factors(const te_check_product *product, factors *all) {
  *all = (factors){.a_padding = UINT64_MAX, .b_padding = UINT64_MAX};
  for (uint32_t row = 0; row < product->rows; row++) {
    for (uint32_t k = 0; k < product->depth; k++) classify(product, a_element(row, k), k, &all->a[row]);
    all->a_padding &= all->a[row].zero;
  }
  for (uint32_t column = 0; column < product->columns; column++) {
    for (uint32_t k = 0; k < product->depth; k++)
      classify(product, b_element(product, k, column), k, &all->b[column]);
    all->b_padding &= all->b[column].zero;
  }
}

static uint32_t first_k(uint64_t mask) {
  return (uint32_t)__builtin_ctzll(mask);
}

/* Returns the site of the load that brought the element, or 0. */
static te_site note_element(const te_check_product *product, element at, bool meets_padding,
                            te_noted_element *noted) {
  *noted = (te_noted_element){at.operand, .row = at.row, .column = at.column, .meets_padding = meets_padding};
  return product->trace(product, byte_of(product, at), noted);
}

static void report_undefined(const te_check_product *product, element at, bool meets_padding) {
  te_noted_element noted;
  const te_site load = note_element(product, at, meets_padding, &noted);
  te_report_undefined(product->checker, &noted, load, product->site);
}

/* An undefined integer times zero is zero. An undefined float may be a NaN, which no zero cancels. */
static void check_undefined_factors(const te_check_product *product) {
  factors all;
  classify_factors(product, &all);
  const bool cancels = te_types[product->a.type].type_class != TE_FLOAT;
  for (uint32_t row = 0; row < product->rows; row++) {
    const uint64_t used = all.a[row].undefined & ~(cancels ? all.b_padding : 0);
    if (!used) continue;
    report_undefined(product, a_element(row, first_k(used)), all.b_padding >> first_k(used) & 1);
    break;
  }
  for (uint32_t column = 0; column < product->columns; column++) {
    const uint64_t used = all.b[column].undefined & ~(cancels ? all.a_padding : 0);
    if (!used) continue;
    report_undefined(product, b_element(product, first_k(used), column), all.a_padding >> first_k(used) & 1);
    break;
  }
}

static void check_undefined_accumulator(const te_check_product *product) {
  for (uint32_t row = 0; row < product->rows; row++) {
    for (uint32_t column = 0; column < product->columns; column++) {
      const element at = {'C', row, column};
      if (!is_undefined(product, at)) continue;
      report_undefined(product, at, false);
      return;
    }
  }
}

/* Reports a result that is NaN only because of a zero: an infinity met one, or a NaN met padding that was
 * meant to cancel it. A NaN that also meets real data is just passing through. */
static bool check_nan_in(const te_check_product *product, const factors *all, uint32_t row, uint32_t column) {
  const classes *a = &all->a[row], *b = &all->b[column];
  if ((a->nan & ~all->b_padding) | (b->nan & ~all->a_padding)) return false;
  const uint64_t from_a = a->nan | (a->infinite & b->zero), from_b = b->nan | (b->infinite & a->zero);
  if (!from_a && !from_b) return false;
  const uint32_t k = first_k(from_a ? from_a : from_b);
  te_finding finding = {TE_FINDING_NAN_TIMES_ZERO, product->site,
                        .nan_times_zero.infinite = (from_a ? a : b)->infinite >> k & 1};
  finding.related =
      note_element(product, from_a ? a_element(row, k) : b_element(product, k, column),
                   (from_a ? all->b_padding : all->a_padding) >> k & 1, &finding.nan_times_zero.element);
  te_log_finding(&product->checker->log, &finding);
  return true;
}

static void check_nans(const te_check_product *product) {
  factors all;
  classify_factors(product, &all);
  for (uint32_t row = 0; row < product->rows; row++)
    for (uint32_t column = 0; column < product->columns; column++)
      if (check_nan_in(product, &all, row, column)) return;
}

static int64_t sum_of_products(const te_check_product *product, uint32_t row, uint32_t column) {
  int64_t sum = 0;
  for (uint32_t k = 0; k < product->depth; k++)
    sum += te_integer_value(product->a.type, bits_of(product, a_element(row, k))) *
           te_integer_value(product->b.type, bits_of(product, b_element(product, k, column)));
  return sum;
}

/* The sum wraps modulo 2^32, so the old C can be had back from the result. */
static void check_overflow(const te_check_product *product) {
  const tileemu_type type = product->d_type;
  for (uint32_t row = 0; row < product->rows; row++) {
    for (uint32_t column = 0; column < product->columns; column++) {
      const uint32_t result = (uint32_t)te_element_get(type, product->d, row * MAX_SIDE + column);
      const uint32_t limit = type == TILEEMU_S32 ? 1U << 31 : 0;
      if (result - limit + TE_OVERFLOW_REACH >= 2 * TE_OVERFLOW_REACH) continue;
      const int64_t sum = sum_of_products(product, row, column);
      const int64_t before = te_integer_value(type, result - (uint32_t)sum);
      if (before + sum == te_integer_value(type, result)) continue;
      te_log_finding(&product->checker->log,
                     &(te_finding){TE_FINDING_INT_OVERFLOW, product->site,
                                   .int_overflow = {row, column, before, sum, type == TILEEMU_U32}});
      return;
    }
  }
}

void te_check_product_values(const te_check_product *product) {
  const te_checker *checker = product->checker;
  if (te_log_wants(&checker->log, TE_CODE_UNINITIALIZED)) {
    if (product->a.undefined || product->b.undefined) check_undefined_factors(product);
    if (product->c.undefined) check_undefined_accumulator(product);
  }
  const uint32_t size = product->rows * MAX_SIDE * te_types[product->d_type].bits / 8;
  if (te_types[product->d_type].type_class == TE_FLOAT) {
    if (te_log_wants(&checker->log, TE_CODE_NAN_TIMES_ZERO) &&
        any_not_finite(product->d_type, product->d, size))
      check_nans(product);
  } else if (te_log_wants(&checker->log, TE_CODE_INT_OVERFLOW) &&
             (product->d_type == TILEEMU_S32 ? te_any_near(product->d, size, 1U << 31)
                                             : product->near_unsigned_limit)) {
    check_overflow(product);
  }
}
