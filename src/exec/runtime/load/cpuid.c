/* What CPUID and XGETBV tell the program. The sizes are those that Sapphire Rapids reports. */
#include "exec/runtime/load/cpuid.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/tiles/state.h"

enum { LEAF_HIGHEST = 0x20, XSAVE_HAS_XFD = 1 << 4 };

static uint64_t host_xcr0; /* without AVX-512 under --host avx2 */

void te_detect_host(void) {
  te_runtime.host = te_read_host_cpu();
  host_xcr0 = te_runtime.host.xcr0 & ~(te_runtime.options.avx2_host ? TE_XCR0_AVX512 : 0);
  if ((host_xcr0 & TE_XCR0_AVX) == TE_XCR0_AVX) te_runtime.vectors = TE_VECTORS_YMM;
  if ((host_xcr0 & TE_XCR0_AVX512) == TE_XCR0_AVX512 && te_runtime.host.has[TE_CPU_AVX512BW])
    te_runtime.vectors = TE_VECTORS_ZMM;
  te_runtime.host_has_amx = (host_xcr0 & TE_XCR0_TILES) == TE_XCR0_TILES;
}

uint64_t te_shown_xcr0(const te_module *module) {
  const uint64_t others =
      module && module->sees_target ? host_xcr0 | TE_XCR0_AVX | TE_XCR0_AVX512 : host_xcr0;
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
  } else if (subleaf == TE_XSTATE_TILE_CONFIG) {
    *a = (te_cpuid_result){{TE_CONFIG_BYTES, TE_XSAVE_TILE_CONFIG, 2, 0}};
  } else if (subleaf == TE_XSTATE_TILE_DATA) {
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
  te_cpuid_result a = te_host_cpuid(&te_runtime.host, leaf, subleaf);
  const bool sees_target = module && module->sees_target;
  if (sees_target) te_show_target(&a, leaf, subleaf, target->id);
  if (leaf == 0) raise_to(&a.word[TE_EAX], LEAF_HIGHEST);
  if (leaf == TE_LEAF_FEATURES && subleaf == 0) raise_to(&a.word[TE_EAX], 1);
  if (leaf == TE_LEAF_XSAVE) describe_xsave(&a, subleaf);
  if (leaf == TE_LEAF_TILES) a = describe_tiles(subleaf);
  if (leaf == TE_LEAF_MULTIPLIER) {
    a = subleaf == 0 ? (te_cpuid_result){{lists_multiplies, TE_ROW_BYTES << 8 | TE_TILE_ROWS}}
                     : (te_cpuid_result){{0}};
    if (!lists_multiplies) return a;
  }
  for (const te_cpuid_bit *bit = te_cpuid_bits; bit < te_cpuid_bits + TE_CPU_FLAG_COUNT; bit++) {
    if (bit->leaf != leaf || bit->subleaf != subleaf || bit->group == TE_CPUID_HOST) continue;
    if (bit->group == TE_CPUID_AMX)
      te_cpuid_set(a.word, bit, te_target_has(target, bit->feature));
    else if (sees_target || te_runtime.options.avx2_host)
      te_cpuid_set(a.word, bit, sees_target && bit->group == TE_CPUID_EMULATED);
  }
  return a;
}

void te_handle_cpuid(te_exec_thread *thread, const te_gate_call *call) {
  uint64_t *registers = thread->frame.registers;
  const uint32_t leaf = (uint32_t)registers[TE_RAX];
  const te_cpuid_result a = shown_cpuid(te_find_module(call->pc), leaf, (uint32_t)registers[TE_RCX]);
  if (leaf == TE_LEAF_FEATURES) te_channel_flag(TE_SESSION_ASKED_CPUID);
  registers[TE_RAX] = a.word[TE_EAX];
  registers[TE_RBX] = a.word[TE_EBX];
  registers[TE_RCX] = a.word[TE_ECX];
  registers[TE_RDX] = a.word[TE_EDX];
}

/* XGETBV with ECX = 1 says which state is in use, and is allowed to include state that is not. */
void te_handle_xgetbv(te_exec_thread *thread, const te_gate_call *call) {
  enum { HAS_XGETBV_1 = 1 << 2 };
  uint64_t *registers = thread->frame.registers;
  const uint32_t number = (uint32_t)registers[TE_RCX];
  if (!host_xcr0 || number > 1 ||
      (number == 1 && !(te_host_cpuid(&te_runtime.host, TE_LEAF_XSAVE, 1).word[TE_EAX] & HAS_XGETBV_1))) {
    te_run_natively(thread, call);
    return;
  }
  uint64_t value = te_shown_xcr0(te_find_module(call->pc));
  if (number == 1 && !te_tiles_configured(thread)) value &= ~TE_XCR0_TILES;
  registers[TE_RAX] = (uint32_t)value;
  registers[TE_RDX] = value >> 32;
}
