/* Prints findings, each in the words that its kind has. */
#include "report/findings/words.h"
#include <inttypes.h>

static te_finding_words *const words[TE_FINDING_KIND_COUNT] = {
#define TE_FINDING(NAME, name, ...) [TE_FINDING_##NAME] = te_##name##_words,
#include "observe/findings.def"
};

void te_print_at(FILE *out, const te_scene *scene, const char *before, te_site site) {
  if (!site) return;
  fputs(before, out);
  te_print_site(out, scene, site);
}

void te_print_finding_message(FILE *out, const te_scene *scene, const te_finding *finding) {
  words[finding->kind](out, scene, finding);
}

void te_print_finding_end(FILE *out, te_finding_code code, uint64_t count) {
  if (count > 1) fprintf(out, " (%" PRIu64 " times)", count);
  fprintf(out, " [%s]\n", te_code_names[code]);
}

void te_print_finding(FILE *out, const te_scene *scene, const char *severity, const te_finding *finding) {
  te_print_site(out, scene, finding->site);
  fprintf(out, ": %s: ", severity);
  te_print_finding_message(out, scene, finding);
  te_print_finding_end(out, te_code_of[finding->kind], finding->count);
}

void te_print_dropped_findings(FILE *out, const te_findings *findings) {
  if (findings->dropped)
    fprintf(out, "tileemu: %" PRIu64 " more at sites beyond the first %d; --disable makes room for them\n",
            findings->dropped, TE_MAX_FINDINGS);
}

void te_print_findings(FILE *out, const te_results *results) {
  for (uint32_t i = 0; i < results->findings.count; i++)
    te_print_finding(out, &results->scene, "warning", &results->findings.items[i]);
  te_print_dropped_findings(out, &results->findings);
}
