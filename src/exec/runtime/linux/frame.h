/* Signal frames on the program's stack, as Linux writes them on the target. All of it runs behind the gate.
 */
#ifndef TE_EXEC_RUNTIME_LINUX_FRAME_H
#define TE_EXEC_RUNTIME_LINUX_FRAME_H

#include "exec/runtime/linux/actions.h"
#include "exec/runtime/translate/place.h"

#define TE_DISARMS_ITSELF (1U << 31) /* SS_AUTODISARM */

/* Saves the program's state, with `mask`, and gives it the handler's registers. False, with nothing changed,
 * if the stack has no room. */
bool te_push_frame(te_exec_thread *thread, const te_signal_fault *signal, const te_sigaction *action,
                   te_position place, uint64_t mask);

/* stacks.c. `pc` is that of the call of sigaltstack, or 0 on the return from a handler. */
int64_t te_set_alternate_stack(te_exec_thread *thread, stack_t stack, uint64_t pc);
bool te_on_alternate_stack(const te_exec_thread *thread, uint64_t stack_pointer);

#endif
