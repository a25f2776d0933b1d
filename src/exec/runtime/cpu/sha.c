/* The SHA extensions, by Intel's instruction set reference and FIPS 180-4. SHA-1 keeps its first word in the
 * highest lane. */
#include "exec/runtime/cpu/sha.h"

static uint32_t right(uint32_t x, uint32_t count) {
  return x >> count | x << (32 - count);
}

static uint32_t left(uint32_t x, uint32_t count) {
  return right(x, 32 - count);
}

static uint32_t choose(uint32_t x, uint32_t y, uint32_t z) {
  return (x & y) | (~x & z);
}

static uint32_t majority(uint32_t x, uint32_t y, uint32_t z) {
  return (x & y) | (x & z) | (y & z);
}

static uint32_t sigma0(uint32_t x) {
  return right(x, 7) ^ right(x, 18) ^ x >> 3;
}

static uint32_t sigma1(uint32_t x) {
  return right(x, 17) ^ right(x, 19) ^ x >> 10;
}

/* `state` is D, C, B and A. The first word has E added to it already. */
static void four_rounds_of_sha1(uint32_t state[4], const uint32_t words[4], uint32_t stage) {
  static const uint32_t constants[] = {0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6};
  uint32_t e = 0;
  for (uint32_t i = 4; i-- > 0;) {
    const uint32_t a = state[3], b = state[2], c = state[1], d = state[0];
    const uint32_t mixed = stage == 0 ? choose(b, c, d) : stage == 2 ? majority(b, c, d) : b ^ c ^ d;
    state[3] = mixed + left(a, 5) + words[i] + e + constants[stage];
    state[2] = a;
    state[1] = left(b, 30);
    state[0] = c;
    e = d;
  }
}

/* `older` is H, G, D and C, and `newer` is F, E, B and A. The new F, E, B and A replace the first. */
static void two_rounds_of_sha256(uint32_t older[4], const uint32_t newer[4], const uint32_t words[2]) {
  uint32_t a[6] = {older[2], older[3], newer[2], newer[3]}, e[6] = {older[0], older[1], newer[0], newer[1]};
  for (uint32_t i = 0; i < 2; i++) {
    const uint32_t x = a[i + 3], y = e[i + 3];
    const uint32_t sum =
        e[i] + (right(y, 6) ^ right(y, 11) ^ right(y, 25)) + choose(y, e[i + 2], e[i + 1]) + words[i];
    e[i + 4] = sum + a[i];
    a[i + 4] = sum + (right(x, 2) ^ right(x, 13) ^ right(x, 22)) + majority(x, a[i + 2], a[i + 1]);
  }
  for (uint32_t i = 0; i < 2; i++) {
    older[i] = e[i + 4];
    older[i + 2] = a[i + 4];
  }
}

void te_sha_step(ZydisMnemonic mnemonic, te_sha_operands *operands) {
  uint32_t *x = operands->first;
  const uint32_t *y = operands->second;
  if (mnemonic == ZYDIS_MNEMONIC_SHA1RNDS4) {
    four_rounds_of_sha1(x, y, operands->immediate & 3);
  } else if (mnemonic == ZYDIS_MNEMONIC_SHA1NEXTE) {
    for (uint32_t i = 0; i < 4; i++) x[i] = y[i] + (i == 3 ? left(x[3], 30) : 0);
  } else if (mnemonic == ZYDIS_MNEMONIC_SHA1MSG1) {
    for (uint32_t i = 4; i-- > 0;) x[i] ^= i >= 2 ? x[i - 2] : y[i + 2];
  } else if (mnemonic == ZYDIS_MNEMONIC_SHA1MSG2) {
    for (uint32_t i = 4; i-- > 0;) x[i] = left(x[i] ^ (i ? y[i - 1] : x[3]), 1);
  } else if (mnemonic == ZYDIS_MNEMONIC_SHA256RNDS2) {
    two_rounds_of_sha256(x, y, operands->xmm0);
  } else if (mnemonic == ZYDIS_MNEMONIC_SHA256MSG1) {
    for (uint32_t i = 0; i < 4; i++) x[i] += sigma0(i < 3 ? x[i + 1] : y[0]);
  } else if (mnemonic == ZYDIS_MNEMONIC_SHA256MSG2) {
    for (uint32_t i = 0; i < 4; i++) x[i] += sigma1(i < 2 ? y[i + 2] : x[i - 2]);
  }
}
