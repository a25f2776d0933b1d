/* What CPUID and XGETBV tell the program. The sizes are those that Sapphire Rapids reports. */
#include "exec/runtime/cpu/cpuid.h"
#include "exec/code/sensitive.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/cpu/xstate.h"
#include "exec/runtime/tiles/state.h"
#include <asm/prctl.h>

enum { LEAF_HIGHEST = 0x20 };

static uint64_t host_xcr0; /* without AVX-512 under --host avx2 */

void te_detect_host(void) {
  te_runtime.host = te_read_host_cpu();
  host_xcr0 = te_runtime.host.xcr0 & ~(te_runtime.options.avx2_host ? TE_XCR0_AVX512 : 0);
  if ((host_xcr0 & TE_XCR0_AVX) == TE_XCR0_AVX) te_runtime.vectors = TE_VECTORS_YMM;
  if ((host_xcr0 & TE_XCR0_AVX512) == TE_XCR0_AVX512 && te_runtime.host.has[TE_CPU_AVX512BW])
    te_runtime.vectors = TE_VECTORS_ZMM;
  te_runtime.host_has_amx = (host_xcr0 & TE_XCR0_TILES) == TE_XCR0_TILES;
  te_runtime.hides_host_apx = (host_xcr0 & TE_XCR0(APX)) && te_has_flag(TE_CPU_APX);
}

void te_fault_on_cpuid(void) {
  te_runtime.cpuid_faults =
      !te_runtime.options.no_cpuid_faults && TE_SYSTEM(arch_prctl, ARCH_SET_CPUID, 0) == 0;
}

te_cpuid_result te_ask_host(uint32_t leaf, uint32_t subleaf) {
  if (te_runtime.cpuid_faults) TE_SYSTEM(arch_prctl, ARCH_SET_CPUID, 1);
  const te_cpuid_result answer = te_host_cpuid(&te_runtime.host, leaf, subleaf);
  if (te_runtime.cpuid_faults) TE_SYSTEM(arch_prctl, ARCH_SET_CPUID, 0);
  return answer;
}

bool te_answer_own_cpuid(greg_t *registers) {
  if (!te_runtime.cpuid_faults ||
      te_sensitive_at(te_pointer((uint64_t)registers[REG_RIP]), 2) != TE_SENSITIVE_CPUID)
    return false;
  const te_cpuid_result a = te_ask_host((uint32_t)registers[REG_RAX], (uint32_t)registers[REG_RCX]);
  registers[REG_RAX] = a.word[TE_EAX];
  registers[REG_RBX] = a.word[TE_EBX];
  registers[REG_RCX] = a.word[TE_ECX];
  registers[REG_RDX] = a.word[TE_EDX];
  registers[REG_RIP] += 2;
  return true;
}

uint64_t te_shown_xcr0(te_cpu_view view) {
  return te_xstate_components() & ~(te_view_shows(view, TE_CPU_AVX) ? 0 : TE_XCR0(YMM)) &
         ~(te_view_shows(view, TE_CPU_AVX512F) ? 0 : TE_XCR0_AVX512) &
         ~(te_view_shows(view, TE_CPU_APX) ? 0 : TE_XCR0(APX)) &
         ~(te_view_shows(view, TE_CPU_OSPKE) ? 0 : TE_XCR0(PKRU));
}

static void raise_to(uint32_t *value, uint32_t least) {
  if (*value < least) *value = least;
}

/* Every module is told of all the state, since XSAVE stores it wherever it runs. */
static te_cpuid_result describe_xsave(uint32_t subleaf) {
  const uint64_t enabled = te_xstate_components(),
                 supported = enabled | (te_has_flag(TE_CPU_AMX_TILE) ? TE_XCR0_TILES : 0);
  if (subleaf == 0)
    return (te_cpuid_result){
        {(uint32_t)supported, te_xstate_size(enabled, false), te_xstate_size(supported, false)}};
  if (subleaf == 1) return (te_cpuid_result){{0, te_xstate_size(enabled, true)}};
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

/* The second subleaf came with FP8, and is listed only if it has news. */
static bool lists_multiplies(void) {
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++)
    if (te_cpuid_bits[flag].leaf == TE_LEAF_MULTIPLIER && te_cpuid_bits[flag].supply == TE_SUPPLY_TILE &&
        te_has_flag(flag))
      return true;
  return false;
}

