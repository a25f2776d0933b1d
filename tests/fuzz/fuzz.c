/* What the libFuzzer targets share. */
#include "fuzz/fuzz.h"
#include "num/backend.h"
#include "report/summary.h"
#include "text/disassembler.h"
#include "trace/binary.h"
#include "trace/replay_checker.h"
#include "trace/replay_profile.h"
#include <stdlib.h>

FILE *fuzz_input(const uint8_t *data, size_t size) {
  FILE *stream = fmemopen((void *)data, size, "rb");
  if (!stream) abort();
  return stream;
}

FILE *fuzz_sink(void) {
  static FILE *sink;
  if (!sink) sink = fopen("/dev/null", "w");
  return sink;
}

static void report(const te_replay *replay) {
  static te_stats stats;
  te_summary summary = te_summary_of(replay, &stats);
  te_profile *profile = replay->profile ? te_replay_profile(replay) : NULL;
  summary.profile = profile;
  te_print_summary(fuzz_sink(), &summary);
  te_json_print(fuzz_sink(), te_summary_json(&summary));
  free(profile);
}

void fuzz_trace(const uint8_t *data, size_t size) {
  static te_overrides overrides;
  static te_replay replay;
  te_error error;
  te_trace trace;
  if (overrides.settings.backend == TILEEMU_BACKEND_AUTO) overrides.settings.backend = te_backend_best();
  if (!te_trace_open_stream(&trace, fuzz_input(data, size), "fuzz", &FUZZ_LIMITS, &error)) return;
  te_replay_init(&replay, &overrides, &FUZZ_LIMITS, NULL);
  /* The profile is large, so only some inputs get one. */
  if (!te_replay_start_checking(&replay) || (size % 8 < 2 && !te_replay_start_profiling(&replay))) abort();
  te_writer *writer = te_writer_create(fuzz_sink(), "sink", &error);
  te_disassembler disassembler = {
      .out = fuzz_sink(), .with_loc = size % 2, .guest.limit = FUZZ_LIMITS.memory};
  te_record record;
  for (uint32_t i = 0; i < 3000 && trace.source->next(trace.source, &record, &error) == TE_NEXT_RECORD; i++) {
    if (!te_writer_put(writer, &record, &error)) {
      fprintf(stderr, "%s\n", error.message);
      abort();
    }
    if (!te_disassemble(&disassembler, &record, &error)) break;
    const te_outcome outcome = te_replay_apply(&replay, &record, &error);
    if (outcome == TE_OUTCOME_ERROR) break;
    if (outcome != TE_OUTCOME_OK) te_print_outcome(fuzz_sink(), &replay, outcome);
  }
  report(&replay);
  te_disassembler_free(&disassembler);
  te_writer_destroy(writer);
  te_replay_free(&replay);
  te_trace_close(&trace);
}
