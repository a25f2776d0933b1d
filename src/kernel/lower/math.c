/* The math, common and integer builtins. What is not exact is computed in double precision and rounded once
 * more, whatever its prefix, so the results hardly depend on the host. */
#include "kernel/lower/lower.h"
#include <math.h>
#include <string.h>

static double rsqrt_of(double x) {
  return 1 / sqrt(x);
}
static double recip_of(double x) {
  return 1 / x;
}
static double divide_of(double x, double y) {
  return x / y;
}
static double sinpi_of(double x) {
  return x == floor(x) ? 0 * x : sin(M_PI * remainder(x, 2));
}
static double cospi_of(double x) {
  return sinpi_of(0.5 - fabs(remainder(x, 2)));
}
static double ldexp_of(double x, double n) {
  return ldexp(x, (int)n);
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

/* lgamma itself writes a global. */
static double lgamma_of(double x) {
  return lgamma_r(x, &(int){0});
}
static double ilogb_of(double x) {
  return isnan(x) || isinf(x) ? INT32_MAX : x == 0 ? INT32_MIN : logb(x);
}
static double maxmag_of(double x, double y) {
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}
static double minmag_of(double x, double y) {
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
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

static double fract_of(double x) {
  return x == 0 || isinf(x) ? copysign(0, x) : x - floor(x);
}
/* OpenCL wants seven bits of the quotient, and C's remquo promises three. */
static double quotient_of(double x, double y) {
  const double divisor = fabs(y), rest = fmod(fabs(x), 128 * divisor);
  const double quotient = fmod(rint(rest / divisor - remainder(rest, divisor) / divisor), 128);
  return isnan(quotient) ? 0 : (x < 0) == (y < 0) ? quotient : -quotient;
}

static double smoothstep_of(double from, double to, double x) {
  const double t = fmin(fmax((x - from) / (to - from), 0), 1);
  return t * t * (3 - 2 * t);
}

typedef struct function {
  const char *name;
  uint32_t count;
  te_host_fn *in_doubles;
} function;

#define LIBM(name, count)                                                                                    \
  { #name, count, (te_host_fn *)(name) }
#define OWN(name, count)                                                                                     \
  { #name, count, (te_host_fn *)name##_of }

/* clang-format off */
static const function functions[] = {
    LIBM(acos, 1), LIBM(acosh, 1), LIBM(asin, 1), LIBM(asinh, 1), LIBM(atan, 1), LIBM(atan2, 2),
    LIBM(atanh, 1), LIBM(cbrt, 1), LIBM(cos, 1), LIBM(cosh, 1), LIBM(erf, 1), LIBM(erfc, 1), LIBM(exp, 1),
    LIBM(exp10, 1), LIBM(exp2, 1), LIBM(expm1, 1), LIBM(fdim, 2), LIBM(fmod, 2), LIBM(hypot, 2),
    OWN(lgamma, 1), LIBM(log, 1), LIBM(log10, 1), LIBM(log1p, 1), LIBM(log2, 1), LIBM(logb, 1), LIBM(pow, 2),
    LIBM(remainder, 2), LIBM(sin, 1), LIBM(sinh, 1), LIBM(tan, 1), LIBM(tanh, 1), LIBM(tgamma, 1),
    {"pown", 2, (te_host_fn *)pow}, {"powr", 2, (te_host_fn *)pow},
    OWN(cospi, 1), OWN(degrees, 1), OWN(divide, 2), OWN(ldexp, 2), OWN(mix, 3), OWN(radians, 1),
    OWN(recip, 1), OWN(rsqrt, 1), OWN(sign, 1), OWN(sinpi, 1), OWN(smoothstep, 3), OWN(step, 2),
    OWN(maxmag, 2), OWN(minmag, 2)};

/* These return one value and store another. */
static const struct {
  const char *name;
  function returned, stored;
  bool stores_integer;
} pairs[] = {{"sincos", LIBM(sin, 1), LIBM(cos, 1), false},
             {"frexp", OWN(frexp, 1), OWN(exponent, 1), true},
             {"fract", OWN(fract, 1), LIBM(floor, 1), false},
             {"remquo", LIBM(remainder, 2), OWN(quotient, 2), true},
             {"modf", OWN(modf, 1), LIBM(trunc, 1), false}};
/* clang-format on */

static LLVMValueRef in_doubles(te_builtin *call, const function *chosen, LLVMTypeRef type) {
  te_ir *ir = call->ir;
  LLVMValueRef result = LLVMGetPoison(type);
  for (uint32_t component = 0; component < te_ir_components(type); component++) {
    LLVMValueRef arguments[3];
    for (uint32_t i = 0; i < chosen->count; i++) {
      LLVMValueRef value = te_ir_get(ir, call->arguments[i], component);
      arguments[i] = te_is_float(LLVMTypeOf(value)) ? LLVMBuildFPCast(call->builder, value, ir->f64, "")
                                                    : LLVMBuildSIToFP(call->builder, value, ir->f64, "");
    }
    LLVMValueRef wide = te_ir_call(ir, chosen->in_doubles, ir->f64, chosen->count, arguments);
    result = te_ir_set(
        ir, result, component,
        (te_is_float(type) ? LLVMBuildFPCast : LLVMBuildFPToSI)(call->builder, wide, te_ir_scalar(type), ""));
  }
  return result;
}

/* Adds to the bits of floats. `steps` are truth values, which count as 1 if `outward` and otherwise as -1. */
static LLVMValueRef step_floats(te_builtin *call, LLVMValueRef floats, LLVMValueRef steps, bool outward) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef bits = te_as_bits(call, floats);
  bits = LLVMBuildAdd(builder, bits, LLVMBuildIntCast2(builder, steps, LLVMTypeOf(bits), !outward, ""), "");
  return LLVMBuildBitCast(builder, bits, call->result, "");
}

/* A fraction that has been rounded up to 1 becomes the float before it. */
static LLVMValueRef below_one(te_builtin *call, LLVMValueRef value) {
  LLVMValueRef one = te_ir_splat(call->ir, LLVMConstReal(te_ir_scalar(call->result), 1), call->result);
  return step_floats(call, value, LLVMBuildFCmp(call->builder, LLVMRealOEQ, value, one, ""), false);
}

static LLVMValueRef lower_nextafter(te_builtin *call) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef from = call->arguments[0], to = call->arguments[1], zero = LLVMConstNull(call->result);
  if (!te_is_float(call->result) || LLVMTypeOf(from) != call->result || LLVMTypeOf(to) != call->result)
    return NULL;
  /* A zero takes the sign of the target. Then the step is outward if the target is further on the same side.
   */
  LLVMValueRef signed_zero = te_ir_intrinsic(call->ir, "llvm.copysign", 2, (LLVMValueRef[]){zero, to});
  from = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOEQ, from, zero, ""), signed_zero, from, "");
  LLVMValueRef size = te_ir_intrinsic(call->ir, "llvm.fabs", 1, &from);
  LLVMValueRef sign = LLVMBuildXor(builder, te_as_bits(call, from), te_as_bits(call, size), "");
  LLVMValueRef goal =
      LLVMBuildBitCast(builder, LLVMBuildXor(builder, te_as_bits(call, to), sign, ""), call->result, "");
  LLVMValueRef next = step_floats(call, from, LLVMBuildFCmp(builder, LLVMRealOGT, goal, size, ""), true);
  next = step_floats(call, next, LLVMBuildFCmp(builder, LLVMRealOLT, goal, size, ""), false);
  return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, to, to, ""), to, next, "");
}

