/* The monitor inside the runtime: one for each thread, told of the program's heap blocks and modules. */
#ifndef TE_EXEC_RUNTIME_TILES_WATCH_H
#define TE_EXEC_RUNTIME_TILES_WATCH_H

#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/companion.h"
#include "exec/shared/heap.h"
#include "observe/monitor.h"

typedef struct te_thread_watch {
  te_monitor monitor;
  te_check_host host;
  te_heap_block block; /* the last that was found */
} te_thread_watch;

/* Call for each module that has just been mapped, one of which is the heap library. */
void te_watch_module(const te_module *module);

/* Attaches the monitor of a thread that has its slot. */
void te_watch_thread(te_exec_thread *thread);

/* Counts a finding of the runtime's own, whether or not the thread has used its tiles. */
void te_watch_report(te_exec_thread *thread, const te_finding *finding);

#endif
