/* Encodes prefixes, VEX, ModRM and SIB for the companion's host instructions. */
#include "exec/avx512/assembler.h"
#include <string.h>

enum { FS_PREFIX = 0x64, GS_PREFIX = 0x65, ADDRESS_SIZE_PREFIX = 0x67 };

uint32_t te_vpbroadcast(uint32_t element) {
  static const uint8_t bytes[] = {[1] = 0x78, [2] = 0x79, [4] = 0x58, [8] = 0x59};
  return TE_VEX(1, 2, 0, bytes[element]);
}

uint32_t te_vpcmpeq(uint32_t element) {
  return element == 8 ? TE_VEX(1, 2, 0, 0x29) : TE_VEX(1, 1, 0, 0x74 + element / 2);
}

uint32_t te_vpcmpgt(uint32_t element) {
  return element == 8 ? TE_VEX(1, 2, 0, 0x37) : TE_VEX(1, 1, 0, 0x64 + element / 2);
}

void te_put_bytes(te_avx512_emitter *emitter, const void *bytes, size_t count) {
  memcpy(emitter->at, bytes, count);
  emitter->at += count;
}

static void put_byte(te_avx512_emitter *emitter, uint32_t value) {
  *emitter->at++ = (uint8_t)value;
}

static void put_dword(te_avx512_emitter *emitter, int64_t value) {
  const uint32_t low = (uint32_t)value;
  te_put_bytes(emitter, &low, sizeof low);
}

static void put_prefixes(te_avx512_emitter *emitter, te_rm rm) {
  if (rm.kind == TE_RM_STATE) put_byte(emitter, GS_PREFIX);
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
  if (rm.kind == TE_RM_STATE) return r;
  return r | high_bit(rm.address->index) << 1 | high_bit(rm.address->base);
}

static void put_address(te_avx512_emitter *emitter, uint32_t reg, const te_vector_address *address,
                        int64_t offset, uint32_t bytes_after) {
  const int64_t displacement = address->displacement + offset;
  if (address->relative) {
    put_byte(emitter, reg << 3 | 5);
    put_dword(emitter, displacement - (int64_t)(te_run_address(emitter) + 4 + bytes_after));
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
    put_dword(emitter, displacement);
}

static void put_modrm(te_avx512_emitter *emitter, uint32_t reg, te_rm rm, uint32_t bytes_after) {
  const te_vector_address state = {
      .displacement = emitter->offset, .base = TE_X86_NO_REGISTER, .index = TE_X86_NO_REGISTER};
  if (rm.kind == TE_RM_REGISTER)
    put_byte(emitter, 0xC0 | (reg & 7) << 3 | (rm.offset & 7));
  else
    put_address(emitter, reg & 7, rm.kind == TE_RM_STATE ? &state : rm.address, rm.offset, bytes_after);
}

static void put_vex(te_avx512_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg, uint32_t vvvv,
                    te_rm rm, uint32_t bytes_after) {
  const uint32_t prefix = opcode >> 8 & 3, map = opcode >> 10 & 7, w = opcode >> 13;
  put_prefixes(emitter, rm);
  put_byte(emitter, 0xC4);
  put_byte(emitter, ~extension_bits(reg, rm) << 5 | map);
  put_byte(emitter, w << 7 | (~vvvv & 15) << 3 | (uint32_t)(width == 32) << 2 | prefix);
  put_byte(emitter, opcode);
  put_modrm(emitter, reg, rm, bytes_after);
}

void te_vex(te_avx512_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg, uint32_t vvvv,
            te_rm rm) {
  put_vex(emitter, opcode, width, reg, vvvv, rm, 0);
}

void te_vex_immediate(te_avx512_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg,
                      uint32_t vvvv, te_rm rm, uint32_t immediate) {
  put_vex(emitter, opcode, width, reg, vvvv, rm, 1);
  put_byte(emitter, immediate);
}

static void put_wide(te_avx512_emitter *emitter, uint32_t opcode, uint32_t reg, te_rm rm,
                     uint32_t bytes_after) {
  put_prefixes(emitter, rm);
  put_byte(emitter, 0x48 | extension_bits(reg, rm));
  put_byte(emitter, opcode);
  put_modrm(emitter, reg, rm, bytes_after);
}

void te_general(te_avx512_emitter *emitter, te_general_opcode opcode, uint32_t reg, te_rm rm) {
  put_wide(emitter, opcode, reg, rm, 0);
}

void te_store_zero_qword(te_avx512_emitter *emitter, te_rm rm) {
  put_wide(emitter, 0xC7, 0, rm, 4);
  put_dword(emitter, 0);
}

void te_load_immediate(te_avx512_emitter *emitter, uint32_t reg, uint64_t value) {
  put_byte(emitter, 0x48 | high_bit(reg));
  put_byte(emitter, 0xB8 | (reg & 7));
  te_put_bytes(emitter, &value, sizeof value);
}

uint8_t *te_jump_forward(te_avx512_emitter *emitter) {
  TE_PUT(emitter, 0xE9, 0, 0, 0, 0);
  return emitter->at;
}

void te_land(te_avx512_emitter *emitter, uint8_t *jump) {
  const int32_t distance = (int32_t)(emitter->at - jump);
  memcpy(jump - sizeof distance, &distance, sizeof distance);
}