static LLVMValueRef lower_pair(te_builtin *call) {
  if (!te_is_float(call->result) || te_builtin_type(call, 0) != call->result ||
      te_builtin_type(call, call->count - 2) != call->result)
    return NULL;
  for (size_t i = 0; i < TE_COUNT(pairs); i++) {
    if (strcmp(call->name, pairs[i].name) != 0 || call->count != pairs[i].returned.count + 1) continue;
    LLVMTypeRef stored =
        pairs[i].stores_integer ? te_ir_shaped_like(call->ir->i32, call->result) : call->result;
    te_ir_store(call->ir, in_doubles(call, &pairs[i].stored, stored), call->arguments[call->count - 1]);
    LLVMValueRef returned = in_doubles(call, &pairs[i].returned, call->result);
    return te_builtin_is(call, "fract", 2) ? below_one(call, returned) : returned;
  }
  return NULL;
}

/* MLIR calls what LLVM has no intrinsic for by its name in C, which for floats ends in an f. */
static bool names(const te_builtin *call, const function *row) {
  const char *rest = call->name;
  return call->count == row->count && te_skip(&rest, row->name) &&
         (!*rest || (call->result == call->ir->f32 && strcmp(rest, "f") == 0));
}

/* The builtins that are one of LLVM's intrinsics, for floats, signed and unsigned integers. */
typedef struct intrinsic {
  const char *name;
  uint32_t count;
  const char *floats, *signed_integers, *unsigned_integers;
} intrinsic;

