/* Profiles a replay: its threads share one profile, and each has its own caches and pipeline. */
#include "trace/replay_profile.h"
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

/* It is mapped, since calloc may clear all of it for each of many short threads. */
typedef struct core {
  te_caches caches;
  te_pipeline pipeline;
} core;

bool te_replay_profile_thread(te_replay *replay, te_thread *thread, te_error *error) {
  if (!replay->profile) return true;
  te_profiler profiler = {.profile = replay->profile};
  if (thread->machine.target->amx) {
    if (!te_guest_charge(&replay->guest, sizeof(core), error)) return false;
    core *own = mmap(NULL, sizeof *own, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (own == MAP_FAILED)
      return TE_FAIL(error, "out of memory for the caches of thread %" PRIu32, thread->id);
    profiler.caches = &own->caches;
    profiler.pipeline = &own->pipeline;
    own->pipeline.is_configured = thread->machine.state.amx.config.palette != 0;
  }
  te_monitor_profile(&thread->monitor, &thread->machine, &profiler);
  return true;
}

void te_replay_profile_thread_ends(te_replay *replay, te_thread *thread) {
  const te_profiler *profiler = &thread->monitor.profiler;
  if (profiler->pipeline) {
    te_pipeline_finish(profiler->pipeline, replay->profile);
    munmap(profiler->caches, sizeof(core));
    replay->guest.used -= sizeof(core);
  }
  te_monitor_profile(&thread->monitor, &thread->machine, &(te_profiler){0});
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
