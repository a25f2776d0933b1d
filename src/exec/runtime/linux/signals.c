/* The runtime's signal handler: tells its own traps from the program's signals, and puts off those that land
 * behind the gate. */
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/access.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/deliver.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/pages.h"

enum { TRAP_UNDEFINED = 6, TRAP_NO_DEVICE = 7, TRAP_PROTECTION = 13, TRAP_PAGE = 14, ERROR_WAS_WRITE = 2 };

static void raise_fault(te_exec_thread *thread, uint64_t pc, bool follow, const te_signal_fault *fault) {
  thread->signals.raised = *fault;
  thread->signals.raised_pc = pc;
  thread->signals.raised_follow = follow;
  thread->signals.pending = true;
}

void te_raise_undefined(te_exec_thread *thread, uint64_t pc, bool follow, int32_t code) {
  te_signal_fault fault = {
      {.si_signo = SIGILL, .si_code = code}, code == ILL_ILLOPC ? TRAP_NO_DEVICE : TRAP_UNDEFINED, 0};
  fault.info.si_addr = te_pointer(pc);
  raise_fault(thread, pc, follow, &fault);
}

void te_raise_protection_fault(te_exec_thread *thread, uint64_t pc, bool follow) {
  raise_fault(thread, pc, follow,
              &(te_signal_fault){{.si_signo = SIGSEGV, .si_code = SI_KERNEL}, TRAP_PROTECTION, 0});
}

void te_raise_access_fault(te_exec_thread *thread, uint64_t pc, bool follow) {
  raise_fault(thread, pc, follow, &thread->signals.access_fault);
}

bool te_signal_worth_retrying(te_exec_thread *thread, uint64_t address) {
  te_thread_signals *signals = &thread->signals;
  const uint64_t epoch = te_code_epoch;
  const bool changed = signals->retried_address != address || signals->retried_epoch != epoch;
  signals->retried_address = address;
  signals->retried_epoch = epoch;
  return changed;
}

/* The kernel delivers a raised fault itself, so that it picks the stack, and a core dump or a debugger shows
 * the program's own instruction. */
static void queue_raised(te_exec_thread *thread, ucontext_t *context) {
  te_set_context_pc(context, thread->signals.raised_pc);
  thread->signals.raised_queued = true;
  te_gdb_expect_fault(thread->signals.raised.info.si_signo);
  te_queue_signal(&thread->signals.raised.info);
}

static void deliver_raised(te_exec_thread *thread, siginfo_t *info, ucontext_t *context) {
  te_thread_signals *signals = &thread->signals;
  greg_t *registers = context->uc_mcontext.gregs;
  registers[REG_TRAPNO] = (greg_t)signals->raised.trap_number;
  registers[REG_ERR] = (greg_t)signals->raised.error_code;
  if (signals->raised.trap_number == TRAP_PAGE) registers[REG_CR2] = (greg_t)te_address(info->si_addr);
  signals->raised_queued = false;
  signals->raised.info.si_signo = 0;
  te_deliver_fault(thread, info, context, signals->raised_follow);
}

/* The gate has loaded all of the program's registers, and trapped instead of taking its last jump. */
static void leave_gate(te_exec_thread *thread, ucontext_t *context) {
  te_thread_signals *signals = &thread->signals;
  siginfo_t put_off = signals->put_off;
  signals->pending = false;
  signals->put_off.si_signo = 0;
  te_set_context_pc(context, thread->resume);
  if (put_off.si_signo) *te_context_mask(context) = signals->mask_before;
  te_release_held(thread);
  if (signals->raised.info.si_signo) queue_raised(thread, context);
  if (!put_off.si_signo) return;
  /* Sent again, a real-time signal would go behind later ones of its number. */
  if (!signals->raised_queued && te_on_right_stack(thread, put_off.si_signo, context))
    te_deliver_signal(thread, &put_off, context);
  else
    te_queue_signal(&put_off);
}

