/* The parent's side of --check. */
#include "exec/parent/findings.h"
#include "command/process.h"
#include "exec/shared/invocation.h"
#include "report/spills.h"
#include "report/summary.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool te_prepare_check(const te_exec_request *request, te_session_options *options, te_error *error) {
  if (!options->check) return true;
  options->disabled_findings = request->options.suppressions.disabled;
  if (options->disabled_findings >> TE_CODE_OUT_OF_BOUNDS & 1) return true;
  char *path = te_find_part(TE_HEAP_LIBRARY);
  const bool usable = path && !strpbrk(path, ": ") && strlen(path) < sizeof options->heap_library;
  if (usable)
    memcpy(options->heap_library, path, strlen(path) + 1);
  else if (path)
    te_error_set(error,
                 "tileemu: %s: the dynamic linker cannot preload a path with a space or colon in it; "
                 "--disable out-of-bounds does without it",
                 path);
  else
    te_error_set(error, "tileemu: cannot find %s, which is part of its installation", TE_HEAP_LIBRARY);
  free(path);
  return usable;
}

/* The messages were printed as they happened, before the counts were known. */
static void print_counts(const te_parent *parent, const te_findings *findings) {
  fprintf(stderr, "tileemu: --check: %" PRIu32 " finding%s\n", findings->count,
          findings->count > 1 ? "s" : "");
  for (const te_finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
    fprintf(stderr, "  %s at ", te_code_name(finding));
    te_print_site(stderr, &parent->results.scene, finding->site);
    if (finding->count > 1) fprintf(stderr, " (%" PRIu64 " times)", finding->count);
    putc('\n', stderr);
  }
}

void te_print_gathered(const te_parent *parent) {
  const te_findings *findings = &parent->results.findings;
  for (uint32_t i = 0; i < findings->count; i++)
    if (!te_was_announced(parent, &findings->items[i]))
      te_print_finding(stderr, &parent->results.scene, "warning", &findings->items[i]);
  if (parent->request->options.check && findings->count) print_counts(parent, findings);
  te_print_dropped_findings(stderr, findings);
}

void te_print_wasted_work(const te_parent *parent) {
  const te_stats *stats = &parent->results.stats;
  te_print_redundant_configs(stderr, stats);
  te_print_spills(stderr, &parent->results.scene, &stats->spills);
}
