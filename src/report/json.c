/* The report at the end of a run, as JSON. */
#include "base/output.h"
#include "report/amx_figures.h"
#include "report/profile/forms.h"
#include "report/spills.h"
#include "report/summary.h"
#include "report/xe_words.h"
#include "text/names.h"
#include "text/print.h"
#include <stdlib.h>

enum { REPORT_VERSION = 1 };

json_t *te_json_text(const char *text) {
  json_t *string = json_string(text);
  if (string) return string;
  char *escaped;
  size_t size;
  FILE *stream = open_memstream(&escaped, &size);
  if (!stream) return NULL;
  te_print_safe(stream, text);
  if (fclose(stream) == 0) string = json_string(escaped);
  free(escaped);
  return string;
}

static json_t *finding_message(const te_scene *scene, const te_finding *finding) {
  char *text;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) return NULL;
  te_print_finding_message(stream, scene, finding);
  json_t *message = fclose(stream) == 0 ? te_json_text(text) : NULL;
  free(text);
  return message;
}

static json_t *findings_json(const te_results *results) {
  json_t *list = json_array();
  for (uint32_t i = 0; i < results->findings.count; i++) {
    const te_finding *finding = &results->findings.items[i];
    const te_location location = te_scene_locate(&results->scene, finding->site);
    json_t *item = json_pack("{ss so so sI so sI}", "code", te_code_name(finding), "message",
                             finding_message(&results->scene, finding), "file", te_json_text(location.file),
                             "line", (json_int_t)location.line, "function", te_json_text(location.function),
                             "count", (json_int_t)finding->count);
    if (json_array_append_new(list, item) == 0) continue;
    json_decref(list);
    return NULL;
  }
  return list;
}

static json_t *instructions_json(const te_stats *stats) {
  json_t *mix = json_object();
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
    if (stats->by_opcode[id])
      json_object_set_new(mix, te_ops[id].mnemonic, json_integer((json_int_t)stats->by_opcode[id]));
  return json_pack("{sI so}", "total", (json_int_t)te_stats_instructions(stats), "by_mnemonic", mix);
}

static json_t *amx_json(const te_stats *stats, const te_scene *scene) {
  const te_amx_units *timing = &stats->amx_timing.units;
  return json_pack("{sI sf sI sI ss? so}", "multiplies", (json_int_t)te_stats_tile_multiplies(stats),
                   "tile_fill", te_tile_fill(stats), "redundant_config_loads",
                   (json_int_t)stats->same_configs, "estimated_cycles", (json_int_t)timing->end, "bottleneck",
                   timing->end ? te_amx_bottleneck_name(te_amx_bottleneck(timing)) : NULL, "spills",
                   te_spills_json(scene, &stats->spills));
}

json_t *te_summary_json(const te_summary *summary) {
  const te_results *results = summary->results;
  const te_stats *stats = summary->stats;
  const te_settings *settings = &summary->settings;
  const bool xe = te_target_has(&te_targets[settings->target], TE_FEATURE_XE);
  json_t *report = json_pack(
      "{si ss ss so sI sI sI sI sf s{sI sI} so sI}", "version", REPORT_VERSION, "target",
      te_targets[settings->target].name, "numerics", te_numerics_names.name(te_numerics_of(settings)),
      "instructions", instructions_json(stats), "faults", (json_int_t)stats->faults, "macs",
      (json_int_t)stats->macs, "bytes_loaded", (json_int_t)stats->bytes_loaded, "bytes_stored",
      (json_int_t)stats->bytes_stored, "operations_per_byte", te_operations_per_byte(stats), "expectations",
      "passed", (json_int_t)summary->passed, "failed", (json_int_t)summary->failed, "findings",
      findings_json(results), "findings_dropped", (json_int_t)results->findings.dropped);
  if (report)
    json_object_set_new(report, xe ? "xe" : "amx",
                        xe ? te_xe_summary_json(stats) : amx_json(stats, &results->scene));
  if (!summary->profile || json_object_set_new(report, "profile", te_profile_json(summary)) == 0)
    return report;
  json_decref(report);
  return NULL;
}

bool te_json_print(FILE *out, json_t *value) {
  char *text = value ? json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9)) : NULL;
  const bool made = text != NULL;
  if (made) fprintf(out, "%s\n", text);
  json_decref(value);
  free(text);
  return made;
}

bool te_json_save(json_t *value, const char *path, te_error *error) {
  te_output output;
  if (!te_output_open(&output, path, error)) {
    json_decref(value);
    return false;
  }
  if (te_json_print(output.stream, value)) return te_output_commit(&output, error);
  te_output_discard(&output);
  return TE_FAIL(error, "%s: out of memory", path);
}
