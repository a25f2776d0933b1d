/* Decodes any x86-64 instruction: see instruction.h. */
#include "exec/code/instruction.h"

static ZydisDecoder make_decoder(bool minimal) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, minimal);
  return decoder;
}

static bool decode_tile(const uint8_t *bytes, size_t size, te_x86_instruction *tile) {
  const tileemu_status status = te_x86_decode(bytes, size, tile);
  return status == TILEEMU_OK || status == TILEEMU_FAULT_UD;
}

static te_flow flow_of(const ZydisDecodedInstruction *decoded) {
  const bool direct = decoded->raw.imm[0].is_relative;
  if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return TE_FLOW_OTHER;
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_JMP:
    return direct ? TE_FLOW_JUMP : TE_FLOW_INDIRECT_JUMP;
  case ZYDIS_MNEMONIC_CALL:
    return direct ? TE_FLOW_CALL : TE_FLOW_INDIRECT_CALL;
  case ZYDIS_MNEMONIC_RET:
    return TE_FLOW_RETURN;
  case ZYDIS_MNEMONIC_LOOP:
  case ZYDIS_MNEMONIC_LOOPE:
  case ZYDIS_MNEMONIC_LOOPNE:
  case ZYDIS_MNEMONIC_JECXZ:
  case ZYDIS_MNEMONIC_JRCXZ:
    return TE_FLOW_LOOP;
  case ZYDIS_MNEMONIC_UD0:
  case ZYDIS_MNEMONIC_UD1:
  case ZYDIS_MNEMONIC_UD2:
  case ZYDIS_MNEMONIC_INT1:
  case ZYDIS_MNEMONIC_INT3:
  case ZYDIS_MNEMONIC_INT:
  case ZYDIS_MNEMONIC_HLT:
    return TE_FLOW_TRAP;
  case ZYDIS_MNEMONIC_XBEGIN:
  case ZYDIS_MNEMONIC_IRET:
  case ZYDIS_MNEMONIC_IRETD:
  case ZYDIS_MNEMONIC_IRETQ:
  case ZYDIS_MNEMONIC_SYSENTER:
    return TE_FLOW_OTHER;
  default:
    if (!direct) return TE_FLOW_NEXT;
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? TE_FLOW_BRANCH : TE_FLOW_OTHER;
  }
}

static uint64_t target_of(const ZydisDecodedInstruction *decoded, uint64_t next) {
  if (decoded->raw.imm[0].is_relative) return next + decoded->raw.imm[0].value.u;
  const bool rip_relative = (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && decoded->raw.modrm.mod == 0 &&
                            decoded->raw.modrm.rm == 5 && decoded->raw.disp.size == 32;
  return rip_relative ? next + (uint64_t)decoded->raw.disp.value : 0;
}

uint32_t te_prefix_length(const uint8_t *bytes, size_t size) {
  static const uint8_t legacy[] = {0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0x66, 0x67, 0xF0, 0xF2, 0xF3};
  uint32_t length = 0;
  while (length < size && ((bytes[length] & 0xF0) == 0x40 || memchr(legacy, bytes[length], sizeof legacy)))
    length++;
  return length;
}

static void read_opcode(te_code_instruction *instruction, const uint8_t *bytes, size_t size) {
  const uint32_t at = instruction->opcode_offset = (uint8_t)te_prefix_length(bytes, size);
  instruction->bytes = bytes;
  if (at < size && (bytes[at] == TE_PLANTED_ESCAPE || bytes[at] == TE_PLANTED_VEX_3)) {
    uint8_t *copy = memcpy(instruction->unplanted, bytes, size);
    copy[at] = bytes[at] == TE_PLANTED_ESCAPE ? TE_ESCAPE : TE_VEX_3;
    if (te_sensitive_at(copy + at, size - at)) instruction->bytes = copy;
  }
  instruction->sensitive = te_sensitive_at(instruction->bytes + at, size - at);
}

static bool decode_known(const uint8_t *bytes, size_t size, te_code_instruction *instruction) {
  const ZydisDecoder decoder = make_decoder(false);
  return ZYAN_SUCCESS(
      ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->decoded, instruction->operands));
}

