/* The runtime's signal handler: tells its own traps from the program's signals. */
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/access.h"
#include "exec/runtime/cpu/cpuid.h"
#include "exec/runtime/cpu/undefined.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/pages.h"
#include "exec/runtime/translate/place.h"
#include <asm/prctl.h>

enum { USER_DISPATCH = 2 /* SYS_USER_DISPATCH */, FS_PREFIX = 0x64 };

/* The kernel's frame has only the first word of uc_sigmask. */
static uint64_t *mask_of(ucontext_t *context) {
  return (uint64_t *)&context->uc_sigmask;
}

static uint64_t pc_of(const ucontext_t *context) {
  return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
}

static void go_to(ucontext_t *context, uint64_t pc) {
  context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

static te_signal_fault fault_of(const siginfo_t *info, const ucontext_t *context) {
  const greg_t *registers = context->uc_mcontext.gregs;
  return (te_signal_fault){*info, (uint64_t)registers[REG_TRAPNO], (uint64_t)registers[REG_ERR]};
}

void te_raise_fault(te_exec_thread *thread, uint64_t pc, const te_signal_fault *fault) {
  thread->signals.raised = *fault;
  thread->signals.raised_pc = pc;
  thread->signals.stage = TE_FAULT_RAISED;
  thread->signals.pending = true;
}

/* Linux notes no trap number for #NM, so the frame has that of a thread that has never trapped. */
void te_raise_undefined(te_exec_thread *thread, uint64_t pc, int32_t code) {
  te_signal_fault fault = {
      {.si_signo = SIGILL, .si_code = code}, code == ILL_ILLOPC ? 0 : TE_TRAP_UNDEFINED, 0};
  fault.info.si_addr = te_pointer(pc);
  te_raise_fault(thread, pc, &fault);
}

void te_raise_protection_fault(te_exec_thread *thread, uint64_t pc) {
  te_raise_fault(thread, pc,
                 &(te_signal_fault){{.si_signo = SIGSEGV, .si_code = SI_KERNEL}, TE_TRAP_PROTECTION, 0});
}

void te_raise_access_fault(te_exec_thread *thread, uint64_t pc) {
  te_raise_fault(thread, pc, &thread->signals.access_fault);
}

bool te_signal_worth_retrying(te_exec_thread *thread, uint64_t address) {
  te_thread_signals *signals = &thread->signals;
  const uint64_t epoch = te_code_epoch;
  const bool changed = signals->retried_address != address || signals->retried_epoch != epoch;
  signals->retried_address = address;
  signals->retried_epoch = epoch;
  return changed;
}

void te_queue_signal(const siginfo_t *info) {
  TE_SYSTEM(rt_tgsigqueueinfo, (uint64_t)TE_SYSTEM(getpid, 0), (uint64_t)TE_SYSTEM(gettid, 0),
            (uint64_t)info->si_signo, te_address(info));
}

/* Ends the process with the signal once the handler has returned, so that a core dump shows the context. */
static void die_of(const siginfo_t *info, ucontext_t *context) {
  te_set_real_action(info->si_signo, TE_HANDLER_DEFAULT);
  *mask_of(context) = ~TE_SIGNAL_BIT(info->si_signo);
  te_queue_signal(info);
}

/* Makes the context go through the gate, to `call`, or with NULL to the delivery of signals. */
static void divert(te_exec_thread *thread, ucontext_t *context, const te_gate_call *call) {
  greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
  thread->signals.was_stepping = *flags & TE_TRAP_FLAG;
  *flags &= ~(greg_t)TE_TRAP_FLAG;
  thread->selector = TE_SELECTOR_BLOCK;
  thread->scratch.call = call;
  thread->resume = pc_of(context);
  go_to(context, (uint64_t)thread->entry);
}

/* No other signal may come until the program's handler has its frame. */
static void block_others(te_thread_signals *signals, ucontext_t *context) {
  if (!signals->masked) signals->mask_before = *mask_of(context) & ~TE_OWNED_MASK;
  signals->masked = signals->pending = true;
  *mask_of(context) = ~TE_OWNED_MASK;
}

/* The context is at the program's instruction, and gdb has seen the fault. */
static void pass_fault_on(te_exec_thread *thread, const te_signal_fault *fault, ucontext_t *context) {
  if (!te_handles_fault(thread, fault->info.si_signo)) {
    te_gdb_expect_death();
    die_of(&fault->info, context);
    return;
  }
  te_raise_fault(thread, pc_of(context), fault);
  thread->signals.stage = TE_FAULT_SEEN;
  block_others(&thread->signals, context);
  divert(thread, context, NULL);
}

/* The gate has loaded all of the program's registers, and trapped instead of taking its last jump. The kernel
 * now delivers the raised fault itself, so that a core dump or a debugger shows the program's own
 * instruction. */
static void show_raised(te_exec_thread *thread, ucontext_t *context) {
  te_thread_signals *signals = &thread->signals;
  const te_signal_fault fault = signals->raised;
  const te_fault_stage stage = signals->stage;
  signals->stage = TE_FAULT_NONE;
  go_to(context, signals->raised_pc);
  if (stage == TE_FAULT_START) {
    *mask_of(context) &= ~TE_SIGNAL_BIT(SIGTRAP);
  } else if (stage == TE_FAULT_FATAL) {
    te_gdb_expect_death();
    die_of(&fault.info, context);
  } else if (!te_gdb_show(thread, &fault, pc_of(context))) {
    pass_fault_on(thread, &fault, context);
  }
}

static bool is_protection_fault(const siginfo_t *info) {
  return info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR;
}

/* Libraries that the runtime calls read their stack canary through FS, which the program may have left empty.
 */
static bool borrow_fs(te_thread_signals *signals, uint64_t pc) {
  if (signals->borrows_fs || *(const uint8_t *)te_pointer(pc) != FS_PREFIX) return false;
  TE_SYSTEM(arch_prctl, ARCH_GET_FS, te_address(&signals->program_fs));
  TE_SYSTEM(arch_prctl, ARCH_SET_FS, te_runtime.own_fs);
  return signals->pending = signals->borrows_fs = true;
}

static void on_runtime_fault(te_exec_thread *thread, const siginfo_t *info, ucontext_t *context) {
  const uint64_t pc = pc_of(context), address = te_address(info->si_addr);
  const bool accessing = pc >= (uint64_t)te_access_begin && pc < (uint64_t)te_access_failed;
  const bool of_memory = info->si_signo == SIGSEGV || info->si_signo == SIGBUS;
  if (info->si_code == SI_KERNEL && te_answer_own_cpuid(context->uc_mcontext.gregs)) return;
  if ((accessing || thread->rescue) && is_protection_fault(info) &&
      te_was_write(fault_of(info, context).error_code) && !te_holds_lock() &&
      (te_cache_unguard(address, address + 1) ||
       (te_pages_were_guarded && te_signal_worth_retrying(thread, address))))
    return;
  if (accessing) {
    thread->signals.access_fault = fault_of(info, context);
    go_to(context, (uint64_t)te_access_failed);
  } else if (of_memory && address != pc && borrow_fs(&thread->signals, pc)) {
    return;
  } else if (of_memory && thread->rescue) {
    go_to(context, (uint64_t)te_gate_rescue);
  } else {
    te_gdb_show_crash(info->si_signo);
    die_of(info, context);
  }
}

/* The gate call that finds out whether a fault is one that the runtime has arranged, or NULL if it cannot be.
 */
static const te_gate_call *examiner_of(const te_signal_fault *fault, bool translated) {
  const siginfo_t *info = &fault->info;
  if (is_protection_fault(info))
    return te_watches_code() || te_pages_were_guarded ? &te_page_fault_call : NULL;
  const bool may_be_cpuid =
      te_runtime.cpuid_faults && info->si_signo == SIGSEGV && info->si_code == SI_KERNEL;
  if (info->si_signo == SIGILL) return translated ? &te_refusal_call : &te_trap_call;
  return !translated && may_be_cpuid ? &te_trap_call : NULL;
}

static void on_program_fault(te_exec_thread *thread, const siginfo_t *info, ucontext_t *context) {
  te_signal_fault *fault = &thread->signals.trapped;
  const uint64_t pc = pc_of(context);
  *fault = fault_of(info, context);
  if (info->si_signo == SIGSYS && info->si_code == USER_DISPATCH) {
    go_to(context, pc - TE_SYSCALL_BYTES);
    divert(thread, context, &te_trap_call);
    return;
  }
  const bool translated = te_recover_context(thread, context);
  if (te_address(info->si_addr) == pc) fault->info.si_addr = te_pointer(pc_of(context));
  const te_gate_call *examiner = examiner_of(fault, translated);
  if (examiner)
    divert(thread, context, examiner);
  else if (!te_gdb_show(thread, fault, pc_of(context)))
    pass_fault_on(thread, fault, context);
}

static void note_signal(te_thread_signals *signals, const siginfo_t *info, ucontext_t *context) {
  if (!(TE_SIGNAL_BIT(info->si_signo) & TE_OWNED_MASK)) {
    signals->put_off = fault_of(info, context);
    block_others(signals, context);
    return;
  }
  signals->held |= TE_SIGNAL_BIT(info->si_signo);
  signals->pending = true;
  for (uint32_t i = 0; i < TE_OWNED_SIGNALS; i++)
    if (te_owned_signals[i] == info->si_signo) signals->held_info[i] = *info;
}

static void on_sent_signal(te_exec_thread *thread, const siginfo_t *info, ucontext_t *context,
                           bool behind_gate) {
  const uint64_t pc = pc_of(context);
  note_signal(&thread->signals, info, context);
  if (te_companion_leave_by_gate(thread)) return;
  if (!behind_gate) {
    divert(thread, context, NULL);
    return;
  }
  if (thread->exit != (uint64_t)te_gate_trap) thread->exit = (uint64_t)te_gate_signal;
  if (pc >= (uint64_t)te_gate_unless_pending && pc < (uint64_t)te_gate_called)
    go_to(context, (uint64_t)te_gate_interrupted);
}

void te_on_signal(int number, siginfo_t *info, void *opaque) {
  ucontext_t *context = opaque;
  te_exec_thread *thread = te_self();
  const bool is_fault = ((TE_SIGNAL_BIT(number) & TE_OWNED_MASK) || number == SIGFPE) && info->si_code > 0;
  const bool behind_gate =
      te_behind_gate(thread, pc_of(context), (uint64_t)context->uc_mcontext.gregs[REG_RSP]);
  te_signal_fault signal = fault_of(info, context);
  const bool was_shown = te_gdb_has_shown(&signal);
  if (!is_fault && !was_shown && te_gdb_show(thread, &signal, pc_of(context))) return;
  /* A program that steps itself passes over the runtime's code in one step. */
  if (number == SIGTRAP && info->si_code == TRAP_TRACE && (behind_gate || te_look_up_pc(pc_of(context))))
    return;
  if (!is_fault)
    on_sent_signal(thread, &signal.info, context, behind_gate);
  else if (was_shown)
    pass_fault_on(thread, &signal, context);
  else if (pc_of(context) == (uint64_t)te_gate_trap)
    show_raised(thread, context);
  else if (behind_gate && !te_companion_in_helper(thread))
    on_runtime_fault(thread, info, context);
  else
    on_program_fault(thread, info, context);
}
