/* The models that SIMDe supplies, in its portable C. What stays within 128 bits is applied to each quarter.
 */
#define SIMDE_NO_NATIVE
#define SIMDE_NO_VECTOR
#define SIMDE_NO_INLINE
#define SIMDE_NO_CHECK_IMMEDIATE_CONSTANT
#include "exec/avx512/model.h"
#include <fenv.h>
#include <simde/hedley.h>
/* Without this SIMDe reaches for vector builtins, which take only constants for immediates. */
#undef HEDLEY_HAS_BUILTIN
#define HEDLEY_HAS_BUILTIN(builtin) 0
#include <simde/x86/avx2.h>
#include <simde/x86/avx512/dbsad.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/multishift.h>
#include <simde/x86/clmul.h>
#include <simde/x86/gfni.h>
#include <string.h>

/* X(pattern, element, traits, the value of a quarter from a, b, old and immediate). */
/* clang-format off */
#define TWO(name, element, function) X(name, element, 0, simde_mm_##function(a, b))
#define SINGLES(value) simde_mm_castsi128_ps(value)
#define DOUBLES(value) simde_mm_castsi128_pd(value)
#define MODELS \
  TWO(vpaddb, 1, add_epi8) TWO(vpaddw, 2, add_epi16) TWO(vpaddd, 4, add_epi32) TWO(vpaddq, 8, add_epi64) \
  TWO(vpsubb, 1, sub_epi8) TWO(vpsubw, 2, sub_epi16) TWO(vpsubd, 4, sub_epi32) TWO(vpsubq, 8, sub_epi64) \
  TWO(vpaddsb, 1, adds_epi8) TWO(vpaddsw, 2, adds_epi16) TWO(vpaddusb, 1, adds_epu8) TWO(vpaddusw, 2, adds_epu16) \
  TWO(vpsubsb, 1, subs_epi8) TWO(vpsubsw, 2, subs_epi16) TWO(vpsubusb, 1, subs_epu8) TWO(vpsubusw, 2, subs_epu16) \
  TWO(vpavgb, 1, avg_epu8) TWO(vpavgw, 2, avg_epu16) \
  TWO(vpminsb, 1, min_epi8) TWO(vpminsw, 2, min_epi16) TWO(vpminsd, 4, min_epi32) \
  TWO(vpminub, 1, min_epu8) TWO(vpminuw, 2, min_epu16) TWO(vpminud, 4, min_epu32) \
  TWO(vpmaxsb, 1, max_epi8) TWO(vpmaxsw, 2, max_epi16) TWO(vpmaxsd, 4, max_epi32) \
  TWO(vpmaxub, 1, max_epu8) TWO(vpmaxuw, 2, max_epu16) TWO(vpmaxud, 4, max_epu32) \
  TWO(vpmullw, 2, mullo_epi16) TWO(vpmulld, 4, mullo_epi32) TWO(vpmulhw, 2, mulhi_epi16) \
  TWO(vpmulhuw, 2, mulhi_epu16) TWO(vpmulhrsw, 2, mulhrs_epi16) TWO(vpmuldq, 8, mul_epi32) TWO(vpmuludq, 8, mul_epu32) \
  TWO(vpmaddubsw, 2, maddubs_epi16) TWO(vpmaddwd, 4, madd_epi16) TWO(vpsadbw, 8, sad_epu8) \
  TWO(vpandd, 4, and_si128) TWO(vpandq, 8, and_si128) TWO(vandps, 4, and_si128) TWO(vandpd, 8, and_si128) \
  TWO(vpandnd, 4, andnot_si128) TWO(vpandnq, 8, andnot_si128) TWO(vandnps, 4, andnot_si128) TWO(vandnpd, 8, andnot_si128) \
  TWO(vpord, 4, or_si128) TWO(vporq, 8, or_si128) TWO(vorps, 4, or_si128) TWO(vorpd, 8, or_si128) \
  TWO(vpxord, 4, xor_si128) TWO(vpxorq, 8, xor_si128) TWO(vxorps, 4, xor_si128) TWO(vxorpd, 8, xor_si128) \
  TWO(vpunpcklbw, 1, unpacklo_epi8) TWO(vpunpcklwd, 2, unpacklo_epi16) TWO(vpunpckldq, 4, unpacklo_epi32) \
  TWO(vpunpckhbw, 1, unpackhi_epi8) TWO(vpunpckhwd, 2, unpackhi_epi16) TWO(vpunpckhdq, 4, unpackhi_epi32) \
  TWO(vpunpcklqdq, 8, unpacklo_epi64) TWO(vunpcklps, 4, unpacklo_epi32) TWO(vunpcklpd, 8, unpacklo_epi64) \
  TWO(vpunpckhqdq, 8, unpackhi_epi64) TWO(vunpckhps, 4, unpackhi_epi32) TWO(vunpckhpd, 8, unpackhi_epi64) \
  TWO(vpacksswb, 1, packs_epi16) TWO(vpackuswb, 1, packus_epi16) TWO(vpackssdw, 2, packs_epi32) TWO(vpackusdw, 2, packus_epi32) \
  TWO(vpshufb, 1, shuffle_epi8) TWO(vpmultishiftqb, 1, multishift_epi64_epi8) \
  TWO(vpsllvd, 4, sllv_epi32) TWO(vpsllvq, 8, sllv_epi64) TWO(vpsrlvd, 4, srlv_epi32) TWO(vpsrlvq, 8, srlv_epi64) \
  TWO(vgf2p8mulb, 1, gf2p8mul_epi8) TWO(gf2p8mulb, 1, gf2p8mul_epi8) \
  X(vgf2p8affineqb, 1, MODEL_WHOLE, simde_mm_gf2p8affine_epi64_epi8(a, b, immediate)) \
  X(gf2p8affineqb, 1, 0, simde_mm_gf2p8affine_epi64_epi8(a, b, immediate)) \
  X(vgf2p8affineinvqb, 1, MODEL_WHOLE, simde_mm_gf2p8affineinv_epi64_epi8(a, b, immediate)) \
  X(gf2p8affineinvqb, 1, 0, simde_mm_gf2p8affineinv_epi64_epi8(a, b, immediate)) \
  X(vpclmulqdq, 8, 0, simde_mm_clmulepi64_si128(a, b, immediate & 0x11)) \
  X(vdbpsadbw, 2, MODEL_WHOLE, simde_mm_dbsad_epu8(a, b, immediate)) \
  X(vmpsadbw, 2, 0, simde_mm_mpsadbw_epu8(a, b, immediate >> i % 2 * 3 & 7)) \
  X(vpdpbusd, 4, 0, simde_mm_dpbusd_epi32(old, a, b)) \
  X(vpabsb, 1, 0, simde_mm_abs_epi8(b)) X(vpabsw, 2, 0, simde_mm_abs_epi16(b)) X(vpabsd, 4, 0, simde_mm_abs_epi32(b)) \
  X(vpshufd, 4, 0, simde_mm_shuffle_epi32(b, immediate)) \
  X(vpshuflw, 2, 0, simde_mm_shufflelo_epi16(b, immediate)) X(vpshufhw, 2, 0, simde_mm_shufflehi_epi16(b, immediate)) \
  X(vpalignr, 1, 0, simde_mm_alignr_epi8(a, b, immediate)) \
  X(vpslldq, 1, 0, simde_mm_bslli_si128(b, immediate)) X(vpsrldq, 1, 0, simde_mm_bsrli_si128(b, immediate)) \
  X(vshufps, 4, 0, simde_mm_castps_si128(simde_mm_shuffle_ps(SINGLES(a), SINGLES(b), immediate))) \
  X(vshufpd, 8, 0, simde_mm_castpd_si128(simde_mm_shuffle_pd(DOUBLES(a), DOUBLES(b), immediate >> 2 * i & 3))) \
  X(vpermilps, 4, 0, m->has_immediate ? simde_mm_shuffle_epi32(b, immediate) : simde_mm_castps_si128(simde_mm_permutevar_ps(SINGLES(a), b))) \
  X(vpermilpd, 8, 0, simde_mm_castpd_si128(m->has_immediate ? simde_mm_permute_pd(DOUBLES(b), immediate >> 2 * i & 3) : simde_mm_permutevar_pd(DOUBLES(a), b))) \
  X(vmovsldup, 4, 0, simde_mm_castps_si128(simde_mm_moveldup_ps(SINGLES(b)))) \
  X(vmovshdup, 4, 0, simde_mm_castps_si128(simde_mm_movehdup_ps(SINGLES(b)))) \
  X(vmovddup, 8, 0, simde_mm_castpd_si128(simde_mm_movedup_pd(DOUBLES(b)))) \
  X(vmovhlps, 4, MODEL_UNMASKED, simde_mm_castps_si128(simde_mm_movehl_ps(SINGLES(a), SINGLES(b)))) \
  X(vmovlhps, 4, MODEL_UNMASKED, simde_mm_castps_si128(simde_mm_movelh_ps(SINGLES(a), SINGLES(b)))) \
  X(vinsertps, 4, MODEL_UNMASKED, simde_mm_castps_si128(simde_mm_insert_ps(SINGLES(a), SINGLES(b), m->b_bytes == 4 ? immediate & 63 : immediate)))
/* clang-format on */

static simde__m128i quarter(const te_vector *vector, uint32_t i) {
  return simde_mm_loadu_si128((const simde__m128i *)vector + i);
}

#define X(name, element, traits, value)                                                                      \
  static void name(model *m) {                                                                               \
    for (uint32_t i = 0; i < m->length / 16; i++) {                                                          \
      const simde__m128i a = quarter(&m->a, i), b = quarter(&m->b, i), old = quarter(&m->old, i);            \
      const int immediate = (int)m->immediate;                                                               \
      (void)a, (void)old, (void)immediate;                                                                   \
      simde_mm_storeu_si128((simde__m128i *)&m->out + i, value);                                             \
    }                                                                                                        \
    feclearexcept(FE_ALL_EXCEPT); /* Clang shifts vectors by way of a conversion */                          \
  }
MODELS
#undef X

#define X(name, element, traits, value) {#name, name, element, traits},
const model_row simde_models[] = {MODELS{NULL, NULL, 0, 0}};
