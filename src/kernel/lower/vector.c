/* The relational, selecting, geometric and shuffling builtins. */
#include "kernel/lower/lower.h"

LLVMValueRef te_as_bits(te_builtin *call, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  const uint32_t bits = (uint32_t)LLVMSizeOfTypeInBits(call->ir->layout, te_ir_scalar(type));
  return LLVMBuildBitCast(call->builder, value,
                          te_ir_shaped_like(LLVMIntTypeInContext(call->ir->context, bits), type), "");
}

static LLVMValueRef sign_bits(te_builtin *call, LLVMValueRef value) {
  value = te_as_bits(call, value);
  return LLVMBuildICmp(call->builder, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef test_floats(te_builtin *call) {
  static const struct {
    const char *name;
    LLVMRealPredicate predicate;
  } comparisons[] = {
      {"isequal", LLVMRealOEQ},        {"isnotequal", LLVMRealUNE}, {"isgreater", LLVMRealOGT},
      {"isgreaterequal", LLVMRealOGE}, {"isless", LLVMRealOLT},     {"islessequal", LLVMRealOLE},
      {"islessgreater", LLVMRealONE},  {"isordered", LLVMRealORD},  {"isunordered", LLVMRealUNO}};
  /* The masks are those of llvm.is.fpclass. */
  static const struct {
    const char *name;
    int32_t mask;
  } classes[] = {{"isnan", 0x003}, {"isinf", 0x204}, {"isfinite", 0x1F8}, {"isnormal", 0x108}};
  te_ir *ir = call->ir;
  LLVMValueRef *x = call->arguments;
  for (size_t i = 0; i < TE_COUNT(comparisons); i++)
    if (te_builtin_is(call, comparisons[i].name, 2))
      return LLVMBuildFCmp(call->builder, comparisons[i].predicate, x[0], x[1], "");
  for (size_t i = 0; i < TE_COUNT(classes); i++)
    if (te_builtin_is(call, classes[i].name, 1))
      return te_ir_intrinsic(ir, "llvm.is.fpclass", 2,
                             (LLVMValueRef[]){x[0], te_ir_integer(ir, ir->i32, classes[i].mask)});
  return te_builtin_is(call, "signbit", 1) ? sign_bits(call, x[0]) : NULL;
}

static LLVMValueRef test_signs(te_builtin *call) {
  const bool all = te_builtin_is(call, "all", 1);
  if (!all && !te_builtin_is(call, "any", 1)) return NULL;
  LLVMValueRef signs = sign_bits(call, call->arguments[0]);
  if (te_ir_components(LLVMTypeOf(signs)) == 1) return signs;
  return te_ir_intrinsic(call->ir, all ? "llvm.vector.reduce.and" : "llvm.vector.reduce.or", 1, &signs);
}

static LLVMValueRef lower_select(te_builtin *call) {
  LLVMValueRef *x = call->arguments;
  LLVMValueRef second = te_ir_components(call->result) > 1 ? sign_bits(call, x[2])
                                                           : LLVMBuildIsNotNull(call->builder, x[2], "");
  return LLVMBuildSelect(call->builder, second, x[1], x[0], "");
}

static LLVMValueRef lower_bitselect(te_builtin *call) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef first = te_as_bits(call, call->arguments[0]), second = te_as_bits(call, call->arguments[1]);
  LLVMValueRef changes = LLVMBuildAnd(builder, LLVMBuildXor(builder, first, second, ""),
                                      te_as_bits(call, call->arguments[2]), "");
  return LLVMBuildBitCast(builder, LLVMBuildXor(builder, first, changes, ""), call->result, "");
}

static LLVMValueRef lower_shuffle(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  const uint32_t size = te_ir_components(te_builtin_type(call, 0));
  LLVMValueRef result = LLVMGetPoison(call->result);
  for (uint32_t i = 0; i < te_ir_components(call->result); i++) {
    LLVMValueRef index =
        LLVMBuildIntCast2(builder, te_ir_get(ir, call->arguments[call->count - 1], i), ir->i32, false, "");
    LLVMValueRef second =
        LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, index, te_ir_integer(ir, ir->i32, size), ""), "");
    LLVMValueRef source =
        LLVMBuildSelect(builder, second, call->arguments[call->count - 2], call->arguments[0], "");
    index = LLVMBuildAnd(builder, index, te_ir_integer(ir, ir->i32, size - 1), "");
    result = te_ir_set(ir, result, i, LLVMBuildExtractElement(builder, source, index, ""));
  }
  return result;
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
  if (te_ir_components(call->result) < 3 || te_builtin_type(call, 0) != call->result ||
      te_builtin_type(call, 1) != call->result)
    return NULL;
  LLVMTypeRef wide = te_ir_shaped_like(ir->f64, call->result);
  LLVMValueRef a = LLVMBuildFPCast(builder, call->arguments[0], wide, ""),
               b = LLVMBuildFPCast(builder, call->arguments[1], wide, "");
  LLVMValueRef result = LLVMConstNull(wide);
  for (uint32_t i = 0; i < 3; i++) {
    const uint32_t j = (i + 1) % 3, k = (i + 2) % 3;
    LLVMValueRef plus = LLVMBuildFMul(builder, te_ir_get(ir, a, j), te_ir_get(ir, b, k), "");
    LLVMValueRef minus = LLVMBuildFMul(builder, te_ir_get(ir, a, k), te_ir_get(ir, b, j), "");
    result = te_ir_set(ir, result, i, LLVMBuildFSub(builder, plus, minus, ""));
  }
  return LLVMBuildFPCast(builder, result, call->result, "");
}

