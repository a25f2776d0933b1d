/* The parent's side of --check. */
#include "exec/parent/findings.h"
#include "command/process.h"
#include "exec/shared/environment.h"
#include "report/spills.h"
#include "report/summary.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool te_prepare_check(const te_exec_request *request, te_session_options *options, te_error *error) {
  if (!options->check) return true;
  options->disabled_findings = request->options.suppressions.disabled;
  if (options->disabled_findings >> TE_FINDING_OUT_OF_BOUNDS & 1) return true;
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

static bool on_one_line(const te_scene *scene, te_site first, te_site second) {
  const te_location x = te_scene_locate(scene, first), y = te_scene_locate(scene, second);
  return x.line && x.line == y.line && strcmp(x.file, y.file) == 0;
}

static void add_finding(const te_parent *parent, te_findings *findings, te_finding finding) {
  if ((uint32_t)finding.code >= TE_FINDING_CODE_COUNT ||
      te_is_suppressed(&parent->request->options.suppressions, &parent->scene, &finding))
    return;
  finding.related = te_related_site(parent, &finding);
  for (const te_finding *known = findings->items; known < findings->items + findings->count; known++)
    if (known->code == finding.code && on_one_line(&parent->scene, known->site, finding.site))
      finding.site = known->site;
  te_findings_add(findings, &finding);
}

void te_gather_findings(const te_parent *parent, te_findings *findings) {
  const te_session *session = parent->session;
  for (uint32_t i = 0; i < te_at_most(session->slot_count, TE_SESSION_SLOTS); i++) {
    const te_findings *part = &session->slots[i].findings;
    findings->dropped += part->dropped;
    for (uint32_t j = 0; j < te_at_most(part->count, TE_MAX_FINDINGS); j++)
      add_finding(parent, findings, part->items[j]);
  }
}

/* The messages were printed as they happened, before the counts were known. */
static void print_counts(const te_parent *parent, const te_findings *findings) {
  fprintf(stderr, "tileemu: --check: %" PRIu32 " finding%s\n", findings->count,
          findings->count > 1 ? "s" : "");
  for (const te_finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
    fprintf(stderr, "  %s at ", te_finding_names[finding->code]);
    te_print_site(stderr, &parent->scene, finding->site);
    if (finding->count > 1) fprintf(stderr, " (%" PRIu64 " times)", finding->count);
    putc('\n', stderr);
  }
}

void te_print_gathered(const te_parent *parent, const te_findings *findings) {
  for (uint32_t i = 0; i < findings->count; i++)
    if (!te_was_announced(parent, &findings->items[i]))
      te_print_finding(stderr, &parent->scene, &findings->items[i]);
  if (parent->request->options.check && findings->count) print_counts(parent, findings);
  te_print_dropped_findings(stderr, findings);
  if (parent->session->flags & TE_SESSION_HEAP_UNKNOWN)
    fputs("tileemu: a process has an allocator other than glibc's or a sanitizer's, so its tiles were not "
          "checked against heap blocks\n",
          stderr);
}

void te_print_wasted_work(const te_parent *parent, const te_stats *stats) {
  te_print_redundant_configs(stderr, stats);
  te_print_spills(stderr, &parent->scene, &stats->spills);
}
