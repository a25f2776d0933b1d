/* The program's signal actions and mask, as it set them. */
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/access.h"
#include "exec/runtime/linux/signals.h"
#include <errno.h>

enum { HAS_RESTORER = 0x04000000 };

#define UNBLOCKABLE (TE_SIGNAL_BIT(SIGKILL) | TE_SIGNAL_BIT(SIGSTOP))

const int32_t te_owned_signals[TE_OWNED_SIGNALS] = {SIGILL, SIGSEGV, SIGBUS, SIGSYS};

static int64_t kernel_action(int32_t number, const te_sigaction *action, te_sigaction *old) {
  return TE_SYSTEM(rt_sigaction, (uint64_t)number, te_address(action), te_address(old), sizeof(uint64_t));
}

static int64_t install(int32_t number, const te_sigaction *wanted) {
  const bool handles = wanted->handler > TE_HANDLER_IGNORE;
  if (!handles && !(TE_SIGNAL_BIT(number) & TE_OWNED_MASK)) return kernel_action(number, wanted, NULL);
  const uint64_t kept = handles ? wanted->flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT) : SA_RESTART;
  const te_sigaction real = {.handler = (uint64_t)te_signal_entry,
                             .flags = kept | SA_ONSTACK | SA_SIGINFO | HAS_RESTORER,
                             .restorer = (uint64_t)te_gate_restorer,
                             .mask = UINT64_MAX};
  return kernel_action(number, &real, NULL);
}

void te_set_real_action(int32_t number, uint64_t handler) {
  kernel_action(number, &(te_sigaction){.handler = handler}, NULL);
}

void te_restore_real_action(const te_exec_thread *thread, int32_t number) {
  te_lock();
  install(number, &thread->signals.actions->of[number]);
  te_unlock();
}

void te_set_program_mask(te_exec_thread *thread, uint64_t mask) {
  thread->signals.blocked = mask & TE_OWNED_MASK;
  if (thread->signals.held & ~mask) thread->signals.pending = true;
  te_set_real_mask(mask & ~TE_OWNED_MASK);
}

bool te_hold_signals(te_exec_thread *thread, uint64_t *real_mask) {
  *real_mask = te_set_real_mask(~TE_OWNED_MASK);
  if (thread->signals.pending) te_set_real_mask(*real_mask);
  return !thread->signals.pending;
}

void te_actions_start(te_exec_thread *thread) {
  static te_sigactions actions;
  thread->signals.actions = &actions;
  for (uint32_t i = 0; i < TE_OWNED_SIGNALS; i++) {
    kernel_action(te_owned_signals[i], NULL, &actions.of[te_owned_signals[i]]);
    install(te_owned_signals[i], &actions.of[te_owned_signals[i]]);
  }
  te_set_program_mask(thread, te_set_real_mask(UINT64_MAX));
}

void te_actions_cleared(te_exec_thread *thread) {
  for (uint32_t i = 0; i < TE_OWNED_SIGNALS; i++) {
    te_sigaction *action = &thread->signals.actions->of[te_owned_signals[i]];
    *action = (te_sigaction){.handler = action->handler == TE_HANDLER_IGNORE ? TE_HANDLER_IGNORE
                                                                             : TE_HANDLER_DEFAULT};
    install(te_owned_signals[i], action);
  }
}

te_sigaction te_sigaction_for(const te_exec_thread *thread, int32_t number, bool delivering) {
  te_lock();
  te_sigaction *action = &thread->signals.actions->of[number];
  const te_sigaction found = *action;
  if (delivering && (found.flags & SA_RESETHAND) && found.handler > TE_HANDLER_IGNORE) {
    action->handler = TE_HANDLER_DEFAULT;
    install(number, action);
  }
  te_unlock();
  return found;
}

bool te_handles_fault(const te_exec_thread *thread, int32_t number) {
  return te_sigaction_for(thread, number, false).handler > TE_HANDLER_IGNORE &&
         !(thread->signals.blocked & TE_SIGNAL_BIT(number));
}

int64_t te_syscall_sigaction(const te_syscall *call) {
  const int32_t number = (int32_t)call->arguments[0];
  const uint64_t new_address = call->arguments[1], old_address = call->arguments[2];
  te_sigaction wanted = {0}, old = {0};
  if (number < 1 || number > TE_SIGNAL_COUNT || call->arguments[3] != sizeof(uint64_t)) return TE_NATIVE;
  if (new_address && !te_access_read(new_address, &wanted, sizeof wanted)) return -EFAULT;
  wanted.mask &= ~UNBLOCKABLE;
  te_sigaction *shadow = &call->thread->signals.actions->of[number];
  te_lock();
  int64_t result = old_address ? kernel_action(number, NULL, &old) : 0;
  if (old.handler == (uint64_t)te_signal_entry) old = *shadow;
  if (result == 0 && new_address) result = install(number, &wanted);
  if (result == 0 && new_address) *shadow = wanted;
  te_unlock();
  return result == 0 && old_address && !te_access_write(old_address, &old, sizeof old) ? -EFAULT : result;
}

int64_t te_syscall_sigprocmask(const te_syscall *call) {
  te_thread_signals *signals = &call->thread->signals;
  const uint32_t how = (uint32_t)call->arguments[0];
  const uint64_t new_address = call->arguments[1], old_address = call->arguments[2];
  uint64_t set = 0, real = 0;
  if (call->arguments[3] != sizeof set) return TE_NATIVE;
  if (new_address && (how > SIG_SETMASK || !te_access_read(new_address, &set, sizeof set))) return TE_NATIVE;
  if (!signals->blocked && (!(set & TE_OWNED_MASK) || how == SIG_UNBLOCK)) return TE_NATIVE;
  if (!te_hold_signals(call->thread, &real)) return TE_RESTART;
  const uint64_t old = real | signals->blocked;
  const uint64_t mask = !new_address         ? old
                        : how == SIG_BLOCK   ? old | set
                        : how == SIG_UNBLOCK ? old & ~set
                                             : set;
  te_set_program_mask(call->thread, mask);
  return old_address && !te_access_write(old_address, &old, sizeof old) ? -EFAULT : 0;
}

int64_t te_syscall_sigpending(const te_syscall *call) {
  const uint64_t waiting = call->thread->signals.held & call->thread->signals.blocked;
  uint64_t set = 0, real = 0;
  if (!waiting || call->arguments[1] != sizeof set) return TE_NATIVE;
  if (!te_hold_signals(call->thread, &real)) return TE_RESTART;
  TE_SYSTEM(rt_sigpending, te_address(&set), sizeof set);
  te_set_real_mask(real);
  set = (set & real) | waiting;
  return te_access_write(call->arguments[0], &set, sizeof set) ? 0 : -EFAULT;
}
