/* The helpers for SHA512, SM3 and SM4, by Intel's reference of instruction set extensions. A hash keeps its
 * words F, E, B and A in one register and H, G, D and C in another, lowest lane first. */
#include "exec/avx512/helpers/helpers.h"

static uint64_t right(uint64_t x, uint32_t count) {
  return x >> count | x << (64 - count);
}

static uint32_t left(uint32_t x, uint32_t count) {
  return x << count % 32 | x >> -count % 32;
}

static uint64_t choose(uint64_t x, uint64_t y, uint64_t z) {
  return (x & y) | (~x & z);
}

static uint64_t majority(uint64_t x, uint64_t y, uint64_t z) {
  return choose(x ^ y, z, x);
}

void te_helper_sha512_rounds(te_vector_call *call) {
  const uint64_t *older = call->old->u64, *newer = call->first->u64;
  uint64_t a[6] = {older[2], older[3], newer[2], newer[3]}, e[6] = {older[0], older[1], newer[0], newer[1]};
  for (uint32_t i = 0; i < 2; i++) {
    const uint64_t x = a[i + 3], y = e[i + 3];
    const uint64_t sum = e[i] + (right(y, 14) ^ right(y, 18) ^ right(y, 41)) + choose(y, e[i + 2], e[i + 1]) +
                         call->last->u64[i];
    call->result.u64[i] = e[i + 4] = sum + a[i];
    call->result.u64[i + 2] = a[i + 4] =
        sum + (right(x, 28) ^ right(x, 34) ^ right(x, 39)) + majority(x, a[i + 2], a[i + 1]);
  }
}

/* The variant is whether it is the second step. */
void te_helper_sha512_schedule(te_vector_call *call) {
  for (uint32_t i = 0; i < 4; i++) {
    const uint64_t x = i < 3 ? call->old->u64[i + 1] : call->last->u64[0];
    const uint64_t y = i < 2 ? call->last->u64[i + 2] : call->result.u64[i - 2];
    call->result.u64[i] = call->old->u64[i] + (call->op->row.variant ? right(y, 19) ^ right(y, 61) ^ y >> 6
                                                                     : right(x, 1) ^ right(x, 8) ^ x >> 7);
  }
}

/* The older words come without the rotation that a round gives them on their way down. */
void te_helper_sm3_rounds(te_vector_call *call) {
  const uint32_t *older = call->old->u32, *newer = call->first->u32, *words = call->last->u32;
  uint32_t a[6] = {older[2], older[3], newer[2], newer[3]}, e[6] = {older[0], older[1], newer[0], newer[1]};
  for (uint32_t i = 0; i < 2; i++) {
    const uint32_t round = (call->op->immediate & 0x3EU) + i;
    const uint32_t x = a[i + 3], b = a[i + 2], c = left(a[i + 1], 9), y = e[i + 3], f = e[i + 2],
                   g = left(e[i + 1], 19);
    const uint32_t mixed = left(left(x, 12) + y + left(round < 16 ? 0x79CC4519 : 0x7A879D8A, round), 7);
    const uint32_t sum =
        (round < 16 ? y ^ f ^ g : (uint32_t)choose(y, f, g)) + left(e[i], 19) + mixed + words[i];
    call->result.u32[i] = e[i + 4] = sum ^ left(sum, 9) ^ left(sum, 17);
    call->result.u32[i + 2] = a[i + 4] = (round < 16 ? x ^ b ^ c : (uint32_t)majority(x, b, c)) +
                                         left(a[i], 9) + (mixed ^ left(x, 12)) + (words[i] ^ words[i + 2]);
  }
}

static uint32_t sm3_permute(uint32_t x) {
  return x ^ left(x, 15) ^ left(x, 23);
}

/* The variant is whether it is the second step, which gives the last word what the first step could not. */
void te_helper_sm3_schedule(te_vector_call *call) {
  uint32_t *out = call->result.u32;
  for (uint32_t i = 0; i < 4; i++) {
    const uint32_t both = call->old->u32[i] ^ call->last->u32[i], x = call->first->u32[i];
    if (call->op->row.variant)
      out[i] = both ^ left(x, 7) ^ (i == 3 ? sm3_permute(left(out[0], 15)) : 0);
    else
      out[i] = sm3_permute(both ^ (i == 3 ? 0 : left(x, 15)));
  }
}

