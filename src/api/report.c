/* The API: statistics, findings and messages. */
#include "api/handle.h"
#include "report/summary.h"
#include <stdlib.h>

tileemu_status tileemu_get_stats(const tileemu_machine *machine, tileemu_stats *stats) {
  if (!machine) return TILEEMU_ERROR_ARGUMENT;
  const te_stats *counts = &machine->results.stats;
  const tileemu_stats own = {.instructions = te_stats_instructions(counts),
                             .faults = counts->faults,
                             .macs = counts->macs,
                             .bytes_loaded = counts->bytes_loaded,
                             .bytes_stored = counts->bytes_stored,
                             .findings = machine->results.findings.count};
  return te_api_give(stats, &own, sizeof own, TE_SIZE_THROUGH(tileemu_stats, findings))
             ? TILEEMU_OK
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

static FILE *begin_text(tileemu_machine *machine, size_t *size) {
  free(machine->text);
  machine->text = NULL;
  return open_memstream(&machine->text, size);
}

const char *tileemu_fault_message(tileemu_machine *machine) {
  if (!machine || machine->fault.fault.kind == TILEEMU_OK) return "";
  size_t size;
  FILE *out = begin_text(machine, &size);
  if (out) te_print_fault(out, &machine->results.scene, &machine->fault);
  return out && fclose(out) == 0 ? machine->text : te_fault_title(machine->fault.fault.kind);
}

static bool print_report(FILE *out, const te_summary *summary, tileemu_report_kind kind) {
  switch (kind) {
  case TILEEMU_REPORT_SUMMARY:
    te_print_summary(out, summary);
    return true;
  case TILEEMU_REPORT_FINDINGS:
    te_print_findings(out, summary->results);
    return true;
  case TILEEMU_REPORT_JSON:
    return te_json_print(out, te_summary_json(summary));
  }
  return false;
}

const char *tileemu_report(tileemu_machine *machine, tileemu_report_kind kind) {
  size_t size;
  FILE *out = machine ? begin_text(machine, &size) : NULL;
  if (!out) return NULL;
  const te_summary summary = {
      .settings = machine->machine.settings, .stats = &machine->results.stats, .results = &machine->results};
  const bool printed = print_report(out, &summary, kind);
  return fclose(out) == 0 && printed ? machine->text : NULL;
}
