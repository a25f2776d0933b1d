/* What CPUID and XGETBV tell the program. The bits are those of Intel's instruction set reference, and the
 * sizes those that Sapphire Rapids reports. */
#include "exec/runtime/load/cpuid.h"
#include "exec/runtime/channel.h"
#include "exec/runtime/load/cpuid_target.h"
#include "exec/runtime/tiles/state.h"
#include <cpuid.h>

enum {
  LEAF_FEATURES = 7,
  LEAF_XSAVE = 0xD,
  LEAF_TILES = 0x1D,
  LEAF_MULTIPLIER = 0x1E,
  LEAF_HIGHEST = 0x20,
  FIRST_OTHER_RANGE = 0x40000000,
  XCR0_YMM = 0x06,
  XCR0_ZMM = 0xE6,
  XSAVE_HAS_XFD = 1 << 4
};

static const struct {
  te_feature feature;
  uint8_t leaf, subleaf, word, bit;
} feature_bits[] = {
    {TE_FEATURE_BF16, LEAF_FEATURES, 0, TE_EDX, 22},    {TE_FEATURE_TILE, LEAF_FEATURES, 0, TE_EDX, 24},
    {TE_FEATURE_INT8, LEAF_FEATURES, 0, TE_EDX, 25},    {TE_FEATURE_FP16, LEAF_FEATURES, 1, TE_EAX, 21},
    {TE_FEATURE_COMPLEX, LEAF_FEATURES, 1, TE_EDX, 8},  {TE_FEATURE_INT8, LEAF_MULTIPLIER, 1, TE_EAX, 0},
    {TE_FEATURE_BF16, LEAF_MULTIPLIER, 1, TE_EAX, 1},   {TE_FEATURE_COMPLEX, LEAF_MULTIPLIER, 1, TE_EAX, 2},
    {TE_FEATURE_FP16, LEAF_MULTIPLIER, 1, TE_EAX, 3},   {TE_FEATURE_FP8, LEAF_MULTIPLIER, 1, TE_EAX, 4},
    {TE_FEATURE_AVX512, LEAF_MULTIPLIER, 1, TE_EAX, 7}, {TE_FEATURE_MOVRS, LEAF_MULTIPLIER, 1, TE_EAX, 8},
};

static uint32_t host_highest_leaf;
static uint64_t host_xcr0;

/* Intel's CPUs answer a leaf beyond their highest with the highest one's data. */
static te_cpuid_result ask_host(uint32_t leaf, uint32_t subleaf) {
  te_cpuid_result a = {{0}};
  if (leaf <= host_highest_leaf || leaf >= FIRST_OTHER_RANGE)
    __cpuid_count(leaf, subleaf, a.word[TE_EAX], a.word[TE_EBX], a.word[TE_ECX], a.word[TE_EDX]);
  return a;
}

static uint64_t read_xcr(uint32_t number) {
  uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(number));
  return (uint64_t)high << 32 | low;
}

void te_detect_host(void) {
  host_highest_leaf = ask_host(0, 0).word[TE_EAX];
  host_xcr0 = ask_host(1, 0).word[TE_ECX] & bit_OSXSAVE ? read_xcr(0) : 0;
  if (te_runtime.options.avx2_host) host_xcr0 &= ~(uint64_t)(XCR0_ZMM ^ XCR0_YMM);
  if ((host_xcr0 & XCR0_YMM) == XCR0_YMM) te_runtime.vectors = TE_VECTORS_YMM;
  if ((host_xcr0 & XCR0_ZMM) == XCR0_ZMM && (ask_host(LEAF_FEATURES, 0).word[TE_EBX] & bit_AVX512BW))
    te_runtime.vectors = TE_VECTORS_ZMM;
  te_runtime.host_has_amx = (host_xcr0 & TE_XCR0_TILES) == TE_XCR0_TILES;
}

uint64_t te_shown_xcr0(const te_module *module) {
  const uint64_t others = module && module->sees_target ? host_xcr0 | XCR0_ZMM : host_xcr0;
  return te_runtime.options.xcr0_off ? others & ~TE_XCR0_TILES : others | TE_XCR0_TILES;
}

static void raise_to(uint32_t *value, uint32_t least) {
  if (*value < least) *value = least;
}

