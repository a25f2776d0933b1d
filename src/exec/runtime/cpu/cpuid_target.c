/* The target's identity, caches and topology in CPUID. The layouts are those of Intel's instruction set
 * reference. Only what describes the machine rather than the chip is taken from the host. */
#include "exec/runtime/cpu/cpuid.h"
#include <string.h>

enum {
  LEAF_DESCRIPTORS = 2,
  LEAF_MONITOR = 5,
  LEAF_TOPOLOGY = 0xB,
  LEAF_CLOCK = 0x15,
  LEAF_FREQUENCIES,
  LEAF_TOPOLOGY_2 = 0x1F
};
#define LEAF_SECOND_CACHE UINT32_C(0x80000006)
#define LEAF_ADDRESS_SIZES UINT32_C(0x80000008)

enum { LINE_BYTES = 64, THREAD_LEVEL = 1, CORE_LEVEL = 2 };

/* Family, model and stepping. */
static const uint32_t versions[TE_TARGET_COUNT] = {[TILEEMU_SPR] = 0x806F8,
                                                   [TILEEMU_EMR] = 0xC06F2,
                                                   [TILEEMU_GNR] = 0xA06D1,
                                                   [TILEEMU_GNRD] = 0xA06E1,
                                                   [TILEEMU_DMR] = 0x400F10};

/* The host's, so that it agrees with /sys and with the scheduler. */
typedef struct topology {
  uint32_t id;                      /* of this thread's APIC */
  uint32_t core_bits, package_bits; /* how many of its low bits differ within a core, and within a package */
  uint32_t core_threads, package_threads;
} topology;

static topology read_topology(void) {
  const te_cpuid_result core = te_ask_host(LEAF_TOPOLOGY, 0), package = te_ask_host(LEAF_TOPOLOGY, 1);
  topology t = {core.word[TE_EDX], core.word[TE_EAX] & 31, package.word[TE_EAX] & 31,
                core.word[TE_EBX] & 0xFFFF, package.word[TE_EBX] & 0xFFFF};
  if (t.core_threads && t.package_threads && t.package_bits >= t.core_bits) return t;
  const uint32_t old = te_ask_host(TE_LEAF_VERSION, 0).word[TE_EBX], count = old >> 16 & 0xFF;
  t = (topology){.id = old >> 24, .core_threads = 1, .package_threads = count ? count : 1};
  while (1U << t.package_bits < t.package_threads) t.package_bits++;
  return t;
}

static te_cpuid_result describe_version(tileemu_target target) {
  const topology t = read_topology();
  return (te_cpuid_result){
      {versions[target], t.id << 24 | te_at_most(1U << t.package_bits, 0xFF) << 16 | LINE_BYTES / 8 << 8}};
}

static te_cpuid_result describe_level(uint32_t subleaf) {
  const topology t = read_topology();
  if (subleaf == 0) return (te_cpuid_result){{t.core_bits, t.core_threads, THREAD_LEVEL << 8, t.id}};
  if (subleaf == 1) return (te_cpuid_result){{t.package_bits, t.package_threads, CORE_LEVEL << 8 | 1, t.id}};
  return (te_cpuid_result){{0, 0, subleaf & 0xFF, t.id}};
}

/* Those of Sapphire Rapids. Libraries choose their blocking by them. */
static te_cpuid_result describe_cache(uint32_t subleaf) {
  enum { DATA = 1, CODE, UNIFIED, SELF_INITIALIZING = 1 << 8, MOST_SHARERS = 4096, MOST_CORES = 64 };
  static const struct cache {
    uint32_t type, level, ways, sets;
  } caches[] = {{DATA, 1, 12, 64}, {CODE, 1, 8, 64}, {UNIFIED, 2, 16, 2048}, {UNIFIED, 3, 15, 114688}};
  if (subleaf >= sizeof caches / sizeof *caches) return (te_cpuid_result){{0}};
  const struct cache *cache = &caches[subleaf];
  const topology t = read_topology();
  const uint32_t sharers = te_at_most(1U << (cache->level == 3 ? t.package_bits : t.core_bits), MOST_SHARERS),
                 cores = te_at_most(1U << (t.package_bits - t.core_bits), MOST_CORES);
  return (te_cpuid_result){
      {cache->type | cache->level << 5 | SELF_INITIALIZING | (sharers - 1) << 14 | (cores - 1) << 26,
       (cache->ways - 1) << 22 | (LINE_BYTES - 1), cache->sets - 1}};
}

static te_cpuid_result describe_brand(uint32_t part, tileemu_target target) {
  te_cpuid_result parts[3] = {{{0}}};
  stpcpy(stpcpy(stpcpy((char *)parts, "Intel(R) Xeon(R) "), te_targets[target].title), " (tileemu)");
  return parts[part];
}

te_cpuid_result te_describe_target(uint32_t leaf, uint32_t subleaf) {
  const tileemu_target target = te_runtime.options.settings.target;
  te_cpuid_result a = {{0}};
  switch (leaf) {
  case 0:
    memcpy(&a.word[TE_EBX], "GenuntelineI", 12); /* EBX, ECX, EDX */
    return a;
  case TE_LEAF_VERSION:
    return describe_version(target);
  case LEAF_DESCRIPTORS: /* "see leaf 4" */
    return (te_cpuid_result){{0xFEFF01, 0xF0}};
  case TE_LEAF_CACHES:
    return describe_cache(subleaf);
  case LEAF_MONITOR: /* what UMONITOR watches */
    return (te_cpuid_result){{LINE_BYTES, LINE_BYTES}};
  case LEAF_TOPOLOGY:
  case LEAF_TOPOLOGY_2:
    return describe_level(subleaf);
  case LEAF_CLOCK: /* RDTSC is the host's */
  case LEAF_FREQUENCIES:
    return te_ask_host(leaf, 0);
  case TE_LEAF_EXTENDED:
    return (te_cpuid_result){{LEAF_ADDRESS_SIZES}};
  case TE_LEAF_BRAND:
  case TE_LEAF_BRAND + 1:
  case TE_LEAF_BRAND + 2:
    return describe_brand(leaf - TE_LEAF_BRAND, target);
  case LEAF_SECOND_CACHE: /* 2 MiB, and "see leaf 4" for its ways */
    return (te_cpuid_result){{0, 0, 2048 << 16 | 7 << 12 | LINE_BYTES}};
  case LEAF_ADDRESS_SIZES:
    return (te_cpuid_result){{te_ask_host(leaf, 0).word[TE_EAX] & 0xFFFF}};
  default:
    return leaf >> 16 == TE_LEAF_HYPERVISOR >> 16 && te_view_shows(TE_VIEW_TARGET, TE_CPU_HYPERVISOR)
               ? te_ask_host(leaf, subleaf)
               : a;
  }
}
