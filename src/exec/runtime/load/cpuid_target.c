/* The target's identity and vector extensions in CPUID. The layouts are those of Intel's instruction set
 * reference. Only what the companion implements is shown, so Diamond Rapids has neither AVX10 nor APX. */
#include "exec/runtime/load/cpuid_target.h"
#include "core/target.h"
#include <string.h>

enum { LEAF_VENDOR, LEAF_VERSION, LEAF_DESCRIPTORS, LEAF_CACHES = 4, LEAF_FEATURES = 7, LEAF_XSAVE = 0xD };
#define LEAF_BRAND UINT32_C(0x80000002)

/* Of leaf 7, by subleaf. */
static const te_cpuid_result vector_extensions[] = {
    {{/* F, DQ, IFMA, CD, BW, VL */
      [TE_EBX] = 1U << 16 | 1U << 17 | 1U << 21 | 1U << 28 | 1U << 30 | 1U << 31,
      /* VBMI, VBMI2, GFNI, VAES, VPCLMULQDQ, VNNI, BITALG, VPOPCNTDQ */
      [TE_ECX] = 1U << 1 | 1U << 6 | 1U << 8 | 1U << 9 | 1U << 10 | 1U << 11 | 1U << 12 | 1U << 14,
      /* FP16 */
      [TE_EDX] = 1U << 23}},
    {{/* AVX-VNNI, BF16 */
      [TE_EAX] = 1U << 4 | 1U << 5}}};

/* What some hosts have besides, and the companion has not. */
static const te_cpuid_result other_extensions[] = {
    {{/* PF, ER */
      [TE_EBX] = 1U << 26 | 1U << 27,
      /* 4VNNIW, 4FMAPS, VP2INTERSECT */
      [TE_EDX] = 1U << 2 | 1U << 3 | 1U << 8}},
    {{/* SHA512, SM3, SM4, AVX-IFMA */
      [TE_EAX] = 1U << 0 | 1U << 1 | 1U << 2 | 1U << 23,
      /* AVX-VNNI-INT8, AVX-NE-CONVERT, AVX-VNNI-INT16, AVX10, APX */
      [TE_EDX] = 1U << 4 | 1U << 5 | 1U << 10 | 1U << 19 | 1U << 21}}};

/* Family, model and stepping. */
static const uint32_t versions[TE_TARGET_COUNT] = {
    [TILEEMU_SPR] = 0x806F8, [TILEEMU_EMR] = 0xC06F2, [TILEEMU_GNR] = 0xA06D1, [TILEEMU_DMR] = 0x400F10};

/* Those of Sapphire Rapids, with one thread a core. Libraries choose their blocking by them. */
static te_cpuid_result describe_cache(uint32_t subleaf) {
  enum { DATA = 1, CODE, UNIFIED, SELF_INITIALIZING = 1 << 8, LINE = 64, CORES = 64 };
  static const struct {
    uint32_t type, level, threads, ways, sets;
  } caches[] = {
      {DATA, 1, 1, 12, 64}, {CODE, 1, 1, 8, 64}, {UNIFIED, 2, 1, 16, 2048}, {UNIFIED, 3, CORES, 15, 114688}};
  if (subleaf >= sizeof caches / sizeof *caches) return (te_cpuid_result){{0}};
  return (te_cpuid_result){{caches[subleaf].type | caches[subleaf].level << 5 | SELF_INITIALIZING |
                                (caches[subleaf].threads - 1) << 14 | (CORES - 1U) << 26,
                            (caches[subleaf].ways - 1) << 22 | (LINE - 1), caches[subleaf].sets - 1}};
}

static te_cpuid_result describe_brand(uint32_t part, tileemu_target target) {
  te_cpuid_result parts[3] = {{{0}}};
  stpcpy(stpcpy(stpcpy((char *)parts, "Intel(R) Xeon(R) "), te_targets[target].title), " (tileemu)");
  return parts[part];
}

static void describe_vector_state(te_cpuid_result *answer, uint32_t subleaf) {
  enum { MASKS = 5, UPPER_HALVES, HIGH_REGISTERS };
  if (subleaf == 0) answer->word[TE_EAX] |= 1U << MASKS | 1U << UPPER_HALVES | 1U << HIGH_REGISTERS;
  if (answer->word[TE_EAX]) return; /* a host that has the state keeps its own layout */
  if (subleaf == MASKS) *answer = (te_cpuid_result){{64, 1088}};
  if (subleaf == UPPER_HALVES) *answer = (te_cpuid_result){{512, 1152}};
  if (subleaf == HIGH_REGISTERS) *answer = (te_cpuid_result){{1024, 1664}};
}

void te_show_target(te_cpuid_result *answer, uint32_t leaf, uint32_t subleaf, tileemu_target target) {
  if (leaf == LEAF_VENDOR) memcpy(&answer->word[TE_EBX], "GenuntelineI", 12); /* EBX, ECX, EDX */
  if (leaf == LEAF_VERSION) answer->word[TE_EAX] = versions[target];
  if (leaf == LEAF_DESCRIPTORS) *answer = (te_cpuid_result){{0xFEFF01, 0xF0}}; /* "see leaf 4" */
  if (leaf == LEAF_CACHES) *answer = describe_cache(subleaf);
  if (leaf == LEAF_XSAVE) describe_vector_state(answer, subleaf);
  if (leaf - LEAF_BRAND < 3) *answer = describe_brand(leaf - LEAF_BRAND, target);
  for (uint32_t i = 0; leaf == LEAF_FEATURES && subleaf < 2 && i < 4; i++)
    answer->word[i] =
        (answer->word[i] & ~other_extensions[subleaf].word[i]) | vector_extensions[subleaf].word[i];
}

void te_hide_past_avx2(te_cpuid_result *answer, uint32_t leaf, uint32_t subleaf) {
  for (uint32_t i = 0; leaf == LEAF_FEATURES && subleaf < 2 && i < 4; i++)
    answer->word[i] &= ~(vector_extensions[subleaf].word[i] | other_extensions[subleaf].word[i]);
}
