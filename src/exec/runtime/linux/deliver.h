/* Hands a signal to the program as the kernel would. All of it runs in the runtime's handler. */
#ifndef TE_EXEC_RUNTIME_LINUX_DELIVER_H
#define TE_EXEC_RUNTIME_LINUX_DELIVER_H

#include "exec/runtime/linux/actions.h"

/* The kernel's frame has only the first word of uc_sigmask. */
static inline uint64_t *te_context_mask(ucontext_t *context) {
  return (uint64_t *)&context->uc_sigmask;
}

static inline uint64_t te_context_pc(const ucontext_t *context) {
  return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline void te_set_context_pc(ucontext_t *context, uint64_t pc) {
  context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

/* Makes the context go through the gate, with its present address in thread->scratch.target. */
void te_enter_gate(te_exec_thread *thread, ucontext_t *context, const te_gate_call *call);

/* The context is at the program's instruction that faulted, and `follow` is the mode there. */
void te_deliver_fault(te_exec_thread *thread, siginfo_t *info, ucontext_t *context, bool follow);

/* Any other signal. The context is anywhere outside the gate. */
void te_deliver_signal(te_exec_thread *thread, siginfo_t *info, ucontext_t *context);

/* Whether the runtime's handler is on the stack that the program's handler for that signal would get. */
bool te_on_right_stack(const te_exec_thread *thread, int32_t number, const ucontext_t *context);

/* Sends a signal to this thread, with exactly that information. */
void te_queue_signal(const siginfo_t *info);

/* Ends the process with the signal, once the runtime's handler has returned to the context. */
void te_die_of(const siginfo_t *info, ucontext_t *context);

/* An owned signal that was sent waits here while the thread blocks it or is behind the gate. */
void te_hold_signal(te_exec_thread *thread, const siginfo_t *info);
void te_release_held(te_exec_thread *thread);

#endif
