/* The memory of a profiler, for front ends that may allocate. */
#ifndef TE_RESULTS_PROFILER_H
#define TE_RESULTS_PROFILER_H

#include "observe/monitor.h"

/* What te_start_profiler takes for an AMX machine. An Xe machine needs none. */
enum { TE_PROFILER_BYTES = sizeof(te_caches) + sizeof(te_pipeline) };

/* Has an attached monitor charge `profile`. False when out of memory. */
bool te_start_profiler(te_monitor *monitor, te_machine *machine, te_profile *profile);

/* Ends its thread in the profile. It does nothing if the monitor does not profile. */
void te_stop_profiler(te_monitor *monitor, te_machine *machine);

#endif