static uint32_t sm4_substitute(uint32_t word) {
  static const uint8_t box[256] = {
      0xD6, 0x90, 0xE9, 0xFE, 0xCC, 0xE1, 0x3D, 0xB7, 0x16, 0xB6, 0x14, 0xC2, 0x28, 0xFB, 0x2C, 0x05,
      0x2B, 0x67, 0x9A, 0x76, 0x2A, 0xBE, 0x04, 0xC3, 0xAA, 0x44, 0x13, 0x26, 0x49, 0x86, 0x06, 0x99,
      0x9C, 0x42, 0x50, 0xF4, 0x91, 0xEF, 0x98, 0x7A, 0x33, 0x54, 0x0B, 0x43, 0xED, 0xCF, 0xAC, 0x62,
      0xE4, 0xB3, 0x1C, 0xA9, 0xC9, 0x08, 0xE8, 0x95, 0x80, 0xDF, 0x94, 0xFA, 0x75, 0x8F, 0x3F, 0xA6,
      0x47, 0x07, 0xA7, 0xFC, 0xF3, 0x73, 0x17, 0xBA, 0x83, 0x59, 0x3C, 0x19, 0xE6, 0x85, 0x4F, 0xA8,
      0x68, 0x6B, 0x81, 0xB2, 0x71, 0x64, 0xDA, 0x8B, 0xF8, 0xEB, 0x0F, 0x4B, 0x70, 0x56, 0x9D, 0x35,
      0x1E, 0x24, 0x0E, 0x5E, 0x63, 0x58, 0xD1, 0xA2, 0x25, 0x22, 0x7C, 0x3B, 0x01, 0x21, 0x78, 0x87,
      0xD4, 0x00, 0x46, 0x57, 0x9F, 0xD3, 0x27, 0x52, 0x4C, 0x36, 0x02, 0xE7, 0xA0, 0xC4, 0xC8, 0x9E,
      0xEA, 0xBF, 0x8A, 0xD2, 0x40, 0xC7, 0x38, 0xB5, 0xA3, 0xF7, 0xF2, 0xCE, 0xF9, 0x61, 0x15, 0xA1,
      0xE0, 0xAE, 0x5D, 0xA4, 0x9B, 0x34, 0x1A, 0x55, 0xAD, 0x93, 0x32, 0x30, 0xF5, 0x8C, 0xB1, 0xE3,
      0x1D, 0xF6, 0xE2, 0x2E, 0x82, 0x66, 0xCA, 0x60, 0xC0, 0x29, 0x23, 0xAB, 0x0D, 0x53, 0x4E, 0x6F,
      0xD5, 0xDB, 0x37, 0x45, 0xDE, 0xFD, 0x8E, 0x2F, 0x03, 0xFF, 0x6A, 0x72, 0x6D, 0x6C, 0x5B, 0x51,
      0x8D, 0x1B, 0xAF, 0x92, 0xBB, 0xDD, 0xBC, 0x7F, 0x11, 0xD9, 0x5C, 0x41, 0x1F, 0x10, 0x5A, 0xD8,
      0x0A, 0xC1, 0x31, 0x88, 0xA5, 0xCD, 0x7B, 0xBD, 0x2D, 0x74, 0xD0, 0x12, 0xB8, 0xE5, 0xB4, 0xB0,
      0x89, 0x69, 0x97, 0x4A, 0x0C, 0x96, 0x77, 0x7E, 0x65, 0xB9, 0xF1, 0x09, 0xC5, 0x6E, 0xC6, 0x84,
      0x18, 0xF0, 0x7D, 0xEC, 0x3A, 0xDC, 0x4D, 0x20, 0x79, 0xEE, 0x5F, 0x3E, 0xD7, 0xCB, 0x39, 0x48};
  uint32_t result = 0;
  for (uint32_t shift = 0; shift < 32; shift += 8) result |= (uint32_t)box[word >> shift & 0xFF] << shift;
  return result;
}

/* Four rounds in each 128 bits. The variant is whether they make keys. */
void te_helper_sm4_rounds(te_vector_call *call) {
  for (uint32_t start = 0; start < call->op->lanes; start += 4) {
    uint32_t x[8];
    __builtin_memcpy(x, call->first->u32 + start, 4 * sizeof *x);
    for (uint32_t i = 0; i < 4; i++) {
      const uint32_t t = sm4_substitute(x[i + 1] ^ x[i + 2] ^ x[i + 3] ^ call->last->u32[start + i]);
      call->result.u32[start + i] = x[i + 4] =
          x[i] ^ t ^
          (call->op->row.variant ? left(t, 13) ^ left(t, 23)
                                 : left(t, 2) ^ left(t, 10) ^ left(t, 18) ^ left(t, 24));
    }
  }
}
