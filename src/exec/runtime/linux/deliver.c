/* Hands a signal to the program as the kernel would: with its mask, its context, and unconfigured tiles. */
#include "exec/runtime/linux/deliver.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/waits.h"
#include "exec/runtime/tiles/state.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/cache.h"
#include <errno.h>

#define DISARMS_ITSELF (1U << 31) /* SS_AUTODISARM */

typedef struct delivery {
  te_sigaction action;
  siginfo_t *info;
  ucontext_t *context;
} delivery;

typedef struct saved_state {
  te_saved_tiles tiles;
  te_avx512_registers companion;
} saved_state;

_Static_assert(sizeof(saved_state) <= TE_SPARE_BYTES, "the spare memory holds one saved state");

void te_queue_signal(const siginfo_t *info) {
  TE_SYSTEM(rt_tgsigqueueinfo, (uint64_t)TE_SYSTEM(getpid, 0), (uint64_t)TE_SYSTEM(gettid, 0),
            (uint64_t)info->si_signo, te_address(info));
}

void te_die_of(const siginfo_t *info, ucontext_t *context) {
  te_gdb_expect_death(info->si_signo);
  te_set_real_action(info->si_signo, TE_HANDLER_DEFAULT);
  *te_context_mask(context) = ~TE_SIGNAL_BIT(info->si_signo);
  te_queue_signal(info);
}

void te_hold_signal(te_exec_thread *thread, const siginfo_t *info) {
  thread->signals.held |= TE_SIGNAL_BIT(info->si_signo);
  for (uint32_t i = 0; i < TE_OWNED_SIGNALS; i++)
    if (te_owned_signals[i] == info->si_signo) thread->signals.held_info[i] = *info;
}

/* Held signals wait while a raised fault is undelivered, since the kernel would merge two of one number.
 */
void te_release_held(te_exec_thread *thread) {
  te_thread_signals *signals = &thread->signals;
  for (uint32_t i = 0; signals->held && i < TE_OWNED_SIGNALS; i++) {
    const uint64_t bit = TE_SIGNAL_BIT(te_owned_signals[i]);
    if (!(signals->held & ~signals->blocked & bit) || signals->raised.info.si_signo) continue;
    signals->held &= ~bit;
    te_queue_signal(&signals->held_info[i]);
  }
}

void te_enter_gate(te_exec_thread *thread, ucontext_t *context, const te_gate_call *call) {
  thread->scratch.call = call;
  thread->scratch.target = te_context_pc(context);
  te_set_context_pc(context, (uint64_t)thread->entry);
}

static bool on_alternate_stack(const ucontext_t *context, uint64_t address) {
  return address - te_address(context->uc_stack.ss_sp) < context->uc_stack.ss_size;
}

static bool interrupted_alternate_stack(const ucontext_t *context) {
  return on_alternate_stack(context, (uint64_t)context->uc_mcontext.gregs[REG_RSP]);
}

bool te_on_right_stack(const te_exec_thread *thread, int32_t number, const ucontext_t *context) {
  if (context->uc_stack.ss_size == 0 || interrupted_alternate_stack(context)) return true;
  const bool wanted = te_sigaction_for(thread, number, false).flags & SA_ONSTACK;
  return wanted == on_alternate_stack(context, te_address(context));
}

/* te_self() is read anew after the call, since a handler that forks returns in the child's te_exec_thread. */
static void call_handler(const delivery *d) {
  const int32_t number = d->info->si_signo;
  uint64_t *saved_mask = te_context_mask(d->context);
  *saved_mask |= te_self()->signals.blocked;
  const uint64_t *waiting = te_interrupted_wait_mask(d->context);
  const uint64_t mask = (waiting ? *waiting : *saved_mask) | d->action.mask |
                        (d->action.flags & SA_NODEFER ? 0 : TE_SIGNAL_BIT(number));
  te_self()->signals.blocked = mask & TE_OWNED_MASK;
  te_set_real_mask(mask & ~TE_OWNED_MASK);
  te_companion_call_handler(d->action.handler, number, d->info, d->context);
  te_set_real_mask(UINT64_MAX);
  te_self()->signals.blocked = *saved_mask & TE_OWNED_MASK;
  *saved_mask &= ~TE_OWNED_MASK;
  te_release_held(te_self());
}

