/* The runtime's one signal handler, and the faults that it raises for the program. */
#ifndef TE_EXEC_RUNTIME_LINUX_SIGNALS_H
#define TE_EXEC_RUNTIME_LINUX_SIGNALS_H

#include "exec/runtime/gate.h"

/* It runs with every signal blocked. */
void te_on_signal(int number, siginfo_t *info, void *opaque);

/* Behind the gate: once the call returns, the instruction at `pc` faults, with the registers in the frame. */
void te_raise_undefined(te_exec_thread *thread, uint64_t pc, bool follow, int32_t code);
void te_raise_protection_fault(te_exec_thread *thread, uint64_t pc, bool follow);
void te_raise_access_fault(te_exec_thread *thread, uint64_t pc, bool follow); /* the last one of access.h */

/* Whether a fault at this address may have come of a patch or guard that another thread has since removed. It
 * is true once for each change. */
bool te_signal_worth_retrying(te_exec_thread *thread, uint64_t address);

#endif
