/* A crew runs a dispatch on several threads, with the outcome that its work-groups have one after another. */
#ifndef TE_KERNEL_RUN_CREW_H
#define TE_KERNEL_RUN_CREW_H

#include "kernel/run/worker.h"

typedef struct te_crew te_crew;

/* All counts and findings, and any stop, end up in `lead`. Its watcher is called on any of the threads, one
 * at a time, with that thread's worker. 0 threads are as many as the process has cores. NULL when out of
 * memory.
 */
te_crew *te_crew_create(te_device *device, te_worker *lead, uint32_t threads);
void te_crew_destroy(te_crew *crew);

/* False if the lead has been stopped. No thread outlives the call. */
bool te_crew_run(te_crew *crew, const te_dispatch *dispatch);

#endif