/* `saved` is NULL if there is nothing to save. */
static void call_with_fresh_state(te_exec_thread *thread, const delivery *d, saved_state *saved) {
  const te_scratch scratch = thread->scratch;
  const bool has_tiles = saved && te_tiles_configured(thread), has_companion = saved && te_companion_used;
  if (has_tiles) te_tiles_save(thread, &saved->tiles, d->context);
  if (has_companion) te_companion_save(thread, &saved->companion);
  call_handler(d);
  thread = te_self();
  te_tiles_restore(thread, has_tiles ? &saved->tiles : NULL, d->context);
  te_companion_restore(thread, has_companion ? &saved->companion : NULL);
  thread->scratch = scratch;
}

__attribute__((noinline)) static void call_saving_on_stack(te_exec_thread *thread, const delivery *d) {
  saved_state saved;
  call_with_fresh_state(thread, d, &saved);
}

/* State is saved on the stack, where a longjmp out of the handler frees it. An alternate stack may be too
 * small for that, but has only one outermost frame at a time, unless it disarms itself. */
static void run_handler(te_exec_thread *thread, const delivery *d) {
  const ucontext_t *context = d->context;
  const bool outermost = on_alternate_stack(context, te_address(context)) &&
                         !interrupted_alternate_stack(context) &&
                         !((uint32_t)context->uc_stack.ss_flags & DISARMS_ITSELF);
  if (!te_tiles_configured(thread) && !te_companion_used)
    call_with_fresh_state(thread, d, NULL);
  else if (outermost)
    call_with_fresh_state(thread, d, te_thread_spare(thread));
  else
    call_saving_on_stack(thread, d);
}

void te_deliver_fault(te_exec_thread *thread, siginfo_t *info, ucontext_t *context, bool follow) {
  const delivery d = {te_sigaction_for(thread, info->si_signo, true), info, context};
  if (d.action.handler <= TE_HANDLER_IGNORE || (thread->signals.blocked & TE_SIGNAL_BIT(info->si_signo))) {
    te_die_of(info, context);
    return;
  }
  run_handler(thread, &d);
  if (follow) te_enter_gate(te_self(), context, &te_indirect_call);
}

/* The handler sees the program's address. Unless it changes that, the thread goes on exactly where it was. */
static void run_handler_anywhere(te_exec_thread *thread, const delivery *d) {
  const uint64_t host_pc = te_context_pc(d->context);
  const uint64_t caller = te_companion_fault_pc(thread, host_pc);
  const te_pc_map_entry *origin = te_look_up_pc(caller);
  /* Inside a helper of the companion the stack is the helper's, and an unwinder must be told so. */
  uint64_t shown_pc = host_pc;
  if (origin && caller == host_pc)
    shown_pc = origin->pc == TE_PC_AT_TARGET ? thread->scratch.target : origin->pc;
  greg_t *registers = d->context->uc_mcontext.gregs;
  if (registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP]) /* a copy of SYSCALL */
    registers[REG_RCX] = (greg_t)shown_pc;
  te_set_context_pc(d->context, shown_pc);
  run_handler(thread, d);
  if (te_context_pc(d->context) == shown_pc) {
    te_set_context_pc(d->context, host_pc);
    return;
  }
  te_self()->companion.avx512.registers.caller = 0; /* any helper that was running is abandoned */
  if (origin && origin->follow) te_enter_gate(te_self(), d->context, &te_indirect_call);
}

void te_deliver_signal(te_exec_thread *thread, siginfo_t *info, ucontext_t *context) {
  const uint64_t bit = TE_SIGNAL_BIT(info->si_signo);
  if (thread->signals.blocked & bit) {
    te_hold_signal(thread, info);
    return;
  }
  const delivery d = {te_sigaction_for(thread, info->si_signo, true), info, context};
  if (d.action.handler > TE_HANDLER_IGNORE)
    run_handler_anywhere(thread, &d);
  else if (!(bit & TE_OWNED_MASK))
    te_queue_signal(info); /* the action has changed since, and is now the kernel's to take */
  else if (d.action.handler == TE_HANDLER_DEFAULT)
    te_die_of(info, context);
}
