/* Makes the loader's process look as if execve had started the program in it. */
#ifndef TE_EXEC_RUNTIME_LOAD_PROCESS_H
#define TE_EXEC_RUNTIME_LOAD_PROCESS_H

#include "exec/runtime/load/image.h"
#include "exec/runtime/thread.h"

typedef struct te_process {
  char **arguments, **environment; /* the program's */
  const char *name;                /* the path that execve was given */
  const Elf64_auxv_t *vector;      /* the loader's */
  uint64_t first_stack;            /* the loader's first stack pointer; all below it is free */
  char *own_variables;             /* the text of the loader's, which ends the environment's; or NULL */
} te_process;

/* Lays out the first stack, and sets the thread's stack pointer. `interpreter` may be NULL. False if the
 * kernel goes on describing the loader to debuggers. */
bool te_start_process(te_exec_thread *thread, const te_process *process, const te_loaded_file *program,
                      const te_loaded_file *interpreter);

#endif
