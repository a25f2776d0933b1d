/* The report on a whole process tree: findings, a short summary, the profile, and JSON. */
#include "command/process.h"
#include "exec/parent/findings.h"
#include "exec/parent/functions.h"
#include "exec/parent/parent.h"
#include "report/profile/forms.h"
#include "text/print.h"
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { FUNCTIONS_SHOWN = 8 };

static bool add_up_profile(te_parent *parent) {
  te_generated_look_again(te_symbolizer_generated(parent->symbolizer));
  parent->profile = calloc(1, sizeof *parent->profile);
  for (uint32_t i = 0; parent->profile && i < te_at_most(parent->session->slot_count, TE_SESSION_SLOTS);
       i++) {
    const te_slot_profile *slot = te_session_profile(parent->session, &parent->request->session, i);
    te_profile_add(parent->profile, &slot->profile);
    te_pipeline_finish(&slot->pipeline, parent->profile);
  }
  return parent->profile != NULL;
}

static te_summary summary_of(const te_parent *parent) {
  return (te_summary){.settings = parent->request->session.settings,
                      .stats = &parent->results.stats,
                      .results = &parent->results,
                      .profile = parent->profile};
}

static bool add_up(te_parent *parent, te_function_counts *functions) {
  const te_session *session = parent->session;
  for (uint32_t i = 0; i < te_at_most(session->slot_count, TE_SESSION_SLOTS); i++)
    if (!te_results_merge(&parent->results, &session->slots[i].stats, &session->slots[i].findings, NULL))
      return false;
  if (parent->request->session.profile && !add_up_profile(parent)) return false;
  return te_count_functions(session, parent->symbolizer, functions);
}

