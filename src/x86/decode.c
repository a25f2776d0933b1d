/* AMX machine code to an instruction, and an instruction to an op. */
#include "x86/encoding.h"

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

/* Returns the first byte that is not a legacy prefix. */
static uint8_t take_legacy_prefixes(cursor *in, te_x86_instruction *out) {
  for (bool after_rex = false;;) {
    const uint8_t byte = take(in);
    if (byte == 0x64 || byte == 0x65) {
      out->segment = byte == 0x64 ? TE_X86_FS : TE_X86_GS;
    } else if (byte == 0x67) {
      out->address32 = true;
    } else if (byte == 0xF0 || byte == 0x66 || byte == 0xF2 || byte == 0xF3) {
      out->error = TE_ENCODING_PREFIX;
    } else if ((byte & 0xF0) != 0x40 && (byte & 0xE7) != 0x26) {
      if (after_rex) out->error = TE_ENCODING_PREFIX;
      return byte;
    }
    after_rex = (byte & 0xF0) == 0x40;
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

static bool has_encoding(const te_op_info *info, const prefix *p, uint8_t byte) {
  const bool matches = p->map == info->map && p->pp == info->prefix && byte == info->byte;
  if (info->form == TE_FORM_ROW)
    return p->evex && (matches || (p->map == 3 && p->pp == info->imm_prefix && byte == info->imm_byte));
  /* APX gives the memory forms an EVEX twin at 128 bits; at 512, one of those opcodes is a row move. */
  return matches && (!p->evex || (te_x86_has_memory(info->form) && p->length == 0));
}

static bool find_opcode(const prefix *p, uint8_t byte, tileemu_opcode *opcode) {
  for (uint32_t id = 0; id < TILEEMU_OP_DPAS; id++)
    if (te_ops[id].mnemonic && has_encoding(&te_ops[id], p, byte)) {
      *opcode = (tileemu_opcode)id;
      return true;
    }
  return false;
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

static te_encoding_error check(const prefix *p, uint8_t modrm, const te_x86_instruction *out) {
  const te_form form = te_ops[out->opcode].form;
  const bool has_vvvv = form == TE_FORM_MULTIPLY || (form == TE_FORM_ROW && p->map != 3);
  if (p->w || p->length != (form == TE_FORM_ROW ? 2 : 0)) return TE_ENCODING_LENGTH_OR_W;
  if (p->stray || (form == TE_FORM_ROW && p->index >> 4)) return TE_ENCODING_EVEX_FIELD;
  if (p->vvvv && !has_vvvv) return TE_ENCODING_VVVV;
  if ((modrm >> 6 != 3) != te_x86_has_memory(form)) return TE_ENCODING_MODRM;
  if ((form == TE_FORM_CONFIG && (modrm >> 3 & 7)) || (form == TE_FORM_TILE && (modrm & 7)))
    return TE_ENCODING_MODRM;
  if ((form == TE_FORM_LOAD || form == TE_FORM_STORE) && (modrm & 7) != 4) return TE_ENCODING_NO_SIB;
  return (out->tile | out->a | out->b) >= TE_TILES ? TE_ENCODING_TILE_NUMBER : TE_ENCODING_OK;
}

static void take_operands(cursor *in, const prefix *p, uint8_t modrm, te_x86_instruction *out) {
  const te_form form = te_ops[out->opcode].form;
  const uint8_t reg = (uint8_t)((modrm >> 3 & 7) | p->reg), rm = (uint8_t)((modrm & 7) | (p->base & 8));
  if (modrm >> 6 != 3) take_address(in, p, modrm, out);
  if (form == TE_FORM_ROW) {
    out->zmm = reg;
    out->tile = (uint8_t)(rm | (p->index & 8) << 1);
    if (p->map == 3)
      out->row = take(in);
    else
      out->row_register = p->vvvv;
    return;
  }
  if (form != TE_FORM_BARE && form != TE_FORM_CONFIG) out->tile = reg;
  if (form == TE_FORM_MULTIPLY || form == TE_FORM_TWO_TILES) out->a = rm;
  if (form == TE_FORM_MULTIPLY) out->b = p->vvvv;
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
  if (!find_opcode(&p, byte, &instruction->opcode)) return TILEEMU_ERROR_UNSUPPORTED;
  const uint8_t modrm = take(&in);
  if (instruction->opcode == TILEEMU_OP_LDTILECFG && modrm == 0xC0 && !p.evex)
    instruction->opcode = TILEEMU_OP_TILERELEASE;
  take_operands(&in, &p, modrm, instruction);
  if (in.exhausted) return ran_out(&in);
  instruction->length = (uint8_t)in.at;
  instruction->apx = p.evex && te_x86_has_memory(te_ops[instruction->opcode].form);
  if (instruction->error == TE_ENCODING_OK) instruction->error = check(&p, modrm, instruction);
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
  op->amx = (te_amx_operands){.tile = instruction->tile,
                              .a = instruction->a,
                              .b = instruction->b,
                              .zmm = instruction->zmm,
                              .row = instruction->row};
  const te_form form = te_ops[instruction->opcode].form;
  if (form == TE_FORM_ROW && instruction->row_register != TE_X86_NO_REGISTER)
    op->amx.row = (uint8_t)registers[instruction->row_register];
  if (!te_x86_has_memory(form)) return;
  uint64_t address = (uint64_t)(int64_t)instruction->displacement;
  if (instruction->base == TE_X86_RIP)
    address += pc + instruction->length;
  else if (instruction->base != TE_X86_NO_REGISTER)
    address += registers[instruction->base];
  const uint64_t index =
      instruction->index == TE_X86_NO_REGISTER ? 0 : registers[instruction->index] << instruction->scale;
  /* For a tile, the index is only the stride. */
  if (form == TE_FORM_CONFIG)
    address += index;
  else
    op->amx.stride = instruction->address32 ? (int32_t)index : (int64_t)index;
  if (instruction->segment == TE_X86_FLAT) segment_base = 0;
  op->amx.address32 = instruction->address32;
  op->amx.address = instruction->address32 ? (uint32_t)address : address + segment_base;
  op->amx.segment_base = instruction->address32 ? segment_base : 0;
}
