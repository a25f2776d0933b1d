/* The relational, selecting and shuffling builtins. */
#include "kernel/lower/lower.h"

LLVMValueRef te_as_bits(te_builtin *call, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  const uint32_t bits = (uint32_t)LLVMSizeOfTypeInBits(call->ir->layout, te_ir_scalar(type));
  return LLVMBuildBitCast(call->builder, value,
                          te_ir_shaped_like(LLVMIntTypeInContext(call->ir->context, bits), type), "");
}

bool te_splat_arguments(te_builtin *call, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (!te_is_number(te_builtin_type(call, i))) return false;
    call->arguments[i] = te_ir_splat(call->ir, call->arguments[i], call->result);
    if (te_ir_components(te_builtin_type(call, i)) != te_ir_components(call->result)) return false;
  }
  return true;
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

LLVMValueRef te_blend_bits(te_builtin *call, LLVMValueRef if_clear, LLVMValueRef if_set, LLVMValueRef mask) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef first = te_as_bits(call, if_clear), second = te_as_bits(call, if_set);
  LLVMValueRef changes =
      LLVMBuildAnd(builder, LLVMBuildXor(builder, first, second, ""), te_as_bits(call, mask), "");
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

LLVMValueRef te_lower_vector(te_builtin *call) {
  LLVMValueRef *x = call->arguments;
  if (call->count == 0 || !te_is_number(call->result)) return NULL;
  for (uint32_t i = 0; i < call->count; i++)
    if (!te_is_number(te_builtin_type(call, i))) return NULL;
  if (te_builtin_is(call, "select", 3)) return lower_select(call);
  if (te_builtin_is(call, "bitselect", 3)) return te_blend_bits(call, x[0], x[1], x[2]);
  if (te_builtin_is(call, "shuffle", 2) || te_builtin_is(call, "shuffle2", 3)) return lower_shuffle(call);
  if (te_is_float(call->result)) return NULL;
  LLVMValueRef truth = te_is_float(te_builtin_type(call, 0)) ? test_floats(call) : test_signs(call);
  /* True is 1 in a scalar, and all ones in a vector. */
  return truth ? LLVMBuildIntCast2(call->builder, truth, call->result, te_ir_components(call->result) > 1, "")
               : NULL;
}