static void print_count(uint64_t count, const char *one, const char *many) {
  fprintf(stderr, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

static void print_function(const te_function_count *function) {
  fprintf(stderr, "  %12" PRIu64 " %12" PRIu64 "  ", function->multiplies, function->instructions);
  te_print_safe(stderr, function->name);
  if (*function->module) {
    fputs(" in ", stderr);
    te_print_safe(stderr, basename(function->module));
  }
  putc('\n', stderr);
}

static void print_summary(const te_parent *parent, const te_function_counts *functions) {
  const te_session *session = parent->session;
  const te_stats *stats = &parent->results.stats;
  fprintf(stderr, "tileemu: %s: ", te_targets[parent->request->session.settings.target].name);
  if (functions->count == 0) {
    fputs("no tile instructions ran\n", stderr);
    return;
  }
  print_count(te_stats_tile_multiplies(stats), "tile multiply, ", "tile multiplies, ");
  print_count(te_stats_instructions(stats), "tile instruction, ", "tile instructions, ");
  if (stats->faults) print_count(stats->faults, "fault, ", "faults, ");
  print_count(session->streams, "thread in ", "threads in ");
  print_count(session->processes, "process\n", "processes\n");
  fprintf(stderr, "  %12s %12s  %s\n", "multiplies", "instructions", "function");
  for (uint32_t i = 0; i < te_at_most(functions->count, FUNCTIONS_SHOWN); i++)
    print_function(&functions->items[i]);
  if (functions->count > FUNCTIONS_SHOWN)
    fprintf(stderr, "  and %" PRIu32 " more functions, which --json lists\n",
            functions->count - FUNCTIONS_SHOWN);
}

static void print_unmatched_names(const te_parent *parent) {
  const te_shown_modules *shown = &parent->request->session.shown;
  for (uint32_t i = 0; i < shown->name_count; i++)
    if (!(parent->session->matched_names >> i & 1))
      fprintf(stderr, "tileemu: --avx512: no module whose name starts with '%s' has CPUID in it\n",
              shown->names[i]);
}

static void print_remarks(const te_parent *parent, int wait_status) {
  print_unmatched_names(parent);
  te_print_gaps(parent);
  if (wait_status == 0 && parent->request->options.quiet) return;
  if (parent->session->flags & TE_SESSION_ASKED_SHADOW_STACK)
    fputs("tileemu: exec cannot keep a shadow stack, so a program that asked for one was refused, as on a "
          "CPU without\n",
          stderr);
  if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGILL && !parent->explained_sigill &&
      !parent->request->gdb)
    fputs("tileemu: the program died of a SIGILL that the runtime could not explain: it had left the "
          "emulator, or lost its way to tileemu's shared memory\n",
          stderr);
}

static json_t *functions_json(const te_function_counts *functions) {
  json_t *list = json_array();
  for (const te_function_count *f = functions->items; f < functions->items + functions->count; f++)
    json_array_append_new(list,
                          json_pack("{so so sI sI sI}", "name", te_json_text(f->name), "module",
                                    te_json_text(f->module), "instructions", (json_int_t)f->instructions,
                                    "multiplies", (json_int_t)f->multiplies, "macs", (json_int_t)f->macs));
  return list;
}

static bool save_json(te_parent *parent, const te_function_counts *functions, int wait_status,
                      te_error *error) {
  const te_summary summary = summary_of(parent);
  json_t *report = te_summary_json(&summary);
  json_object_set_new(report, "functions", functions_json(functions));
  json_object_set_new(report, "processes", json_integer(parent->session->processes));
  json_object_set_new(report, "threads", json_integer(parent->session->streams));
  json_object_set_new(report, "exit_status",
                      WIFEXITED(wait_status) ? json_integer(WEXITSTATUS(wait_status)) : json_null());
  json_object_set_new(report, "signal",
                      WIFSIGNALED(wait_status) ? json_integer(WTERMSIG(wait_status)) : json_null());
  te_add_gaps_to_json(parent, report);
  if (!te_json_print(parent->json.stream, report)) return TE_FAIL(error, "tileemu: out of memory");
  return te_output_commit(&parent->json, error);
}

static bool is_crash(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGSYS;
}

/* No runtime has reported. A loader that has given up has said why, and one that was killed needs no message.
 */
static void explain_absence(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    if (is_crash(WTERMSIG(wait_status)))
      fprintf(stderr,
              "tileemu: no program reported to tileemu, and the loader died of signal %d (%s); a sandbox or "
              "a seccomp filter may forbid what exec needs\n",
              WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
  } else if (WEXITSTATUS(wait_status) == TE_EXIT_NOT_FOUND) {
    fputs("tileemu: the loader, which is part of its installation, could not be started\n", stderr);
  } else if (WEXITSTATUS(wait_status) != TE_EXIT_EMULATOR) {
    fputs("tileemu: this host did not let the loader attach tileemu's System V shared memory, so the program "
          "ran with no option but --target, and nothing was counted or checked\n",
          stderr);
  }
}

/* Returns the exit status. */
static int print_verdicts(const te_parent *parent, const te_function_counts *functions, int wait_status) {
  const te_exec_request *request = parent->request;
  const te_stats *stats = &parent->results.stats;
  if (!(parent->session->flags & TE_SESSION_ARRIVED) && !request->gdb) {
    explain_absence(wait_status);
    return TE_EXIT_EMULATOR;
  }
  te_print_gathered(parent);
  if (!request->options.quiet) print_summary(parent, functions);
  if (!request->options.quiet && request->options.check) te_print_wasted_work(parent);
  print_remarks(parent, wait_status);
  const bool lacks_amx = request->require_amx && te_stats_tile_multiplies(stats) == 0;
  if (lacks_amx) {
    fputs("tileemu: --require-amx: no tile multiply ran: ", stderr);
    te_print_why_none(parent, stats, wait_status);
    putc('\n', stderr);
  }
  if (!te_check_must_run(parent, wait_status) || lacks_amx) return TE_EXIT_EMULATOR;
  return request->options.check && te_results_have_findings(&parent->results) ? TE_EXIT_FAILED : TE_EXIT_OK;
}

static int report_totals(te_parent *parent, const te_function_counts *functions, int wait_status) {
  const te_exec_request *request = parent->request;
  const int status = print_verdicts(parent, functions, wait_status);
  const te_summary summary = summary_of(parent);
  te_error error;
  if ((!parent->profile ||
       te_report_profile(stderr, &summary, &parent->callgrind, request->options.operands[0], &error)) &&
      (!request->options.json || save_json(parent, functions, wait_status, &error)) &&
      (!request->mix || te_save_mix(parent, &error)))
    return status;
  te_complain(&error);
  return TE_EXIT_EMULATOR;
}

int te_report(te_parent *parent, int wait_status) {
  te_function_counts functions = {0};
  const bool added = add_up(parent, &functions);
  if (!added) fputs("tileemu: out of memory\n", stderr);
  const int status = added ? report_totals(parent, &functions, wait_status) : TE_EXIT_EMULATOR;
  te_function_counts_free(&functions);
  free(parent->profile);
  parent->profile = NULL;
  return status;
}
