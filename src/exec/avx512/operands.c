/* Finds the operands of an instruction for its recipe. */
#include "exec/avx512/recipes.h"

te_rm te_locate(te_emitter *emitter, const te_vector_op *op, te_vector_operand operand, uint32_t offset) {
  if (operand.kind == TE_IN_MEMORY) return (te_rm){TE_RM_PROGRAM, (int32_t)offset, &op->address};
  if (operand.kind == TE_IN_GENERAL) return te_register_rm(operand.number);
  if (operand.kind == TE_IN_MASK) return te_mask_rm(operand.number, offset);
  if (operand.number < TE_FIRST_SCRATCH && offset < 32) {
    if (offset == 0) return te_register_rm(operand.number);
    te_vex(emitter, TE_VMOVDQU_STORE, 32, operand.number, 0, te_home_rm(operand.number, 0));
  }
  return te_home_rm(operand.number, offset);
}

te_rm te_in_memory(te_emitter *emitter, const te_vector_op *op, te_vector_operand operand) {
  const te_rm rm = te_locate(emitter, op, operand, 0);
  if (rm.kind != TE_RM_REGISTER) return rm;
  te_vex(emitter, TE_VMOVDQU_STORE, 32, operand.number, 0, te_home_rm(operand.number, 0));
  return te_home_rm(operand.number, 0);
}

te_rm te_source_rm(te_emitter *emitter, const te_vector_op *op, te_vector_operand operand, uint32_t offset,
                   uint32_t temporary) {
  if (operand.kind != TE_IN_MEMORY || !op->broadcast) return te_locate(emitter, op, operand, offset);
  te_vex(emitter, te_vpbroadcast(operand.bytes), 32, temporary, 0, te_locate(emitter, op, operand, 0));
  return te_register_rm(temporary);
}

uint32_t te_in_register(te_emitter *emitter, te_rm rm, uint32_t width, uint32_t temporary) {
  if (rm.kind == TE_RM_REGISTER) return (uint32_t)rm.offset;
  te_vex(emitter, TE_VMOVDQU_LOAD, width, temporary, 0, rm);
  return temporary;
}

void te_expand_mask(te_emitter *emitter, uint32_t mask, uint32_t element, uint32_t half, uint32_t target) {
  const uint32_t mask_bytes = element == 8 ? 1 : 4 / element;
  const uint32_t offset = element == 8 ? 0 : half * mask_bytes;
  const te_constant_row row = TE_CONSTANT_BYTE_BITS + __builtin_ctz(element) + (element == 8 ? half : 0);
  const te_rm bits = te_constant_rm(row, 0);
  te_vex(emitter, te_vpbroadcast(mask_bytes), 32, target, 0, te_mask_rm(mask, offset));
  if (element == 1) te_vex(emitter, TE_VPSHUFB, 32, target, target, te_constant_rm(TE_CONSTANT_SPREAD, 0));
  te_vex(emitter, TE_VPAND, 32, target, target, bits);
  te_vex(emitter, te_vpcmpeq(element), 32, target, target, bits);
}
