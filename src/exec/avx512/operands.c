/* Finds the operands of an instruction for its recipe. */
#include "exec/avx512/recipes.h"

te_place te_locate(te_avx512_emitter *emitter, const te_vector_op *op, te_operand operand, uint32_t offset) {
  if (operand.kind == TE_OPERAND_MEMORY) return (te_place){TE_PLACE_PROGRAM, (int32_t)offset, &op->address};
  if (operand.kind == TE_OPERAND_GENERAL) return te_register(operand.number);
  if (operand.kind == TE_OPERAND_MASK) return te_mask_place(operand.number, offset);
  if (operand.number < TE_FIRST_SCRATCH && offset < 32) {
    if (offset == 0) return te_register(operand.number);
    te_vex(emitter, TE_VMOVDQU_STORE, 32, operand.number, 0, te_home_place(operand.number, 0));
  }
  return te_home_place(operand.number, offset);
}

te_place te_in_memory(te_avx512_emitter *emitter, const te_vector_op *op, te_operand operand) {
  const te_place place = te_locate(emitter, op, operand, 0);
  if (place.kind != TE_PLACE_REGISTER) return place;
  te_vex(emitter, TE_VMOVDQU_STORE, 32, operand.number, 0, te_home_place(operand.number, 0));
  return te_home_place(operand.number, 0);
}

te_place te_source(te_avx512_emitter *emitter, const te_vector_op *op, te_operand operand, uint32_t offset,
                   uint32_t temporary) {
  if (operand.kind != TE_OPERAND_MEMORY || !op->broadcast) return te_locate(emitter, op, operand, offset);
  te_vex(emitter, te_vpbroadcast(operand.bytes), 32, temporary, 0, te_locate(emitter, op, operand, 0));
  return te_register(temporary);
}

uint32_t te_in_register(te_avx512_emitter *emitter, te_place place, uint32_t width, uint32_t temporary) {
  if (place.kind == TE_PLACE_REGISTER) return (uint32_t)place.offset;
  te_vex(emitter, TE_VMOVDQU_LOAD, width, temporary, 0, place);
  return temporary;
}

void te_expand_mask(te_avx512_emitter *emitter, uint32_t mask, uint32_t element, uint32_t half,
                    uint32_t target) {
  const uint32_t mask_bytes = element == 8 ? 1 : 4 / element;
  const uint32_t offset = element == 8 ? 0 : half * mask_bytes;
  const te_constant row = TE_CONSTANT_BYTE_BITS + __builtin_ctz(element) + (element == 8 ? half : 0);
  const te_place bits = te_constant_place(row, 0);
  te_vex(emitter, te_vpbroadcast(mask_bytes), 32, target, 0, te_mask_place(mask, offset));
  if (element == 1) te_vex(emitter, TE_VPSHUFB, 32, target, target, te_constant_place(TE_CONSTANT_SPREAD, 0));
  te_vex(emitter, TE_VPAND, 32, target, target, bits);
  te_vex(emitter, te_vpcmpeq(element), 32, target, target, bits);
}
