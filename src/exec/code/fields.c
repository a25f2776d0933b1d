/* Reads and writes the REX, REX2, VEX and EVEX prefixes, by Intel's APX architecture specification. */
#include "exec/code/fields.h"
#include "exec/code/instruction.h"

enum { REX = 0x40, HAS_SIB = 4, NO_BASE = 5, GS_PREFIX = 0x65 };

static uint8_t bit(uint32_t byte, uint32_t from, uint32_t to) {
  return (uint8_t)((byte >> from & 1) << to);
}

/* PUSH, POP, XCHG, MOV and BSWAP. */
static bool opcode_holds_register(const te_fields *f) {
  const uint32_t eight = f->opcode & ~7U;
  if (f->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) return false;
  if (f->map == 1) return eight == 0xC8;
  return f->map == 0 && (eight == 0x50 || eight == 0x58 || eight == 0x90 || eight == 0xB0 || eight == 0xB8);
}

static bool has_sib(const te_fields *f) {
  return te_rm_is_memory(f) && (f->tail[0] & 7) == HAS_SIB;
}

/* Gathers and scatters take their index's fifth bit from that of vvvv. */
static bool has_vector_index(const te_fields *f) {
  return f->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && f->map == 2 &&
         ((f->opcode & ~3U) == 0x90 || (f->opcode & ~3U) == 0xA0);
}

static void read_rex(te_fields *f, uint32_t bits) {
  f->has_rex = true;
  f->w = bits & 8;
  f->reg = bit(bits, 2, 3);
  f->index = bit(bits, 1, 3);
  f->rm = bit(bits, 0, 3);
}

static void read_vex(te_fields *f, const uint8_t *payload) {
  read_rex(f, (~payload[0] >> 5 & 7U) | bit(payload[1], 7, 3));
  f->encoding = ZYDIS_INSTRUCTION_ENCODING_VEX;
  f->map = payload[0] & 31;
  f->pp = payload[1] & 3;
  f->vvvv = ~payload[1] >> 3 & 15;
  f->length = bit(payload[1], 2, 0);
}

static void read_evex(te_fields *f, const uint8_t *payload) {
  read_vex(f, payload);
  f->encoding = ZYDIS_INSTRUCTION_ENCODING_EVEX;
  f->map &= 7;
  f->reg |= bit(~payload[0], 4, 4);
  f->rm |= bit(payload[0], 3, 4);
  f->index |= bit(~payload[1], 2, 4);
  f->vvvv |= bit(~payload[2], 3, 4);
  f->length = payload[2] >> 5 & 3;
  f->controls = payload[2] & (TE_EVEX_ZEROING | TE_EVEX_EMBEDDED | TE_EVEX_MASK);
}

/* Returns the size of what comes before the opcode. */
static uint32_t read_escape(te_fields *f, const uint8_t *bytes) {
  switch (bytes[0]) {
  case TE_EVEX:
    read_evex(f, bytes + 1);
    return 4;
  case TE_VEX_3:
    read_vex(f, bytes + 1);
    return 3;
  case TE_REX2:
    read_rex(f, bytes[1]);
    f->has_rex2 = true;
    f->map = bytes[1] >> 7;
    f->reg |= bit(bytes[1], 6, 4);
    f->index |= bit(bytes[1], 5, 4);
    f->rm |= bit(bytes[1], 4, 4);
    return 2;
  case TE_ESCAPE:
    f->map = bytes[1] == 0x38 ? 2 : bytes[1] == 0x3A ? 3 : 1;
    return f->map == 1 ? 1 : 2;
  default:
    return 0;
  }
}

/* No LOCK, 66, F2 or F3 may come before VEX or EVEX. */
static bool prefixes_clash(const te_fields *f) {
  for (uint32_t i = 0; f->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && i < f->prefix_count; i++)
    if (f->prefixes[i] == 0x66 || f->prefixes[i] >= 0xF0) return true;
  return false;
}

bool te_read_fields(const uint8_t *bytes, size_t size, te_fields *f) {
  uint8_t padded[TE_X86_MAX_LENGTH + 4] = {0};
  if (size > TE_X86_MAX_LENGTH) size = TE_X86_MAX_LENGTH;
  memcpy(padded, bytes, size);
  uint32_t at = te_prefix_length(padded, size);
  const bool after_rex = at && (padded[at - 1] & 0xF0) == REX;
  *f = (te_fields){.encoding = ZYDIS_INSTRUCTION_ENCODING_LEGACY, .prefix_count = (uint8_t)(at - after_rex)};
  memcpy(f->prefixes, padded, f->prefix_count);
  at += read_escape(f, padded + at);
  if (at >= size || (after_rex && f->has_rex) || prefixes_clash(f)) return false;
  if (after_rex) read_rex(f, padded[f->prefix_count]);
  f->opcode = padded[at++];
  f->tail_size = (uint8_t)(size - at);
  memcpy(f->tail, padded + at, f->tail_size);
  f->reg |= f->tail[0] >> 3 & 7;
  f->rm |= (opcode_holds_register(f) ? f->opcode : f->tail[has_sib(f)]) & 7;
  if (has_sib(f)) f->index |= f->tail[1] >> 3 & 7;
  if (has_vector_index(f)) f->index &= 15;
  return true;
}

