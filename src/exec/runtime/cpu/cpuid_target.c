/* The target's identity and caches in CPUID. The layouts are those of Intel's instruction set reference. */
#include "exec/runtime/cpu/cpuid.h"
#include <string.h>

enum { LEAF_VENDOR, LEAF_VERSION, LEAF_DESCRIPTORS, LEAF_CACHES = 4 };
#define LEAF_BRAND UINT32_C(0x80000002)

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

void te_show_target(te_cpuid_result *answer, uint32_t leaf, uint32_t subleaf, tileemu_target target) {
  if (leaf == LEAF_VENDOR) memcpy(&answer->word[TE_EBX], "GenuntelineI", 12); /* EBX, ECX, EDX */
  if (leaf == LEAF_VERSION) answer->word[TE_EAX] = versions[target];
  if (leaf == LEAF_DESCRIPTORS) *answer = (te_cpuid_result){{0xFEFF01, 0xF0}}; /* "see leaf 4" */
  if (leaf == LEAF_CACHES) *answer = describe_cache(subleaf);
  if (leaf - LEAF_BRAND < 3) *answer = describe_brand(leaf - LEAF_BRAND, target);
}
