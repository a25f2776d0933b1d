/* Reports a launch. */
#include "command/process.h"
#include "launch/launch.h"
#include "report/kernel_summary.h"
#include "report/profile/forms.h"
#include "results/profiler.h"
#include <string.h>

/* The caller frees `conflicts`. They are left out when memory is short. */
static te_kernel_summary summarize_kernels(const te_launch *launch) {
  const te_worker *worker = launch->worker;
  te_conflict_site *conflicts = calloc(worker->conflicts_by_site.count + 1, sizeof *conflicts);
  uint64_t count = 0;
  for (te_site site = 1; conflicts && count < worker->conflicts_by_site.count; site++) {
    conflicts[count] = (te_conflict_site){te_sites_find(&launch->device.sites, site),
                                          te_map_get(&worker->conflicts_by_site, site).number};
    count += conflicts[count].count != 0;
  }
  return (te_kernel_summary){&worker->counts,
                             conflicts,
                             count,
                             !worker->stop.kind,
                             launch->compile_seconds,
                             te_cpu_seconds() - launch->compile_seconds};
}

static bool save_json(const te_summary *summary, const te_kernel_summary *kernels, const char *path,
                      te_error *error) {
  json_t *report = te_summary_json(summary);
  json_object_set_new(report, "gaps", te_kernel_gaps_json(kernels->counts));
  if (json_object_set_new(report, "launch", te_kernel_summary_json(kernels)) == 0)
    return te_json_save(report, path, error);
  json_decref(report);
  return TE_FAIL(error, "%s: out of memory", path);
}

static bool report_profile(const te_launch *launch, const te_summary *summary, FILE *out, te_error *error) {
  const char *path = launch->request->options.profile_out;
  te_output callgrind = {0};
  te_stop_profiler(&launch->worker->monitor, &launch->worker->machine);
  const bool reported = (!path || te_output_open(&callgrind, path, error)) &&
                        te_report_profile(out, summary, &callgrind, launch->request->path, error);
  te_output_discard(&callgrind);
  return reported;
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
  const te_summary summary = {worker->machine.settings, &worker->results.stats, .results = &worker->results,
                              .profile = worker->profile};
  const te_kernel_summary kernels = summarize_kernels(launch);
  print_problems(worker);
  te_print_kernel_gaps(stderr, &worker->counts);
  const bool json_is_output = options->json && strcmp(options->json, "-") == 0;
  if (json_is_output || (options->profile_out && te_means_standard_output(options->profile_out)))
    out = stderr;
  if (!options->quiet && (!worker->stop.kind || worker->stop.kind == TE_STOP_INTERRUPTED)) {
    te_print_summary(out, &summary);
    if (worker->counts.launches) te_print_kernel_summary(out, &kernels);
  }
  te_error error;
  const bool failed = worker->stop.kind || (options->check && te_results_have_findings(&worker->results));
  te_exit status = worker->stop.kind == TE_STOP_NO_MEMORY ? TE_EXIT_USAGE
                   : failed                               ? TE_EXIT_FAILED
                                                          : TE_EXIT_OK;
  if (worker->profile && !report_profile(launch, &summary, out, &error)) status = te_complain(&error);
  if (options->json && !save_json(&summary, &kernels, options->json, &error)) status = te_complain(&error);
  if (launch->recording && !te_recording_finish(launch->recording, &error)) status = te_complain(&error);
  launch->recording = NULL;
  free((void *)kernels.conflicts);
  return status;
}