/* Gives the decoded instruction the length of the one that stands at its `pc`, and cuts the tail there. */
static bool decode_fields(const te_fields *fields, size_t size, te_code_instruction *instruction) {
  uint8_t bytes[TE_FIELDS_MAX_BYTES];
  const uint32_t written = te_write_fields(fields, bytes);
  if (!decode_known(bytes, written, instruction)) return false;
  const uint32_t unused = written - instruction->decoded.length;
  const uint32_t opcode = fields->prefix_count + 1U; /* past REX */
  if (fields->has_rex2) instruction->sensitive = te_sensitive_at(bytes + opcode, written - opcode);
  instruction->rewrite.fields.tail_size -= (uint8_t)unused;
  instruction->decoded.length = (uint8_t)(size - unused);
  return true;
}

static const ZydisDecodedOperand *operand_in(const te_code_instruction *instruction,
                                             ZydisOperandEncoding field) {
  for (uint32_t i = 0; i < instruction->decoded.operand_count_visible; i++)
    if (instruction->operands[i].encoding == field) return &instruction->operands[i];
  return NULL;
}

static bool is_general(const ZydisDecodedOperand *operand) {
  return operand && operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
         te_register_number(operand->reg.value) != TE_X86_NO_REGISTER;
}

/* Zydis takes the fifth bit of EVEX's ModRM.reg for a vector register's, and never sees those of a VEX form.
 */
static bool decode_lowered(const te_fields *fields, size_t size, te_code_instruction *instruction) {
  if (fields->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) return decode_fields(fields, size, instruction);
  const bool is_evex = fields->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  if (is_evex && decode_fields(fields, size, instruction)) return true;
  te_fields narrower = *fields;
  narrower.reg %= TE_REGISTER_COUNT;
  return decode_fields(&narrower, size, instruction) &&
         (!te_is_extended(fields->vvvv) ||
          is_general(operand_in(instruction, ZYDIS_OPERAND_ENCODING_NDSNDD))) &&
         (!te_is_extended(fields->reg) ||
          is_general(operand_in(instruction, ZYDIS_OPERAND_ENCODING_MODRM_REG)) ||
          (!is_evex && !operand_in(instruction, ZYDIS_OPERAND_ENCODING_MODRM_REG)));
}

/* A CPU without APX refuses the two bits that it has added to EVEX, whether or not they are used. */
static bool has_extended_evex(const te_code_instruction *instruction) {
  const te_fields *fields = &instruction->rewrite.fields;
  return fields->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
         (te_is_extended(fields->rm) || te_is_extended(fields->index) ||
          (te_is_extended(fields->reg) &&
           is_general(operand_in(instruction, ZYDIS_OPERAND_ENCODING_MODRM_REG))));
}

static bool saves_state(const ZydisDecodedInstruction *decoded) {
  return decoded->meta.category == ZYDIS_CATEGORY_XSAVE || decoded->meta.category == ZYDIS_CATEGORY_XSAVEOPT;
}

/* XSAVE and XRSTOR take no REX2, since they may be about to change its registers. */
static bool decode_by_fields(const uint8_t *bytes, size_t size, te_code_instruction *instruction) {
  te_x86_rewrite *rewrite = &instruction->rewrite;
  if (!te_read_fields(bytes, size, &rewrite->fields) || !te_lower_apx(rewrite)) return false;
  const te_newer_form *newer = te_find_newer(&rewrite->fields);
  te_fields stand_in;
  if (newer ? !te_newer_stand_in(newer, rewrite, &stand_in) || !decode_fields(&stand_in, size, instruction)
            : !decode_lowered(&rewrite->fields, size, instruction))
    return false;
  if (newer) te_describe_newer(newer, &rewrite->fields, &instruction->decoded, instruction->operands);
  if (rewrite->mnemonic) instruction->decoded.mnemonic = rewrite->mnemonic;
  if (has_extended_evex(instruction)) {
    rewrite->kind = TE_REWRITE_PLAIN;
    rewrite->is_apx = true;
  }
  return !saves_state(&instruction->decoded);
}

static bool may_be_newer(const uint8_t *opcode, size_t size) {
  return size >= 2 && (opcode[0] == TE_EVEX || opcode[0] == TE_REX2 || opcode[0] == TE_VEX_3 ||
                       (opcode[0] == TE_ESCAPE && opcode[1] == 0x38));
}

/* The runtime has no way to take over a REX2 form of what it intercepts, and no program has a use for one. */
static void find_rewritten_flow(te_code_instruction *instruction) {
  if (instruction->rewrite.kind == TE_REWRITE_JUMP) {
    instruction->flow = TE_FLOW_JUMP;
    instruction->target = instruction->decoded.raw.imm[0].value.u;
  } else if (instruction->sensitive || instruction->decoded.mnemonic == ZYDIS_MNEMONIC_INT) {
    instruction->flow = TE_FLOW_OTHER;
    instruction->sensitive = TE_SENSITIVE_NONE;
  }
}

