/* New threads and processes, and the end of a thread. */
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/tiles/state.h"
#include "exec/runtime/translate/patch.h"
#include <sched.h>

#define CLEARS_HANDLERS (UINT64_C(1) << 32) /* CLONE_CLEAR_SIGHAND */

static bool read_flags(const te_syscall *call, uint64_t *flags) {
  *flags = call->number == SYS_clone   ? (uint32_t)call->arguments[0]
           : call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK
                                       : 0;
  if (call->number == SYS_clone || call->number == SYS_vfork || call->number == SYS_fork) return true;
  return te_access_read(call->arguments[0], flags, sizeof *flags);
}

static bool runs_beside_parent(uint64_t flags) {
  return (flags & CLONE_VM) && !(flags & CLONE_VFORK);
}

static void inherit_signals(te_exec_thread *child, const te_exec_thread *parent, uint64_t flags) {
  child->signals.blocked = parent->signals.blocked;
  child->signals.actions = parent->signals.actions;
  if ((flags & CLONE_VM) && !(flags & CLONE_SIGHAND)) {
    if (!child->own_actions) child->own_actions = te_allocate(sizeof(te_sigactions));
    *child->own_actions = *parent->signals.actions;
    child->signals.actions = child->own_actions;
  }
  if (runs_beside_parent(flags)) return;
  child->signals.alternate = parent->signals.alternate;
  child->signals.alternate_pc = parent->signals.alternate_pc;
}

static te_exec_thread *make_child(const te_exec_thread *parent, uint64_t flags, uint64_t real_mask) {
  te_exec_thread *child = te_thread_create();
  child->frame = parent->frame;
  child->frame.registers[TE_RAX] = 0;
  child->resume = parent->resume;
  child->clone_flags = flags;
  child->first_mask = real_mask;
  child->number = 1;
  if (flags & CLONE_THREAD) te_thread_count(child);
  if (runs_beside_parent(flags)) te_expect_threads();
  inherit_signals(child, parent, flags);
  te_tiles_inherit(child, parent);
  child->companion.avx512.registers = parent->companion.avx512.registers;
  return child;
}

/* A fork is made under the lock, so that the child's copy of the runtime is whole. Every signal is blocked
 * until the child has its own GS. */
int64_t te_syscall_clone(const te_syscall *call) {
  uint64_t flags = 0, real_mask = 0;
  if (!read_flags(call, &flags)) return TE_NATIVE;
  if (!te_hold_signals(call->thread, &real_mask)) return TE_RESTART;
  te_set_real_mask(UINT64_MAX);
  te_lock();
  te_exec_thread *child = make_child(call->thread, flags, real_mask);
  if (flags & CLONE_VM) te_unlock();
  const int64_t result = te_gate_clone(call->number, call->arguments, child);
  if (!(flags & CLONE_VM)) te_unlock();
  if (result < 0 || !runs_beside_parent(flags)) {
    te_channel_release(&child->tiles);
    child->in_use = 0;
  }
  te_set_real_mask(real_mask);
  return result;
}

void te_child_start(te_exec_thread *thread, uint64_t new_stack) {
  if (!(thread->clone_flags & CLONE_VM))
    thread->suspensions = te_self()->suspensions; /* GS is still the parent's */
  te_thread_enter(thread);
  if (new_stack) thread->frame.registers[TE_RSP] = new_stack;
  if (!(thread->clone_flags & CLONE_VM)) {
    te_thread_keep_only(thread);
    te_channel_forked();
    te_unlock();
  }
  if (te_runtime.dispatches && !te_dispatch_syscalls(thread))
    te_fatal(0, "a seccomp filter forbids prctl, so the system calls of a new thread or process cannot be "
                "caught; TILEEMU_WITHOUT=dispatch needs no prctl");
  if (thread->clone_flags & CLEARS_HANDLERS) te_actions_cleared(thread);
  te_set_real_mask(thread->first_mask);
}

/* Once `in_use` is clear another thread may take this stack, so the exit follows at once and uses no stack.
 * The parent of a vfork frees its child. */
int64_t te_syscall_exit(const te_syscall *call) {
  te_exec_thread *thread = call->thread;
  uint64_t real_mask = 0;
  if (thread->clone_flags & CLONE_VFORK) return TE_NATIVE;
  if (!te_hold_signals(thread, &real_mask)) return TE_RESTART;
  te_set_real_mask(UINT64_MAX);
  te_channel_release(&thread->tiles);
  __asm__ volatile("movl $0, (%0)\n\tsyscall"
                   :
                   : "S"(&thread->in_use), "a"(SYS_exit), "D"(call->arguments[0])
                   : "memory");
  __builtin_unreachable();
}