/* Without its fifth bit, r20 would be no index, and XCHG with r16 a NOP. */
static uint32_t stand_in(uint32_t number) {
  return number >= TE_REGISTER_COUNT ? number | 8 : number;
}

static uint8_t *write_escape(const te_fields *f, uint8_t *at) {
  const uint32_t rm = opcode_holds_register(f) ? stand_in(f->rm) : f->rm;
  const uint32_t index = has_sib(f) ? stand_in(f->index) : f->index;
  const uint32_t rxb = bit(f->reg, 3, 2) | bit(index, 3, 1) | bit(rm, 3, 0);
  const uint32_t middle = (uint32_t)f->w << 7 | (~f->vvvv & 15U) << 3 | f->pp;
  if (f->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
    *at++ = TE_EVEX;
    *at++ = (uint8_t)(~rxb << 5 | bit(~f->reg, 4, 4) | f->map);
    *at++ = (uint8_t)(middle | 4);
    *at++ = (uint8_t)(f->controls | f->length << 5 | bit(~f->vvvv, 4, 3));
  } else if (f->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) {
    *at++ = TE_VEX_3;
    *at++ = (uint8_t)(~rxb << 5 | f->map);
    *at++ = (uint8_t)(middle | bit(f->length, 0, 2));
  } else {
    if (f->has_rex) *at++ = (uint8_t)(REX | bit(f->w, 0, 3) | rxb);
    if (f->map) *at++ = TE_ESCAPE;
    if (f->map >= 2) *at++ = f->map == 2 ? 0x38 : 0x3A;
  }
  return at;
}

static void set_bits(uint8_t *byte, uint32_t shift, uint32_t number) {
  *byte = (uint8_t)((*byte & ~(7U << shift)) | (number & 7) << shift);
}

/* Where there is no ModRM byte, this puts back the bits that te_read_fields took for one. */
uint32_t te_write_fields(const te_fields *f, uint8_t bytes[TE_FIELDS_MAX_BYTES]) {
  memcpy(bytes, f->prefixes, f->prefix_count);
  uint8_t *opcode = write_escape(f, bytes + f->prefix_count), *tail = opcode + 1;
  *opcode = f->opcode;
  memcpy(tail, f->tail, sizeof f->tail);
  set_bits(tail, 3, f->reg);
  set_bits(opcode_holds_register(f) ? opcode : tail + has_sib(f), 0, f->rm);
  if (has_sib(f)) set_bits(tail + 1, 3, f->index);
  return (uint32_t)(tail - bytes) + f->tail_size;
}

uint8_t *te_field_of(te_fields *f, ZydisOperandEncoding encoding) {
  if (encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG) return &f->reg;
  if (encoding == ZYDIS_OPERAND_ENCODING_NDSNDD) return &f->vvvv;
  return encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM || encoding == ZYDIS_OPERAND_ENCODING_OPCODE ? &f->rm
                                                                                                  : NULL;
}

uint32_t te_rm_size(const te_fields *f) {
  const uint32_t mod = f->tail[0] >> 6;
  const bool baseless = mod == 0 && (f->tail[has_sib(f)] & 7) == NO_BASE;
  return 1U + has_sib(f) + (mod == 1 ? 1 : mod == 2 || baseless ? 4 : 0);
}

static void replace_rm(te_fields *f, const uint8_t *bytes, uint32_t size, uint8_t rm, uint8_t index) {
  const uint32_t old_size = te_rm_size(f), immediate = f->tail_size - old_size;
  memmove(f->tail + size, f->tail + old_size, immediate);
  memcpy(f->tail, bytes, size);
  f->tail_size = (uint8_t)(size + immediate);
  f->rm = rm;
  f->index = index;
}

void te_set_rm_register(te_fields *f, uint8_t number) {
  replace_rm(f, (const uint8_t[]){0xC0}, 1, number, 0);
}

void te_set_rm_base(te_fields *f, uint8_t number) {
  replace_rm(f, (const uint8_t[]){0}, 1, number, 0);
}

static void keep_prefixes(te_fields *f, bool of_address) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < f->prefix_count; i++) {
    const uint8_t prefix = f->prefixes[i];
    if (of_address ? prefix == 0x64 || prefix == GS_PREFIX || prefix == 0x67
                   : prefix == 0x66 || prefix >= 0xF0)
      f->prefixes[kept++] = prefix;
  }
  f->prefix_count = (uint8_t)kept;
}

void te_set_rm_at_gs(te_fields *f, uint32_t offset) {
  uint8_t absolute[6] = {HAS_SIB};
  memcpy(absolute + 2, &offset, sizeof offset);
  replace_rm(f, absolute, sizeof absolute, NO_BASE, TE_RSP);
  keep_prefixes(f, false);
  f->prefixes[f->prefix_count++] = GS_PREFIX;
}

void te_keep_address_prefixes(te_fields *f) {
  keep_prefixes(f, true);
}
