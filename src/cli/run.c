/* tileemu run: runs a trace, checks its expectations and reports. */
#include "base/grow.h"
#include "base/output.h"
#include "cli/commands.h"
#include "command/process.h"
#include "command/progress.h"
#include "report/xe_words.h"
#include "text/npy.h"
#include "text/open.h"
#include "text/print.h"
#include "trace/replay_checker.h"
#include <errno.h>
#include <inttypes.h>

enum { FAILURES_SHOWN = 20 };

typedef struct dump {
  char *buffer;
  const char *path;
} dump;

typedef struct run {
  te_options options;
  bool verbose;
  dump *dumps;
  uint64_t dump_count, dump_capacity;
  FILE *text; /* for the listing and the summary: standard output, unless data goes there */
  te_replay replay;
  te_models *models; /* for --numerics all */
  te_progress progress;
  uint64_t ops, failures;
  bool stopped; /* by a fault */
} run;

static bool set_verbose(void *context, const char *value, te_error *error) {
  (void)value;
  (void)error;
  return ((run *)context)->verbose = true;
}

static bool add_dump(void *context, const char *value, te_error *error) {
  run *r = context;
  const char *equals = strchr(value, '=');
  if (!equals || equals == value || !equals[1]) return TE_FAIL(error, "'%s' is not BUFFER=FILE", value);
  char *buffer = TE_GROW(r->dumps, r->dump_capacity, r->dump_count + 1)
                     ? strndup(value, (size_t)(equals - value))
                     : NULL;
  if (!buffer) return TE_FAIL(error, "out of memory");
  r->dumps[r->dump_count++] = (dump){buffer, equals + 1};
  te_claim_output(equals + 1, buffer);
  if (strcmp(equals + 1, "-") == 0) r->text = stderr;
  return true;
}

static const te_command_line command_line = {
    .name = "run",
    .usage = "[options] TRACE",
    .about =
        "Runs a binary or text trace (- is standard input), checks its expectations and prints statistics.\n"
        "The exit status is 1 after a failed expectation, an unexpected fault or a finding of --check.",
    .examples = "  tileemu run gemm.tasm\n"
                "  tileemu run --target gnr --check --json report.json trace.bin\n"
                "  tileemu run kernel.tasm --dump c=c.npy\n"
                "  tileemu run --numerics all xe_kernel.tasm\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_RULES |
              TE_OPTIONS_JSON | TE_OPTIONS_CHECK | TE_OPTIONS_QUIET | TE_OPTIONS_LIMITS |
              TE_OPTIONS_ALL_NUMERICS,
    .options = (const te_option[]){{"verbose", 'v', NULL, "list each instruction", set_verbose},
                                   {"dump", 0, "BUFFER=FILE",
                                    "save a buffer at the end, as .npy or else raw; repeatable", add_dump},
                                   {0}},
    .min_operands = 1,
    .max_operands = 1,
};

static void list_op(run *r, const te_op *op) {
  const te_scene scene = r->replay.results.scene;
  const tileemu_status fault = r->replay.event.fault.kind;
  te_print_site(r->text, &scene, op->site);
  fputs(": ", r->text);
  te_print_op(r->text, op, scene.guest);
  if (r->replay.several_threads) fprintf(r->text, " (thread %" PRIu32 ")", r->replay.thread_id);
  if (fault != TILEEMU_OK) fprintf(r->text, "  -> %s", te_fault_title(fault));
  putc('\n', r->text);
}

static void note_failure(run *r, te_outcome outcome) {
  r->stopped = outcome == TE_OUTCOME_FAULT;
  if (++r->failures > FAILURES_SHOWN && !r->stopped) return;
  te_progress_clear(&r->progress);
  fflush(stdout);
  te_print_outcome(stderr, &r->replay, outcome);
}

/* False if the trace cannot be read. */
static bool replay_all(run *r, te_source *source, te_error *error) {
  te_record record;
  te_next next = TE_NEXT_END;
  while (!r->stopped && (next = source->next(source, &record, error)) == TE_NEXT_RECORD) {
    const te_outcome outcome = te_replay_apply(&r->replay, &record, error);
    if (outcome == TE_OUTCOME_ERROR || (r->models && !te_models_apply(r->models, &record, error))) break;
    if (record.kind == TE_RECORD_OP) {
      if (r->verbose) list_op(r, &record.op);
      if (r->verbose && ferror(r->text))
        return TE_FAIL(error, "standard output: cannot write: %s", strerror(errno));
      if (++r->ops % 256 == 0)
        te_progress_update(&r->progress, r->ops, "instructions", source->progress(source));
    }
    if (outcome != TE_OUTCOME_OK) note_failure(r, outcome);
  }
  if (r->stopped || (next == TE_NEXT_END && te_replay_check_end(&r->replay, error))) return true;
  if (next != TE_NEXT_ERROR) source->locate(source, error);
  return false;
}

