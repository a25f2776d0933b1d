/* Judges OpenCL's math functions by MPFR. `math_oracle write TYPE CASES` writes a kernel and its inputs, and
 * prints the sizes for `launch`. `math_oracle check TYPE CASES` reads its results. Doubles carry the values
 * of every type. */
#include "num/random.h"
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpfr.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { PRECISION = 160, SKIPPED = 77 };

#if MPFR_VERSION < MPFR_VERSION_NUM(4, 2, 0)
int main(void) {
  return SKIPPED;
}
#else

typedef struct format {
  const char *name;
  int digits, least_exponent, greatest_exponent; /* of a normal number's leading bit */
} format;

static const format formats[] = {
    {"half", 11, -14, 15}, {"float", 24, -126, 127}, {"double", 53, -1022, 1023}};
static const format *type;

typedef struct inputs {
  double x, y, z, n;
} inputs;

typedef int unary_fn(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
typedef int binary_fn(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

/* The current case's other inputs, for the functions below. */
static inputs given;

#define UNARY(name) static int name(mpfr_ptr r, mpfr_srcptr x, mpfr_rnd_t mode)
#define BINARY(name) static int name(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode)

UNARY(rsqrt) {
  mpfr_sqrt(r, x, mode);
  return mpfr_ui_div(r, 1, r, mode);
}

UNARY(log_gamma) {
  return mpfr_lgamma(r, &(int){0}, x, mode);
}

/* The sign is 0 at the poles, and nothing is said of it for what is not finite. */
UNARY(gamma_sign) {
  int sign = 1;
  if (!mpfr_number_p(x)) return mpfr_set_si(r, 0, mode);
  mpfr_lgamma(r, &sign, x, mode);
  return mpfr_set_si(r, mpfr_inf_p(r) ? 0 : sign, mode);
}

UNARY(power) {
  return mpfr_pow_si(r, x, (long)given.n, mode);
}

UNARY(root) {
  return mpfr_rootn_si(r, x, (long)given.n, mode);
}

UNARY(scale) {
  return mpfr_mul_2si(r, x, (long)given.n, mode);
}

UNARY(significand_of) {
  return mpfr_frexp(&(mpfr_exp_t){0}, r, x, mode);
}

UNARY(exponent_of) {
  return mpfr_set_si(r, mpfr_regular_p(x) ? mpfr_get_exp(x) : 0, mode);
}

UNARY(binade) {
  if (mpfr_regular_p(x)) return mpfr_set_si(r, mpfr_get_exp(x) - 1, mode);
  mpfr_abs(r, x, mode);
  return mpfr_log2(r, r, mode);
}

UNARY(fraction) {
  MPFR_DECL_INIT(whole, PRECISION);
  return mpfr_modf(whole, r, x, mode);
}

UNARY(to_degrees) {
  mpfr_const_pi(r, mode);
  mpfr_div(r, x, r, mode);
  return mpfr_mul_ui(r, r, 180, mode);
}

UNARY(to_radians) {
  mpfr_const_pi(r, mode);
  mpfr_mul(r, x, r, mode);
  return mpfr_div_ui(r, r, 180, mode);
}

/* MPFR makes powr(1, NaN) 1, and OpenCL a NaN. */
BINARY(power_of_positive) {
  return mpfr_nan_p(y) ? mpfr_set(r, y, mode) : mpfr_powr(r, x, y, mode);
}

/* Rounding toward odd keeps a tiny addend in sight. */
BINARY(fused) {
  MPFR_DECL_INIT(z, 53);
  mpfr_set_d(z, given.z, mode);
  if (mpfr_fma(r, x, y, z, MPFR_RNDZ) != 0 && mpfr_min_prec(r) < PRECISION)
    (mpfr_sgn(r) > 0 ? mpfr_nextabove : mpfr_nextbelow)(r);
  return 0;
}

BINARY(quotient) {
  long low_bits = 0;
  mpfr_remquo(r, &low_bits, x, y, mode);
  return mpfr_set_si(r, mpfr_nan_p(r) ? 0 : low_bits % 128, mode);
}

BINARY(length) {
  return mpfr_unordered_p(x, y) ? mpfr_add(r, x, y, mode) : mpfr_hypot(r, x, y, mode);
}

/* Infinities have a rule of their own, and the kernel leaves them out. */
BINARY(direction) {
  if (mpfr_inf_p(x) || mpfr_inf_p(y)) return mpfr_set_si(r, 0, mode);
  length(r, x, y, mode);
  return mpfr_zero_p(r) ? mpfr_set(r, x, mode) : mpfr_div(r, x, r, mode);
}

typedef struct function {
  const char *call; /* may store to the variables t and i */
  double ulps;      /* what the specification allows a double; 0 if it must be rounded correctly */
  unary_fn *unary;
  binary_fn *binary;
} function;

/* clang-format off */
#define OF_X(name, ulps) {#name "(x)", ulps, mpfr_##name, NULL}
#define OF_X_Y(name, ulps) {#name "(x, y)", ulps, NULL, mpfr_##name}
static const function functions[] = {
    OF_X(acos, 4), OF_X(acosh, 4), OF_X(acospi, 5), OF_X(asin, 4), OF_X(asinh, 4), OF_X(asinpi, 5),
    OF_X(atan, 5), OF_X(atanh, 5), OF_X(atanpi, 5), OF_X(cbrt, 2), OF_X(cos, 4), OF_X(cosh, 4),
    OF_X(cospi, 4), OF_X(erf, 16), OF_X(erfc, 16), OF_X(exp, 3), OF_X(exp10, 3), OF_X(exp2, 3),
    OF_X(expm1, 3), OF_X(log, 3), OF_X(log10, 3), OF_X(log1p, 2), OF_X(log2, 3), OF_X(sin, 4), OF_X(sinh, 4),
    OF_X(sinpi, 4), OF_X(sqrt, 0), OF_X(tan, 5), OF_X(tanh, 5), OF_X(tanpi, 6),
    OF_X_Y(atan2, 6), OF_X_Y(atan2pi, 6), OF_X_Y(fmod, 0), OF_X_Y(hypot, 4), OF_X_Y(pow, 16),
    OF_X_Y(remainder, 0),
    {"ceil(x)", 0, mpfr_rint_ceil, NULL},
    {"floor(x)", 0, mpfr_rint_floor, NULL},
    {"round(x)", 0, mpfr_rint_round, NULL},
    {"trunc(x)", 0, mpfr_rint_trunc, NULL},
    {"rint(x)", 0, mpfr_rint_roundeven, NULL},
    {"rsqrt(x)", 2, rsqrt, NULL},
    {"tgamma(x)", 16, mpfr_gamma, NULL},
    {"lgamma(x)", 16, log_gamma, NULL}, /* the specification sets no bound */
    {"lgamma_r(x, &i)", 16, log_gamma, NULL},
    {"lgamma_r(x, &i), isfinite(x) ? i : 0", 0, gamma_sign, NULL},
    {"sincos(x, &t)", 4, mpfr_sin, NULL},
    {"sincos(x, &t), t", 4, mpfr_cos, NULL},
    {"frexp(x, &i)", 0, significand_of, NULL},
    {"frexp(x, &i), i", 0, exponent_of, NULL},
    {"logb(x)", 0, binade, NULL},
    {"modf(x, &t)", 0, fraction, NULL},
    {"modf(x, &t), t", 0, mpfr_rint_trunc, NULL},
    {"degrees(x)", 2, to_degrees, NULL},
    {"radians(x)", 2, to_radians, NULL},
    {"pown(x, n)", 16, power, NULL},
    {"rootn(x, n)", 16, root, NULL},
    {"ldexp(x, n)", 0, scale, NULL},
    {"x / y", 0, NULL, mpfr_div},
    {"fdim(x, y)", 0, NULL, mpfr_dim},
    {"powr(x, y)", 16, NULL, power_of_positive},
    {"fma(x, y, z)", 0, NULL, fused},
    {"remquo(x, y, &i)", 0, NULL, mpfr_remainder},
    {"remquo(x, y, &i), i", 0, NULL, quotient},
    {"length((T2)(x, y))", 2.75, NULL, length},
    {"distance((T2)(x, 0), (T2)(0, y))", 5.5, NULL, length},
    {"isinf(x) || isinf(y) ? 0 : normalize((T2)(x, y)).x", 4.5, NULL, direction}};
/* clang-format on */

static double largest(void) {
  return ldexp(2 - ldexp(1, 1 - type->digits), type->greatest_exponent);
}

/* The logarithm of the spacing of the type's values near 2 to that power. */
static long unit_at(long exponent) {
  return (exponent < type->least_exponent ? type->least_exponent : exponent) - type->digits + 1;
}

static double in_type(double x) {
  if (x == 0 || !isfinite(x)) return x;
  const int unit = (int)unit_at(ilogb(x));
  return fmax(fmin(ldexp(rint(ldexp(x, -unit)), unit), largest()), -largest());
}

static double random_value(uint64_t *seed) {
  const double significand = ldexp((double)(int64_t)te_random(seed), -62);
  const int lowest = (int)unit_at(type->least_exponent),
            anywhere = lowest + (int)te_random_below(seed, type->greatest_exponent + 1 - lowest);
  switch (te_random_below(seed, 4)) {
  case 0:
    return in_type(ldexp(significand, anywhere));
  case 1: /* beside a multiple of a half */
    return in_type(rint(significand * 4) / 2 +
                   ldexp(significand, -(int)te_random_below(seed, type->digits + 2)));
  default:
    return in_type(ldexp(significand, (int)te_random_below(seed, 12) - 4));
  }
}

enum { SPECIALS = 30 };

static double special_value(uint32_t index) {
  const double epsilon = ldexp(1, 1 - type->digits), least = ldexp(1, type->least_exponent);
  const double sizes[SPECIALS / 2] = {
      0, least * epsilon, least,     0.25,     0.5, 0.5 + epsilon / 2, 1 - epsilon / 2, 1, 1.5, 2,
      3, 1 / epsilon + 1, largest(), INFINITY, NAN};
  return index % 2 ? -sizes[index / 2] : sizes[index / 2];
}

/* Each pair of special values comes first, and then random ones. */
static inputs inputs_of(uint32_t index, uint64_t *seed) {
  static const double integers[] = {0, 1,   -1,  2,    -2,    3,         -3,       4,
                                    7, -25, 100, 1001, -2000, INT32_MAX, INT32_MIN};
  if (index < SPECIALS * SPECIALS)
    return (inputs){special_value(index / SPECIALS), special_value(index % SPECIALS),
                    special_value(te_random_below(seed, SPECIALS)), integers[index % COUNT(integers)]};
  inputs drawn = {.n = integers[te_random_below(seed, COUNT(integers))]};
  drawn.x = random_value(seed);
  drawn.y = random_value(seed);
  drawn.z = index % 2 ? random_value(seed) : in_type(-drawn.x * drawn.y);
  return drawn;
}

static bool write_kernel(uint32_t cases) {
  FILE *kernel = fopen("math.cl", "w"), *data = fopen("inputs.raw", "w");
  if (!kernel || !data) exit(2);
  fprintf(kernel, "typedef %s T;\ntypedef %s2 T2;\n", type->name, type->name);
  fprintf(kernel,
          "kernel void k(global double *in, global double *out) {\n  in += 4 * get_global_id(0), out += %zu "
          "* get_global_id(0);\n",
          COUNT(functions));
  fputs("  T x = in[0], y = in[1], z = in[2], t;\n  int n = in[3], i;\n", kernel);
  for (size_t i = 0; i < COUNT(functions); i++) fprintf(kernel, "  *out++ = (%s);\n", functions[i].call);
  fputs("}\n", kernel);
  uint64_t seed = 1;
  for (uint32_t i = 0; i < cases; i++) fwrite((inputs[]){inputs_of(i, &seed)}, sizeof(inputs), 1, data);
  printf("%u %zu\n", cases, COUNT(functions));
  return (fclose(kernel) | fclose(data)) == 0;
}

/* Halves and floats are held to more than the specification asks: they are the rounding of a good double. */
static bool is_right(const function *row, double found, mpfr_srcptr exact) {
  if (mpfr_nan_p(exact) || isnan(found)) return mpfr_nan_p(exact) && isnan(found);
  if (!signbit(found) != !mpfr_signbit(exact)) return false;
  if (!mpfr_regular_p(exact)) return mpfr_cmp_d(exact, found) == 0;
  MPFR_DECL_INIT(error, PRECISION);
  const long unit = unit_at(mpfr_get_exp(exact) - 1);
  mpfr_mul_2si(error, exact, -unit, MPFR_RNDN);
  mpfr_rint(error, error, MPFR_RNDN);
  mpfr_mul_2si(error, error, unit, MPFR_RNDN);
  const double nearest = mpfr_get_d(error, MPFR_RNDN);
  if (fabs(nearest) > largest()) return isinf(found);
  if (row->ulps == 0 || found == nearest) return found == nearest;
  mpfr_sub_d(error, exact, found, MPFR_RNDN);
  mpfr_mul_2si(error, error, -unit, MPFR_RNDN);
  return fabs(mpfr_get_d(error, MPFR_RNDN)) <= (type->digits == 53 ? row->ulps : 0.5001);
}

static bool check_results(uint32_t cases) {
  FILE *results = fopen("results.raw", "r");
  uint32_t wrong[COUNT(functions)] = {0};
  uint64_t seed = 1;
  bool right = results != NULL;
  MPFR_DECL_INIT(x, 53);
  MPFR_DECL_INIT(y, 53);
  MPFR_DECL_INIT(exact, PRECISION);
  for (uint32_t i = 0; results && i < cases; i++) {
    double found[COUNT(functions)];
    if (fread(found, sizeof found, 1, results) != 1) exit(2);
    given = inputs_of(i, &seed);
    mpfr_set_d(x, given.x, MPFR_RNDN);
    mpfr_set_d(y, given.y, MPFR_RNDN);
    for (size_t j = 0; j < COUNT(functions); j++) {
      const function *row = &functions[j];
      (void)(row->unary ? row->unary(exact, x, MPFR_RNDN) : row->binary(exact, x, y, MPFR_RNDN));
      if (is_right(row, found[j], exact) || wrong[j]++ >= 3) continue;
      printf("%s %s is %a, not %a, for x = %a, y = %a, z = %a, n = %.0f\n", type->name, row->call, found[j],
             mpfr_get_d(exact, MPFR_RNDN), given.x, given.y, given.z, given.n);
      right = false;
    }
  }
  if (results) fclose(results);
  mpfr_free_cache();
  return right;
}

int main(int argc, char **argv) {
  for (size_t i = 0; argc == 4 && i < COUNT(formats); i++)
    if (strcmp(argv[2], formats[i].name) == 0) type = &formats[i];
  if (!type) return 2;
  const uint32_t cases = SPECIALS * SPECIALS + (uint32_t)strtoul(argv[3], NULL, 10);
  return !(strcmp(argv[1], "write") == 0 ? write_kernel(cases) : check_results(cases));
}
#endif
