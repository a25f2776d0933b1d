/* The program's signal actions and mask, as it set them.
 *
 * The runtime owns SIGILL, SIGSEGV, SIGBUS and SIGSYS: the kernel always has its handler for them, and they
 * are never really blocked. Any other signal for which the program has a handler goes through the runtime's
 * too. */
#ifndef TE_EXEC_RUNTIME_LINUX_ACTIONS_H
#define TE_EXEC_RUNTIME_LINUX_ACTIONS_H

#include "exec/runtime/linux/syscalls.h"
#include "exec/shared/signal_set.h"

#define TE_OWNED_MASK                                                                                        \
  (TE_SIGNAL_BIT(SIGILL) | TE_SIGNAL_BIT(SIGSEGV) | TE_SIGNAL_BIT(SIGBUS) | TE_SIGNAL_BIT(SIGSYS))

enum { TE_SIGNAL_COUNT = 64, TE_HANDLER_DEFAULT = 0, TE_HANDLER_IGNORE = 1 };

extern const int32_t te_owned_signals[TE_OWNED_SIGNALS];

/* The kernel's struct sigaction. */
typedef struct te_sigaction {
  uint64_t handler, flags, restorer, mask;
} te_sigaction;

typedef struct te_sigactions {
  te_sigaction of[TE_SIGNAL_COUNT + 1]; /* current only where the kernel has the runtime's handler */
} te_sigactions;

/* Takes the owned signals over, in the first thread. */
void te_actions_start(te_exec_thread *thread);

/* In a child whose handlers the kernel has reset. */
void te_actions_cleared(te_exec_thread *thread);

/* The action for a signal. With `delivering`, SA_RESETHAND takes effect. */
te_sigaction te_sigaction_for(const te_exec_thread *thread, int32_t number, bool delivering);

/* Whether the program has a handler for it, and has not blocked it. */
bool te_handles_fault(const te_exec_thread *thread, int32_t number);

/* Sets the kernel's action alone. */
void te_set_real_action(int32_t number, uint64_t handler);

/* Gives the kernel the runtime's handler again. */
void te_restore_real_action(const te_exec_thread *thread, int32_t number);

/* Sets the mask that the program sees. */
void te_set_program_mask(te_exec_thread *thread, uint64_t mask);

/* Blocks every signal that the runtime does not own. False, with nothing changed, if one is due already. */
bool te_hold_signals(te_exec_thread *thread, uint64_t *real_mask);

te_syscall_fn te_syscall_sigaction, te_syscall_sigprocmask, te_syscall_sigpending;

/* frame.c, stacks.c and waits.c. */
te_syscall_fn te_syscall_sigreturn, te_syscall_sigaltstack, te_syscall_wait;

#endif
