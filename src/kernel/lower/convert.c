/* The conversion builtins, with saturation and the four rounding modes; and Intel's for bf16 and tf32. */
#include "kernel/lower/lower.h"
#include <string.h>

bool te_parse_rounding(const char *suffix, te_rounding *rounding) {
  static const char *const names[] = {
      [TE_ROUND_EVEN] = "_rte", [TE_ROUND_ZERO] = "_rtz", [TE_ROUND_UP] = "_rtp", [TE_ROUND_DOWN] = "_rtn"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strcmp(suffix, names[i]) == 0) {
      *rounding = (te_rounding)i;
      return true;
    }
  return *suffix == 0;
}

/* A long double holds every 64-bit integer. */
static long double exact_value(tileemu_type type, uint64_t bits) {
  if (te_types[type].type_class == TE_FLOAT) return te_to_double(type, bits);
  return te_types[type].type_class == TE_SIGNED ? (long double)te_integer_value(type, bits)
                                                : (long double)bits;
}

/* Rounds to nearest, then steps back if that went the wrong way. */
static uint64_t round_to_float(uint64_t bits, tileemu_type from, tileemu_type to, te_rounding rounding) {
  const uint64_t nearest = te_convert(to, from, bits);
  const long double wanted = exact_value(from, bits), found = exact_value(to, nearest);
  const bool negative = wanted < 0;
  const bool too_far = negative ? found < wanted : found > wanted,
             too_near = negative ? found > wanted : found < wanted;
  if (rounding == TE_ROUND_EVEN) return nearest;
  return rounding == (negative ? TE_ROUND_DOWN : TE_ROUND_UP) ? nearest + too_near : nearest - too_far;
}

/* `result` is any type of the width of `to`. */
static LLVMValueRef convert_in_software(te_ir *ir, LLVMValueRef value, tileemu_type from, tileemu_type to,
                                        te_rounding rounding, LLVMTypeRef result) {
  LLVMBuilderRef builder = ir->builder;
  LLVMValueRef converted = LLVMGetPoison(result);
  for (uint32_t i = 0; i < te_ir_components(result); i++) {
    LLVMValueRef bits = LLVMBuildBitCast(builder, te_ir_get(ir, value, i),
                                         LLVMIntTypeInContext(ir->context, te_types[from].bits), "");
    LLVMValueRef arguments[] = {LLVMBuildZExt(builder, bits, ir->i64, ""), te_ir_integer(ir, ir->i32, from),
                                te_ir_integer(ir, ir->i32, to), te_ir_integer(ir, ir->i32, rounding)};
    bits = te_ir_call(ir, (te_host_fn *)round_to_float, ir->i64, 4, arguments);
    bits = LLVMBuildTrunc(builder, bits, LLVMIntTypeInContext(ir->context, te_types[to].bits), "");
    converted = te_ir_set(ir, converted, i, LLVMBuildBitCast(builder, bits, te_ir_scalar(result), ""));
  }
  return converted;
}

LLVMValueRef te_convert_to_float(te_ir *ir, LLVMValueRef value, bool is_signed, LLVMTypeRef result,
                                 te_rounding rounding) {
  tileemu_type from = TILEEMU_F32, to = TILEEMU_F32;
  if (!te_ir_element_type(LLVMTypeOf(value), is_signed, &from) || !te_ir_element_type(result, true, &to))
    return NULL;
  if (rounding != TE_ROUND_EVEN) return convert_in_software(ir, value, from, to, rounding, result);
  if (te_types[from].type_class == TE_FLOAT) return LLVMBuildFPCast(ir->builder, value, result, "");
  return (is_signed ? LLVMBuildSIToFP : LLVMBuildUIToFP)(ir->builder, value, result, "");
}

LLVMValueRef te_saturate(te_ir *ir, LLVMValueRef wide, LLVMTypeRef result, bool is_signed) {
  LLVMBuilderRef builder = ir->builder;
  LLVMTypeRef type = LLVMTypeOf(wide);
  LLVMValueRef one = te_ir_integer(ir, type, 1);
  LLVMValueRef limit = LLVMBuildShl(
      builder, one, te_ir_integer(ir, type, LLVMGetIntTypeWidth(te_ir_scalar(result)) - is_signed), "");
  wide = te_ir_intrinsic(ir, "llvm.smin", 2, (LLVMValueRef[]){wide, LLVMBuildSub(builder, limit, one, "")});
  wide = te_ir_intrinsic(
      ir, "llvm.smax", 2,
      (LLVMValueRef[]){wide, is_signed ? LLVMBuildNeg(builder, limit, "") : LLVMConstNull(type)});
  return LLVMBuildTrunc(builder, wide, result, "");
}

