/* Reports a launch. */
#include "launch/outcome.h"
#include "command/process.h"
#include "kernel/source/tool.h"
#include "report/summary.h"
#include <inttypes.h>
#include <string.h>

/* The finding that stopped the program comes last, and cannot be suppressed. */
static void print_cause(te_device *device) {
  if (!device->cause.count) return;
  te_print_finding(stderr, &device->results.scene, "error", &device->cause);
  te_log_finding(&(te_finding_log){.findings = &device->results.findings}, &device->cause);
}

static void print_traffic(FILE *out, const char *space, const te_traffic *traffic) {
  static const char *const kinds[TE_ITEM_ACCESS_COUNT] = {"loads", "stores", "atomics"};
  for (uint32_t kind = 0; kind < TE_ITEM_ACCESS_COUNT; kind++) {
    char label[32];
    snprintf(label, sizeof label, "  %s %s", space, kinds[kind]);
    if (traffic->accesses[kind])
      te_print_figure(out, label, traffic->accesses[kind], "  %" PRIu64 " bytes\n", traffic->bytes[kind]);
  }
}

static uint64_t conflicts_at(const te_device *device, te_site site) {
  return te_map_get(&device->counts.conflicts_by_site, site).number;
}

static void print_counts(FILE *out, const te_device *device, const te_scene *scene) {
  const te_kernel_counts *counts = &device->counts;
  te_print_figure(out, "work-items", counts->work_items, "\n");
  te_print_figure(out, "  work-groups", counts->work_groups, "\n");
  if (counts->barriers) te_print_figure(out, "  barriers", counts->barriers, "\n");
  if (counts->exchanges) te_print_figure(out, "  exchanges", counts->exchanges, "\n");
  print_traffic(out, "global", &counts->global);
  print_traffic(out, "local", &counts->local);
  for (te_site site = 1; counts->bank_conflicts && site <= device->results.sites.count; site++) {
    if (!conflicts_at(device, site)) continue;
    te_print_figure(out, "  bank conflicts", conflicts_at(device, site), "  at ");
    te_print_site(out, scene, site);
    fputc('\n', out);
  }
}

static json_t *traffic_json(const te_traffic *traffic) {
  const uint64_t *accesses = traffic->accesses, *bytes = traffic->bytes;
  return json_pack("{sIsIsIsIsI}", "loads", (json_int_t)accesses[TE_ITEM_LOAD], "stores",
                   (json_int_t)accesses[TE_ITEM_STORE], "atomics", (json_int_t)accesses[TE_ITEM_ATOMIC],
                   "bytes_loaded", (json_int_t)bytes[TE_ITEM_LOAD], "bytes_stored",
                   (json_int_t)bytes[TE_ITEM_STORE]);
}

static json_t *counts_json(const te_device *device) {
  const te_kernel_counts *counts = &device->counts;
  json_t *conflicts = json_array();
  for (te_site site = 1; counts->bank_conflicts && site <= device->results.sites.count; site++) {
    const te_location place = te_sites_find(&device->results.sites, site);
    if (conflicts_at(device, site))
      json_array_append_new(conflicts, json_pack("{sosIsI}", "file", te_json_text(place.file), "line",
                                                 (json_int_t)place.line, "count",
                                                 (json_int_t)conflicts_at(device, site)));
  }
  return json_pack("{sbsIsIsIsIsIsososIsosfsf}", "completed", !device->stopped, "kernels",
                   (json_int_t)counts->launches, "work_groups", (json_int_t)counts->work_groups, "work_items",
                   (json_int_t)counts->work_items, "barriers", (json_int_t)counts->barriers, "exchanges",
                   (json_int_t)counts->exchanges, "global", traffic_json(&counts->global), "local",
                   traffic_json(&counts->local), "bank_conflicts", (json_int_t)counts->bank_conflicts,
                   "bank_conflict_sites", conflicts, "compile_seconds", device->compile_seconds,
                   "run_seconds", te_cpu_seconds() - device->compile_seconds);
}

static bool save_json(const te_device *device, const te_summary *summary, const char *path, te_error *error) {
  json_t *report = te_require(te_summary_json(summary));
  if (json_object_set_new(report, "launch", counts_json(device)) != 0) te_require(NULL);
  return te_json_save(report, path, error);
}

te_exit te_report_outcome(te_device *device, const te_options *options, FILE *out) {
  const te_summary summary = {
      .settings = device->machine.settings, .stats = &device->results.stats, .results = &device->results};
  fflush(stdout);
  te_print_findings(stderr, &device->results);
  print_cause(device);
  const bool json_is_output = options->json && strcmp(options->json, "-") == 0;
  if (json_is_output) out = stderr;
  if (!options->quiet && !device->stopped) {
    te_print_summary(out, &summary);
    if (device->counts.launches) print_counts(out, device, &device->results.scene);
  }
  te_error error;
  te_exit status = device->stopped || (options->check && te_results_have_findings(&device->results))
                       ? TE_EXIT_FAILED
                       : TE_EXIT_OK;
  if (options->json && !save_json(device, &summary, options->json, &error)) status = te_complain(&error);
  if (device->recording && !te_recording_finish(device->recording, &error)) status = te_complain(&error);
  device->recording = NULL;
  return status;
}
