/* The monitor inside the runtime: one for each thread, told of the program's memory and modules. */
#ifndef TE_EXEC_RUNTIME_TILES_WATCH_H
#define TE_EXEC_RUNTIME_TILES_WATCH_H

#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/companion.h"
#include "exec/shared/heap.h"
#include "observe/monitor.h"

typedef enum te_memory_region {
  TE_REGION_HEAP,
  TE_REGION_STATIC,
  TE_REGION_STACK,
  TE_REGION_FRAME, /* on the stack, but in no known variable */
  TE_REGION_OTHER
} te_memory_region;

enum { TE_QUEUED_ACCESSES = 160 };

typedef struct te_thread_watch {
  te_monitor monitor;
  te_check_host host;
  te_memory_region region; /* of the last address that was looked up, */
  uint64_t offset;         /* and its offset in its block */
  bool in_struct;
  uint64_t thread_pointer;
  uint64_t walked_from, walked_to; /* the stack, as last seen from that stack pointer */
  uint32_t queued;
  te_tile_access queue[TE_QUEUED_ACCESSES]; /* for ThreadSanitizer */
} te_thread_watch;

/* Call for each piece of code that has just been mapped, and for each module that is gone. Both need the
 * lock.
 */
void te_watch_module(const te_module *module, uint64_t code_start, uint64_t code_end);
void te_unwatch_module(const te_module *module);

/* Serves TE_REQUEST_HEAP. */
int64_t te_watch_heap(void);

/* Attaches the monitor of a thread that has its slot. */
void te_watch_thread(te_exec_thread *thread);

/* Counts a finding of the runtime's own, whether or not the thread has used its tiles. */
void te_watch_report(te_exec_thread *thread, const te_finding *finding);

/* check/small_stack.c. Call before a signal frame with tile data is written, down to `frame`, on the stack
 * that the program is using at `pc`. */
void te_check_signal_frame(te_exec_thread *thread, uint64_t pc, uint64_t frame);

#endif
