/* The `__builtin_IB_*` functions of Intel's compiler, but for its 2D blocks. */
#include "kernel/spelling/spelling.h"

static bool skip_type(const char **name, tileemu_type *type) {
  static const struct {
    const char *word;
    tileemu_type type;
  } rows[] = {{"f_", TILEEMU_F32}, {"hf_", TILEEMU_F16}, {"bf_", TILEEMU_BF16}, {"tf32_", TILEEMU_TF32},
              {"u8_", TILEEMU_U8}, {"s8_", TILEEMU_S8},  {"u4_", TILEEMU_U4},   {"s4_", TILEEMU_S4},
              {"u2_", TILEEMU_U2}, {"s2_", TILEEMU_S2}};
  for (size_t i = 0; i < TE_COUNT(rows); i++)
    if (te_skip(name, rows[i].word)) {
      *type = rows[i].type;
      return true;
    }
  return false;
}

/* idpas_A_B_8_ROWS or fdpas_D_C_A_B_8_ROWS. The operands are C, A and B. */
static LLVMValueRef lower_multiply(te_builtin *call, const char *name, uint32_t lanes) {
  te_dpas_form form = {.d = TILEEMU_S32, .c = TILEEMU_S32};
  if (!te_skip(&name, "idpas_") &&
      !(te_skip(&name, "fdpas_") && skip_type(&name, &form.d) && skip_type(&name, &form.c)))
    return NULL;
  if (!skip_type(&name, &form.a) || !skip_type(&name, &form.b) || !te_skip(&name, "8_") ||
      !te_skip_number(&name, &form.rows) || *name || call->count != 3)
    return NULL;
  if (lanes != call->ir->lanes)
    return te_builtin_refuse(call, "it is for sub-groups of %u, and this kernel has %u", lanes,
                             call->ir->lanes);
  return te_lower_dpas(call, &form,
                       (LLVMValueRef[]){call->arguments[1], call->arguments[2], call->arguments[0]},
                       call->result);
}

/* dp4a_SIGNS(c, a, b) and, in newer releases, whether it saturates. */
static LLVMValueRef lower_dot(te_builtin *call, const char *signs) {
  uint32_t saturates = 0;
  if ((call->count != 3 && !te_builtin_constant(call, 3, &saturates)) ||
      te_builtin_type(call, 0) != call->result)
    return NULL;
  char opencl[32];
  snprintf(opencl, sizeof opencl, "dot%s_4x8packed_%.3s", saturates ? "_acc_sat" : "", signs);
  const LLVMValueRef arguments[] = {call->arguments[1], call->arguments[2], call->arguments[0]};
  LLVMValueRef dot = te_lower_as(call, opencl, saturates ? 3 : 2, arguments);
  return dot && !saturates ? LLVMBuildAdd(call->builder, dot, call->arguments[0], "") : dot;
}

/* Cache controls are a last operand, and change no result. */
static LLVMValueRef lower_block_1d(te_builtin *call, const char *name, uint32_t controls) {
  const bool reads = te_skip(&name, "read_");
  if ((!reads && !te_skip(&name, "write_")) || call->count <= controls) return NULL;
  return te_lower_as(call, reads ? "intel_sub_group_block_read" : "intel_sub_group_block_write",
                     call->count - controls, call->arguments);
}

/* The name ends in the number of components. One with a rounding mode before that is not among these. */
static LLVMValueRef lower_conversion(te_builtin *call, const char *name) {
  static const char *const rows[][2] = {{"ftobf_", "intel_convert_bfloat16"},
                                        {"bftof_", "intel_convert_as_bfloat16"},
                                        {"ftotf32_", "intel_convert_tfloat32"}};
  uint32_t components = 0;
  for (size_t i = 0; i < TE_COUNT(rows); i++)
    if (te_skip(&name, rows[i][0]))
      return te_skip_number(&name, &components) && !*name
                 ? te_lower_as(call, rows[i][1], call->count, call->arguments)
                 : NULL;
  return NULL;
}

LLVMValueRef te_lower_igc(te_builtin *call) {
  const char *name = call->name;
  if (!te_skip(&name, "__builtin_IB_")) return NULL;
  if (te_skip(&name, "subgroup_")) return te_lower_igc_block(call, name);
  if (te_skip(&name, "sub_group16_")) return lower_multiply(call, name, 16);
  if (te_skip(&name, "sub_group32n16_")) return lower_multiply(call, name, 32);
  if (te_skip(&name, "dp4a_")) return lower_dot(call, name);
  if (te_skip(&name, "simd_block_")) return lower_block_1d(call, name, 0);
  if (te_skip(&name, "cache_controls_simd_block_")) return lower_block_1d(call, name, 1);
  if (te_skip(&name, "lsc_prefetch_global_") || te_skip(&name, "lsc_simd_block_prefetch_"))
    return te_lower_hint(call);
  return lower_conversion(call, name);
}