static bool save_dumps(const run *r, const char *trace_name, te_error *error) {
  for (uint64_t i = 0; i < r->dump_count; i++)
    if (!te_guest_buffer_named(&r->replay.guest, r->dumps[i].buffer))
      return TE_FAIL(error, "%s: --dump: the trace has no buffer named '%s'", trace_name, r->dumps[i].buffer);
  for (uint64_t i = 0; i < r->dump_count; i++) {
    const te_buffer *buffer = te_guest_buffer_named(&r->replay.guest, r->dumps[i].buffer);
    const te_buffer_record *declared = &buffer->declared;
    const te_array_shape shape = declared->rows ? (te_array_shape){2, {declared->rows, declared->columns}}
                                                : (te_array_shape){1, {declared->columns}};
    te_output output;
    if (!te_output_open(&output, r->dumps[i].path, error)) return false;
    te_array_write(output.stream, output.path, declared->type, &shape, buffer->bytes);
    if (!te_output_commit(&output, error)) return false;
  }
  return true;
}

static bool report(run *r, te_error *error) {
  fflush(stdout);
  if (r->failures > FAILURES_SHOWN)
    fprintf(stderr, "%" PRIu64 " failures in all; the first %d are shown\n", r->failures, FAILURES_SHOWN);
  te_print_findings(stderr, &r->replay.results);
  te_stats stats;
  const te_summary summary = te_summary_of(&r->replay, &stats);
  if (!r->options.quiet && !r->stopped) te_print_summary(r->text, &summary);
  if (r->models) te_models_finish(r->models);
  if (r->models && !r->stopped) te_print_models(r->text, r->models);
  if (!r->options.json) return true;
  json_t *json = te_summary_json(&summary);
  if (r->models) json_object_set_new(json, "models", te_models_json(r->models));
  return te_json_save(json, r->options.json, error);
}

static te_exit run_trace(run *r, const te_trace *trace) {
  te_error error;
  te_replay_init(&r->replay, &r->options.overrides, &r->options.limits, &r->options.suppressions);
  if (r->options.all_numerics) r->models = te_models_create(&r->options.overrides, &r->options.limits);
  r->progress = te_progress_start(!r->verbose && !r->options.quiet);
  const bool ready =
      (!r->options.check || te_replay_start_checking(&r->replay)) && (!r->options.all_numerics || r->models);
  bool done =
      (ready || TE_FAIL(&error, "%s: out of memory", trace->name)) && replay_all(r, trace->source, &error);
  te_progress_clear(&r->progress);
  if (done && r->replay.checker && r->replay.checker->exhausted)
    done = TE_FAIL(&error, "%s: out of memory", trace->name);
  /* After a fault the buffers are half-computed, and must not pass for a result. */
  done = done && (r->stopped || save_dumps(r, trace->name, &error)) && report(r, &error);
  const bool found = te_results_have_findings(&r->replay.results);
  te_replay_free(&r->replay);
  te_models_free(r->models);
  if (!done) return te_complain(&error);
  return r->failures || (r->options.check && found) ? TE_EXIT_FAILED : TE_EXIT_OK;
}

static te_exit open_and_run(run *r) {
  te_error error;
  te_trace trace;
  te_catch_write_errors();
  if (r->options.json && strcmp(r->options.json, "-") == 0) r->text = stderr;
  if (!te_trace_open(&trace, r->options.operands[0], &r->options.limits, &error)) return te_complain(&error);
  const te_exit status = run_trace(r, &trace);
  te_trace_close(&trace);
  return status;
}

int te_command_run(int argc, char **argv) {
  run r = {.text = stdout};
  const te_parsed parsed = te_parse_options(&command_line, argc, argv, &r, &r.options);
  const te_exit status = parsed == TE_PARSED_RUN    ? open_and_run(&r)
                         : parsed == TE_PARSED_HELP ? TE_EXIT_OK
                                                    : TE_EXIT_USAGE;
  for (uint64_t i = 0; i < r.dump_count; i++) free(r.dumps[i].buffer);
  free(r.dumps);
  return status;
}
