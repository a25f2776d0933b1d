/* The table of findings, and the way into it. */
#include "observe/findings.h"
#include "base/hash.h"

_Static_assert(TE_CODE_COUNT <= 8 * sizeof(te_code_set), "a bit for each code");

const char *const te_code_names[TE_CODE_COUNT] = {
#define TE_CODE(NAME, text) [TE_CODE_##NAME] = (text),
#include "observe/findings.def"
};

const te_finding_code te_code_of[TE_FINDING_KIND_COUNT] = {
#define TE_FINDING(NAME, name, CODE, ...) [TE_FINDING_##NAME] = TE_CODE_##CODE,
#include "observe/findings.def"
};

/* Asking may cost a trip to another process, so the answer is remembered: a hash of the code and site, with
 * the verdict in its lowest bit. Where a few slots in a row are taken, the last is given up. */
static bool is_admitted(const te_finding_log *log, te_finding *finding) {
  enum { PROBES = 16 };
  if (!log->admit) return true;
  const uint64_t key = te_hash(te_hash(1, te_code_of[finding->kind]), finding->site) << 2 | 2;
  uint64_t *verdict = NULL;
  for (uint32_t probe = 0; probe < PROBES && (!verdict || *verdict); probe++) {
    verdict = &log->findings->verdicts[(key / 4 + probe) % TE_KEPT_VERDICTS];
    if (*verdict >> 1 == key >> 1) return *verdict & 1;
  }
  const bool admitted = log->admit(log->context, finding);
  if (!admitted || log->findings->count == TE_MAX_FINDINGS) *verdict = key | admitted;
  return admitted;
}

void te_log_finding(const te_finding_log *log, const te_finding *finding) {
  te_findings *findings = log->findings;
  const te_finding_code code = te_code_of[finding->kind];
  const uint64_t occurrences = finding->count ? finding->count : 1;
  if (!te_log_wants(log, code)) return;
  for (te_finding *known = findings->items; known < findings->items + findings->count; known++) {
    if (known->site != finding->site || te_code_of[known->kind] != code) continue;
    known->count += occurrences;
    return;
  }
  te_finding first = *finding;
  first.count = occurrences;
  if (!is_admitted(log, &first)) return;
  if (findings->count < TE_MAX_FINDINGS)
    findings->items[findings->count++] = first;
  else
    findings->dropped += occurrences;
}
