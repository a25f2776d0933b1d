/* SHA-512, SM3 and SM4 by their instructions, against the examples in their standards. */
#include "../../programs/cases.h"
#include <immintrin.h>

typedef unsigned _BitInt(256) huge;

/* The first 64 bits of the fraction of a square or cube root of the prime with that index. */
static uint64_t root_of_prime(int index, int degree) {
  uint64_t prime = 1;
  for (int found = -1; found < index;) {
    uint64_t factor = 2;
    for (prime++; prime % factor;) factor++;
    found += factor == prime;
  }
  huge root = 0;
  for (int bit = 68; bit >= 0; bit--) {
    const huge next = root | (huge)1 << bit;
    if (next * next * (degree == 3 ? next : 1) <= (huge)prime << 64 * degree) root = next;
  }
  return (uint64_t)root;
}

static void sha512(void) {
  uint64_t w[80] = {0x6162638000000000, [15] = 24}, h[8];
  for (int i = 0; i < 8; i++) h[i] = root_of_prime(i, 2);
  for (int i = 16; i < 80; i += 4) {
    const __m256i part = _mm256_sha512msg1_epi64(_mm256_loadu_epi64(w + i - 16), _mm_loadu_epi64(w + i - 12));
    const __m256i older = _mm256_setr_epi64x(w[i - 7], w[i - 6], w[i - 5], w[i - 4]);
    _mm256_storeu_epi64(
        w + i, _mm256_sha512msg2_epi64(_mm256_add_epi64(part, older), _mm256_loadu_epi64(w + i - 4)));
  }
  __m256i newer = _mm256_set_epi64x(h[0], h[1], h[4], h[5]),
          older = _mm256_set_epi64x(h[2], h[3], h[6], h[7]);
  for (int i = 0; i < 80; i += 2) {
    const __m256i next = _mm256_sha512rnds2_epi64(
        older, newer, _mm_set_epi64x(w[i + 1] + root_of_prime(i + 1, 3), w[i] + root_of_prime(i, 3)));
    older = newer;
    newer = next;
  }
  CHECK(newer[3] + h[0] == 0xDDAF35A193617ABA && older[2] + h[3] == 0x0A9EEEE64B55D39A);
}

#define AT(words) _mm_loadu_epi32(words)
#define ROUNDS(i)                                                                                            \
  {                                                                                                          \
    const __m128i next =                                                                                     \
        _mm_sm3rnds2_epi32(older, newer, _mm_setr_epi32(w[i], w[(i) + 1], w[(i) + 4], w[(i) + 5]), i);       \
    older = newer;                                                                                           \
    newer = next;                                                                                            \
  }
#define EIGHT(i) ROUNDS(i) ROUNDS((i) + 2) ROUNDS((i) + 4) ROUNDS((i) + 6)

static void sm3(void) {
  uint32_t w[68] = {0x61626380, [15] = 24};
  for (int i = 16; i < 68; i += 4)
    _mm_storeu_epi32(w + i, _mm_sm3msg2_epi32(_mm_sm3msg1_epi32(AT(w + i - 9), AT(w + i - 3), AT(w + i - 16)),
                                              AT(w + i - 13), AT(w + i - 6)));
  __m128i newer = _mm_set_epi32(0x7380166F, 0x4914B2B9, 0xA96F30BC, 0x163138AA),
          older =
              _mm_set_epi32(__builtin_rotateright32(0x172442D7, 9), __builtin_rotateright32(0xDA8A0600, 9),
                            __builtin_rotateright32(0xE38DEE4D, 19), __builtin_rotateright32(0xB0FB0E4E, 19));
  EIGHT(0);
  EIGHT(8);
  EIGHT(16);
  EIGHT(24);
  EIGHT(32);
  EIGHT(40);
  EIGHT(48);
  EIGHT(56);
  CHECK((_mm_extract_epi32(newer, 3) ^ 0x7380166F) == 0x66C7F0F4 &&
        (_mm_extract_epi32(newer, 0) ^ 0x163138AA) == 0x5CF2F7A2);
}

/* The keys come from the VEX form, and all four blocks go through the EVEX one. */
static void sm4(void) {
  const __m128i text = _mm_setr_epi32(0x01234567, 0x89ABCDEF, 0xFEDCBA98, 0x76543210);
  __m128i keys = text ^ _mm_setr_epi32(0xA3B1BAC6, 0x56AA3350, 0x677D9197, 0xB27022DC);
  __m512i blocks = _mm512_broadcast_i32x4(text);
  for (uint32_t i = 0; i < 32; i += 4) {
    uint32_t constants[4] = {0};
    for (uint32_t j = 0; j < 16; j++) constants[j / 4] = constants[j / 4] << 8 | (uint8_t)((4 * i + j) * 7);
    keys = _mm_sm4key4_epi32(keys, AT(constants));
    blocks = _mm512_sm4rnds4_epi32(blocks, _mm512_broadcast_i32x4(keys));
  }
  CHECK(!_mm512_cmpneq_epi32_mask(blocks, _mm512_set4_epi32(0x681EDF34, 0xD206965E, 0x86B3E94F, 0x536E4246)));
}

MAIN(CASE(sha512), CASE(sm3), CASE(sm4))