bool te_decode_instruction(const uint8_t *bytes, size_t size, uint64_t pc, te_code_instruction *instruction) {
  instruction->pc = pc;
  if (size > TE_X86_MAX_LENGTH) size = TE_X86_MAX_LENGTH;
  read_opcode(instruction, bytes, size);
  bytes = instruction->bytes;
  instruction->target = 0;
  instruction->rewrite = (te_x86_rewrite){.condition = TE_ALWAYS};
  instruction->is_tile = decode_tile(bytes, size, &instruction->tile);
  if (instruction->is_tile) {
    instruction->length = instruction->tile.length;
    instruction->rewrite.is_apx = instruction->tile.apx || te_x86_uses_apx(&instruction->tile);
    instruction->flow = instruction->tile.error == TE_ENCODING_OK ? TE_FLOW_NEXT : TE_FLOW_TRAP;
    return true;
  }
  if (may_be_newer(bytes + instruction->opcode_offset, size - instruction->opcode_offset)
          ? !decode_by_fields(bytes, size, instruction)
          : !decode_known(bytes, size, instruction))
    return false;
  instruction->length = instruction->decoded.length;
  if (instruction->sensitive == TE_SENSITIVE_XSTATE && !saves_state(&instruction->decoded))
    instruction->sensitive = TE_SENSITIVE_NONE; /* CLWB and others differ only in a prefix */
  instruction->flow = flow_of(&instruction->decoded);
  instruction->target = target_of(&instruction->decoded, pc + instruction->length);
  if (te_is_rewritten(instruction)) find_rewritten_flow(instruction);
  return true;
}

bool te_decode_quickly(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded) {
  const ZydisDecoder decoder = make_decoder(true);
  return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, decoded)) &&
         decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX; /* which an index of r16 or more looks like */
}

uint32_t te_instruction_length(const uint8_t *bytes, size_t size) {
  ZydisDecodedInstruction decoded;
  if (te_decode_quickly(bytes, size, &decoded)) return decoded.length;
  te_code_instruction instruction;
  return te_decode_instruction(bytes, size, 0, &instruction) ? instruction.length : 0;
}

uint8_t te_register_number(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? (uint8_t)(whole - ZYDIS_REGISTER_RAX)
                                                                    : TE_X86_NO_REGISTER;
}

uint8_t te_general_of(const te_code_instruction *instruction, const ZydisDecodedOperand *operand) {
  const uint8_t number = te_register_number(operand->reg.value);
  if (number == TE_X86_NO_REGISTER || !instruction->rewrite.is_apx) return number;
  te_fields fields = instruction->rewrite.fields;
  const uint8_t *field = te_field_of(&fields, operand->encoding);
  return field && te_is_extended(*field) ? *field : number;
}

_Static_assert(TE_X86_NO_REGISTER == (uint8_t)-1, "what ZydisRegisterGetId gives for no register");

te_operand_address te_operand_address_of(const ZydisDecodedInstruction *instruction,
                                         const ZydisDecodedOperandMem *memory, uint64_t pc) {
  te_operand_address address = {.displacement = memory->disp.value,
                                .base = (uint8_t)ZydisRegisterGetId(memory->base),
                                .index = (uint8_t)ZydisRegisterGetId(memory->index),
                                .shift = memory->scale ? (uint8_t)__builtin_ctz(memory->scale) : 0,
                                .address32 = instruction->address_width == 32,
                                .thread_local = memory->segment == ZYDIS_REGISTER_FS};
  if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP) {
    const uint64_t target = pc + instruction->length + (uint64_t)memory->disp.value;
    address.displacement = (int64_t)(address.address32 ? (uint32_t)target : target);
    address.base = TE_X86_NO_REGISTER;
    address.relative = true;
    address.address32 = false;
  }
  return address;
}

te_operand_address te_address_of(const te_code_instruction *instruction, const ZydisDecodedOperand *operand) {
  const te_fields *fields = &instruction->rewrite.fields;
  te_operand_address address = te_operand_address_of(&instruction->decoded, &operand->mem, instruction->pc);
  if (!instruction->rewrite.is_apx || operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM) return address;
  if (address.base != TE_X86_NO_REGISTER) address.base = fields->rm;
  if (address.index != TE_X86_NO_REGISTER && operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB)
    address.index = fields->index;
  return address;
}
