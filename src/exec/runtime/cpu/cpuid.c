/* What CPUID and XGETBV tell the program. The sizes are those that Sapphire Rapids reports. */
#include "exec/runtime/cpu/cpuid.h"
#include "exec/code/sensitive.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/cpu/xstate.h"
#include "exec/runtime/tiles/state.h"
#include <asm/prctl.h>

enum { LEAF_HIGHEST = 0x20, XSAVE_FORMS = 0x1F /* XSAVEOPT, XSAVEC, XGETBV 1, XSAVES and XFD */ };

static uint64_t host_xcr0; /* without AVX-512 under --host avx2 */

void te_detect_host(void) {
  te_runtime.host = te_read_host_cpu();
  host_xcr0 = te_runtime.host.xcr0 & ~(te_runtime.options.avx2_host ? TE_XCR0_AVX512 : 0);
  if ((host_xcr0 & TE_XCR0_AVX) == TE_XCR0_AVX) te_runtime.vectors = TE_VECTORS_YMM;
  if ((host_xcr0 & TE_XCR0_AVX512) == TE_XCR0_AVX512 && te_runtime.host.has[TE_CPU_AVX512BW])
    te_runtime.vectors = TE_VECTORS_ZMM;
  te_runtime.host_has_amx = (host_xcr0 & TE_XCR0_TILES) == TE_XCR0_TILES;
}

void te_fault_on_cpuid(void) {
  te_runtime.cpuid_faults =
      !te_runtime.options.no_cpuid_faults && TE_SYSTEM(arch_prctl, ARCH_SET_CPUID, 0) == 0;
}

static te_cpuid_result host_cpuid(uint32_t leaf, uint32_t subleaf) {
  if (te_runtime.cpuid_faults) TE_SYSTEM(arch_prctl, ARCH_SET_CPUID, 1);
  const te_cpuid_result answer = te_host_cpuid(&te_runtime.host, leaf, subleaf);
  if (te_runtime.cpuid_faults) TE_SYSTEM(arch_prctl, ARCH_SET_CPUID, 0);
  return answer;
}

bool te_answer_own_cpuid(greg_t *registers) {
  if (!te_runtime.cpuid_faults ||
      te_sensitive_at(te_pointer((uint64_t)registers[REG_RIP]), 2) != TE_SENSITIVE_CPUID)
    return false;
  const te_cpuid_result a = host_cpuid((uint32_t)registers[REG_RAX], (uint32_t)registers[REG_RCX]);
  registers[REG_RAX] = a.word[TE_EAX];
  registers[REG_RBX] = a.word[TE_EBX];
  registers[REG_RCX] = a.word[TE_ECX];
  registers[REG_RDX] = a.word[TE_EDX];
  registers[REG_RIP] += 2;
  return true;
}

static bool shows_target(const te_module *module) {
  if (te_runtime.library_starts) return false;
  return module ? module->sees_target
                : te_runtime.options.shown.rule == TE_SHOW_ALL && te_companion_host.usable;
}

uint64_t te_shown_xcr0(const te_module *module) {
  const bool hides_avx512 = !shows_target(module) && !(host_xcr0 & TE_XCR0_AVX512);
  return te_xstate_components() & ~(hides_avx512 ? TE_XCR0_AVX512 : 0);
}

static void raise_to(uint32_t *value, uint32_t least) {
  if (*value < least) *value = least;
}

/* Every module is told of all the state, since XSAVE stores it wherever it runs. */
static te_cpuid_result describe_xsave(uint32_t subleaf) {
  const uint64_t enabled = te_xstate_components(), supported = enabled | TE_XCR0_TILES;
  if (subleaf == 0)
    return (te_cpuid_result){
        {(uint32_t)supported, te_xstate_size(enabled, false), te_xstate_size(supported, false)}};
  if (subleaf == 1) return (te_cpuid_result){{XSAVE_FORMS, te_xstate_size(enabled, true)}};
  if (subleaf >= TE_XSTATE_LIMIT || !(supported >> subleaf & 1)) return (te_cpuid_result){{0}};
  const te_xstate_part *part = &te_xstate_parts[subleaf];
  return (te_cpuid_result){
      {part->size, part->offset, part->is_aligned << 1 | (subleaf == TE_XSTATE_TILE_DATA) << 2}};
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
  te_cpuid_result a = host_cpuid(leaf, subleaf);
  const bool sees_target = shows_target(module);
  if (sees_target) te_show_target(&a, leaf, subleaf, target->id);
  if (leaf == 0) raise_to(&a.word[TE_EAX], LEAF_HIGHEST);
  if (leaf == TE_LEAF_FEATURES && subleaf == 0) raise_to(&a.word[TE_EAX], 1);
  if (leaf == TE_LEAF_XSAVE && host_xcr0) a = describe_xsave(subleaf);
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
  if (leaf == TE_LEAF_FEATURES && !te_runtime.library_starts) te_channel_flag(TE_SESSION_ASKED_CPUID);
  registers[TE_RAX] = a.word[TE_EAX];
  registers[TE_RBX] = a.word[TE_EBX];
  registers[TE_RCX] = a.word[TE_ECX];
  registers[TE_RDX] = a.word[TE_EDX];
}

/* XGETBV with ECX = 1 says which state is in use, and is allowed to include state that is not. */
void te_handle_xgetbv(te_exec_thread *thread, const te_gate_call *call) {
  uint64_t *registers = thread->frame.registers;
  const uint32_t number = (uint32_t)registers[TE_RCX];
  if (!host_xcr0 || number > 1) {
    te_run_natively(thread, call);
    return;
  }
  uint64_t value = te_shown_xcr0(te_find_module(call->pc));
  if (number == 1 && !te_tiles_configured(thread)) value &= ~TE_XCR0_TILES;
  registers[TE_RAX] = (uint32_t)value;
  registers[TE_RDX] = value >> 32;
}
