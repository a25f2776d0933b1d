/* Fills, multiplies and compares memrefs, under the names that the tests of intel/mlir-extensions call. */
#include "launch/mlir/runtime.h"
#include "num/random.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct unranked {
  int64_t rank;
  const te_memref *memref;
} unranked;

static uint64_t element_count(const unranked *array) {
  uint64_t count = 1;
  for (int64_t i = 0; i < array->rank; i++) count *= (uint64_t)array->memref->extents[i];
  return count;
}

/* Where the element lies that is `index` in row-major order. */
static uint8_t *element(const unranked *array, tileemu_type type, uint64_t index) {
  const int64_t *extents = array->memref->extents, *strides = extents + array->rank;
  int64_t offset = array->memref->offset;
  for (int64_t i = array->rank; i-- > 0 && extents[i] > 0; index /= (uint64_t)extents[i])
    offset += (int64_t)(index % (uint64_t)extents[i]) * strides[i];
  return array->memref->data + offset * (te_types[type].bits / 8);
}

static float get(const unranked *array, tileemu_type type, uint64_t index) {
  return (float)te_to_double(type, te_element_get(type, element(array, type, index), 0));
}

static uint64_t rounded(tileemu_type type, float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return te_convert(type, TILEEMU_F32, bits);
}

static void set(const unranked *array, tileemu_type type, uint64_t index, float value) {
  te_element_set(type, element(array, type, index), 0, rounded(type, value));
}

static void fill(const unranked *array, tileemu_type type, float value) {
  for (uint64_t i = 0, count = element_count(array); i < count; i++) set(array, type, i, value);
}

/* The same numbers on every run. */
static void fill_randomly(const unranked *array, tileemu_type type, float lowest, float highest, bool whole) {
  static uint64_t state;
  for (uint64_t i = 0, count = element_count(array); i < count; i++) {
    const double value = lowest + (double)(te_random(&state) >> 11) * 0x1p-53 * (highest - lowest);
    set(array, type, i, (float)(whole ? trunc(value) : value));
  }
}

/* The expected values are always f32. */
static bool all_close(const unranked *actual, tileemu_type type, const unranked *expected) {
  const uint64_t count = element_count(actual);
  bool close = count == element_count(expected);
  for (uint64_t i = 0; close && i < count; i++) {
    const float found = get(actual, type, i), wanted = get(expected, TILEEMU_F32, i);
    close = found == wanted || fabsf(found - wanted) <= 1e-4F + 1e-3F * fabsf(wanted);
  }
  return close;
}

static void print_max_error(const unranked *first, tileemu_type type, const unranked *second) {
  static const char *const kinds[] = {"absolute", "relative"};
  const uint64_t count =
      element_count(first) < element_count(second) ? element_count(first) : element_count(second);
  for (uint32_t relative = 0; relative < 2; relative++) {
    double worst = 0;
    uint64_t where = 0;
    for (uint64_t i = 0; i < count && !isnan(worst); i++) {
      const double a = get(first, type, i), b = get(second, type, i);
      const double error = a == b ? 0 : fabs(a - b) / (relative ? fmax(fabs(a), fabs(b)) : 1);
      if (error <= worst) continue;
      worst = error;
      where = i;
    }
    printf("Max %s error %g at idx=%" PRIu64 "\n", kinds[relative], worst, where);
  }
}

static float *widened(const unranked *array, tileemu_type type) {
  const uint64_t count = element_count(array);
  float *values = te_runtime_needs(calloc(count + 1, sizeof *values));
  for (uint64_t i = 0; i < count; i++) values[i] = get(array, type, i);
  return values;
}

static void add_multiple(float *restrict sums, const float *restrict row, float factor, uint64_t count) {
  uint64_t i = 0;
  for (; i + 8 <= count; i += 8)
    for (uint64_t j = i; j < i + 8; j++) sums[j] += factor * row[j]; /* a length that -O2 vectorises */
  for (; i < count; i++) sums[i] += factor * row[i];
}

