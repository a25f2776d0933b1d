/* The report on all the kernels of a process tree: a summary, counts by kernel, and JSON. */
#include "command/process.h"
#include "exec/gpu/gpu.h"
#include "exec/shared/status.h"
#include "report/kernel_summary.h"
#include "report/profile/forms.h"
#include "text/print.h"
#include <inttypes.h>
#include <sys/wait.h>

enum { KERNELS_SHOWN = 8 };

static const char outlived[] = "a process that has the OpenCL device outlives the program; its later kernels "
                               "are not reported, even if they fail";

/* A copy of the session, which a descendant that lives on cannot change. */
typedef struct totals {
  te_results results;
  te_kernel_counts counts;
  uint64_t failures, unfinished;
  bool has_findings;
  uint32_t note_count, kernel_count, conflict_count;
  te_gpu_note notes[TE_GPU_NOTES + TE_GPU_RUNNING];
  te_gpu_kernel kernels[TE_GPU_KERNELS];
  te_conflict_site conflicts[TE_GPU_NOTES];
  te_profile profile;
} totals;

static int compare_numbers(uint64_t x, uint64_t y) {
  return (x > y) - (x < y);
}

static int by_work(const void *first, const void *second) {
  const te_gpu_kernel *x = first, *y = second;
  int order = compare_numbers(y->macs, x->macs);
  if (!order) order = compare_numbers(y->work_items, x->work_items);
  return order ? order : strcmp(x->title, y->title);
}

static int by_place(const void *first, const void *second) {
  const te_location *x = &((const te_conflict_site *)first)->place,
                    *y = &((const te_conflict_site *)second)->place;
  const int order = strcmp(x->file, y->file);
  return order ? order : compare_numbers(x->line, y->line);
}

static void gather_notes(te_gpu_run *run, totals *all) {
  te_print_new_notes(run);
  for (te_gpu_note *note = all->notes; te_read_note(run->session, all->note_count, note);
       note++, all->note_count++) {
    all->has_findings |= note->kind == TE_GPU_WARNING;
    if (note->kind == TE_GPU_BANK_CONFLICTS)
      all->conflicts[all->conflict_count++] =
          (te_conflict_site){te_place_location(&note->place), note->count};
  }
  qsort(all->conflicts, all->conflict_count, sizeof *all->conflicts, by_place);
  for (uint32_t slot = 0; slot < TE_GPU_RUNNING; slot++)
    if (te_read_position(run->session, slot, &all->notes[all->note_count]))
      te_print_note(run, &all->notes[all->note_count++]);
}

static bool gather_profile(const te_gpu_session *session, totals *all) {
  for (uint32_t i = 0; i < session->line_count && i < TE_GPU_LINES; i++) {
    te_gpu_line line = session->lines[i];
    TE_TERMINATE(line.place.file);
    TE_TERMINATE(line.place.function);
    const te_site site = i < TE_GPU_LINES - 1
                             ? te_sites_intern(&all->results.sites, te_place_location(&line.place))
                             : TE_OTHER_SITES;
    if (!site) return false;
    te_site_costs_add(te_profile_row(&all->profile, site), &line.sums);
  }
  return true;
}

static bool gather(te_gpu_run *run, totals *all) {
  const te_gpu_session *session = run->session;
  static const te_findings none;
  te_results_init(&all->results, NULL);
  all->results.findings.dropped = session->findings_dropped;
  all->has_findings = session->findings_dropped;
  all->counts = session->counts;
  all->unfinished = session->started - all->counts.launches;
  all->failures = session->failures;
  gather_notes(run, all);
  for (; all->kernel_count < session->kernel_count && all->kernel_count < TE_GPU_KERNELS;
       all->kernel_count++) {
    all->kernels[all->kernel_count] = session->kernels[all->kernel_count];
    TE_TERMINATE(all->kernels[all->kernel_count].title);
  }
  qsort(all->kernels, all->kernel_count, sizeof *all->kernels, by_work);
  return te_results_merge(&all->results, &session->stats, &none, NULL) && gather_profile(session, all);
}

static void print_kernels(const totals *all) {
  fprintf(stderr, "%10s %12s %12s %12s  %s\n", "launches", "work-items", "instructions", "dpas", "kernel");
  for (const te_gpu_kernel *row = all->kernels; row < all->kernels + all->kernel_count; row++) {
    if (row >= all->kernels + KERNELS_SHOWN && !row->failures) continue;
    fprintf(stderr, "%10" PRIu64 " %12" PRIu64 " %12" PRIu64 " %12" PRIu64 "  ", row->launches,
            row->work_items, row->instructions, row->multiplies);
    te_print_safe(stderr, row->title);
    fputs(row->failures ? " (failed)\n" : "\n", stderr);
  }
  if (all->kernel_count > KERNELS_SHOWN)
    fprintf(stderr, "  of %" PRIu32 " kernels, which --json lists\n", all->kernel_count);
}

static const char *why_none(const te_gpu_session *session) {
  return session->arrivals ? "no kernel ran"
                           : "no kernel ran, and no process loaded the OpenCL driver; a program that clears "
                             "OCL_ICD_VENDORS, or uses Level Zero, does not find it";
}

static bool check_must_run(const te_gpu_run *run, const totals *all) {
  bool all_ran = true;
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) {
    if (!run->must_run[id] || all->results.stats.by_opcode[id]) continue;
    fprintf(stderr, "tileemu: --must-run: %s did not run: %s\n", te_ops[id].mnemonic,
            all->counts.launches ? "no kernel that ran came to one" : why_none(run->session));
    all_ran = false;
  }
  return all_ran;
}

