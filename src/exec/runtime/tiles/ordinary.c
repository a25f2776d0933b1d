/* Decodes the ordinary instructions that a batch can run. */
#include "exec/runtime/tiles/ordinary.h"

static bool is_general(const ZydisDecodedOperand *operand) {
  if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) return false;
  const ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
  return class == ZYDIS_REGCLASS_GPR64 || class == ZYDIS_REGCLASS_GPR32;
}

static bool is_flat_memory(const te_code_instruction *instruction, const ZydisDecodedOperand *operand) {
  return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && instruction->decoded.address_width == 64 &&
         operand->mem.segment != ZYDIS_REGISTER_FS && operand->mem.segment != ZYDIS_REGISTER_GS;
}

static bool counts_by_one(const te_code_instruction *instruction) {
  return te_instruction_is(instruction, ZYDIS_MNEMONIC_INC) ||
         te_instruction_is(instruction, ZYDIS_MNEMONIC_DEC);
}

static te_ordinary_action action_of(const te_code_instruction *instruction) {
  if (instruction->is_tile) return TE_ORDINARY_NONE;
  if (instruction->decoded.meta.category == ZYDIS_CATEGORY_PREFETCH)
    return instruction->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? TE_ORDINARY_PREFETCH
                                                                              : TE_ORDINARY_NONE;
  if (te_instruction_is(instruction, ZYDIS_MNEMONIC_MOV) ||
      te_instruction_is(instruction, ZYDIS_MNEMONIC_LEA))
    return TE_ORDINARY_MOVE;
  if (instruction->rewrite.is_apx) return TE_ORDINARY_NONE; /* its forms may leave the flags alone */
  if (te_instruction_is(instruction, ZYDIS_MNEMONIC_ADD) ||
      te_instruction_is(instruction, ZYDIS_MNEMONIC_INC))
    return TE_ORDINARY_ADD;
  if (te_instruction_is(instruction, ZYDIS_MNEMONIC_SUB) ||
      te_instruction_is(instruction, ZYDIS_MNEMONIC_DEC))
    return TE_ORDINARY_SUB;
  return te_instruction_is(instruction, ZYDIS_MNEMONIC_CMP) ? TE_ORDINARY_CMP : TE_ORDINARY_NONE;
}

te_ordinary te_ordinary_of(const te_code_instruction *instruction) {
  const te_ordinary none = {.action = TE_ORDINARY_NONE};
  const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];
  te_ordinary ordinary = {.address = {.base = TE_X86_NO_REGISTER, .index = TE_X86_NO_REGISTER},
                          .action = action_of(instruction),
                          .flags = TE_ARITHMETIC_FLAGS};
  if (ordinary.action == TE_ORDINARY_NONE) return none;
  if (ordinary.action == TE_ORDINARY_PREFETCH) {
    if (!is_flat_memory(instruction, to)) return none;
    ordinary.address = te_address_of(instruction, to);
    return ordinary;
  }
  if (!is_general(to)) return none;
  ordinary.destination = te_general_of(instruction, to);
  ordinary.has_32_bits = to->size == 32;
  if (counts_by_one(instruction)) {
    ordinary.address.displacement = 1;
    ordinary.flags &= (uint16_t)~TE_CF;
  } else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    ordinary.address.displacement = from->imm.value.s;
  } else if (is_general(from)) {
    ordinary.address.base = te_general_of(instruction, from);
  } else if (is_flat_memory(instruction, from)) {
    ordinary.address = te_address_of(instruction, from);
    ordinary.reads = from->mem.type == ZYDIS_MEMOP_TYPE_MEM;
  } else {
    return none;
  }
  return ordinary;
}
