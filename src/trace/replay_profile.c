/* Profiles a replay: its threads share one profile, and each has its own caches and pipeline. */
#include "trace/replay_profile.h"
#include "results/profiler.h"
#include <inttypes.h>
#include <stdlib.h>

bool te_replay_profile_thread(te_replay *replay, te_thread *thread, te_error *error) {
  if (!replay->profile) return true;
  if (thread->machine.target->amx && !te_guest_charge(&replay->guest, TE_PROFILER_BYTES, error)) return false;
  return te_start_profiler(&thread->monitor, &thread->machine, replay->profile) ||
         TE_FAIL(error, "out of memory for the caches of thread %" PRIu32, thread->id);
}

void te_replay_profile_thread_ends(te_replay *replay, te_thread *thread) {
  if (thread->monitor.profiler.caches) replay->guest.used -= TE_PROFILER_BYTES;
  te_stop_profiler(&thread->monitor, &thread->machine);
}

bool te_replay_start_profiling(te_replay *replay) {
  te_error error;
  bool started = (replay->profile = calloc(1, sizeof(te_profile))) != NULL;
  for (uint64_t i = 0; started && i < replay->thread_count; i++)
    started = te_replay_profile_thread(replay, replay->threads[i], &error);
  return started;
}

void te_replay_stop_profiling(te_replay *replay) {
  for (uint64_t i = 0; i < replay->thread_count; i++)
    te_replay_profile_thread_ends(replay, replay->threads[i]);
  free(replay->profile);
  replay->profile = NULL;
}

te_profile *te_replay_profile(const te_replay *replay) {
  te_profile *total = calloc(1, sizeof *total);
  if (!total) return NULL;
  te_profile_add(total, replay->profile);
  for (uint64_t i = 0; i < replay->thread_count; i++) {
    const te_pipeline *pipeline = replay->threads[i]->monitor.profiler.pipeline;
    if (pipeline) te_pipeline_finish(pipeline, total);
  }
  return total;
}
