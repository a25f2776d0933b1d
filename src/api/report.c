/* The API: statistics, findings and messages. */
#include "api/handle.h"
#include "report/profile/forms.h"
#include <stdlib.h>

FILE *te_api_begin_text(te_api_text *text) {
  free(text->bytes);
  text->bytes = NULL;
  return open_memstream(&text->bytes, &text->size);
}

const char *te_api_end_text(te_api_text *text, FILE *out) {
  return fclose(out) == 0 ? text->bytes : NULL;
}

tileemu_status te_api_give_stats(tileemu_stats *wanted, const te_stats *counts, const te_findings *findings) {
  const tileemu_stats own = {.instructions = te_stats_instructions(counts),
                             .faults = counts->faults,
                             .macs = counts->macs,
                             .bytes_loaded = counts->bytes_loaded,
                             .bytes_stored = counts->bytes_stored,
                             .findings = findings->count};
  return te_api_give(wanted, &own, sizeof own, TE_SIZE_THROUGH(tileemu_stats, findings))
             ? TILEEMU_OK
             : TILEEMU_ERROR_ARGUMENT;
}

tileemu_status te_api_give_finding(tileemu_finding *wanted, const te_results *results, uint64_t index,
                                   te_api_text *text) {
  if (index >= results->findings.count) return TILEEMU_END;
  const te_finding *finding = &results->findings.items[index];
  const te_location place = te_scene_locate(&results->scene, finding->site);
  FILE *out = te_api_begin_text(text);
  if (out) te_print_finding_message(out, &results->scene, finding);
  if (!out || !te_api_end_text(text, out)) return TILEEMU_ERROR_MEMORY;
  const tileemu_finding own = {.code = te_code_name(finding),
                               .message = text->bytes,
                               .file = place.file,
                               .function = place.function,
                               .count = finding->count,
                               .line = place.line};
  return te_api_give(wanted, &own, sizeof own, TE_SIZE_THROUGH(tileemu_finding, reserved))
             ? TILEEMU_OK
             : TILEEMU_ERROR_ARGUMENT;
}

static bool print_report(FILE *out, const te_summary *summary, const te_models *models, const char *trace,
                         tileemu_report_kind kind) {
  switch (kind) {
  case TILEEMU_REPORT_SUMMARY:
    te_print_summary(out, summary);
    return true;
  case TILEEMU_REPORT_FINDINGS:
    te_print_findings(out, summary->results);
    return true;
  case TILEEMU_REPORT_MODELS:
    if (models) te_print_models(out, models);
    return true;
  case TILEEMU_REPORT_PROFILE:
    return !summary->profile || te_print_profile(out, summary);
  case TILEEMU_REPORT_CALLGRIND:
    return !summary->profile || te_print_callgrind(out, summary, trace);
  case TILEEMU_REPORT_JSON: {
    json_t *json = te_summary_json(summary);
    if (models) json_object_set_new(json, "models", te_models_json(models));
    return te_json_print(out, json);
  }
  }
  return false;
}

const char *te_api_report(te_api_text *text, const te_summary *summary, const te_models *models,
                          const char *trace, tileemu_report_kind kind) {
  FILE *out = te_api_begin_text(text);
  if (!out) return NULL;
  const bool printed = print_report(out, summary, models, trace, kind);
  return te_api_end_text(text, out) && printed ? text->bytes : NULL;
}

tileemu_status tileemu_get_stats(const tileemu_machine *machine, tileemu_stats *stats) {
  return machine ? te_api_give_stats(stats, &machine->results.stats, &machine->results.findings)
                 : TILEEMU_ERROR_ARGUMENT;
}

tileemu_status tileemu_get_finding(tileemu_machine *machine, uint64_t index, tileemu_finding *finding) {
  return machine ? te_api_give_finding(finding, &machine->results, index, &machine->text)
                 : TILEEMU_ERROR_ARGUMENT;
}

uint64_t tileemu_count(const tileemu_machine *machine, tileemu_opcode opcode) {
  return machine && tileemu_mnemonic(opcode) ? machine->results.stats.by_opcode[opcode] : 0;
}

tileemu_status tileemu_merge(tileemu_machine *into, const tileemu_machine *from) {
  if (!into || !from || into == from) return TILEEMU_ERROR_ARGUMENT;
  const te_results *part = &from->results;
  return te_results_merge(&into->results, &part->stats, &part->findings, &part->scene) ? TILEEMU_OK
                                                                                       : TILEEMU_ERROR_MEMORY;
}

const char *tileemu_fault_message(tileemu_machine *machine) {
  if (!machine || machine->fault.fault.kind == TILEEMU_OK) return "";
  FILE *out = te_api_begin_text(&machine->text);
  if (out) te_print_fault(out, &machine->results.scene, &machine->fault);
  return out && te_api_end_text(&machine->text, out) ? machine->text.bytes
                                                     : te_fault_title(machine->fault.fault.kind);
}

const char *tileemu_report(tileemu_machine *machine, tileemu_report_kind kind) {
  if (!machine) return NULL;
  const te_summary summary = {
      .settings = machine->machine.settings, .stats = &machine->results.stats, .results = &machine->results};
  return te_api_report(&machine->text, &summary, NULL, "", kind);
}