/* The version is a number, of which the table has the bit for 2. All three vector lengths are there. */
static te_cpuid_result describe_avx10(te_cpu_view view, uint32_t subleaf) {
  const bool is_shown = subleaf == 0 && te_view_shows(view, TE_CPU_AVX10);
  return (te_cpuid_result){{0, is_shown ? 7 << 16 | !te_view_shows(view, TE_CPU_AVX10_2) : 0}};
}

/* All but the feature bits. */
static te_cpuid_result describe(te_cpu_view view, uint32_t leaf, uint32_t subleaf) {
  const bool has_tiles = te_has_flag(TE_CPU_AMX_TILE);
  if (leaf == TE_LEAF_XSAVE && host_xcr0) return describe_xsave(subleaf);
  if (leaf == TE_LEAF_AVX10) return describe_avx10(view, subleaf);
  if (leaf == TE_LEAF_TILES) return has_tiles ? describe_tiles(subleaf) : (te_cpuid_result){{0}};
  if (leaf == TE_LEAF_MULTIPLIER)
    return has_tiles && subleaf == 0
               ? (te_cpuid_result){{lists_multiplies(), TE_ROW_BYTES << 8 | TE_TILE_ROWS}}
               : (te_cpuid_result){{0}};
  te_cpuid_result a =
      te_view_is_intels(view) ? te_describe_target(leaf, subleaf) : te_ask_host(leaf, subleaf);
  if (leaf == 0) raise_to(&a.word[TE_EAX], te_view_shows(view, TE_CPU_AVX10) ? TE_LEAF_AVX10 : LEAF_HIGHEST);
  if (leaf == TE_LEAF_FEATURES && subleaf == 0) raise_to(&a.word[TE_EAX], 1);
  return a;
}

/* A leaf without subleaves ignores ECX. */
te_cpuid_result te_shown_cpuid(te_cpu_view view, uint32_t leaf, uint32_t subleaf) {
  const bool ignores_subleaf = leaf == TE_LEAF_VERSION || leaf >= TE_LEAF_EXTENDED;
  te_cpuid_result a = describe(view, leaf, subleaf);
  if (leaf == TE_LEAF_MULTIPLIER && !lists_multiplies()) return a;
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++) {
    const te_cpuid_bit *bit = &te_cpuid_bits[flag];
    if (bit->leaf == leaf && (bit->subleaf == subleaf || ignores_subleaf))
      te_cpuid_set(a.word, bit, te_view_shows(view, flag));
    if (leaf == 0 && bit->leaf < TE_LEAF_EXTENDED && te_view_shows(view, flag))
      raise_to(&a.word[TE_EAX], bit->leaf);
  }
  return a;
}

/* glibc asks for the vendor once. In a static program, whoever asks again before there is a thread pointer is
 * the resolver of one of the program's own indirect functions. */
static void note_question(uint32_t leaf) {
  static bool knows_vendor;
  if (leaf == 0 && te_runtime.library_starts) {
    te_runtime.library_starts = !knows_vendor;
    knows_vendor = true;
  }
  if (leaf == TE_LEAF_FEATURES && !te_runtime.library_starts) te_channel_flag(TE_SESSION_ASKED_CPUID);
}

void te_handle_cpuid(te_exec_thread *thread, const te_gate_call *call) {
  uint64_t *registers = thread->frame.registers;
  const uint32_t leaf = (uint32_t)registers[TE_RAX];
  note_question(leaf);
  const te_cpuid_result a =
      te_shown_cpuid(te_view_of(te_find_module(call->pc)), leaf, (uint32_t)registers[TE_RCX]);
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
  uint64_t value = te_shown_xcr0(te_view_of(te_find_module(call->pc)));
  if (number == 1 && !te_tiles_configured(thread)) value &= ~TE_XCR0_TILES;
  registers[TE_RAX] = (uint32_t)value;
  registers[TE_RDX] = value >> 32;
}
