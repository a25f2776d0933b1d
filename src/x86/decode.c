/* AMX machine code to an instruction, and an instruction to an op. */
#include "x86/encoding.h"
#include <string.h>

typedef struct cursor {
  const uint8_t *bytes;
  size_t size, at;
  bool exhausted;
} cursor;

/* The fields of a VEX or EVEX prefix, no longer inverted. The extensions are in their places in a register
 * number. */
typedef struct prefix {
  bool evex, w, stray; /* stray: masking, zeroing or broadcast */
  uint8_t map, length, vvvv, reg, base, index;
  te_prefix pp;
} prefix;

static uint8_t take(cursor *in) {
  if (in->at < in->size) return in->bytes[in->at++];
  in->exhausted = true;
  return 0;
}

static uint8_t bit(uint32_t byte, uint32_t from, uint32_t to) {
  return (uint8_t)((byte >> from & 1) << to);
}

/* Returns the first byte that is not a legacy prefix. 64-bit mode ignores four of the segments. */
static uint8_t take_legacy_prefixes(cursor *in, te_x86_instruction *out) {
  enum { ES = 0x26, CS = 0x2E, SS = 0x36, DS = 0x3E, FS = 0x64, GS = 0x65, ADDRESS_SIZE = 0x67, LOCK = 0xF0 };
  for (bool after_rex = false;;) {
    const uint8_t byte = take(in);
    const bool is_rex = byte >> 4 == 4, is_ignored = byte == ES || byte == CS || byte == SS || byte == DS;
    if (byte == FS || byte == GS) {
      out->segment = byte == FS ? TE_X86_FS : TE_X86_GS;
    } else if (byte == ADDRESS_SIZE) {
      out->address32 = true;
    } else if (byte == LOCK || byte == 0x66 || byte == 0xF2 || byte == 0xF3) {
      out->error = TE_ENCODING_PREFIX;
    } else if (!is_rex && !is_ignored) {
      if (after_rex) out->error = TE_ENCODING_PREFIX;
      return byte;
    }
    after_rex = is_rex;
  }
}

static prefix take_prefix(cursor *in, bool evex) {
  const uint32_t first = take(in), second = take(in);
  prefix p = {.evex = evex,
              .w = second >> 7,
              .map = first & (evex ? 7 : 31),
              .length = bit(second, 2, 0),
              .vvvv = ~second >> 3 & 15,
              .reg = bit(~first, 7, 3),
              .index = bit(~first, 6, 3),
              .base = bit(~first, 5, 3),
              .pp = (te_prefix)(second & 3)};
  if (!evex) return p;
  const uint32_t third = take(in);
  p.length = third >> 5 & 3;
  p.stray = (third & 0x97) != 0;
  p.vvvv |= bit(~third, 3, 4);
  p.reg |= bit(~first, 4, 4);
  p.index |= bit(~second, 2, 4);
  p.base |= bit(first, 3, 4);
  return p;
}

static bool has_code(const te_x86_code *code, const prefix *p, uint8_t byte) {
  return byte == code->byte && code->map != 0 && p->map == code->map && p->pp == code->prefix;
}

/* How well the bytes fit an instruction, or 0 if they are not that one. A wrong L or W is still that
 * instruction, though #UD, unless another has the right one. */
static uint32_t fit(const te_op_info *info, const cursor *in, const prefix *p, uint8_t byte) {
  if (!has_code(&info->code, p, byte) && !has_code(&info->immediate_code, p, byte)) return 0;
  const bool apx = p->evex && p->length == info->length && te_form_has_memory(info->form);
  if (p->evex != (info->scheme == TE_SCHEME_EVEX) && !apx) return 0;
  /* Where there is no operand, ModRM is part of the opcode. */
  const bool bare = te_forms[info->form].operands[0].kind == TE_AMX_OPERAND_NONE;
  if (bare && (in->at == in->size || in->bytes[in->at] != 0xC0)) return 0;
  return 1U + bare + (p->length == info->length) + (p->w == info->w);
}

static bool find_opcode(const cursor *in, const prefix *p, uint8_t byte, tileemu_opcode *opcode) {
  uint32_t best = 0;
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) {
    const uint32_t score = fit(&te_ops[id], in, p, byte);
    if (score <= best) continue;
    best = score;
    *opcode = (tileemu_opcode)id;
  }
  return best != 0;
}

static void take_address(cursor *in, const prefix *p, uint8_t modrm, te_x86_instruction *out) {
  const uint32_t mod = modrm >> 6;
  const bool has_sib = (modrm & 7) == 4;
  uint8_t base = modrm & 7;
  if (has_sib) {
    const uint8_t sib = take(in), index = (uint8_t)((sib >> 3 & 7) | p->index);
    base = sib & 7;
    if (index != 4) {
      out->index = index;
      out->scale = sib >> 6;
    }
  }
  const bool baseless = mod == 0 && base == 5;
  out->base = !baseless ? base | p->base : has_sib ? TE_X86_NO_REGISTER : TE_X86_RIP;
  if (mod == 1) {
    out->displacement = (take(in) ^ 0x80) - 0x80;
  } else if (mod == 2 || baseless) {
    uint32_t displacement = 0;
    for (uint32_t i = 0; i < 4; i++) displacement |= (uint32_t)take(in) << 8 * i;
    out->displacement = (int32_t)displacement;
  }
}

