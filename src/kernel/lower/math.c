/* The math and common builtins. What is not exact is computed in double precision and rounded once more,
 * whatever its prefix, so the results hardly depend on the host. */
#include "kernel/lower/host_math.h"
#include "kernel/lower/lower.h"
#include <math.h>
#include <string.h>

static LLVMValueRef in_doubles(te_builtin *call, te_host_fn *function, uint32_t count, LLVMTypeRef type) {
  te_ir *ir = call->ir;
  LLVMValueRef result = LLVMGetPoison(type);
  for (uint32_t component = 0; component < te_ir_components(type); component++) {
    LLVMValueRef arguments[3];
    for (uint32_t i = 0; i < count; i++) {
      LLVMValueRef value = te_ir_get(ir, call->arguments[i], component);
      arguments[i] = te_is_float(LLVMTypeOf(value)) ? LLVMBuildFPCast(call->builder, value, ir->f64, "")
                                                    : LLVMBuildSIToFP(call->builder, value, ir->f64, "");
    }
    LLVMValueRef wide = te_ir_call(ir, function, ir->f64, count, arguments);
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
  LLVMValueRef one = te_real_constant(call->ir, call->result, 1);
  return step_floats(call, value, LLVMBuildFCmp(call->builder, LLVMRealOEQ, value, one, ""), false);
}

static LLVMValueRef lower_nextafter(te_builtin *call) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef from = call->arguments[0], to = call->arguments[1], zero = LLVMConstNull(call->result);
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

/* MLIR calls what LLVM has no intrinsic for by its name in C, which for floats ends in an f. */
static const te_math_function *find_function(const te_builtin *call, bool stores) {
  for (const te_math_function *row = te_math_functions; row->name; row++) {
    const char *rest = call->name;
    if (call->count == row->count + stores && stores == (row->stored != NULL) && te_skip(&rest, row->name) &&
        (!*rest || (call->result == call->ir->f32 && strcmp(rest, "f") == 0)))
      return row;
  }
  return NULL;
}

static LLVMValueRef lower_on_host(te_builtin *call, bool stores) {
  te_ir *ir = call->ir;
  const te_math_function *row = find_function(call, stores);
  if (!row || te_is_integer(call->result) != te_builtin_is(call, "ilogb", 1)) return NULL;
  if (stores) {
    LLVMTypeRef type = row->stores_integer ? te_ir_shaped_like(ir->i32, call->result) : call->result;
    LLVMValueRef stored = in_doubles(call, row->stored, row->count, type);
    LLVMSetAlignment(te_ir_store(ir, stored, call->arguments[row->count]), te_size_of(ir, type));
  }
  LLVMValueRef returned = in_doubles(call, row->returned, row->count, call->result);
  return te_builtin_is(call, "fract", 2) ? below_one(call, returned) : returned;
}

/* LLVM's maxnum and minnum leave zeros of either sign and signalling NaNs to the host. */
static LLVMValueRef extreme(te_builtin *call, LLVMValueRef x, LLVMValueRef y, bool greatest) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef beyond = LLVMBuildFCmp(builder, greatest ? LLVMRealOLT : LLVMRealOGT, x, y, "");
  return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, x, x, ""), y,
                         LLVMBuildSelect(builder, beyond, y, x, ""), "");
}

/* Some releases of LLVM fuse halves in single precision, and so round twice. Doubles make that harmless. */
static LLVMValueRef fuse_halves(te_builtin *call) {
  LLVMValueRef wide[3];
  for (uint32_t i = 0; i < 3; i++)
    wide[i] =
        LLVMBuildFPExt(call->builder, call->arguments[i], te_ir_shaped_like(call->ir->f64, call->result), "");
  return LLVMBuildFPTrunc(call->builder, te_ir_intrinsic(call->ir, "llvm.fma", 3, wide), call->result, "");
}

/* The builtins whose arguments all have the result's type, and which need no help from the host. */
static LLVMValueRef lower_in_line(te_builtin *call) {
  static const struct {
    const char *name;
    uint32_t count;
    const char *intrinsic;
  } intrinsics[] = {{"ceil", 1, "llvm.ceil"},      {"copysign", 2, "llvm.copysign"}, {"fabs", 1, "llvm.fabs"},
                    {"floor", 1, "llvm.floor"},    {"fma", 3, "llvm.fma"},           {"mad", 3, "llvm.fma"},
                    {"rint", 1, "llvm.roundeven"}, {"round", 1, "llvm.round"},       {"sqrt", 1, "llvm.sqrt"},
                    {"trunc", 1, "llvm.trunc"}};
  LLVMValueRef *x = call->arguments;
  for (uint32_t i = 0; i < call->count; i++)
    if (te_builtin_type(call, i) != call->result) return NULL;
  if (te_builtin_is(call, "fma", 3) && LLVMGetTypeKind(te_ir_scalar(call->result)) == LLVMHalfTypeKind)
    return fuse_halves(call);
  for (size_t i = 0; i < TE_COUNT(intrinsics); i++)
    if (te_builtin_is(call, intrinsics[i].name, intrinsics[i].count))
      return te_ir_intrinsic(call->ir, intrinsics[i].intrinsic, call->count, x);
  if (te_builtin_is(call, "nextafter", 2)) return lower_nextafter(call);
  /* SPIR-V has fclamp for clamp, and fmax_common for max. */
  const char *name = call->name;
  te_skip(&name, "f");
  if (call->count == 3 && strcmp(name, "clamp") == 0)
    return extreme(call, extreme(call, x[0], x[1], true), x[2], false);
  const bool greatest = te_skip(&name, "max");
  if (call->count != 2 || (!greatest && !te_skip(&name, "min"))) return NULL;
  te_skip(&name, "_common");
  return *name ? NULL : extreme(call, x[0], x[1], greatest);
}

/* A quiet NaN, with as much of the code as its significand holds. */
static LLVMValueRef lower_nan(te_builtin *call) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef nan = te_real_constant(call->ir, call->result, NAN);
  LLVMValueRef bits = te_as_bits(call, nan), code = call->arguments[0];
  if (LLVMTypeOf(code) != LLVMTypeOf(bits)) return NULL;
  nan = LLVMBuildBitCast(builder, LLVMBuildOr(builder, bits, code, ""), call->result, "");
  return te_ir_intrinsic(call->ir, "llvm.fabs", 1, &nan);
}

LLVMValueRef te_lower_math(te_builtin *call) {
  if (call->count == 0 || call->count > 3 || !te_is_number(call->result)) return NULL;
  if (te_builtin_is(call, "nan", 1)) return te_is_float(call->result) ? lower_nan(call) : NULL;
  const bool stores = te_is_pointer(te_builtin_type(call, call->count - 1));
  if (!te_is_float(te_builtin_type(call, 0)) || !te_splat_arguments(call, call->count - stores)) return NULL;
  if (!te_skip(&call->name, "native_")) te_skip(&call->name, "half_");
  LLVMValueRef result = lower_in_line(call);
  return result ? result : lower_on_host(call, stores);
}