static LLVMValueRef integer_to_integer(te_builtin *call, bool to_signed, bool saturates) {
  LLVMValueRef value = call->arguments[0];
  if (!saturates)
    return LLVMBuildIntCast2(call->builder, value, call->result, te_builtin_signed(call, 0), "");
  const uint32_t from = LLVMGetIntTypeWidth(te_ir_scalar(LLVMTypeOf(value))),
                 to = LLVMGetIntTypeWidth(te_ir_scalar(call->result));
  LLVMTypeRef wide =
      te_ir_shaped_like(LLVMIntTypeInContext(call->ir->context, 2 * (from > to ? from : to)), call->result);
  return te_saturate(call->ir, LLVMBuildIntCast2(call->builder, value, wide, te_builtin_signed(call, 0), ""),
                     call->result, to_signed);
}

LLVMValueRef te_convert_to_integer(te_ir *ir, LLVMValueRef value, LLVMTypeRef result, bool is_signed) {
  const char *name = is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
  LLVMValueRef function = LLVMGetIntrinsicDeclaration(ir->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                                      (LLVMTypeRef[]){result, LLVMTypeOf(value)}, 2);
  return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function, &value, 1, "");
}

static LLVMValueRef lower_convert(te_builtin *call, const char *name) {
  static const char *const roundings[] = {[TE_ROUND_EVEN] = "llvm.roundeven",
                                          [TE_ROUND_ZERO] = "llvm.trunc",
                                          [TE_ROUND_UP] = "llvm.ceil",
                                          [TE_ROUND_DOWN] = "llvm.floor"};
  const bool to_signed = name[0] != 'u', to_float = te_is_float(call->result);
  name += strcspn(name, "_");
  const bool saturates = te_skip(&name, "_sat");
  te_rounding rounding = to_float ? TE_ROUND_EVEN : TE_ROUND_ZERO;
  if (!te_parse_rounding(name, &rounding)) return NULL;
  if (to_float)
    return te_convert_to_float(call->ir, call->arguments[0], te_builtin_signed(call, 0), call->result,
                               rounding);
  if (te_is_integer(te_builtin_type(call, 0))) return integer_to_integer(call, to_signed, saturates);
  return te_convert_to_integer(call->ir, te_ir_intrinsic(call->ir, roundings[rounding], 1, call->arguments),
                               call->result, to_signed);
}

static LLVMValueRef lower_intel(te_builtin *call, const char *name) {
  te_ir *ir = call->ir;
  LLVMValueRef value = call->arguments[0];
  LLVMTypeRef from = te_ir_scalar(LLVMTypeOf(value)), to = te_ir_scalar(call->result),
              i16 = LLVMInt16TypeInContext(ir->context);
  if (te_skip(&name, "bfloat16") && from == ir->f32 && to == i16)
    return convert_in_software(ir, value, TILEEMU_F32, TILEEMU_BF16, TE_ROUND_EVEN, call->result);
  if (te_skip(&name, "tfloat32") && from == ir->f32 && to == ir->f32)
    return convert_in_software(ir, value, TILEEMU_F32, TILEEMU_TF32, TE_ROUND_EVEN, call->result);
  if (!te_skip(&name, "as_bfloat16") || from != i16 || to != ir->f32) return NULL;
  LLVMTypeRef wide = te_ir_shaped_like(ir->i32, call->result);
  value = LLVMBuildShl(call->builder, LLVMBuildZExt(call->builder, value, wide, ""),
                       te_ir_integer(ir, wide, 16), "");
  return LLVMBuildBitCast(call->builder, value, call->result, "");
}

LLVMValueRef te_lower_conversion(te_builtin *call) {
  const char *name = call->name;
  if (call->count != 1 || te_ir_components(call->result) != te_ir_components(te_builtin_type(call, 0)))
    return NULL;
  if (te_skip(&name, "intel_convert_")) return lower_intel(call, name);
  const bool numbers = te_is_number(call->result) && te_is_number(te_builtin_type(call, 0));
  return numbers && te_skip(&name, "convert_") ? lower_convert(call, name) : NULL;
}
