/* Findings: what is legal but suspicious, kept once for each code and site. */
#include "observe/check/findings.h"

const char *const te_finding_names[TE_FINDING_CODE_COUNT] = {
    [TE_FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
    [TE_FINDING_UNINITIALIZED] = "uninitialized",
    [TE_FINDING_ZERO_STRIDE] = "zero-stride",
    [TE_FINDING_OVERLAPPING_STORE] = "overlapping-store",
    [TE_FINDING_NAN_TIMES_ZERO] = "nan-times-zero",
    [TE_FINDING_INT_OVERFLOW] = "int-overflow",
    [TE_FINDING_LOST_RESULT] = "lost-result",
    [TE_FINDING_FOREIGN_CONFIG] = "foreign-config",
    [TE_FINDING_NO_PERMISSION] = "no-permission",
    [TE_FINDING_SURFACE_RULE] = "surface-rule",
    [TE_FINDING_DIVERGENT_COLLECTIVE] = "divergent-collective",
    [TE_FINDING_CONFIG_RACE] = "config-race",
    [TE_FINDING_SMALL_ALTSTACK] = "small-altstack",
    [TE_FINDING_UNDEFINED_RESULT] = "undefined-result",
};

bool te_findings_add(te_findings *findings, const te_finding *finding) {
  const uint64_t occurrences = finding->count ? finding->count : 1;
  for (uint32_t i = 0; i < findings->count; i++) {
    te_finding *known = &findings->items[i];
    if (known->site != finding->site || known->code != finding->code) continue;
    known->count += occurrences;
    return false;
  }
  if (findings->count == TE_MAX_FINDINGS) {
    findings->dropped += occurrences;
    return false;
  }
  findings->items[findings->count] = *finding;
  findings->items[findings->count++].count = occurrences;
  return true;
}
