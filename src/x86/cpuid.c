/* The table of CPUID bits, and their values on a target and on the host. */
#include "x86/cpuid.h"

#define CHIPS_ALL UINT32_MAX, TE_FEATURE_COUNT
#define CHIPS_FROM_GNR                                                                                       \
  TE_MEMBER(TILEEMU_GNR) | TE_MEMBER(TILEEMU_GNRD) | TE_MEMBER(TILEEMU_DMR), TE_FEATURE_COUNT
#define CHIPS_DMR TE_MEMBER(TILEEMU_DMR), TE_FEATURE_COUNT
#define CHIPS_NONE 0, TE_FEATURE_COUNT
#define CHIPS_AMX(feature) 0, TE_FEATURE_##feature

const te_cpuid_bit te_cpuid_bits[TE_CPU_FLAG_COUNT] = {
#define TE_CPUID_BIT(NAME, name, leaf, subleaf, word, bit, chips, supply, needs)                             \
  {name, leaf, subleaf, TE_##word, bit, CHIPS_##chips, TE_SUPPLY_##supply, TE_CPU_##needs},
#include "x86/cpuid.def"
};

te_cpu_flag te_flag_of_tile_feature(te_feature feature) {
  te_cpu_flag flag = TE_CPU_FLAG_COUNT;
  while (flag-- > 0)
    if (te_cpuid_bits[flag].feature == feature) return flag;
  return TE_CPU_NONE;
}

bool te_chip_has(tileemu_target target, te_cpu_flag flag) {
  const te_cpuid_bit *bit = &te_cpuid_bits[flag];
  return bit->supply == TE_SUPPLY_TILE ? te_target_has(&te_targets[target], bit->feature)
                                       : te_set_has(bit->chips, target);
}

void te_cpu_change(te_cpu_changes *changes, te_cpu_flag flag, bool present) {
  changes->added[flag] = present;
  changes->removed[flag] = !present;
  if (present && te_cpuid_bits[flag].needs != TE_CPU_NONE)
    te_cpu_change(changes, te_cpuid_bits[flag].needs, true);
}

te_cpu_flag te_removed_with(const te_cpu_changes *changes, te_cpu_flag flag) {
  while (flag != TE_CPU_NONE && !changes->removed[flag]) flag = te_cpuid_bits[flag].needs;
  return flag;
}

bool te_cpu_has(tileemu_target target, const te_cpu_changes *changes, te_cpu_flag flag) {
  return te_removed_with(changes, flag) == TE_CPU_NONE && (changes->added[flag] || te_chip_has(target, flag));
}

static tileemu_target least_with(tileemu_target target, te_feature feature) {
  const uint32_t wanted = te_targets[target].features | TE_MEMBER(feature);
  for (const te_target *other = te_targets; other < te_targets + TE_TARGET_COUNT; other++) {
    const uint32_t best = te_targets[target].features;
    if (!(wanted & ~other->features) && (wanted & ~best || best & ~other->features)) target = other->id;
  }
  return target;
}

tileemu_target te_tile_target(tileemu_target target, const te_cpu_changes *changes) {
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++)
    if (changes->added[flag] && te_cpuid_bits[flag].supply == TE_SUPPLY_TILE)
      target = least_with(target, te_cpuid_bits[flag].feature);
  return target;
}

/* Intel's CPUs answer a leaf beyond their highest with the highest one's data. */
te_cpuid_result te_host_cpuid(const te_host_cpu *host, uint32_t leaf, uint32_t subleaf) {
  te_cpuid_result result = {{0}};
  if (leaf > host->highest_leaf && leaf < TE_LEAF_HYPERVISOR) return result;
  if (leaf > TE_LEAF_EXTENDED && leaf > host->highest_extended_leaf) return result;
#ifdef __x86_64__
  uint32_t *word = result.word;
  __asm__ volatile("cpuid"
                   : "=a"(word[TE_EAX]), "=b"(word[TE_EBX]), "=c"(word[TE_ECX]), "=d"(word[TE_EDX])
                   : "a"(leaf), "c"(subleaf));
#else
  (void)subleaf;
#endif
  return result;
}

te_host_cpu te_read_host_cpu(void) {
  te_host_cpu host = {0};
  bool is_read[TE_CPU_FLAG_COUNT] = {0};
  host.highest_leaf = te_host_cpuid(&host, 0, 0).word[TE_EAX];
  host.highest_extended_leaf = te_host_cpuid(&host, TE_LEAF_EXTENDED, 0).word[TE_EAX];
  for (te_cpu_flag first = 0; first < TE_CPU_FLAG_COUNT; first++) {
    if (is_read[first]) continue;
    const uint32_t leaf = te_cpuid_bits[first].leaf, subleaf = te_cpuid_bits[first].subleaf;
    const te_cpuid_result result = te_host_cpuid(&host, leaf, subleaf);
    for (te_cpu_flag flag = first; flag < TE_CPU_FLAG_COUNT; flag++) {
      const te_cpuid_bit *bit = &te_cpuid_bits[flag];
      if (bit->leaf != leaf || bit->subleaf != subleaf) continue;
      is_read[flag] = true;
      host.has[flag] = result.word[bit->word] >> bit->bit & 1;
    }
  }
#ifdef __x86_64__
  uint32_t low = 0, high = 0;
  if (host.has[TE_CPU_OSXSAVE]) __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  host.xcr0 = (uint64_t)high << 32 | low;
#endif
  return host;
}