/* C, which is always f32, gains A times B and is then rounded to `result`. */
static void multiply(const unranked *a, const unranked *b, tileemu_type factors, const unranked *c,
                     tileemu_type result) {
  const int64_t *of_a = a->memref->extents, *of_b = b->memref->extents, *of_c = c->memref->extents;
  if (a->rank != 2 || b->rank != 2 || c->rank != 2 || of_a[0] != of_c[0] || of_a[1] != of_b[0] ||
      of_b[1] != of_c[1]) {
    puts("gemm: the memrefs are not M x K, K x N and M x N");
    return;
  }
  const uint64_t rows = (uint64_t)of_c[0], columns = (uint64_t)of_c[1], depth = (uint64_t)of_a[1];
  float *left = widened(a, factors), *right = widened(b, factors), *sums = widened(c, TILEEMU_F32);
  for (uint64_t row = 0; row < rows; row++)
    for (uint64_t k = 0; k < depth; k++)
      add_multiple(&sums[row * columns], &right[k * columns], left[row * depth + k], columns);
  for (uint64_t i = 0; i < rows * columns; i++)
    set(c, TILEEMU_F32, i, (float)te_to_double(result, rounded(result, sums[i])));
  free(left);
  free(right);
  free(sums);
}

/* Only the low bit of an i1 argument is defined. */
#define HELPERS(TYPE)                                                                                        \
  static void fill_##TYPE(const unranked *array, float value) {                                              \
    fill(array, TILEEMU_##TYPE, value);                                                                      \
  }                                                                                                          \
  static void fill_randomly_##TYPE(const unranked *array, float lowest, float highest, uint32_t whole) {     \
    fill_randomly(array, TILEEMU_##TYPE, lowest, highest, whole & 1);                                        \
  }                                                                                                          \
  static bool all_close_##TYPE(const unranked *actual, const unranked *expected) {                           \
    return all_close(actual, TILEEMU_##TYPE, expected);                                                      \
  }                                                                                                          \
  static void print_all_close_##TYPE(const unranked *actual, const unranked *expected) {                     \
    printf("[ALLCLOSE: %s]\n", all_close_##TYPE(actual, expected) ? "TRUE" : "FALSE");                       \
  }                                                                                                          \
  static void print_max_error_##TYPE(const unranked *first, const unranked *second) {                        \
    print_max_error(first, TILEEMU_##TYPE, second);                                                          \
  }

#define GEMM(FACTORS, RESULT)                                                                                \
  static void gemm_##FACTORS##_##RESULT(const unranked *a, const unranked *b, const unranked *c) {           \
    multiply(a, b, TILEEMU_##FACTORS, c, TILEEMU_##RESULT);                                                  \
  }

HELPERS(F16)
HELPERS(BF16)
HELPERS(F32)
GEMM(F16, F32)
GEMM(F16, F16)
GEMM(BF16, F32)

#define SYMBOL(name, function)                                                                               \
  { "_mlir_ciface_" name, (te_host_fn *)(function) }
#define SYMBOLS(TYPE)                                                                                        \
  SYMBOL("fillResource1D" #TYPE, fill_##TYPE), SYMBOL("fillResource1DRandom" #TYPE, fill_randomly_##TYPE),   \
      SYMBOL("allclose" #TYPE, all_close_##TYPE), SYMBOL("printAllclose" #TYPE, print_all_close_##TYPE),     \
      SYMBOL("printMaxError" #TYPE, print_max_error_##TYPE)

const te_host_symbol te_test_helper_symbols[] = {SYMBOLS(F16),
                                                 SYMBOLS(BF16),
                                                 SYMBOLS(F32),
                                                 SYMBOL("gemmF16F16F32", gemm_F16_F32),
                                                 SYMBOL("gemmF16F16F16", gemm_F16_F16),
                                                 SYMBOL("gemmBF16BF16F32", gemm_BF16_F32),
                                                 {NULL, NULL}};
