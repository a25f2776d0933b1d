/* The multiplies as a user would write them in C, for the compiler to vectorize. */
#include "bench/plain.h"
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

static float as_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Finite values only. */
INLINE float widen(tileemu_type type, uint32_t dword, uint32_t lane) {
  if (type == TILEEMU_BF16) return as_float(dword >> 16 * lane << 16);
  const uint32_t top = type == TILEEMU_F16 ? dword >> 16 * lane << 16 : dword >> 8 * lane << 24;
  const uint32_t sign = top & 0x80000000;
  return type == TILEEMU_E4M3 ? as_float(sign | (top ^ sign) >> 4) * 0x1p120F
                              : as_float(sign | (top ^ sign) >> 3) * 0x1p112F;
}

INLINE void floats(te_tile *c, const te_tile *a, const te_tile *b, tileemu_type a_type, tileemu_type b_type,
                   te_amx_math math) {
  const uint32_t lanes = math == TE_MATH_FP8 ? 4 : 2;
  float wide_b[TE_TILE_ROWS][4][TE_ROW_DWORDS];
  for (uint32_t k = 0; k < TE_TILE_ROWS; k++)
    for (uint32_t lane = 0; lane < lanes; lane++)
      for (uint32_t n = 0; n < TE_ROW_DWORDS; n++)
        wide_b[k][lane][n] = widen(b_type, b->rows[k].dwords[n], lane);
  for (uint32_t m = 0; m < TE_TILE_ROWS; m++) {
    float sums[TE_ROW_DWORDS];
    memcpy(sums, &c->rows[m], sizeof sums);
    for (uint32_t k = 0; k < TE_ROW_DWORDS; k++)
      for (uint32_t lane = 0; lane < lanes; lane++) {
        float factor =
            widen(a_type, a->rows[m].dwords[k], math == TE_MATH_COMPLEX_IMAGINARY ? 1 - lane : lane);
        if (math == TE_MATH_COMPLEX_REAL && lane) factor = -factor;
        for (uint32_t n = 0; n < TE_ROW_DWORDS; n++) sums[n] += factor * wide_b[k][lane][n];
      }
    memcpy(&c->rows[m], sums, sizeof sums);
  }
}

INLINE int32_t extend(tileemu_type type, uint32_t dword, uint32_t lane) {
  return type == TILEEMU_S8 ? (int32_t)(dword << (24 - 8 * lane)) >> 24 : (int32_t)(dword >> 8 * lane & 0xFF);
}

INLINE void integers(te_tile *restrict c, const te_tile *a, const te_tile *b, tileemu_type a_type,
                     tileemu_type b_type) {
  for (uint32_t m = 0; m < TE_TILE_ROWS; m++)
    for (uint32_t k = 0; k < TE_ROW_DWORDS; k++)
      for (uint32_t n = 0; n < TE_ROW_DWORDS; n++)
        for (uint32_t lane = 0; lane < 4; lane++)
          c->rows[m].dwords[n] += (uint32_t)(extend(a_type, a->rows[m].dwords[k], lane) *
                                             extend(b_type, b->rows[k].dwords[n], lane));
}

#define PLAIN(mnemonic, kernel, ...)                                                                         \
  void plain_##mnemonic(te_tile *c, const te_tile *a, const te_tile *b) {                                    \
    kernel(c, a, b, __VA_ARGS__);                                                                            \
  }

PLAIN(tdpbssd, integers, TILEEMU_S8, TILEEMU_S8)
PLAIN(tdpbsud, integers, TILEEMU_S8, TILEEMU_U8)
PLAIN(tdpbusd, integers, TILEEMU_U8, TILEEMU_S8)
PLAIN(tdpbuud, integers, TILEEMU_U8, TILEEMU_U8)
PLAIN(tdpbf16ps, floats, TILEEMU_BF16, TILEEMU_BF16, TE_MATH_PAIRS)
PLAIN(tdpfp16ps, floats, TILEEMU_F16, TILEEMU_F16, TE_MATH_PAIRS)
PLAIN(tcmmimfp16ps, floats, TILEEMU_F16, TILEEMU_F16, TE_MATH_COMPLEX_IMAGINARY)
PLAIN(tcmmrlfp16ps, floats, TILEEMU_F16, TILEEMU_F16, TE_MATH_COMPLEX_REAL)
PLAIN(tdpbf8ps, floats, TILEEMU_E5M2, TILEEMU_E5M2, TE_MATH_FP8)
PLAIN(tdpbhf8ps, floats, TILEEMU_E5M2, TILEEMU_E4M3, TE_MATH_FP8)
PLAIN(tdphbf8ps, floats, TILEEMU_E4M3, TILEEMU_E5M2, TE_MATH_FP8)
PLAIN(tdphf8ps, floats, TILEEMU_E4M3, TILEEMU_E4M3, TE_MATH_FP8)
