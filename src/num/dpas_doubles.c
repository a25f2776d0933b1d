/* Floating-point DPAS in the host's doubles: the part that every fast backend shares. */
#include "num/dpas_doubles.h"
#include <string.h>

/* Two columns at a time, which both SSE2 and NEON do natively. */
typedef double pair __attribute__((vector_size(16), may_alias));
typedef int64_t pair_bits __attribute__((vector_size(16)));
typedef float float_pair __attribute__((vector_size(8)));

enum { PAIRS = TE_DPAS_COLUMNS / 2, FRACTION_BITS = 52, BIAS = 1023 };

#define EXPONENT_MASK INT64_C(0x7FF0000000000000)
#define NAN_BITS INT64_C(0x7FF8000000000000)

static pair magnitude(pair value) {
  return (pair)((pair_bits)value & INT64_MAX);
}

static pair larger(pair x, pair y) {
  const pair_bits first = (pair_bits)(x > y);
  return (pair)(((pair_bits)x & first) | ((pair_bits)y & ~first));
}

static pair nan_where(pair_bits condition, pair value) {
  return (pair)((pair_bits)value | (condition & NAN_BITS));
}

static pair round_to_f32(pair value) {
  return __builtin_convertvector(__builtin_convertvector(value, float_pair), pair);
}

static int64_t smallest_normal_bits(tileemu_type type) {
  return (int64_t)(BIAS + 2 - (1 << (te_types[type].exponent_bits - 1))) << FRACTION_BITS;
}

static pair smallest_normal(tileemu_type type) {
  return (pair)(pair_bits){smallest_normal_bits(type), smallest_normal_bits(type)};
}

static void flush(double *values, uint32_t count, tileemu_type type) {
  const pair limit = smallest_normal(type);
  for (pair *at = (pair *)values; at < (pair *)(values + count); at++)
    *at = (pair)((pair_bits)*at & ~((pair_bits)(magnitude(*at) < limit) & INT64_MAX));
}

/* Knuth's two-sum: adds, and totals what the rounding lost in `error`. */
static pair add_tracking(pair x, pair y, pair *error) {
  const pair sum = x + y, y_taken = sum - x;
  *error += magnitude((x - (sum - y_taken)) + (y - y_taken));
  return sum;
}

/* The sum, if it is exact or if everything within `error` of it rounds to one normal value of `type`. */
static pair prove(pair sum, pair error, tileemu_type type) {
  const pair size = magnitude(sum), margin = 2 * error + size * 0x1p-51;
  const pair lowest = size - margin, highest = size + margin;
  const int64_t step = INT64_C(1) << (FRACTION_BITS - te_types[type].fraction_bits);
  const pair_bits in_range = (pair_bits)(lowest >= smallest_normal(type));
  const pair_bits low = (((pair_bits)lowest & in_range) + step / 2) & -step;
  const pair_bits high = (((pair_bits)highest & in_range) + step / 2) & -step;
  const pair_bits agree = in_range & (pair_bits)((pair)low == (pair)high);
  return nan_where(~((pair_bits)(error == 0) | agree), sum);
}

/* Each of these adds products `from` to `to` - 1 of one row of A into that row's sums. */
typedef struct row_sums {
  const double *a;
  const pair (*b)[PAIRS];
  pair *sums;
} row_sums;

static void add_exactly(row_sums row, uint32_t from, uint32_t to, tileemu_type rounded_to) {
  pair errors[PAIRS] = {{0}};
  for (uint32_t k = from; k < to; k++)
    for (uint32_t i = 0; i < PAIRS; i++)
      row.sums[i] = add_tracking(row.sums[i], row.a[k] * row.b[k][i], &errors[i]);
  for (uint32_t i = 0; i < PAIRS; i++) row.sums[i] = prove(row.sums[i], errors[i], rounded_to);
}

/* Rounding twice is harmless here: a double has more than twice the bits of either term. */
static void add_one(row_sums row, uint32_t k) {
  for (uint32_t i = 0; i < PAIRS; i++) row.sums[i] = round_to_f32(row.sums[i] + row.a[k] * row.b[k][i]);
}

