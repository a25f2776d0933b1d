/* Suppresses findings on their way in, and merges what several monitors have gathered. */
#include "results/results.h"
#include <string.h>

void te_results_init(te_results *results, const te_suppressions *suppressions) {
  static const te_suppressions none;
  memset(results, 0, sizeof *results);
  results->scene.locator = te_sites_locator(&results->sites);
  results->suppressions = suppressions ? suppressions : &none;
}

void te_results_free(te_results *results) {
  te_sites_free(&results->sites);
}

bool te_results_suppress(const te_results *results, const te_finding *finding) {
  return te_is_suppressed(results->suppressions, te_code_of[finding->kind],
                          te_scene_locate(&results->scene, finding->site));
}

static bool admit(void *results, te_finding *finding) {
  return !te_results_suppress(results, finding);
}

te_finding_log te_results_log(te_results *results) {
  return (te_finding_log){&results->findings, results->suppressions->disabled, results, admit};
}

typedef struct renumbering {
  te_sites *into;
  const te_scene *from;
  bool exhausted;
} renumbering;

static te_site renumber(void *context, te_site site) {
  renumbering *sites = context;
  if (!site || !sites->from) return site;
  site = te_sites_intern(sites->into, te_scene_locate(sites->from, site));
  sites->exhausted |= !site;
  return site;
}

/* Inlining and unrolling make many sites of one line. */
static te_site known_site_on_line(const te_results *results, const te_finding *finding) {
  const te_location place = te_scene_locate(&results->scene, finding->site);
  for (uint32_t i = 0; place.line && i < results->findings.count; i++) {
    const te_finding *known = &results->findings.items[i];
    if (te_code_of[known->kind] != te_code_of[finding->kind]) continue;
    const te_location other = te_scene_locate(&results->scene, known->site);
    if (other.line == place.line && strcmp(other.file, place.file) == 0) return known->site;
  }
  return finding->site;
}

bool te_results_merge(te_results *results, const te_stats *stats, const te_findings *findings,
                      const te_scene *sites) {
  renumbering to_own = {&results->sites, sites, false};
  te_stats renumbered = *stats;
  te_stats_map_sites(&renumbered, renumber, &to_own);
  te_stats_add(&results->stats, &renumbered);

  const te_finding_log log = te_results_log(results);
  results->findings.dropped += findings->dropped;
  for (uint32_t i = 0; i < findings->count && i < TE_MAX_FINDINGS; i++) {
    te_finding finding = findings->items[i];
    if ((uint32_t)finding.kind >= TE_FINDING_KIND_COUNT) continue;
    finding.site = renumber(&to_own, finding.site);
    finding.related = renumber(&to_own, finding.related);
    finding.also_related = renumber(&to_own, finding.also_related);
    if (te_results_suppress(results, &finding)) continue;
    finding.site = known_site_on_line(results, &finding);
    te_log_finding(&log, &finding);
  }
  return !to_own.exhausted;
}
