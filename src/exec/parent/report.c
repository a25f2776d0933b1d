/* The report on a whole process tree: findings, a short summary, and JSON. */
#include "command/process.h"
#include "exec/parent/findings.h"
#include "exec/parent/functions.h"
#include "exec/parent/parent.h"
#include "report/summary.h"
#include "text/print.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { FUNCTIONS_SHOWN = 8 };

static bool add_up(te_parent *parent, te_function_counts *functions) {
  const te_session *session = parent->session;
  for (uint32_t i = 0; i < te_at_most(session->slot_count, TE_SESSION_SLOTS); i++)
    if (!te_results_merge(&parent->results, &session->slots[i].stats, &session->slots[i].findings, NULL))
      return false;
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

static void print_gaps(const te_parent *parent, int wait_status) {
  print_unmatched_names(parent);
  if (parent->session->flags & TE_SESSION_UNCOUNTED)
    fprintf(stderr,
            "tileemu: more than %d threads used the tiles at once; the others ran, but are not counted\n",
            TE_SESSION_SLOTS);
  if (parent->unemulated[0] && (wait_status != 0 || !parent->request->options.quiet)) {
    fputs("tileemu: ", stderr);
    te_print_safe(stderr, parent->unemulated);
    fputs(" ran without the emulator, being static, setuid or not x86-64; if it uses AMX, link it "
          "dynamically or rebuild it with <tileemu/amxintrin.h>\n",
          stderr);
  }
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
  json_t *report = te_summary_json(&(te_summary){.settings = parent->request->session.settings,
                                                 .stats = &parent->results.stats,
                                                 .results = &parent->results});
  json_object_set_new(report, "functions", functions_json(functions));
  json_object_set_new(report, "processes", json_integer(parent->session->processes));
  json_object_set_new(report, "threads", json_integer(parent->session->streams));
  json_object_set_new(report, "exit_status",
                      WIFEXITED(wait_status) ? json_integer(WEXITSTATUS(wait_status)) : json_null());
  json_object_set_new(report, "signal",
                      WIFSIGNALED(wait_status) ? json_integer(WTERMSIG(wait_status)) : json_null());
  if (!te_json_print(parent->json.stream, report)) return TE_FAIL(error, "tileemu: out of memory");
  return te_output_commit(&parent->json, error);
}

/* A program that the dynamic linker could not start, or that was killed first, needs no further message. */
static bool check_arrival(const te_parent *parent, int wait_status) {
  if (parent->session->flags & TE_SESSION_ARRIVED || parent->request->gdb) return true;
  if (WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) != SIGILL
                               : WEXITSTATUS(wait_status) == TE_EXIT_NOT_FOUND)
    return true;
  fputs("tileemu: the runtime was not loaded, so the program ran without the emulator; exec needs glibc's "
        "dynamic "
        "linker. Link it dynamically with glibc, or rebuild it with <tileemu/amxintrin.h>\n",
        stderr);
  return false;
}

static int report_totals(te_parent *parent, const te_function_counts *functions, int wait_status) {
  const te_exec_request *request = parent->request;
  const te_stats *stats = &parent->results.stats;
  te_error error;
  int status =
      request->options.check && te_results_have_findings(&parent->results) ? TE_EXIT_FAILED : TE_EXIT_OK;
  te_print_gathered(parent);
  if (!request->options.quiet) print_summary(parent, functions);
  if (!request->options.quiet && request->options.check) te_print_wasted_work(parent);
  print_gaps(parent, wait_status);
  if (!check_arrival(parent, wait_status)) {
    status = TE_EXIT_EMULATOR;
  } else if (request->require_amx && te_stats_tile_multiplies(stats) == 0) {
    fputs("tileemu: --require-amx: no tile multiply ran: ", stderr);
    te_print_why_none(parent, stats, wait_status);
    putc('\n', stderr);
    status = TE_EXIT_EMULATOR;
  }
  if (!te_check_must_run(parent, wait_status)) status = TE_EXIT_EMULATOR;
  if ((!request->options.json || save_json(parent, functions, wait_status, &error)) &&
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
  return status;
}
