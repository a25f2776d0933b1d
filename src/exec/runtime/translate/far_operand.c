/* Re-encodes a RIP-relative operand with a borrowed register as its base. */
#include "exec/runtime/translate/far_operand.h"
#include <string.h>

enum { MODRM_REG = 0x38, MODRM_DISPLACEMENT_32 = 0x80, REX_B = 1, VEX_NOT_B = 0x20 };

static bool uses(const te_code_instruction *instruction, te_register candidate) {
  for (uint32_t i = 0; i < instruction->decoded.operand_count; i++) {
    const ZydisDecodedOperand *operand = &instruction->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && te_register_number(operand->reg.value) == candidate)
      return true;
  }
  return false;
}

/* No instruction with a memory operand uses all three. */
static te_register borrow(te_emitter *emitter, const te_code_instruction *instruction,
                          const te_pc_map_entry *origin) {
  const te_register base = !uses(instruction, TE_RSI) ? TE_RSI : !uses(instruction, TE_RDI) ? TE_RDI : TE_RBX;
  te_general(emitter, TE_MOV_STORE, base, te_gs_rm(TE_GS_SPARE_OTHER));
  te_pc_map_entry *entry = te_map_pc(emitter, origin->pc);
  entry->companion = origin->companion;
  entry->borrows_rcx = origin->borrows_rcx;
  entry->borrowed = base;
  te_load_immediate(emitter, base, instruction->target);
  return base;
}

/* A RIP-relative operand ignores the bit that extends a base register's number, so it may be set. */
static void clear_base_extension(uint8_t *copy, const ZydisDecodedInstruction *decoded) {
  if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
    copy[decoded->raw.evex.offset + 1] |= VEX_NOT_B;
  else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP)
    copy[decoded->raw.xop.offset + 1] |= VEX_NOT_B;
  else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX && decoded->raw.vex.size == 3)
    copy[decoded->raw.vex.offset + 1] |= VEX_NOT_B;
  else if (decoded->attributes & ZYDIS_ATTRIB_HAS_REX)
    copy[decoded->raw.rex.offset] &= (uint8_t)~REX_B;
}

void te_emit_far_copy(te_emitter *emitter, const te_code_instruction *instruction,
                      const te_pc_map_entry *origin) {
  const ZydisDecodedInstruction *decoded = &instruction->decoded;
  const te_register base = borrow(emitter, instruction, origin);
  uint8_t *copy = emitter->at, *modrm = copy + decoded->raw.modrm.offset;
  te_emit_bytes(emitter, instruction->bytes, instruction->length);
  *modrm = (uint8_t)(MODRM_DISPLACEMENT_32 | (*modrm & MODRM_REG) | base);
  memset(copy + decoded->raw.disp.offset, 0, sizeof(int32_t));
  clear_base_extension(copy, decoded);
  te_map_pc(emitter, instruction->pc + instruction->length)->borrowed = base;
  te_general(emitter, TE_MOV_LOAD, base, te_gs_rm(TE_GS_SPARE_OTHER));
}

void te_emit_far_load(te_emitter *emitter, const te_code_instruction *instruction,
                      const te_pc_map_entry *origin) {
  const te_register base = borrow(emitter, instruction, origin);
  te_emit_address_prefixes(emitter, instruction);
  TE_EMIT(emitter, 0x48, 0x8B, (uint8_t)(TE_RCX << 3 | base)); /* mov rcx, [base] */
  te_general(emitter, TE_MOV_LOAD, base, te_gs_rm(TE_GS_SPARE_OTHER));
}