static void put_off(te_exec_thread *thread, const siginfo_t *info, ucontext_t *context) {
  te_thread_signals *signals = &thread->signals;
  const uint64_t pc = te_context_pc(context);
  if (TE_SIGNAL_BIT(info->si_signo) & TE_OWNED_MASK) {
    te_hold_signal(thread, info);
  } else {
    signals->put_off = *info;
    signals->mask_before = *te_context_mask(context) & ~TE_OWNED_MASK;
    *te_context_mask(context) = ~TE_OWNED_MASK;
  }
  signals->pending = true;
  thread->exit = (uint64_t)te_gate_pending;
  if (pc >= (uint64_t)te_gate_unless_pending && pc < (uint64_t)te_gate_called)
    te_set_context_pc(context, (uint64_t)te_gate_interrupted);
}

static bool was_guard(te_exec_thread *thread, const siginfo_t *info, const ucontext_t *context) {
  const uint64_t address = te_address(info->si_addr);
  if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR) return false;
  if (!(context->uc_mcontext.gregs[REG_ERR] & ERROR_WAS_WRITE)) return false;
  return te_cache_unguard(address) || (te_pages_were_guarded && te_signal_worth_retrying(thread, address));
}

static void on_runtime_fault(te_exec_thread *thread, siginfo_t *info, ucontext_t *context, bool accessing) {
  const greg_t *registers = context->uc_mcontext.gregs;
  if (accessing) {
    thread->signals.access_fault =
        (te_signal_fault){*info, (uint64_t)registers[REG_TRAPNO], (uint64_t)registers[REG_ERR]};
    te_set_context_pc(context, (uint64_t)te_access_failed);
  } else if (thread->rescue && (info->si_signo == SIGSEGV || info->si_signo == SIGBUS)) {
    te_set_context_pc(context, (uint64_t)te_gate_rescue);
  } else {
    te_die_of(info, context);
  }
}

static void on_fault(te_exec_thread *thread, siginfo_t *info, ucontext_t *context, bool behind_gate) {
  const uint64_t pc = te_context_pc(context);
  const bool accessing = pc >= (uint64_t)te_access_begin && pc < (uint64_t)te_access_failed;
  if (pc == (uint64_t)te_gate_pending) {
    leave_gate(thread, context);
    return;
  }
  if ((!behind_gate || accessing || thread->rescue) && was_guard(thread, info, context)) return;
  if (behind_gate || accessing) {
    on_runtime_fault(thread, info, context, accessing);
    return;
  }
  const te_pc_map_entry *origin = te_look_up_pc(te_companion_fault_pc(thread, pc));
  if (origin) {
    te_avx512_recover(&thread->companion.avx512, origin->companion, context);
    if (origin->borrowed) *te_context_register(context, origin->borrowed) = (greg_t)thread->scratch.other;
    te_set_context_pc(context, origin->pc);
    if (te_address(info->si_addr) == pc) info->si_addr = te_pointer(origin->pc);
  }
  if (info->si_signo == SIGILL && !origin)
    te_enter_gate(thread, context, &te_trap_call);
  else
    te_deliver_fault(thread, info, context, origin && origin->follow);
}

/* QEMU 7 enters a handler with a misaligned stack. */
__attribute__((force_align_arg_pointer)) void te_on_signal(int number, siginfo_t *info, void *opaque) {
  ucontext_t *context = opaque;
  te_exec_thread *thread = te_self();
  const bool is_fault = ((TE_SIGNAL_BIT(number) & TE_OWNED_MASK) || number == SIGFPE) && info->si_code > 0;
  const bool behind_gate =
      te_behind_gate(thread, te_context_pc(context), (uint64_t)context->uc_mcontext.gregs[REG_RSP]);
  if (is_fault && thread->signals.raised_queued)
    deliver_raised(thread, info, context);
  else if (is_fault)
    on_fault(thread, info, context, behind_gate);
  else if (behind_gate)
    put_off(thread, info, context);
  else
    te_deliver_signal(thread, info, context);
}
