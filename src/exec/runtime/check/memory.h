/* What --check knows of the program's memory. All of it runs behind the gate, and without the lock. */
#ifndef TE_EXEC_RUNTIME_CHECK_MEMORY_H
#define TE_EXEC_RUNTIME_CHECK_MEMORY_H

#include "exec/runtime/thread.h"
#include "exec/shared/heap.h"

/* memory.c */
extern te_heap te_watched_heap;

/* The block or variable that holds an address, for the thread's instruction at `pc`. Without one, its kind
 * is TE_ALLOCATION_UNKNOWN. */
te_memory_region te_find_allocation(te_exec_thread *thread, uint64_t pc, uint64_t address,
                                    te_allocation *allocation);

/* The same for all but stack variables. */
te_memory_region te_find_block(te_exec_thread *thread, uint64_t address, te_allocation *allocation);

/* Finding the site of a call takes the lock, so until a finding is made it is only a number in a site's
 * place. The second gives the sites of such a number, innermost first and up to a 0. False for any other
 * site. */
te_site te_site_of_call(uint32_t call);
bool te_find_callers(te_site site, te_site callers[TE_SESSION_CALLERS]);

/* variables.c. These ask the parent, once for each variable or instruction. */
typedef struct te_known_frame {
  struct te_known_frame *next;
  _Atomic uint64_t pc;
  te_site site;
  te_frame_layout layout;
  te_stack_variable variables[];
} te_known_frame;

bool te_find_static(te_exec_thread *thread, uint64_t address, te_allocation *allocation);
bool te_find_thread_local(te_exec_thread *thread, uint64_t address, te_allocation *allocation);
const te_known_frame *te_frame_at(te_exec_thread *thread, uint64_t pc); /* NULL outside every module */

/* variables.c. These two need the lock. */
void te_variables_add(const te_module *module);
void te_variables_drop(const te_module *module);

/* stack.c. Whether an address is on the thread's stack, and in which variable or else frame, if that is
 * known. */
bool te_find_on_stack(te_exec_thread *thread, uint64_t pc, uint64_t address, te_allocation *allocation);

/* stack.c. The instruction at `pc` or, within the C library, the program's call that led there. */
uint64_t te_pc_in_program(te_exec_thread *thread, uint64_t pc);

#endif
