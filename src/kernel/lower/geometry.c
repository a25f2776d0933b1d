/* The geometric builtins. */
#include "kernel/lower/lower.h"
#include <math.h>

static LLVMValueRef widen(te_ir *ir, LLVMValueRef x) {
  return LLVMBuildFPCast(ir->builder, x, te_ir_shaped_like(ir->f64, LLVMTypeOf(x)), "");
}

static LLVMValueRef sum_of_products(te_ir *ir, LLVMValueRef a, LLVMValueRef b) {
  LLVMValueRef sum = LLVMBuildFMul(ir->builder, te_ir_get(ir, a, 0), te_ir_get(ir, b, 0), "");
  for (uint32_t i = 1; i < te_ir_components(LLVMTypeOf(a)); i++)
    sum = te_ir_intrinsic(ir, "llvm.fma", 3, (LLVMValueRef[]){te_ir_get(ir, a, i), te_ir_get(ir, b, i), sum});
  return sum;
}

/* In double precision, where the products of floats are exact. A fourth component is zero. */
static LLVMValueRef lower_cross(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  if (te_ir_components(call->result) < 3 || te_builtin_type(call, 0) != call->result) return NULL;
  LLVMValueRef a = widen(ir, call->arguments[0]), b = widen(ir, call->arguments[1]);
  LLVMValueRef result = LLVMConstNull(LLVMTypeOf(a));
  for (uint32_t i = 0; i < 3; i++) {
    const uint32_t j = (i + 1) % 3, k = (i + 2) % 3;
    LLVMValueRef plus = LLVMBuildFMul(builder, te_ir_get(ir, a, j), te_ir_get(ir, b, k), "");
    LLVMValueRef minus = LLVMBuildFMul(builder, te_ir_get(ir, a, k), te_ir_get(ir, b, j), "");
    result = te_ir_set(ir, result, i, LLVMBuildFSub(builder, plus, minus, ""));
  }
  return LLVMBuildFPCast(builder, result, call->result, "");
}

/* A power of two by which to multiply a vector, so that its squares neither overflow nor vanish in double
 * precision. Those of the narrower types never do. */
static LLVMValueRef safe_scale(te_builtin *call, LLVMValueRef x) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef scale = LLVMConstReal(ir->f64, 1);
  if (te_ir_scalar(call->result) != ir->f64) return scale;
  LLVMValueRef square = sum_of_products(ir, x, x);
  LLVMValueRef small = LLVMBuildFCmp(builder, LLVMRealOLT, square, LLVMConstReal(ir->f64, 0x1p-900), ""),
               large = LLVMBuildFCmp(builder, LLVMRealOGT, square, LLVMConstReal(ir->f64, 0x1p900), "");
  scale = LLVMBuildSelect(builder, small, LLVMConstReal(ir->f64, 0x1p600), scale, "");
  return LLVMBuildSelect(builder, large, LLVMConstReal(ir->f64, 0x1p-600), scale, "");
}

static LLVMValueRef times(te_ir *ir, LLVMValueRef x, LLVMValueRef scalar) {
  return LLVMBuildFMul(ir->builder, x, te_ir_splat(ir, scalar, LLVMTypeOf(x)), "");
}

static LLVMValueRef root_of_squares(te_ir *ir, LLVMValueRef x) {
  LLVMValueRef square = sum_of_products(ir, x, x);
  return te_ir_intrinsic(ir, "llvm.sqrt", 1, &square);
}

static LLVMValueRef length_of(te_builtin *call, LLVMValueRef x) {
  LLVMValueRef scale = safe_scale(call, x);
  LLVMValueRef length =
      LLVMBuildFDiv(call->builder, root_of_squares(call->ir, times(call->ir, x, scale)), scale, "");
  return LLVMBuildFPCast(call->builder, length, call->result, "");
}

/* Beside an infinity, which counts as 1, every number counts as 0. */
static LLVMValueRef without_infinities(te_ir *ir, LLVMValueRef x) {
  LLVMBuilderRef builder = ir->builder;
  LLVMTypeRef type = LLVMTypeOf(x);
  LLVMValueRef infinite = LLVMBuildFCmp(builder, LLVMRealOEQ, te_ir_intrinsic(ir, "llvm.fabs", 1, &x),
                                        te_real_constant(ir, type, INFINITY), "");
  LLVMValueRef any =
      te_ir_components(type) > 1 ? te_ir_intrinsic(ir, "llvm.vector.reduce.or", 1, &infinite) : infinite;
  LLVMValueRef one =
      te_ir_intrinsic(ir, "llvm.copysign", 2, (LLVMValueRef[]){te_real_constant(ir, type, 1), x});
  LLVMValueRef zero = LLVMBuildFMul(builder, x, LLVMConstNull(type), "");
  return LLVMBuildSelect(builder, any, LLVMBuildSelect(builder, infinite, one, zero, ""), x, "");
}

static LLVMValueRef lower_normalize(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  if (te_builtin_type(call, 0) != call->result) return NULL;
  LLVMValueRef x = without_infinities(ir, widen(ir, call->arguments[0]));
  LLVMValueRef scale = safe_scale(call, x), length = root_of_squares(ir, times(ir, x, scale));
  LLVMValueRef is_zero = LLVMBuildFCmp(builder, LLVMRealOEQ, length, LLVMConstNull(ir->f64), "");
  /* Scaling up comes before the division and scaling down after it, so that a small component does not vanish
   * early. */
  LLVMValueRef bounds[] = {scale, LLVMConstReal(ir->f64, 1)};
  LLVMValueRef unit = times(ir, x, te_ir_intrinsic(ir, "llvm.maxnum", 2, bounds));
  unit = LLVMBuildFDiv(builder, unit, te_ir_splat(ir, length, LLVMTypeOf(x)), "");
  unit = times(ir, unit, te_ir_intrinsic(ir, "llvm.minnum", 2, bounds));
  return LLVMBuildFPCast(builder, LLVMBuildSelect(builder, is_zero, x, unit, ""), call->result, "");
}

LLVMValueRef te_lower_geometry(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMValueRef *x = call->arguments;
  if (call->count == 0 || !te_is_float(call->result) ||
      te_ir_scalar(te_builtin_type(call, 0)) != te_ir_scalar(call->result) ||
      te_builtin_type(call, call->count - 1) != te_builtin_type(call, 0))
    return NULL;
  if (te_builtin_is(call, "cross", 2)) return lower_cross(call);
  if (te_builtin_is(call, "dot", 2)) return sum_of_products(ir, x[0], x[1]);
  te_skip(&call->name, "fast_");
  if (te_builtin_is(call, "normalize", 1)) return lower_normalize(call);
  if (te_ir_components(call->result) > 1) return NULL;
  if (te_builtin_is(call, "distance", 2))
    return length_of(call, LLVMBuildFSub(call->builder, widen(ir, x[0]), widen(ir, x[1]), ""));
  return te_builtin_is(call, "length", 1) ? length_of(call, widen(ir, x[0])) : NULL;
}
