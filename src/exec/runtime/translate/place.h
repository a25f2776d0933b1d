/* Where in its own code the program stands, when a signal finds the thread in translated code. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_PLACE_H
#define TE_EXEC_RUNTIME_TRANSLATE_PLACE_H

#include "exec/runtime/gate.h"

/* Most host code can be started again from the program's instruction. The companion's cannot, so a thread
 * that is stopped in it gets a ticket, by which it goes on from where it was unless the handler changes `pc`.
 */
typedef struct te_position {
  uint64_t pc, ticket;
} te_position;

/* Behind the gate. The first starts from thread->resume, and puts borrowed registers back; the second sets
 * it. */
te_position te_stop_at_place(te_exec_thread *thread);
void te_return_to(te_exec_thread *thread, te_position place);

/* In the signal handler, after a fault: gives the context the program's registers and address as they were
 * before the instruction. False if it was not in translated code. */
bool te_recover_context(te_exec_thread *thread, ucontext_t *context);

#endif
