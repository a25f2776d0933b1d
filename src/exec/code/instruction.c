/* Decodes any x86-64 instruction: tile instructions from ops.def, and all others with Zydis. */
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

bool te_decode_instruction(const uint8_t *bytes, size_t size, uint64_t pc, te_code_instruction *instruction) {
  instruction->pc = pc;
  if (size > TE_X86_MAX_LENGTH) size = TE_X86_MAX_LENGTH;
  read_opcode(instruction, bytes, size);
  bytes = instruction->bytes;
  instruction->target = 0;
  instruction->is_tile = decode_tile(bytes, size, &instruction->tile);
  if (instruction->is_tile) {
    instruction->length = instruction->tile.length;
    instruction->flow = instruction->tile.error == TE_ENCODING_OK ? TE_FLOW_NEXT : TE_FLOW_TRAP;
    return true;
  }
  const ZydisDecoder decoder = make_decoder(false);
  if (ZYAN_FAILED(
          ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->decoded, instruction->operands)))
    return false;
  instruction->length = instruction->decoded.length;
  const ZydisInstructionCategory category = instruction->decoded.meta.category;
  if (instruction->sensitive == TE_SENSITIVE_XSTATE && category != ZYDIS_CATEGORY_XSAVE &&
      category != ZYDIS_CATEGORY_XSAVEOPT)
    instruction->sensitive = TE_SENSITIVE_NONE; /* CLWB and others differ only in a prefix */
  instruction->flow = flow_of(&instruction->decoded);
  instruction->target = target_of(&instruction->decoded, pc + instruction->length);
  return true;
}

bool te_decode_quickly(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded) {
  const ZydisDecoder decoder = make_decoder(true);
  return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, decoded));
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