/* Lengths are taken in double precision, where the squares of floats neither overflow nor vanish. */
static LLVMValueRef lower_geometry(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef x = call->arguments[0];
  if (te_builtin_is(call, "dot", 2)) return sum_of_products(ir, x, call->arguments[1]);
  if (te_builtin_is(call, "cross", 2)) return lower_cross(call);
  te_skip(&call->name, "fast_");
  const bool normalizes = te_builtin_is(call, "normalize", 1);
  if (te_builtin_is(call, "distance", 2))
    x = LLVMBuildFSub(builder, x, call->arguments[1], "");
  else if (!normalizes && !te_builtin_is(call, "length", 1))
    return NULL;
  x = LLVMBuildFPCast(builder, x, te_ir_shaped_like(ir->f64, LLVMTypeOf(x)), "");
  LLVMValueRef square = sum_of_products(ir, x, x), result = te_ir_intrinsic(ir, "llvm.sqrt", 1, &square);
  if (normalizes) {
    LLVMValueRef is_zero = LLVMBuildFCmp(builder, LLVMRealOEQ, result, LLVMConstNull(ir->f64), "");
    result = LLVMBuildSelect(builder, is_zero, x,
                             LLVMBuildFDiv(builder, x, te_ir_splat(ir, result, LLVMTypeOf(x)), ""), "");
  }
  return LLVMBuildFPCast(builder, result, call->result, "");
}

LLVMValueRef te_lower_vector(te_builtin *call) {
  if (call->count == 0 || !(te_is_float(call->result) || te_is_integer(call->result))) return NULL;
  for (uint32_t i = 0; i < call->count; i++)
    if (!te_is_float(te_builtin_type(call, i)) && !te_is_integer(te_builtin_type(call, i))) return NULL;
  if (te_builtin_is(call, "select", 3)) return lower_select(call);
  if (te_builtin_is(call, "bitselect", 3)) return lower_bitselect(call);
  if (te_builtin_is(call, "shuffle", 2) || te_builtin_is(call, "shuffle2", 3)) return lower_shuffle(call);
  const bool of_floats = te_is_float(te_builtin_type(call, 0));
  if (te_is_float(call->result)) return of_floats ? lower_geometry(call) : NULL;
  LLVMValueRef truth = of_floats ? test_floats(call) : test_signs(call);
  /* True is 1 in a scalar, and all ones in a vector. */
  return truth ? LLVMBuildIntCast2(call->builder, truth, call->result, te_ir_components(call->result) > 1, "")
               : NULL;
}
