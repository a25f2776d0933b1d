/* The integer builtins, and those of cl_khr_extended_bit_ops. */
#include "kernel/lower/lower.h"
#include <string.h>

static LLVMValueRef by_intrinsic(te_builtin *call, const char *name, uint32_t count,
                                 LLVMValueRef *arguments) {
  static const struct {
    const char *name;
    uint32_t count;
    const char *if_signed, *if_unsigned;
  } intrinsics[] = {{"max", 2, "llvm.smax", "llvm.umax"},
                    {"min", 2, "llvm.smin", "llvm.umin"},
                    {"add_sat", 2, "llvm.sadd.sat", "llvm.uadd.sat"},
                    {"sub_sat", 2, "llvm.ssub.sat", "llvm.usub.sat"},
                    {"popcount", 1, "llvm.ctpop", "llvm.ctpop"},
                    {"bit_reverse", 1, "llvm.bitreverse", "llvm.bitreverse"}};
  for (size_t i = 0; i < TE_COUNT(intrinsics); i++)
    if (intrinsics[i].count == count && strcmp(intrinsics[i].name, name) == 0)
      return te_ir_intrinsic(call->ir,
                             te_builtin_signed(call, 0) ? intrinsics[i].if_signed : intrinsics[i].if_unsigned,
                             count, arguments);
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

/* The last two arguments are the field's offset and width. Either may be as large as the type, where a shift
 * is undefined. */
static LLVMValueRef lower_bit_field(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  LLVMTypeRef type = call->result;
  LLVMValueRef *x = call->arguments, ones = LLVMConstAllOnes(type);
  LLVMValueRef last_bit = te_ir_integer(ir, type, LLVMGetIntTypeWidth(te_ir_scalar(type)) - 1);
  if (call->count < 3 || te_builtin_type(call, 0) != type) return NULL;
  LLVMValueRef offset =
      LLVMBuildAnd(builder, LLVMBuildIntCast2(builder, x[call->count - 2], type, false, ""), last_bit, "");
  LLVMValueRef width = LLVMBuildIntCast2(builder, x[call->count - 1], type, false, "");
  LLVMValueRef mask = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntUGT, width, last_bit, ""), ones,
                                      LLVMBuildNot(builder, LLVMBuildShl(builder, ones, width, ""), ""), "");
  if (te_builtin_is(call, "bitfield_insert", 4) && te_builtin_type(call, 1) == type)
    return te_blend_bits(call, x[0], LLVMBuildShl(builder, x[1], offset, ""),
                         LLVMBuildShl(builder, mask, offset, ""));
  LLVMValueRef field = LLVMBuildAnd(builder, LLVMBuildLShr(builder, x[0], offset, ""), mask, "");
  if (te_builtin_is(call, "bitfield_extract_unsigned", 3)) return field;
  if (!te_builtin_is(call, "bitfield_extract_signed", 3)) return NULL;
  LLVMValueRef sign =
      LLVMBuildXor(builder, mask, LLVMBuildLShr(builder, mask, te_ir_integer(ir, type, 1), ""), "");
  return LLVMBuildSub(builder, LLVMBuildXor(builder, field, sign, ""), sign, "");
}

LLVMValueRef te_lower_integer(te_builtin *call) {
  LLVMValueRef *x = call->arguments;
  if (call->count == 0 || !te_is_integer(call->result)) return NULL;
  for (uint32_t i = 0; i < call->count; i++)
    if (!te_is_integer(te_builtin_type(call, i))) return NULL;
  if (!te_splat_arguments(call, call->count)) return NULL;
  if (strncmp(call->name, "bitfield_", strlen("bitfield_")) == 0) return lower_bit_field(call);
  if (call->count > 3) return NULL;
  if (te_builtin_is(call, "clamp", 3)) {
    x[1] = by_intrinsic(call, "max", 2, x);
    return by_intrinsic(call, "min", 2, x + 1);
  }
  if (te_builtin_is(call, "rotate", 2))
    return te_ir_intrinsic(call->ir, "llvm.fshl", 3, (LLVMValueRef[]){x[0], x[0], x[1]});
  if (te_builtin_is(call, "clz", 1) || te_builtin_is(call, "ctz", 1))
    return te_ir_intrinsic(call->ir, call->name[1] == 'l' ? "llvm.ctlz" : "llvm.cttz", 2,
                           (LLVMValueRef[]){x[0], LLVMConstNull(call->ir->i1)});
  LLVMValueRef result = by_intrinsic(call, call->name, call->count, x);
  return result ? result : in_wide_integers(call);
}
