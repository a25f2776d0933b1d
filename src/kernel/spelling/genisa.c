/* The intrinsics of Intel's compiler that Triton calls where SPIR-V has no instruction for its shape. */
#include "kernel/run/collectives.h"
#include "kernel/spelling/spelling.h"

/* The operands: base, three limits, x, y, bits, width, height, count, transpose, transform, cache, values. */
static LLVMValueRef lower_block(te_builtin *call, tileemu_opcode opcode) {
  te_ir *ir = call->ir;
  const bool stores = opcode == TILEEMU_OP_STORE2D;
  if (call->count != 13U + stores || te_builtin_type(call, 4) != ir->i32 ||
      te_builtin_type(call, 5) != ir->i32)
    return NULL;
  uint32_t numbers[6];
  for (uint32_t i = 0; i < TE_COUNT(numbers); i++)
    if (!te_builtin_constant(call, 6 + i, &numbers[i]))
      return te_builtin_refuse(call, "the shape of its block must be constant");
  LLVMValueRef surface[5], coordinates = LLVMGetPoison(LLVMVectorType(ir->i32, 2));
  for (uint32_t i = 0; i < 2; i++) coordinates = te_ir_set(ir, coordinates, i, call->arguments[4 + i]);
  if (!te_surface_from_limits(call, coordinates, surface)) return NULL;
  const te_block_call block = {
      {opcode,
       {numbers[0], numbers[1], numbers[2], numbers[3], .transpose = numbers[4], .transform = numbers[5]}},
      .surface = surface};
  return te_lower_block_in_registers(call, &block, stores ? call->arguments[13] : NULL, false);
}

static bool precision(const te_builtin *call, uint32_t argument, tileemu_type *type) {
  static const struct {
    uint32_t number;
    tileemu_type type;
  } rows[] = {{1, TILEEMU_U8}, {2, TILEEMU_U4},    {3, TILEEMU_U2},    {4, TILEEMU_S8},  {5, TILEEMU_S4},
              {6, TILEEMU_S2}, {10, TILEEMU_TF32}, {11, TILEEMU_BF16}, {12, TILEEMU_F16}};
  uint32_t number = 0;
  for (size_t i = 0; i < TE_COUNT(rows) && te_builtin_constant(call, argument, &number); i++)
    if (number == rows[i].number) {
      *type = rows[i].type;
      return true;
    }
  return false;
}

/* The operands: C, A, B, the precisions of A and B, depth, rows, and whether it is DPASW. */
static LLVMValueRef lower_multiply(te_builtin *call) {
  te_dpas_form form;
  uint32_t depth = 0, wide = 0;
  if (call->count != 8 || !te_sum_type(te_builtin_type(call, 0), &form.c) ||
      !te_sum_type(call->result, &form.d) || !te_builtin_constant(call, 5, &depth) ||
      !te_builtin_constant(call, 6, &form.rows) || !te_builtin_constant(call, 7, &wide))
    return NULL;
  if (!precision(call, 3, &form.a) || !precision(call, 4, &form.b))
    return te_builtin_refuse(call, "Xe2 multiplies only integers of 2, 4 and 8 bits, tf32, bf16 and f16");
  if (depth != TE_DPAS_DEPTH || wide)
    return te_builtin_refuse(call, "Xe2 has only a depth of 8, and no DPASW");
  return te_lower_dpas(call, &form,
                       (LLVMValueRef[]){call->arguments[1], call->arguments[2], call->arguments[0]},
                       call->result);
}

static LLVMValueRef lower_bitcast_shuffle(te_builtin *call) {
  const te_call_site *call_site = call->count == 1 ? te_builtin_call_site(call) : NULL;
  if (!call_site || call_site->result.bytes != call_site->operands[0].bytes ||
      call_site->result.bytes > TE_MAX_LANE_BYTES)
    return NULL;
  return te_builtin_wait(call, TE_SCOPE_FULL_SUB_GROUP, te_run_regroup);
}

LLVMValueRef te_lower_genisa(te_builtin *call) {
  const char *name = call->name;
  if (!te_skip(&name, "llvm.genx.GenISA.")) return NULL;
  if (te_skip(&name, "LSC2DBlockRead.")) return lower_block(call, TILEEMU_OP_LOAD2D);
  if (te_skip(&name, "LSC2DBlockWrite.")) return lower_block(call, TILEEMU_OP_STORE2D);
  if (te_skip(&name, "LSC2DBlockPrefetch.")) return lower_block(call, TILEEMU_OP_PREFETCH2D);
  if (te_skip(&name, "sub.group.dpas.")) return lower_multiply(call);
  return te_skip(&name, "SubgroupBitcastShuffle.") ? lower_bitcast_shuffle(call) : NULL;
}
