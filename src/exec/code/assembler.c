/* Encodes the prefixes, VEX, ModRM and SIB of host instructions. */
#include "exec/code/assembler.h"
#include <string.h>

enum { FS_PREFIX = 0x64, GS_PREFIX = 0x65, ADDRESS_SIZE_PREFIX = 0x67, INT3 = 0xCC };

void te_emit_bytes(te_emitter *emitter, const void *bytes, size_t count) {
  memcpy(emitter->at, bytes, count);
  emitter->at += count;
}

static void put_byte(te_emitter *emitter, uint32_t value) {
  *emitter->at++ = (uint8_t)value;
}

void te_emit_32(te_emitter *emitter, uint32_t value) {
  te_emit_bytes(emitter, &value, sizeof value);
}

void te_emit_64(te_emitter *emitter, uint64_t value) {
  te_emit_bytes(emitter, &value, sizeof value);
}

void te_emit_align(te_emitter *emitter, uint32_t alignment) {
  while (te_run_address(emitter) % alignment) put_byte(emitter, INT3);
}

void te_emit_address_prefixes(te_emitter *emitter, const te_code_instruction *instruction) {
  for (uint32_t i = 0; i < instruction->decoded.raw.prefix_count; i++) {
    const uint8_t prefix = instruction->decoded.raw.prefixes[i].value;
    if (prefix == FS_PREFIX || prefix == GS_PREFIX || prefix == ADDRESS_SIZE_PREFIX)
      put_byte(emitter, prefix);
  }
}

static void put_prefixes(te_emitter *emitter, te_rm rm) {
  if (rm.kind == TE_RM_GS || rm.kind == TE_RM_STATE) put_byte(emitter, GS_PREFIX);
  if (rm.kind != TE_RM_PROGRAM) return;
  if (rm.address->thread_local) put_byte(emitter, FS_PREFIX);
  if (rm.address->address32) put_byte(emitter, ADDRESS_SIZE_PREFIX);
}

static uint32_t high_bit(uint32_t number) {
  return number != TE_X86_NO_REGISTER && number >= 8;
}

/* R, X and B, in the order of both REX and VEX. */
static uint32_t extension_bits(uint32_t reg, te_rm rm) {
  const uint32_t r = high_bit(reg) << 2;
  if (rm.kind == TE_RM_REGISTER) return r | high_bit((uint32_t)rm.offset);
  if (rm.kind != TE_RM_PROGRAM) return r;
  return r | high_bit(rm.address->index) << 1 | high_bit(rm.address->base);
}

static void put_address(te_emitter *emitter, uint32_t reg, const te_operand_address *address, int64_t offset,
                        uint32_t bytes_after) {
  const int64_t displacement = address->displacement + offset;
  if (address->relative) {
    put_byte(emitter, reg << 3 | 5);
    te_emit_32(emitter, (uint32_t)((uint64_t)displacement - (te_run_address(emitter) + 4 + bytes_after)));
    return;
  }
  const bool based = address->base != TE_X86_NO_REGISTER;
  const bool small = based && displacement == (int8_t)displacement;
  const uint32_t mod = small ? 1 : based ? 2 : 0;
  const uint32_t index = address->index == TE_X86_NO_REGISTER ? 4 : address->index & 7;
  put_byte(emitter, mod << 6 | reg << 3 | 4);
  put_byte(emitter, (uint32_t)address->shift << 6 | index << 3 | (based ? address->base & 7 : 5));
  if (small)
    put_byte(emitter, (uint32_t)displacement);
  else
    te_emit_32(emitter, (uint32_t)displacement);
}

static void put_modrm(te_emitter *emitter, uint32_t reg, te_rm rm, uint32_t bytes_after) {
  const te_operand_address absolute = {.displacement = rm.kind == TE_RM_STATE ? emitter->state_offset : 0,
                                       .base = TE_X86_NO_REGISTER,
                                       .index = TE_X86_NO_REGISTER};
  if (rm.kind == TE_RM_REGISTER)
    put_byte(emitter, 0xC0 | (reg & 7) << 3 | (rm.offset & 7));
  else
    put_address(emitter, reg & 7, rm.kind == TE_RM_PROGRAM ? rm.address : &absolute, rm.offset, bytes_after);
}

static void put_vex(te_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg, uint32_t vvvv,
                    te_rm rm, uint32_t bytes_after) {
  const uint32_t prefix = opcode >> 8 & 3, map = opcode >> 10 & 7, w = opcode >> 13;
  put_prefixes(emitter, rm);
  put_byte(emitter, 0xC4);
  put_byte(emitter, ~extension_bits(reg, rm) << 5 | map);
  put_byte(emitter, w << 7 | (~vvvv & 15) << 3 | (uint32_t)(width == 32) << 2 | prefix);
  put_byte(emitter, opcode);
  put_modrm(emitter, reg, rm, bytes_after);
}

void te_vex(te_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg, uint32_t vvvv, te_rm rm) {
  put_vex(emitter, opcode, width, reg, vvvv, rm, 0);
}

void te_vex_immediate(te_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg, uint32_t vvvv,
                      te_rm rm, uint32_t immediate) {
  put_vex(emitter, opcode, width, reg, vvvv, rm, 1);
  put_byte(emitter, immediate);
}

void te_general(te_emitter *emitter, te_general_opcode opcode, uint32_t reg, te_rm rm) {
  put_prefixes(emitter, rm);
  put_byte(emitter, 0x48 | extension_bits(reg, rm));
  put_byte(emitter, opcode);
  put_modrm(emitter, reg, rm, 0);
}

void te_store_immediate(te_emitter *emitter, te_rm place, uint32_t bytes, uint32_t value) {
  put_prefixes(emitter, place);
  if (bytes == 8) put_byte(emitter, 0x48);
  put_byte(emitter, 0xC7);
  put_modrm(emitter, 0, place, sizeof value);
  te_emit_32(emitter, value);
}

void te_load_immediate(te_emitter *emitter, uint32_t reg, uint64_t value) {
  put_byte(emitter, 0x48 | high_bit(reg));
  put_byte(emitter, 0xB8 | (reg & 7));
  te_emit_64(emitter, value);
}

uint8_t *te_jump_forward(te_emitter *emitter) {
  TE_EMIT(emitter, 0xE9, 0, 0, 0, 0);
  return emitter->at;
}

void te_land(te_emitter *emitter, uint8_t *after_jump) {
  te_set_displacement(after_jump - sizeof(int32_t), te_run_address(emitter));
}

void te_set_displacement(uint8_t *displacement, uint64_t target) {
  const uint32_t value = (uint32_t)(target - (uintptr_t)(displacement + sizeof value));
  __asm__ volatile("movl %1, (%0)" : : "r"(displacement), "r"(value) : "memory");
}
