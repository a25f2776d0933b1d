/* The runtime's one signal handler, and the faults that it raises for the program.
 *
 * The handler runs on a stack of the runtime's, with every signal blocked. It only notes what has happened
 * and sends the thread through the gate, where deliver.c writes a frame and enters the program's handler. */
#ifndef TE_EXEC_RUNTIME_LINUX_SIGNALS_H
#define TE_EXEC_RUNTIME_LINUX_SIGNALS_H

#include "exec/runtime/gate.h"

enum { TE_TRAP_UNDEFINED = 6, TE_TRAP_PROTECTION = 13, TE_TRAP_PAGE = 14 };

/* te_signal_entry, in switch.S, is what the kernel calls. It clears the AC flag and goes on to te_on_signal.
 */
void te_signal_entry(void);
void te_on_signal(int number, siginfo_t *info, void *opaque);

/* Behind the gate: once the call returns, the instruction at `pc` faults, with the registers in the frame. */
void te_raise_fault(te_exec_thread *thread, uint64_t pc, const te_signal_fault *fault);
void te_raise_undefined(te_exec_thread *thread, uint64_t pc, int32_t code);
void te_raise_protection_fault(te_exec_thread *thread, uint64_t pc);
void te_raise_access_fault(te_exec_thread *thread, uint64_t pc); /* the last one of access.h */

/* Whether a fault at this address may have come of a patch or guard that another thread has since removed. It
 * is true once for each change. */
bool te_signal_worth_retrying(te_exec_thread *thread, uint64_t address);

/* Sends a signal to this thread, with exactly that information. */
void te_queue_signal(const siginfo_t *info);

/* deliver.c. Enters the program's handler for each signal that is due, starting from thread->resume. */
void te_deliver_due(te_exec_thread *thread);

#endif
