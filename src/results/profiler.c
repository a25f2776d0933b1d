/* The memory of a profiler. It is mapped, since calloc may clear all of it for each of many short threads. */
#include "results/profiler.h"
#include <sys/mman.h>

bool te_start_profiler(te_monitor *monitor, te_machine *machine, te_profile *profile) {
  te_profiler profiler = {.profile = profile};
  if (machine->target->amx) {
    profiler.caches =
        mmap(NULL, TE_PROFILER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (profiler.caches == MAP_FAILED) return false;
    profiler.pipeline = (te_pipeline *)(profiler.caches + 1);
    profiler.pipeline->is_configured = machine->state.amx.config.palette != 0;
  }
  te_monitor_profile(monitor, machine, &profiler);
  return true;
}

void te_stop_profiler(te_monitor *monitor, te_machine *machine) {
  const te_profiler *profiler = &monitor->profiler;
  if (!profiler->profile) return;
  if (profiler->pipeline) {
    te_pipeline_finish(profiler->pipeline, profiler->profile);
    munmap(profiler->caches, TE_PROFILER_BYTES);
  }
  te_monitor_profile(monitor, machine, &(te_profiler){0});
}