static const intrinsic intrinsics[] = {{"ceil", 1, "llvm.ceil", NULL, NULL},
                                       {"copysign", 2, "llvm.copysign", NULL, NULL},
                                       {"fabs", 1, "llvm.fabs", NULL, NULL},
                                       {"floor", 1, "llvm.floor", NULL, NULL},
                                       {"fma", 3, "llvm.fma", NULL, NULL},
                                       {"fmax", 2, "llvm.maxnum", NULL, NULL},
                                       {"fmin", 2, "llvm.minnum", NULL, NULL},
                                       {"mad", 3, "llvm.fma", NULL, NULL},
                                       {"rint", 1, "llvm.roundeven", NULL, NULL},
                                       {"round", 1, "llvm.round", NULL, NULL},
                                       {"sqrt", 1, "llvm.sqrt", NULL, NULL},
                                       {"trunc", 1, "llvm.trunc", NULL, NULL},
                                       {"max", 2, "llvm.maxnum", "llvm.smax", "llvm.umax"},
                                       {"min", 2, "llvm.minnum", "llvm.smin", "llvm.umin"},
                                       {"add_sat", 2, NULL, "llvm.sadd.sat", "llvm.uadd.sat"},
                                       {"sub_sat", 2, NULL, "llvm.ssub.sat", "llvm.usub.sat"},
                                       {"popcount", 1, NULL, "llvm.ctpop", "llvm.ctpop"},
                                       {"bit_reverse", 1, NULL, "llvm.bitreverse", "llvm.bitreverse"}};

static LLVMValueRef by_intrinsic(te_builtin *call, const char *name, uint32_t count,
                                 LLVMValueRef *arguments) {
  for (const intrinsic *row = intrinsics; row < intrinsics + TE_COUNT(intrinsics); row++) {
    if (row->count != count || strcmp(row->name, name) != 0) continue;
    const char *chosen = te_is_float(call->result)    ? row->floats
                         : te_builtin_signed(call, 0) ? row->signed_integers
                                                      : row->unsigned_integers;
    return chosen ? te_ir_intrinsic(call->ir, chosen, count, arguments) : NULL;
  }
  return NULL;
}