/* Returns the first rule that the encoding breaks. */
static te_encoding_error take_operands(cursor *in, const prefix *p, uint8_t byte, te_x86_instruction *out) {
  const te_op_info *info = &te_ops[out->opcode];
  const uint8_t modrm = take(in);
  const bool memory = te_form_has_memory(info->form), immediate = has_code(&info->immediate_code, p, byte);
  const uint8_t rm = (uint8_t)((modrm & 7) | (p->base & 8) | (p->evex ? bit(p->index, 3, 4) : 0));
  /* An operand clears its slot here. What is left must be zero, but for the prefix's part of reg and rm. */
  uint8_t slots[TE_SLOT_COUNT] = {[TE_SLOT_REG] = (uint8_t)((modrm >> 3 & 7) | p->reg),
                                  [TE_SLOT_RM] = memory ? 0 : rm,
                                  [TE_SLOT_VVVV] = p->vvvv};
  bool too_large = false;
  if (modrm >> 6 != 3) take_address(in, p, modrm, out);
  TE_EACH_OPERAND(operand, info->form) {
    if (operand->slot == TE_SLOT_NONE) continue;
    const bool is_row = operand->kind == TE_AMX_OPERAND_ROW;
    if (is_row && immediate) {
      out->row = take(in);
      continue;
    }
    *(is_row ? &out->row_register : &out->numbers[operand->field]) = slots[operand->slot];
    too_large |= slots[operand->slot] > te_largest_number(operand->kind);
    slots[operand->slot] = 0;
  }
  if (p->w != info->w || p->length != info->length) return TE_ENCODING_LENGTH_OR_W;
  if (p->stray || (!memory && p->index >> 4)) return TE_ENCODING_EVEX_FIELD;
  if (slots[TE_SLOT_VVVV]) return TE_ENCODING_VVVV;
  if ((modrm >> 6 != 3) != memory || (slots[TE_SLOT_REG] | slots[TE_SLOT_RM]) & 7) return TE_ENCODING_MODRM;
  if (te_form_has(info->form, TE_AMX_OPERAND_STRIDED) && (modrm & 7) != 4) return TE_ENCODING_NO_SIB;
  return too_large ? TE_ENCODING_TILE_NUMBER : TE_ENCODING_OK;
}

static tileemu_status ran_out(const cursor *in) {
  return in->size == TE_X86_MAX_LENGTH ? TILEEMU_ERROR_UNSUPPORTED : TILEEMU_ERROR_TRUNCATED;
}

tileemu_status te_x86_decode(const uint8_t *bytes, size_t size, te_x86_instruction *instruction) {
  cursor in = {bytes, size < TE_X86_MAX_LENGTH ? size : TE_X86_MAX_LENGTH, 0, false};
  *instruction = (te_x86_instruction){
      .row_register = TE_X86_NO_REGISTER, .base = TE_X86_NO_REGISTER, .index = TE_X86_NO_REGISTER};
  const uint8_t escape = take_legacy_prefixes(&in, instruction);
  if (escape != 0xC4 && escape != 0x62) return in.exhausted ? ran_out(&in) : TILEEMU_ERROR_UNSUPPORTED;
  const prefix p = take_prefix(&in, escape == 0x62);
  const uint8_t byte = take(&in);
  if (in.exhausted) return ran_out(&in);
  if (!find_opcode(&in, &p, byte, &instruction->opcode)) return TILEEMU_ERROR_UNSUPPORTED;
  const te_encoding_error error = take_operands(&in, &p, byte, instruction);
  if (in.exhausted) return ran_out(&in);
  instruction->length = (uint8_t)in.at;
  instruction->apx = p.evex && te_ops[instruction->opcode].scheme == TE_SCHEME_VEX;
  if (instruction->error == TE_ENCODING_OK) instruction->error = error;
  return instruction->error == TE_ENCODING_OK ? TILEEMU_OK : TILEEMU_FAULT_UD;
}

static bool is_apx_register(uint8_t number) {
  return number >= 16 && number < TE_X86_GPR_COUNT;
}

bool te_x86_uses_apx(const te_x86_instruction *instruction) {
  return is_apx_register(instruction->base) || is_apx_register(instruction->index) ||
         is_apx_register(instruction->row_register);
}

void te_x86_resolve(const te_x86_instruction *instruction, const uint64_t *registers, uint64_t pc,
                    uint64_t segment_base, te_op *op) {
  op->opcode = instruction->opcode;
  op->site = pc;
  op->amx = (te_amx_operands){0};
  memcpy(op->amx.numbers, instruction->numbers, sizeof op->amx.numbers);
  const te_form form = te_ops[instruction->opcode].form;
  if (te_form_has(form, TE_AMX_OPERAND_ROW) && instruction->row_register != TE_X86_NO_REGISTER)
    op->amx.row = (uint8_t)registers[instruction->row_register];
  if (!te_form_has_memory(form)) return;
  uint64_t address = (uint64_t)(int64_t)instruction->displacement;
  if (instruction->base == TE_X86_RIP)
    address += pc + instruction->length;
  else if (instruction->base != TE_X86_NO_REGISTER)
    address += registers[instruction->base];
  const uint64_t index =
      instruction->index == TE_X86_NO_REGISTER ? 0 : registers[instruction->index] << instruction->scale;
  /* For a tile, the index is only the stride. */
  if (te_form_has(form, TE_AMX_OPERAND_ADDRESS))
    address += index;
  else
    op->amx.stride = instruction->address32 ? (int32_t)index : (int64_t)index;
  if (instruction->segment == TE_X86_FLAT) segment_base = 0;
  op->amx.address32 = instruction->address32;
  op->amx.address = instruction->address32 ? (uint32_t)address : address + segment_base;
  op->amx.segment_base = instruction->address32 ? segment_base : 0;
}
