/* Applies --avx512, --feature and --host to the table of features. */
#include "exec/runtime/cpu/view.h"
#include "exec/code/heuristics.h"
#include "exec/runtime/translate/companion.h"
#include <string.h>

static bool is_named(const te_module *module) {
  const te_shown_modules *shown = &te_runtime.options.shown;
  bool named = false;
  for (uint32_t i = 0; i < te_at_most(shown->name_count, TE_SHOWN_NAMES); i++) {
    if (strncmp(module->name, shown->names[i], strnlen(shown->names[i], TE_SHOWN_NAME_BYTES)) != 0) continue;
    te_runtime.session->matched_names |= 1U << i;
    named = true;
  }
  return named;
}

bool te_should_see_target(const te_module *module, const te_code_search *code) {
  const te_shown_rule rule = te_runtime.options.shown.rule;
  if (!te_companion_host.usable) return false;
  if (is_named(module) || rule == TE_SHOW_ALL) return true;
  return rule == TE_SHOW_AUTO && (te_detects_for_others(module->name) || te_uses_amx(code));
}

static bool all_see_target(void) {
  return te_runtime.options.shown.rule == TE_SHOW_ALL && te_companion_host.usable;
}

te_cpu_view te_view_of(const te_module *module) {
  if (te_runtime.library_starts || (module && module->is_system)) return TE_VIEW_LIBRARY;
  return (module ? module->sees_target : all_see_target()) ? TE_VIEW_TARGET : TE_VIEW_HOST;
}

te_cpu_view te_kernel_view(void) {
  const te_shown_modules *shown = &te_runtime.options.shown;
  return te_companion_host.usable && (shown->rule != TE_SHOW_NONE || shown->name_count) ? TE_VIEW_TARGET
                                                                                        : TE_VIEW_HOST;
}

bool te_host_runs(te_cpu_flag flag) {
  const te_cpuid_supply supply = te_cpuid_bits[flag].supply;
  if (supply == TE_SUPPLY_STATE || supply == TE_SUPPLY_TILE || flag == TE_CPU_APX) return false;
  return te_runtime.host.has[flag] &&
         (!te_runtime.options.avx2_host || supply == TE_SUPPLY_HOST || supply == TE_SUPPLY_ALWAYS);
}

bool te_view_is_intels(te_cpu_view view) {
  return view == TE_VIEW_TARGET || (view == TE_VIEW_LIBRARY && all_see_target());
}

/* glibc chooses its string functions by these, and every program runs them. */
static bool would_slow_library(te_cpu_flag flag) {
  while (flag != TE_CPU_NONE && flag != TE_CPU_AVX512F && flag != TE_CPU_RTM)
    flag = te_cpuid_bits[flag].needs;
  return flag != TE_CPU_NONE && !te_host_runs(flag);
}

bool te_view_shows(te_cpu_view view, te_cpu_flag flag) {
  const te_cpu_changes *changes = &te_runtime.options.changes;
  const te_cpuid_bit *bit = &te_cpuid_bits[flag];
  if (bit->supply == TE_SUPPLY_ECHO) return te_view_shows(view, bit->needs);
  if (bit->supply == TE_SUPPLY_TILE) return te_has_flag(flag);
  if (te_removed_with(changes, flag) != TE_CPU_NONE) return false;
  if (bit->supply == TE_SUPPLY_STATE) return te_runtime.host.xcr0 != 0;
  if (view == TE_VIEW_LIBRARY && would_slow_library(flag)) return false;
  if (changes->added[flag] && (view != TE_VIEW_LIBRARY || all_see_target())) return true;
  if (!te_view_is_intels(view)) return te_host_runs(flag);
  if (!te_has_flag(flag) || bit->supply == TE_SUPPLY_SYSTEM || bit->supply == TE_SUPPLY_MISSING) return false;
  return bit->supply != TE_SUPPLY_HOST || te_host_runs(flag);
}
