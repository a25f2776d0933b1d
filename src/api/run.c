/* The API: running a trace. */
#include "api/handle.h"
#include "num/backend.h"
#include "text/open.h"
#include "text/options.h"
#include "text/print.h"
#include "trace/replay_checker.h"
#include "trace/replay_profile.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tileemu/run.h>

struct tileemu_run {
  te_options options;
  char *name;
  te_trace trace;
  te_replay replay;
  te_models *models; /* for --numerics all */
  te_record record;  /* the latest */
  bool at_instruction;
  tileemu_status ended; /* TILEEMU_OK until it has */
  tileemu_status last;  /* what tileemu_run_message explains */
  te_outcome outcome;   /* behind a failed expectation or a fault */
  te_error refusal;     /* behind TILEEMU_ERROR_ARGUMENT */
  te_error error;       /* behind any other error */
  char *first_failure;  /* the message of the first expectation that failed */
  te_api_text text;
};

tileemu_status tileemu_run_create(tileemu_run **run) {
  if (!run) return TILEEMU_ERROR_ARGUMENT;
  *run = calloc(1, sizeof **run);
  if (!*run) return TILEEMU_ERROR_MEMORY;
  (*run)->options.limits = TE_DEFAULT_LIMITS;
  te_replay_init(&(*run)->replay, &(*run)->options.overrides, &(*run)->options.limits, NULL);
  return TILEEMU_OK;
}

void tileemu_run_destroy(tileemu_run *run) {
  if (!run) return;
  te_replay_free(&run->replay);
  te_models_free(run->models);
  te_trace_close(&run->trace);
  free(run->name);
  free(run->first_failure);
  free(run->text.bytes);
  free(run);
}

static tileemu_status refuse(tileemu_run *run, const char *reason) {
  if (!run) return TILEEMU_ERROR_ARGUMENT;
  te_error_set(&run->refusal, "%s", reason);
  return run->last = TILEEMU_ERROR_ARGUMENT;
}

tileemu_status tileemu_run_set_option(tileemu_run *run, const char *name, const char *value) {
  if (!run || !name || run->name)
    return refuse(run, "an option needs a name, and comes before the trace is opened");
  return run->last = te_set_run_option(&run->options, name, value, &run->refusal) ? TILEEMU_OK
                                                                                  : TILEEMU_ERROR_ARGUMENT;
}

static tileemu_status out_of_memory(tileemu_run *run) {
  te_error_set(&run->error, "%s: out of memory", run->trace.name);
  return TILEEMU_ERROR_MEMORY;
}

static tileemu_status start(tileemu_run *run, bool opened) {
  te_options *options = &run->options;
  tileemu_backend *backend = &options->overrides.settings.backend;
  if (*backend == TILEEMU_BACKEND_AUTO) *backend = te_backend_best();
  te_replay_init(&run->replay, &options->overrides, &options->limits, &options->suppressions);
  if (opened && options->all_numerics) run->models = te_models_create(&options->overrides, &options->limits);
  if (!opened)
    run->ended = TILEEMU_ERROR_TRACE;
  else if ((options->all_numerics && !run->models) ||
           (options->check && !te_replay_start_checking(&run->replay)) ||
           (options->profile && !te_replay_start_profiling(&run->replay)))
    run->ended = out_of_memory(run);
  return run->last = run->ended;
}

tileemu_status tileemu_run_open(tileemu_run *run, const char *path) {
  if (!run || !path || run->name) return refuse(run, "a run opens one trace, which needs a name");
  if (!(run->name = strdup(path))) return TILEEMU_ERROR_MEMORY;
  return start(run, te_trace_open(&run->trace, run->name, &run->options.limits, &run->error));
}

tileemu_status tileemu_run_open_memory(tileemu_run *run, const void *bytes, size_t size, const char *name) {
  if (!run || !bytes || !name || run->name)
    return refuse(run, "a run opens one trace, which needs bytes and a name");
  FILE *stream = fmemopen((void *)bytes, size, "rb");
  if (!stream || !(run->name = strdup(name))) {
    if (stream) fclose(stream);
    return TILEEMU_ERROR_MEMORY;
  }
  return start(run, te_trace_open_stream(&run->trace, stream, run->name, &run->options.limits, &run->error));
}

static tileemu_status end_run(tileemu_run *run, tileemu_status status) {
  if (run->models) te_models_finish(run->models);
  const bool exhausted = run->replay.checker && run->replay.checker->exhausted;
  return run->ended = exhausted && status != TILEEMU_ERROR_TRACE ? out_of_memory(run) : status;
}

static tileemu_status end_at_record(tileemu_run *run) {
  run->trace.source->locate(run->trace.source, &run->error);
  return end_run(run, TILEEMU_ERROR_TRACE);
}

static tileemu_status advance(tileemu_run *run, uint64_t instructions) {
  te_source *source = run->trace.source;
  while (instructions) {
    /* The last one comes as a record, since the caller may ask about it. */
    if (!run->models) instructions -= te_replay_run_ops(&run->replay, source, instructions - 1);
    const te_next next = source->next(source, &run->record, &run->error);
    if (next == TE_NEXT_ERROR) return end_run(run, TILEEMU_ERROR_TRACE);
    if (next == TE_NEXT_END)
      return te_replay_check_end(&run->replay, &run->error) ? end_run(run, TILEEMU_END) : end_at_record(run);
    const te_outcome outcome = te_replay_apply(&run->replay, &run->record, &run->error);
    if (outcome == TE_OUTCOME_ERROR ||
        (run->models && !te_models_apply(run->models, &run->record, &run->error)))
      return end_at_record(run);
    const bool is_op = run->record.kind == TE_RECORD_OP;
    instructions -= is_op;
    if (outcome == TE_OUTCOME_OK && instructions) continue;
    run->at_instruction = is_op;
    run->outcome = outcome;
    if (outcome == TE_OUTCOME_FAULT) return end_run(run, run->replay.event.fault.kind);
    if (outcome != TE_OUTCOME_OK) return TILEEMU_ERROR_EXPECTATION;
  }
  return TILEEMU_OK;
}

