/* The math functions that C lacks or defines otherwise, with the special values of "Additional Requirements
 * Beyond C99 TC2" in the OpenCL C specification. */
#include "kernel/lower/host_math.h"
#include <math.h>

static bool is_odd(double whole) {
  return fmod(whole, 2) != 0;
}

static double rsqrt_of(double x) {
  return 1 / sqrt(x);
}

static double recip_of(double x) {
  return 1 / x;
}

static double divide_of(double x, double y) {
  return x / y;
}

/* glibc's cbrt can be 4 ulp off, and OpenCL allows 2. */
static double cbrt_of(double x) {
  return (double)cbrtl(x);
}

/* Here and in pow, C's exceptions for a quiet NaN hold for a signalling one too. */
static double hypot_of(double x, double y) {
  return isinf(x) || isinf(y) ? INFINITY : hypot(x, y);
}

static double pow_of(double x, double y) {
  return y == 0 || x == 1 ? 1 : pow(x, y);
}

/* It is exp(y * log(x)), and has a NaN wherever that has. */
static double powr_of(double x, double y) {
  if (x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y))) return NAN;
  return pow(fabs(x), y);
}

/* The error of 1 / n grows with log(x), so it needs the longer type. */
static double rootn_of(double x, double n) {
  if (n == 0 || (x < 0 && !is_odd(n))) return NAN;
  const double root = (double)powl(fabs(x), 1.0L / n);
  return is_odd(n) ? copysign(root, x) : root;
}

/* These three reduce the angle exactly, to where its product with pi keeps the relative error small. */
static double sinpi_of(double x) {
  const double angle = remainder(x, 2), size = fabs(angle);
  if (size == 0 || size == 1) return copysign(0, x);
  return copysign(sin(M_PI * (size > 0.5 ? 1 - size : size)), angle);
}

static double cospi_of(double x) {
  const double size = fabs(remainder(x, 2));
  return size < 0.25 ? cos(M_PI * size) : sin(M_PI * (0.5 - size));
}

static double tanpi_of(double x) {
  const double angle = remainder(x, 1), size = fabs(angle);
  if (size == 0) return copysign(0, is_odd(x) ? -x : x);
  return copysign(size <= 0.25 ? tan(M_PI * size) : 1 / tan(M_PI * (0.5 - size)), angle);
}

static double acospi_of(double x) {
  return acos(x) / M_PI;
}

static double asinpi_of(double x) {
  return asin(x) / M_PI;
}

static double atanpi_of(double x) {
  return atan(x) / M_PI;
}

static double atan2pi_of(double y, double x) {
  return atan2(y, x) / M_PI;
}

/* lgamma itself writes a global. */
static double lgamma_of(double x) {
  return lgamma_r(x, &(int){0});
}

static double gamma_sign_of(double x) {
  if (x <= 0 && x == floor(x)) return 0;
  return x < 0 && is_odd(floor(x)) ? -1 : 1;
}

static double ldexp_of(double x, double n) {
  return ldexp(x, (int)n);
}

static double ilogb_of(double x) {
  return isnan(x) || isinf(x) ? INT32_MAX : x == 0 ? INT32_MIN : logb(x);
}

static double exponent_of(double x) {
  return isfinite(x) && x != 0 ? logb(x) + 1 : 0;
}

static double frexp_of(double x) {
  return ldexp_of(x, -exponent_of(x));
}

static double modf_of(double x) {
  return copysign(isinf(x) ? 0 : x - trunc(x), x);
}

/* The caller keeps it below 1 in the kernel's type. */
static double fract_of(double x) {
  return x == 0 || isinf(x) ? copysign(0, x) : x - floor(x);
}

/* OpenCL wants seven bits of the quotient, and C's remquo promises three. */
static double quotient_of(double x, double y) {
  const double divisor = fabs(y), rest = fmod(fabs(x), 128 * divisor);
  const double quotient = fmod(rint(rest / divisor - remainder(rest, divisor) / divisor), 128);
  return isnan(quotient) ? 0 : (x < 0) == (y < 0) ? quotient : -quotient;
}

static double maxmag_of(double x, double y) {
  return isnan(x) || fabs(y) > fabs(x) || (fabs(y) == fabs(x) && x < y) ? y : x;
}

static double minmag_of(double x, double y) {
  return isnan(x) || fabs(y) < fabs(x) || (fabs(y) == fabs(x) && y < x) ? y : x;
}

static double degrees_of(double x) {
  return x * (180 / M_PI);
}

static double radians_of(double x) {
  return x * (M_PI / 180);
}

static double sign_of(double x) {
  return isnan(x) ? 0 : x == 0 ? x : copysign(1, x);
}

static double step_of(double edge, double x) {
  return x < edge ? 0 : 1;
}

static double mix_of(double x, double y, double a) {
  return x + (y - x) * a;
}

static double smoothstep_of(double from, double to, double x) {
  const double t = fmin(fmax((x - from) / (to - from), 0), 1);
  return t * t * (3 - 2 * t);
}

/* clang-format off */
#define ROW(name, count, returned) {#name, (te_host_fn *)(returned), NULL, count, false}
#define LIBM(name, count) ROW(name, count, name)
#define OWN(name, count) ROW(name, count, name##_of)
#define PAIR(name, count, returned, stored, stores_integer) \
    {#name, (te_host_fn *)(returned), (te_host_fn *)(stored), count, stores_integer}

const te_math_function te_math_functions[] = {
    LIBM(acos, 1), LIBM(acosh, 1), LIBM(asin, 1), LIBM(asinh, 1), LIBM(atan, 1), LIBM(atan2, 2),
    LIBM(atanh, 1), LIBM(cos, 1), LIBM(cosh, 1), LIBM(erf, 1), LIBM(erfc, 1), LIBM(exp, 1), LIBM(exp10, 1),
    LIBM(exp2, 1), LIBM(expm1, 1), LIBM(fdim, 2), LIBM(fmod, 2), LIBM(log, 1), LIBM(log10, 1), LIBM(log1p, 1),
    LIBM(log2, 1), LIBM(logb, 1), LIBM(remainder, 2), LIBM(sin, 1), LIBM(sinh, 1), LIBM(tan, 1),
    LIBM(tanh, 1), LIBM(tgamma, 1),

    OWN(acospi, 1), OWN(asinpi, 1), OWN(atan2pi, 2), OWN(atanpi, 1), OWN(cbrt, 1), OWN(cospi, 1),
    OWN(degrees, 1), OWN(divide, 2), OWN(hypot, 2), OWN(ilogb, 1), OWN(ldexp, 2), OWN(lgamma, 1),
    OWN(maxmag, 2), OWN(minmag, 2), OWN(mix, 3), OWN(pow, 2), ROW(pown, 2, pow_of), OWN(powr, 2),
    OWN(radians, 1), OWN(recip, 1), OWN(rootn, 2), OWN(rsqrt, 1), OWN(sign, 1), OWN(sinpi, 1),
    OWN(smoothstep, 3), OWN(step, 2), OWN(tanpi, 1),

    PAIR(fract, 1, fract_of, floor, false),
    PAIR(frexp, 1, frexp_of, exponent_of, true),
    PAIR(lgamma_r, 1, lgamma_of, gamma_sign_of, true),
    PAIR(modf, 1, modf_of, trunc, false),
    PAIR(remquo, 2, remainder, quotient_of, true),
    PAIR(sincos, 1, sin, cos, false),
    {0}};
/* clang-format on */
