/* The table of CPUID bits, and the host's values of them. */
#include "x86/cpuid.h"

#define GROUP_HOST TE_CPUID_HOST, TE_FEATURE_COUNT
#define GROUP_EMULATED TE_CPUID_EMULATED, TE_FEATURE_COUNT
#define GROUP_HIDDEN TE_CPUID_HIDDEN, TE_FEATURE_COUNT
#define GROUP_AMX(feature) TE_CPUID_AMX, TE_FEATURE_##feature

const te_cpuid_bit te_cpuid_bits[TE_CPU_FLAG_COUNT] = {
#define TE_CPUID_BIT(NAME, leaf, subleaf, word, bit, group) {leaf, subleaf, TE_##word, bit, GROUP_##group},
#include "x86/cpuid.def"
};

/* Intel's CPUs answer a leaf beyond their highest with the highest one's data. */
te_cpuid_result te_host_cpuid(const te_host_cpu *host, uint32_t leaf, uint32_t subleaf) {
  enum { FIRST_OTHER_RANGE = 0x40000000 };
  te_cpuid_result result = {{0}};
  if (leaf > host->highest_leaf && leaf < FIRST_OTHER_RANGE) return result;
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
  te_cpuid_result result = te_host_cpuid(&host, 0, 0);
  host.highest_leaf = result.word[TE_EAX];
  for (const te_cpuid_bit *bit = te_cpuid_bits; bit < te_cpuid_bits + TE_CPU_FLAG_COUNT; bit++) {
    if (bit == te_cpuid_bits || bit->leaf != bit[-1].leaf || bit->subleaf != bit[-1].subleaf)
      result = te_host_cpuid(&host, bit->leaf, bit->subleaf);
    host.has[bit - te_cpuid_bits] = result.word[bit->word] >> bit->bit & 1;
  }
#ifdef __x86_64__
  uint32_t low = 0, high = 0;
  if (host.has[TE_CPU_OSXSAVE]) __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  host.xcr0 = (uint64_t)high << 32 | low;
#endif
  return host;
}
