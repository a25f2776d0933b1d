/* Reports a launch. */
#include "command/process.h"
#include "launch/launch.h"
#include "report/summary.h"
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

double te_cpu_seconds(void) {
  struct timespec own;
  struct rusage tools;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
  getrusage(RUSAGE_CHILDREN, &tools);
  return (double)(own.tv_sec + tools.ru_utime.tv_sec + tools.ru_stime.tv_sec) + 1e-9 * (double)own.tv_nsec +
         1e-6 * (double)(tools.ru_utime.tv_usec + tools.ru_stime.tv_usec);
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

static void print_counts(FILE *out, const te_worker *worker) {
  const te_kernel_counts *counts = &worker->counts;
  te_print_figure(out, "work-items", counts->work_items, "\n");
  te_print_figure(out, "  work-groups", counts->work_groups, "\n");
  if (counts->barriers) te_print_figure(out, "  barriers", counts->barriers, "\n");
  if (counts->exchanges) te_print_figure(out, "  exchanges", counts->exchanges, "\n");
  print_traffic(out, "global", &counts->global);
  print_traffic(out, "local", &counts->local);
  for (te_site site = 1; counts->bank_conflicts && site <= worker->device->sites.count; site++) {
    const uint64_t conflicts = te_map_get(&counts->conflicts_by_site, site).number;
    if (!conflicts) continue;
    te_print_figure(out, "  bank conflicts", conflicts, "  at ");
    te_print_site(out, &worker->results.scene, site);
    fputc('\n', out);
  }
}

static json_t *traffic_json(const te_traffic *traffic) {
  const uint64_t *accesses = traffic->accesses, *bytes = traffic->bytes;
  return json_pack("{s:I, s:I, s:I, s:I, s:I}", "loads", (json_int_t)accesses[TE_ITEM_LOAD], "stores",
                   (json_int_t)accesses[TE_ITEM_STORE], "atomics", (json_int_t)accesses[TE_ITEM_ATOMIC],
                   "bytes_loaded", (json_int_t)bytes[TE_ITEM_LOAD], "bytes_stored",
                   (json_int_t)bytes[TE_ITEM_STORE]);
}

static json_t *counts_json(const te_launch *launch) {
  const te_kernel_counts *counts = &launch->worker->counts;
  json_t *conflicts = json_array();
  for (te_site site = 1; counts->bank_conflicts && site <= launch->device.sites.count; site++) {
    const te_location place = te_sites_find(&launch->device.sites, site);
    const json_int_t count = (json_int_t)te_map_get(&counts->conflicts_by_site, site).number;
    if (count)
      json_array_append_new(conflicts, json_pack("{s:o, s:I, s:I}", "file", te_json_text(place.file), "line",
                                                 (json_int_t)place.line, "count", count));
  }
  return json_pack("{s:b, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:I, s:o, s:f, s:f}", "completed",
                   !launch->worker->stop.kind, "kernels", (json_int_t)counts->launches, "work_groups",
                   (json_int_t)counts->work_groups, "work_items", (json_int_t)counts->work_items, "barriers",
                   (json_int_t)counts->barriers, "exchanges", (json_int_t)counts->exchanges, "global",
                   traffic_json(&counts->global), "local", traffic_json(&counts->local), "bank_conflicts",
                   (json_int_t)counts->bank_conflicts, "bank_conflict_sites", conflicts, "compile_seconds",
                   launch->compile_seconds, "run_seconds", te_cpu_seconds() - launch->compile_seconds);
}

static bool save_json(const te_launch *launch, const te_summary *summary, const char *path, te_error *error) {
  json_t *report = te_summary_json(summary);
  if (json_object_set_new(report, "launch", counts_json(launch)) == 0)
    return te_json_save(report, path, error);
  json_decref(report);
  return TE_FAIL(error, "%s: out of memory", path);
}

/* A finding that has stopped the program comes last, and cannot be suppressed. */
static void print_problems(te_worker *worker) {
  const bool by_finding = worker->stop.kind == TE_STOP_FINDING;
  fflush(stdout);
  if (!by_finding) te_print_stop(stderr, worker);
  te_print_findings(stderr, &worker->results);
  if (!by_finding) return;
  te_print_stop(stderr, worker);
  te_log_finding(&(te_finding_log){.findings = &worker->results.findings}, &worker->stop.finding);
}

te_exit te_report_outcome(te_launch *launch, FILE *out) {
  const te_options *options = &launch->request->options;
  te_worker *worker = launch->worker;
  const te_summary summary = {worker->machine.settings, &worker->results.stats, .results = &worker->results};
  print_problems(worker);
  const bool json_is_output = options->json && strcmp(options->json, "-") == 0;
  if (json_is_output) out = stderr;
  if (!options->quiet && !worker->stop.kind) {
    te_print_summary(out, &summary);
    if (worker->counts.launches) print_counts(out, worker);
  }
  te_error error;
  const bool failed = worker->stop.kind || (options->check && te_results_have_findings(&worker->results));
  te_exit status = worker->stop.kind == TE_STOP_NO_MEMORY ? TE_EXIT_USAGE
                   : failed                               ? TE_EXIT_FAILED
                                                          : TE_EXIT_OK;
  if (options->json && !save_json(launch, &summary, options->json, &error)) status = te_complain(&error);
  if (launch->recording && !te_recording_finish(launch->recording, &error)) status = te_complain(&error);
  launch->recording = NULL;
  return status;
}