/* Adding 1.5 * 2^52 units rounds to a whole unit. */
static pair floor_to(pair value, pair unit) {
  const pair shifter = unit * 0x1.8p52, nearest = (value + shifter) - shifter;
  return nearest - (pair)((pair_bits)unit & (pair_bits)(nearest > value));
}

static void add_cut(row_sums row, uint32_t from, uint32_t to) {
  for (uint32_t i = 0; i < PAIRS; i++) {
    const pair first = row.a[from] * row.b[from][i];
    pair second = {0, 0};
    if (to - from > 1) second = row.a[from + 1] * row.b[from + 1][i];
    const pair largest = larger(magnitude(row.sums[i]), larger(magnitude(first), magnitude(second)));
    const pair unit = (pair)((pair_bits)largest & EXPONENT_MASK) * (1.0 / (1 << (TE_DPAS_WIDE_BITS - 1)));
    row.sums[i] = floor_to(row.sums[i], unit) + floor_to(first, unit) + floor_to(second, unit);
  }
}

static void add_group(const te_dpas_product *product, row_sums row, uint32_t from, uint32_t to) {
  switch (product->numerics) {
  case TILEEMU_NUMERICS_CHAIN:
    add_one(row, from);
    break;
  case TILEEMU_NUMERICS_STAGE:
    add_exactly(row, from, to, TILEEMU_F32);
    for (uint32_t i = 0; i < PAIRS; i++) row.sums[i] = round_to_f32(row.sums[i]);
    break;
  case TILEEMU_NUMERICS_WIDE:
    add_cut(row, from, to);
    break;
  default:
    add_exactly(row, from, to, product->d_type);
  }
}

void te_dpas_sum_carefully(const te_dpas_product *product, te_dpas_doubles *values) {
  const uint32_t group = te_dpas_group(product);
  const bool flush_factors = product->factor_denormals == TE_FLUSH_DENORMALS;
  for (uint32_t k = 0; flush_factors && k < product->k; k++)
    flush(values->b[k], TE_DPAS_COLUMNS, product->b_type);
  for (uint32_t m = 0; m < product->rows; m++) {
    if (flush_factors) flush(values->a[m], product->k, product->a_type);
    if (product->c && product->c_denormals == TE_FLUSH_DENORMALS)
      flush(values->sums[m], TE_DPAS_COLUMNS, product->c_type);
    const row_sums row = {values->a[m], (const pair(*)[PAIRS])values->b, (pair *)values->sums[m]};
    for (uint32_t k = 0; k < product->k; k += group) add_group(product, row, k, k + group);
  }
}

/* Zeros and the normal values of D's type are rounded here, and the rest by the reference's routines. */
void te_dpas_narrow(const te_dpas_product *product, const te_dpas_doubles *values, uint8_t *d) {
  const te_type_info type = te_types[product->d_type];
  const uint32_t dropped = FRACTION_BITS - type.fraction_bits;
  const uint64_t lowest = (uint64_t)smallest_normal_bits(product->d_type);
  const uint64_t span = ((UINT64_C(1) << type.exponent_bits) - 2) << FRACTION_BITS;
  for (uint32_t i = 0; i < product->rows * TE_DPAS_COLUMNS; i++) {
    uint64_t sum;
    memcpy(&sum, &values->sums[i / TE_DPAS_COLUMNS][i % TE_DPAS_COLUMNS], sizeof sum);
    const uint64_t size = sum & INT64_MAX;
    uint32_t bits = (uint32_t)(sum >> 63 << (type.bits - 1));
    if (size - lowest < span) {
      const uint64_t below_half = (UINT64_C(1) << (dropped - 1)) - 1, odd = size >> dropped & 1;
      bits |= (uint32_t)((size - lowest + below_half + odd) >> dropped) + (1U << type.fraction_bits);
    } else if (size > EXPONENT_MASK) {
      bits = te_dpas_element(product, i / TE_DPAS_COLUMNS, i % TE_DPAS_COLUMNS);
    } else if (size != 0) {
      bits = (uint32_t)te_pack(product->d_type, te_unpack(TILEEMU_F64, sum, TE_KEEP_DENORMALS),
                               product->d_denormals);
    }
    if (type.bits == 32)
      memcpy(d + 4 * i, &bits, 4);
    else
      memcpy(d + 2 * i, &bits, 2);
  }
}
