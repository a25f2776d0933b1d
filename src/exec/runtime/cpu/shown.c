/* Applies --avx512: decides which modules are shown the target's whole CPU. */
#include "exec/code/heuristics.h"
#include "exec/runtime/cpu/cpuid.h"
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
