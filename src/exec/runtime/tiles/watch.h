/* The checker inside the runtime: one for each thread, told of the program's heap blocks and modules. */
#ifndef TE_EXEC_RUNTIME_TILES_WATCH_H
#define TE_EXEC_RUNTIME_TILES_WATCH_H

#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/companion.h"
#include "exec/shared/heap.h"
#include "observe/check/checker.h"

typedef struct te_thread_check {
  te_checker checker;
  te_heap_block block; /* the last that was found */
} te_thread_check;

/* Call for each module that has just been mapped, one of which is the heap library. */
void te_watch_module(const te_module *module);

/* Has a checker observe the thread's machine. */
void te_watch_thread(te_exec_thread *thread);

#endif
