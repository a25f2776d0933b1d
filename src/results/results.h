/* The results of a run: what its monitors have counted and found, with the sites that both refer to. */
#ifndef TE_RESULTS_RESULTS_H
#define TE_RESULTS_RESULTS_H

#include "observe/monitor.h"
#include "results/sites.h"
#include "results/suppressions.h"

typedef struct te_results {
  te_stats stats;
  te_findings findings; /* none of them suppressed */
  te_sites sites;
  te_scene scene; /* it finds `sites`, unless the front end has sites of its own making */
  const te_suppressions *suppressions;
} te_results;

/* `suppressions` may be NULL, or must outlive the results, which must not move afterwards. */
void te_results_init(te_results *results, const te_suppressions *suppressions);
void te_results_free(te_results *results);

bool te_results_suppress(const te_results *results, const te_finding *finding);

/* The way into the findings, past the suppressions. */
te_finding_log te_results_log(te_results *results);

/* Adds what another monitor has gathered, of which no count or kind is trusted. `sites` finds its sites, or
 * is NULL if they are the results' own. Findings of one code on one source line become one. False when out of
 * memory. */
bool te_results_merge(te_results *results, const te_stats *stats, const te_findings *findings,
                      const te_scene *sites);

static inline bool te_results_have_findings(const te_results *results) {
  return results->findings.count || results->findings.dropped;
}

#endif
