/* Hands the signals that are due to the program, as the kernel would on its way back to user mode. */
#include "exec/runtime/check/sanitizers.h"
#include "exec/runtime/cpu/undefined.h"
#include "exec/runtime/linux/frame.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/translate/cache.h"
#include <asm/prctl.h>

typedef struct delivery {
  te_exec_thread *thread;
  te_position place; /* where the program stands: in the latest handler, once one has been entered */
  uint64_t saved;    /* the mask to come back to */
  uint64_t active;   /* the one in force, which differs after a wait with a mask of its own */
} delivery;

static void die_of(const delivery *d, const te_signal_fault *signal) {
  te_raise_fault(d->thread, d->place.pc, signal);
  d->thread->signals.stage = TE_FAULT_FATAL;
}

static void enter_handler(delivery *d, const te_signal_fault *signal, const te_sigaction *action) {
  const int32_t number = signal->info.si_signo;
  if (!te_push_frame(d->thread, signal, action, d->place, d->saved)) {
    te_raise_protection_fault(d->thread, d->place.pc);
    if (number == SIGSEGV) d->thread->signals.stage = TE_FAULT_FATAL;
    return;
  }
  d->saved = d->active |= action->mask | (action->flags & SA_NODEFER ? 0 : TE_SIGNAL_BIT(number));
  d->place = (te_position){action->handler, 0};
}

static void deliver_fault(delivery *d) {
  te_thread_signals *signals = &d->thread->signals;
  const te_signal_fault fault = signals->raised;
  const te_sigaction action = te_sigaction_for(d->thread, fault.info.si_signo, true);
  signals->stage = TE_FAULT_NONE;
  if (action.handler > TE_HANDLER_IGNORE && !(d->active & TE_SIGNAL_BIT(fault.info.si_signo)))
    enter_handler(d, &fault, &action);
  else
    die_of(d, &fault);
}

/* One that a fault's handler has blocked, or whose action has changed since, is the kernel's again. */
static void deliver_put_off(delivery *d, bool after_fault) {
  te_signal_fault *signal = &d->thread->signals.put_off;
  const bool blocked = after_fault && (d->active & TE_SIGNAL_BIT(signal->info.si_signo));
  const te_sigaction action = te_sigaction_for(d->thread, signal->info.si_signo, !blocked);
  if (!blocked && action.handler > TE_HANDLER_IGNORE)
    enter_handler(d, signal, &action);
  else
    te_queue_signal(&signal->info);
  signal->info.si_signo = 0;
}

static void deliver_held(delivery *d, uint32_t index) {
  te_thread_signals *signals = &d->thread->signals;
  const uint64_t bit = TE_SIGNAL_BIT(te_owned_signals[index]);
  if (!(signals->held & ~d->active & bit)) return;
  const te_signal_fault signal = {.info = signals->held_info[index]};
  atomic_fetch_and(&signals->held, ~bit);
  const te_sigaction action = te_sigaction_for(d->thread, signal.info.si_signo, true);
  if (action.handler > TE_HANDLER_IGNORE) enter_handler(d, &signal, &action);
  if (action.handler != TE_HANDLER_DEFAULT) return;
  if (signal.info.si_signo == SIGILL)
    te_explain_sigill(d->thread, d->place.pc,
                      (te_sigill_report){TE_SIGILL_SENT, .sender = signal.info.si_pid});
  die_of(d, &signal);
}

static void block_others(te_thread_signals *signals) {
  if (signals->masked) return;
  const uint64_t real = te_set_real_mask(~TE_OWNED_MASK);
  if (!signals->masked) signals->mask_before = real; /* unless a signal came just before the call */
  signals->masked = true;
}

void te_deliver_due(te_exec_thread *thread) {
  te_thread_signals *signals = &thread->signals;
  block_others(signals);
  if (te_fault_leaves_by_trap(thread)) return;
  signals->pending = false;
  const bool has_fault = signals->stage != TE_FAULT_NONE;
  const uint64_t mask = signals->mask_before | signals->blocked;
  delivery d = {thread, has_fault ? (te_position){signals->raised_pc, 0} : te_stop_at_place(thread), mask,
                signals->waited ? signals->wait_mask : mask};
  signals->waited = false;
  if (has_fault) deliver_fault(&d);
  if (signals->put_off.info.si_signo && signals->stage == TE_FAULT_NONE) deliver_put_off(&d, has_fault);
  for (uint32_t i = 0; i < TE_OWNED_SIGNALS && signals->stage == TE_FAULT_NONE; i++) deliver_held(&d, i);
  if (signals->stage == TE_FAULT_NONE) d.place = te_tell_of_accesses(thread, d.place);
  te_return_to(thread, d.place);
  if (signals->borrows_fs) TE_SYSTEM(arch_prctl, ARCH_SET_FS, signals->program_fs);
  signals->borrows_fs = false;
  if (signals->stage == TE_FAULT_NONE) {
    signals->masked = false;
    te_set_program_mask(thread, d.saved);
  } else { /* a new fault comes first */
    signals->mask_before = d.saved & ~TE_OWNED_MASK;
    signals->blocked = d.saved & TE_OWNED_MASK;
  }
}
