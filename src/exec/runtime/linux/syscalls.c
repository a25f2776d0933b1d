/* The table of intercepted system calls. */
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/memory.h"
#include "exec/runtime/linux/paths.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/pages.h"
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

/* Numbers that older headers lack. */
enum {
  CLONE3 = 435,
  OPENAT2 = 437,
  EPOLL_PWAIT2 = 441,
  SET_DISPATCH = 59 /* PR_SET_SYSCALL_USER_DISPATCH */
};

bool te_dispatch_syscalls(te_exec_thread *thread) {
  return TE_SYSTEM(prctl, SET_DISPATCH, true, te_address(te_own_code_start),
                   (uint64_t)(te_own_code_end - te_own_code_start), te_address(&thread->selector)) == 0;
}

/* To the program, the kernel is one without dispatch. */
static int64_t control_process(const te_syscall *call) {
  return (uint32_t)call->arguments[0] == SET_DISPATCH ? -EINVAL : TE_NATIVE;
}

/* A debugger must find its program where execve puts it, which the loader does not. It would also take a trap
 * of the runtime's for the stop that it waits for. The child of a vfork shares its translations, and so keeps
 * its traps; it is traced only from its execve on. */
static int64_t trace(const te_syscall *call) {
  te_exec_thread *thread = call->thread;
  if (call->arguments[0] != PTRACE_TRACEME) return TE_NATIVE;
  if (thread->clone_flags & CLONE_VFORK) {
    thread->tracing = TE_TRACING_PUT_OFF;
    return 0;
  }
  const int64_t result = TE_SYSTEM(ptrace, PTRACE_TRACEME);
  if (result != 0) return result;
  thread->tracing = TE_TRACING_ON;
  if (!(thread->clone_flags & CLONE_VM)) te_runtime.is_traced = true;
  te_resume_at(thread, call->pc + TE_SYSCALL_BYTES);
  return 0;
}

/* A call that fails at a guarded page is made again without the guard, but these would by then have used up
 * their data or child, or been cut short. */
static int64_t unguard_result(const te_syscall *call) {
  const uint64_t start = call->arguments[1],
                 size = call->number == SYS_wait4 ? sizeof(int) : call->arguments[2];
  te_cache_unguard(start, start + size);
  return TE_NATIVE;
}

static te_syscall_fn *const handlers[] = {
    [SYS_read] = unguard_result,
    [SYS_pread64] = unguard_result,
    [SYS_recvfrom] = unguard_result,
    [SYS_wait4] = unguard_result,
    [SYS_madvise] = te_syscall_madvise,
    [SYS_mmap] = te_syscall_mmap,
    [SYS_munmap] = te_syscall_munmap,
    [SYS_mprotect] = te_syscall_mprotect,
    [SYS_pkey_mprotect] = te_syscall_mprotect,
    [SYS_mremap] = te_syscall_mremap,
    [SYS_shmat] = te_syscall_shmat,
    [SYS_open] = te_syscall_open,
    [SYS_openat] = te_syscall_open,
    [OPENAT2] = te_syscall_open,
    [SYS_stat] = te_syscall_stat,
    [SYS_fstat] = te_syscall_fstat,
    [SYS_newfstatat] = te_syscall_stat,
    [SYS_statx] = te_syscall_stat,
    [SYS_readlink] = te_syscall_readlink,
    [SYS_readlinkat] = te_syscall_readlink,
    [SYS_prctl] = control_process,
    [SYS_ptrace] = trace,
    [SYS_rt_sigreturn] = te_syscall_sigreturn,
    [SYS_rt_sigsuspend] = te_syscall_wait,
    [SYS_ppoll] = te_syscall_wait,
    [SYS_pselect6] = te_syscall_wait,
    [SYS_epoll_pwait] = te_syscall_wait,
    [EPOLL_PWAIT2] = te_syscall_wait,
    [SYS_rt_sigaction] = te_syscall_sigaction,
    [SYS_rt_sigprocmask] = te_syscall_sigprocmask,
    [SYS_rt_sigpending] = te_syscall_sigpending,
    [SYS_sigaltstack] = te_syscall_sigaltstack,
    [SYS_arch_prctl] = te_syscall_arch_prctl,
    [SYS_clone] = te_syscall_clone,
    [CLONE3] = te_syscall_clone,
    [SYS_fork] = te_syscall_clone,
    [SYS_vfork] = te_syscall_clone,
    [SYS_exit] = te_syscall_exit,
    [SYS_execve] = te_syscall_execve,
    [SYS_execveat] = te_syscall_execve,
};

enum { HANDLER_COUNT = sizeof handlers / sizeof *handlers };

static bool is_wanted(uint64_t number) {
  return number < HANDLER_COUNT && handlers[number];
}

const uint8_t *te_syscall_filter(void) {
  static uint8_t filter[UINT16_MAX + 1];
  for (uint32_t number = 0; number < HANDLER_COUNT; number++)
    if (handlers[number] && (handlers[number] != unguard_result || te_pages_were_guarded)) filter[number] = 1;
  return filter;
}

void te_rescue_syscall(te_exec_thread *thread) {
  te_run_natively(thread, thread->scratch.call);
}

void te_handle_syscall(te_exec_thread *thread, const te_gate_call *call) {
  uint64_t *r = thread->frame.registers;
  const te_syscall syscall = {thread,
                              call->pc,
                              (uint32_t)r[TE_RAX],
                              {r[TE_RDI], r[TE_RSI], r[TE_RDX], r[TE_R10], r[TE_R8], r[TE_R9]}};
  const int64_t result = is_wanted(syscall.number) ? handlers[syscall.number](&syscall) : TE_NATIVE;
  if (result == TE_NATIVE)
    te_run_natively(thread, call);
  else if (result == TE_RESTART)
    thread->resume = call->here;
  else if (result != TE_DONE)
    r[TE_RAX] = (uint64_t)result;
}