tileemu_status tileemu_run_step(tileemu_run *run, uint64_t instructions) {
  if (!run || !run->name) return refuse(run, "no trace is open");
  run->at_instruction = false;
  run->last = run->ended != TILEEMU_OK ? run->ended : advance(run, instructions);
  if (run->last == TILEEMU_ERROR_EXPECTATION && !run->first_failure) {
    const char *message = tileemu_run_message(run);
    run->first_failure = message ? strdup(message) : NULL;
    if (!run->first_failure) run->last = end_run(run, out_of_memory(run));
  }
  return run->last;
}

tileemu_status tileemu_run_finish(tileemu_run *run) {
  tileemu_status status;
  do status = tileemu_run_step(run, UINT64_MAX);
  while (status == TILEEMU_OK || status == TILEEMU_ERROR_EXPECTATION);
  if (status != TILEEMU_END) return status;
  if (run->first_failure) return run->last = TILEEMU_ERROR_EXPECTATION;
  const bool found = run->options.check && te_results_have_findings(&run->replay.results);
  return run->last = found ? TILEEMU_ERROR_FINDING : TILEEMU_OK;
}

const char *tileemu_run_message(tileemu_run *run) {
  if (!run || run->last == TILEEMU_OK || run->last == TILEEMU_END) return "";
  if (run->last == TILEEMU_ERROR_EXPECTATION && run->ended == TILEEMU_END) return run->first_failure;
  if (run->last == TILEEMU_ERROR_FINDING) return tileemu_run_report(run, TILEEMU_REPORT_FINDINGS);
  FILE *out = te_api_begin_text(&run->text);
  if (!out) return NULL;
  if (run->last == TILEEMU_ERROR_ARGUMENT || run->last == TILEEMU_ERROR_TRACE ||
      run->last == TILEEMU_ERROR_MEMORY) {
    te_print_safe(out, (run->last == TILEEMU_ERROR_ARGUMENT ? &run->refusal : &run->error)->message);
    putc('\n', out);
  } else {
    te_print_outcome(out, &run->replay, run->outcome);
  }
  return te_api_end_text(&run->text, out);
}

const char *tileemu_run_instruction(tileemu_run *run) {
  if (!run || !run->at_instruction) return "";
  const te_replay *replay = &run->replay;
  FILE *out = te_api_begin_text(&run->text);
  if (!out) return NULL;
  te_print_site(out, &replay->results.scene, run->record.op.site);
  fputs(": ", out);
  te_print_op(out, &run->record.op, &replay->guest);
  if (replay->several_threads) fprintf(out, " (thread %" PRIu32 ")", replay->thread_id);
  if (replay->event.fault.kind != TILEEMU_OK)
    fprintf(out, "  -> %s", te_fault_title(replay->event.fault.kind));
  putc('\n', out);
  return te_api_end_text(&run->text, out);
}

const char *tileemu_run_report(tileemu_run *run, tileemu_report_kind kind) {
  if (!run) return NULL;
  te_stats stats;
  te_summary summary = te_summary_of(&run->replay, &stats);
  te_profile *profile = NULL;
  const bool has_profile =
      kind == TILEEMU_REPORT_JSON || kind == TILEEMU_REPORT_PROFILE || kind == TILEEMU_REPORT_CALLGRIND;
  if (has_profile && run->replay.profile && !(summary.profile = profile = te_replay_profile(&run->replay)))
    return NULL;
  const char *text = te_api_report(&run->text, &summary, run->ended != TILEEMU_OK ? run->models : NULL,
                                   run->trace.name, kind);
  free(profile);
  return text;
}

double tileemu_run_progress(const tileemu_run *run) {
  return run && run->trace.source ? run->trace.source->progress(run->trace.source) : -1;
}

tileemu_status tileemu_run_get_stats(const tileemu_run *run, tileemu_stats *stats) {
  if (!run) return TILEEMU_ERROR_ARGUMENT;
  te_stats counts;
  te_replay_stats(&run->replay, &counts);
  return te_api_give_stats(stats, &counts, &run->replay.results.findings);
}

tileemu_status tileemu_run_get_finding(tileemu_run *run, uint64_t index, tileemu_finding *finding) {
  return run ? te_api_give_finding(finding, &run->replay.results, index, &run->text) : TILEEMU_ERROR_ARGUMENT;
}

tileemu_status tileemu_run_get_buffer(const tileemu_run *run, const char *name, tileemu_buffer *buffer) {
  const te_buffer *found = run && name ? te_guest_buffer_named(&run->replay.guest, name) : NULL;
  if (!found) return TILEEMU_ERROR_ARGUMENT;
  const tileemu_buffer own = {.bytes = found->bytes,
                              .byte_count = found->size,
                              .rows = found->declared.rows,
                              .columns = found->declared.columns,
                              .type = found->declared.type};
  return te_api_give(buffer, &own, sizeof own, TE_SIZE_THROUGH(tileemu_buffer, reserved))
             ? TILEEMU_OK
             : TILEEMU_ERROR_ARGUMENT;
}