static json_t *notes_json(const totals *all, uint32_t kinds) {
  json_t *list = json_array();
  for (const te_gpu_note *note = all->notes; note < all->notes + all->note_count; note++) {
    if (!(kinds >> note->kind & 1)) continue;
    const bool is_finding = note->kind == TE_GPU_WARNING || note->kind == TE_GPU_FATAL_FINDING;
    json_array_append_new(
        list, json_pack("{ss* so so sI so sI}", "code", is_finding ? te_code_names[note->code] : NULL,
                        "message", te_json_text(note->text), "file", te_json_text(note->place.file), "line",
                        (json_int_t)note->place.line, "function", te_json_text(note->place.function), "count",
                        (json_int_t)note->count));
  }
  return list;
}

static json_t *kernels_json(const totals *all) {
  json_t *list = json_array();
  for (const te_gpu_kernel *row = all->kernels; row < all->kernels + all->kernel_count; row++)
    json_array_append_new(
        list, json_pack("{so sI sI sI sI sI sI}", "name", te_json_text(row->title), "launches",
                        (json_int_t)row->launches, "failures", (json_int_t)row->failures, "work_items",
                        (json_int_t)row->work_items, "instructions", (json_int_t)row->instructions,
                        "multiplies", (json_int_t)row->multiplies, "macs", (json_int_t)row->macs));
  return list;
}

static bool save_json(te_gpu_run *run, const totals *all, json_t *report, int wait_status, te_error *error) {
  json_object_set_new(report, "findings", notes_json(all, 1 << TE_GPU_WARNING | 1 << TE_GPU_FATAL_FINDING));
  json_object_set_new(report, "stops", notes_json(all, 1 << TE_GPU_STOP | 1 << TE_GPU_FATAL_FINDING));
  json_object_set_new(report, "refusals", notes_json(all, 1 << TE_GPU_REFUSAL));
  json_object_set_new(report, "failed_builds", notes_json(all, 1 << TE_GPU_FAILED_BUILD));
  json_object_set_new(report, "failed_launches", notes_json(all, 1 << TE_GPU_FAILED_LAUNCH));
  json_t *gaps = te_kernel_gaps_json(&all->counts);
  if (run->is_outlived)
    json_array_append_new(gaps, json_pack("{ss ss}", "code", "outlived", "message", outlived));
  json_object_set_new(report, "gaps", gaps);
  json_object_set_new(report, "kernels", kernels_json(all));
  json_object_set_new(report, "processes", json_integer(run->session->processes));
  json_object_set_new(report, "exit_status",
                      WIFEXITED(wait_status) ? json_integer(WEXITSTATUS(wait_status)) : json_null());
  json_object_set_new(report, "signal",
                      WIFSIGNALED(wait_status) ? json_integer(WTERMSIG(wait_status)) : json_null());
  if (!te_json_print(run->json.stream, report)) return TE_FAIL(error, "tileemu: out of memory");
  return te_output_commit(&run->json, error);
}

static int report_totals(te_gpu_run *run, const totals *all, int wait_status) {
  const te_gpu_session *session = run->session;
  const te_options *options = run->options;
  const bool completed = !all->failures && !all->unfinished;
  const te_summary summary = {run->settings, &all->results.stats, .results = &all->results,
                              .profile = options->profile ? &all->profile : NULL};
  const te_kernel_summary kernels = {&all->counts,
                                     all->conflicts,
                                     all->conflict_count,
                                     completed,
                                     1e-9 * (double)session->compile_nanoseconds,
                                     1e-9 * (double)session->run_nanoseconds};
  te_print_dropped_findings(stderr, &all->results.findings);
  te_print_kernel_gaps(stderr, &all->counts);
  if (run->is_outlived) fprintf(stderr, "tileemu: %s\n", outlived);
  if (!options->quiet && all->counts.launches) {
    te_print_summary(stderr, &summary);
    te_print_kernel_summary(stderr, &kernels);
  }
  if (!options->quiet && all->kernel_count) print_kernels(all);
  if (!options->quiet && !all->kernel_count && completed)
    fprintf(stderr, "tileemu: %s: %s\n", te_targets[run->settings.target].name, why_none(session));
  if (!completed)
    fprintf(stderr, "tileemu: the run fails: %" PRIu64 " refused or stopped, %" PRIu64 " unfinished\n",
            all->failures, all->unfinished);
  int status = !check_must_run(run, all)                             ? TE_EXIT_EMULATOR
               : !completed || (options->check && all->has_findings) ? TE_EXIT_FAILED
                                                                     : TE_EXIT_OK;
  te_error error;
  if (options->profile &&
      !te_report_profile(stderr, &summary, &run->callgrind, options->operands[0], &error)) {
    te_complain(&error);
    status = TE_EXIT_EMULATOR;
  }
  if (!options->json) return status;
  json_t *report = te_summary_json(&summary);
  json_object_set_new(report, "launch", te_kernel_summary_json(&kernels));
  if (save_json(run, all, report, wait_status, &error)) return status;
  te_complain(&error);
  return TE_EXIT_EMULATOR;
}

int te_report_gpu(te_gpu_run *run, int wait_status) {
  totals *all = calloc(1, sizeof *all);
  const bool gathered = all && gather(run, all);
  if (!gathered) fputs("tileemu: out of memory\n", stderr);
  const int status = gathered ? report_totals(run, all, wait_status) : TE_EXIT_EMULATOR;
  if (all) te_results_free(&all->results);
  free(all);
  return status;
}