/* The integer builtins that are exact in twice the width, with room for a sign and a carry. */
static LLVMValueRef in_wide_integers(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  const uint32_t bits = LLVMGetIntTypeWidth(te_ir_scalar(call->result));
  LLVMTypeRef type = te_ir_shaped_like(LLVMIntTypeInContext(ir->context, 2 * bits + 2), call->result);
  LLVMValueRef x[3] = {0}, one = te_ir_integer(ir, type, 1), width = te_ir_integer(ir, type, bits);
  for (uint32_t i = 0; i < call->count; i++)
    x[i] = LLVMBuildIntCast2(builder, call->arguments[i], type, te_builtin_signed(call, i), "");
  const bool adds = call->count == 3;
  LLVMValueRef wide = NULL;
  if (te_builtin_is(call, "hadd", 2) || te_builtin_is(call, "rhadd", 2)) {
    wide = LLVMBuildAdd(builder, x[0], x[1], "");
    wide =
        LLVMBuildAShr(builder, call->name[0] == 'r' ? LLVMBuildAdd(builder, wide, one, "") : wide, one, "");
  } else if (te_builtin_is(call, "mul24", 2) || te_builtin_is(call, "mad24", 3)) {
    wide = LLVMBuildMul(builder, x[0], x[1], "");
  } else if (te_builtin_is(call, "mul_hi", 2) || te_builtin_is(call, "mad_hi", 3)) {
    wide = LLVMBuildAShr(builder, LLVMBuildMul(builder, x[0], x[1], ""), width, "");
  } else if (te_builtin_is(call, "mad_sat", 3)) {
    wide = LLVMBuildAdd(builder, LLVMBuildMul(builder, x[0], x[1], ""), x[2], "");
    return te_saturate(ir, wide, call->result, te_builtin_signed(call, 0));
  } else if (te_builtin_is(call, "abs", 1) || te_builtin_is(call, "abs_diff", 2)) {
    wide = call->count == 2 ? LLVMBuildSub(builder, x[0], x[1], "") : x[0];
    wide = te_ir_intrinsic(ir, "llvm.abs", 2, (LLVMValueRef[]){wide, LLVMConstNull(ir->i1)});
  } else if (te_builtin_is(call, "upsample", 2)) {
    wide = LLVMBuildOr(builder, LLVMBuildShl(builder, x[0], te_ir_integer(ir, type, bits / 2), ""), x[1], "");
  } else {
    return NULL;
  }
  return LLVMBuildTrunc(builder, adds ? LLVMBuildAdd(builder, wide, x[2], "") : wide, call->result, "");
}

static LLVMValueRef lower_integer(te_builtin *call) {
  LLVMValueRef *x = call->arguments;
  for (uint32_t i = 0; i < call->count; i++)
    if (!te_is_integer(te_builtin_type(call, i))) return NULL;
  if (te_builtin_is(call, "rotate", 2))
    return te_ir_intrinsic(call->ir, "llvm.fshl", 3, (LLVMValueRef[]){x[0], x[0], x[1]});
  if (te_builtin_is(call, "clz", 1) || te_builtin_is(call, "ctz", 1))
    return te_ir_intrinsic(call->ir, call->name[1] == 'l' ? "llvm.ctlz" : "llvm.cttz", 2,
                           (LLVMValueRef[]){x[0], LLVMConstNull(call->ir->i1)});
  return in_wide_integers(call);
}

LLVMValueRef te_lower_math(te_builtin *call) {
  if (call->count == 0 || call->count > 3 || !(te_is_float(call->result) || te_is_integer(call->result)))
    return NULL;
  if (call->count >= 2 && te_is_pointer(te_builtin_type(call, call->count - 1))) return lower_pair(call);
  LLVMValueRef *x = call->arguments;
  for (uint32_t i = 0; i < call->count; i++) {
    if (!te_is_float(te_builtin_type(call, i)) && !te_is_integer(te_builtin_type(call, i))) return NULL;
    x[i] = te_ir_splat(call->ir, x[i], call->result);
  }
  if (!te_skip(&call->name, "native_")) te_skip(&call->name, "half_");
  if (te_builtin_is(call, "ilogb", 1)) return in_doubles(call, &(function)OWN(ilogb, 1), call->result);
  if (te_builtin_is(call, "nextafter", 2)) return lower_nextafter(call);
  if (te_builtin_is(call, "clamp", 3)) {
    x[1] = by_intrinsic(call, "max", 2, x);
    return by_intrinsic(call, "min", 2, x + 1);
  }
  LLVMValueRef result = by_intrinsic(call, call->name, call->count, x);
  if (result || te_is_integer(call->result)) return result ? result : lower_integer(call);
  for (const function *row = functions; row < functions + TE_COUNT(functions); row++)
    if (names(call, row)) return in_doubles(call, row, call->result);
  return NULL;
}