static void describe_xsave(te_cpuid_result *a, uint32_t subleaf) {
  const bool enabled = !te_runtime.options.xcr0_off;
  const uint32_t tile_bytes = TE_XSAVE_BYTES - TE_XSAVE_TILE_CONFIG;
  if (subleaf == 0) {
    a->word[TE_EAX] |= TE_XCR0_TILES;
    if (enabled) raise_to(&a->word[TE_EBX], TE_XSAVE_BYTES);
    raise_to(&a->word[TE_ECX], TE_XSAVE_BYTES);
  } else if (subleaf == 1) {
    a->word[TE_EAX] |= XSAVE_HAS_XFD;
    if (enabled && !te_runtime.host_has_amx) a->word[TE_EBX] = (a->word[TE_EBX] + 63) / 64 * 64 + tile_bytes;
  } else if (subleaf == 17) {
    *a = (te_cpuid_result){{TE_CONFIG_BYTES, TE_XSAVE_TILE_CONFIG, 2, 0}};
  } else if (subleaf == 18) {
    *a = (te_cpuid_result){{tile_bytes - TE_CONFIG_BYTES, TE_XSAVE_TILE_CONFIG + TE_CONFIG_BYTES, 6, 0}};
  }
}

static te_cpuid_result describe_tiles(uint32_t subleaf) {
  const uint32_t tile = sizeof(te_tile);
  if (subleaf == 0) return (te_cpuid_result){{1}};
  return subleaf == 1
             ? (te_cpuid_result){{tile << 16 | TE_TILES * tile, TE_TILES << 16 | TE_ROW_BYTES, TE_TILE_ROWS}}
             : (te_cpuid_result){{0}};
}

static te_cpuid_result shown_cpuid(const te_module *module, uint32_t leaf, uint32_t subleaf) {
  const te_target *target = &te_targets[te_runtime.options.settings.target];
  /* The second subleaf of the multiplier's leaf came with FP8. */
  const bool lists_multiplies = te_target_has(target, TE_FEATURE_FP8);
  te_cpuid_result a = ask_host(leaf, subleaf);
  if (te_runtime.options.avx2_host) te_hide_past_avx2(&a, leaf, subleaf);
  if (module && module->sees_target) te_show_target(&a, leaf, subleaf, target->id);
  if (leaf == 0) raise_to(&a.word[TE_EAX], LEAF_HIGHEST);
  if (leaf == LEAF_FEATURES && subleaf == 0) raise_to(&a.word[TE_EAX], 1);
  if (leaf == LEAF_XSAVE) describe_xsave(&a, subleaf);
  if (leaf == LEAF_TILES) a = describe_tiles(subleaf);
  if (leaf == LEAF_MULTIPLIER) {
    a = subleaf == 0 ? (te_cpuid_result){{lists_multiplies, TE_ROW_BYTES << 8 | TE_TILE_ROWS}}
                     : (te_cpuid_result){{0}};
    if (!lists_multiplies) return a;
  }
  for (size_t i = 0; i < sizeof feature_bits / sizeof *feature_bits; i++) {
    if (feature_bits[i].leaf != leaf || feature_bits[i].subleaf != subleaf) continue;
    uint32_t *word = &a.word[feature_bits[i].word];
    *word &= ~(1U << feature_bits[i].bit);
    *word |= (uint32_t)te_target_has(target, feature_bits[i].feature) << feature_bits[i].bit;
  }
  return a;
}

void te_handle_cpuid(te_exec_thread *thread, const te_gate_call *call) {
  uint64_t *registers = thread->frame.registers;
  const uint32_t leaf = (uint32_t)registers[TE_RAX];
  const te_cpuid_result a =
      shown_cpuid(((const te_cpuid_call *)call)->module, leaf, (uint32_t)registers[TE_RCX]);
  if (leaf == LEAF_FEATURES) te_channel_flag(TE_SESSION_ASKED_CPUID);
  registers[TE_RAX] = a.word[TE_EAX];
  registers[TE_RBX] = a.word[TE_EBX];
  registers[TE_RCX] = a.word[TE_ECX];
  registers[TE_RDX] = a.word[TE_EDX];
}

/* Register 1 says which state is in use. It may call state used that is not. */
void te_handle_xgetbv(te_exec_thread *thread, const te_gate_call *call) {
  enum { HAS_XGETBV_1 = 1 << 2 };
  uint64_t *registers = thread->frame.registers;
  const uint32_t number = (uint32_t)registers[TE_RCX];
  if (!host_xcr0 || number > 1 || (number == 1 && !(ask_host(LEAF_XSAVE, 1).word[TE_EAX] & HAS_XGETBV_1))) {
    te_run_natively(thread, call);
    return;
  }
  uint64_t value = te_shown_xcr0(((const te_cpuid_call *)call)->module);
  if (number == 1 && !te_tiles_configured(thread)) value &= ~TE_XCR0_TILES;
  registers[TE_RAX] = (uint32_t)value;
  registers[TE_RDX] = value >> 32;
}
