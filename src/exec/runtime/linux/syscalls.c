/* The table of intercepted system calls, and those of them that change the memory map. */
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/cache.h"
#include <sys/mman.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

static uint64_t end_of(uint64_t start, uint64_t size) {
  return te_page_of(start + size + TE_PAGE_BYTES - 1);
}

static void forget(uint64_t start, uint64_t size) {
  te_cache_withdraw(start, end_of(start, size), false);
  te_modules_changed(start, end_of(start, size), true);
}

/* Where there is code, the call is made under the lock, so that nothing is translated halfway through it. */
static int64_t unmap(const te_syscall *call) {
  const uint64_t start = call->arguments[0], size = call->arguments[1];
  if (call->number == SYS_mmap && !(call->arguments[3] & MAP_FIXED)) return TE_NATIVE;
  int64_t result = TE_NATIVE;
  te_lock();
  if (te_cache_overlaps(start, end_of(start, size)) || te_module_at(start)) {
    result = te_system_call(call->number, call->arguments);
    if (!te_system_failed(result)) forget(start, size);
  }
  te_unlock();
  return result;
}

static int64_t protect_or_move(const te_syscall *call) {
  const uint64_t start = call->arguments[0], end = end_of(start, call->arguments[1]);
  const bool replaces = call->number == SYS_mremap && (call->arguments[3] & MREMAP_FIXED);
  int64_t result = TE_NATIVE;
  te_lock();
  if (replaces || te_cache_overlaps(start, end)) {
    te_cache_withdraw(start, end, true);
    result = te_system_call(call->number, call->arguments);
    if (replaces && !te_system_failed(result)) forget(call->arguments[4], call->arguments[2]);
  }
  te_modules_changed(start, end, false);
  te_unlock();
  return result;
}

static te_syscall_fn *const handlers[] = {
    [SYS_mmap] = unmap,
    [SYS_munmap] = unmap,
    [SYS_mprotect] = protect_or_move,
    [SYS_pkey_mprotect] = protect_or_move,
    [SYS_mremap] = protect_or_move,
    [SYS_rt_sigaction] = te_syscall_sigaction,
    [SYS_rt_sigprocmask] = te_syscall_sigprocmask,
    [SYS_rt_sigpending] = te_syscall_sigpending,
    [SYS_sigaltstack] = te_syscall_sigaltstack,
    [SYS_arch_prctl] = te_syscall_arch_prctl,
    [SYS_clone] = te_syscall_clone,
    [SYS_clone3] = te_syscall_clone,
    [SYS_fork] = te_syscall_clone,
    [SYS_vfork] = te_syscall_clone,
    [SYS_exit] = te_syscall_exit,
    [SYS_execve] = te_syscall_execve,
    [SYS_execveat] = te_syscall_execve,
};

enum { HANDLER_COUNT = sizeof handlers / sizeof *handlers };

bool te_syscall_is_wanted(uint64_t number) {
  return number < HANDLER_COUNT && handlers[number];
}

const uint8_t *te_syscall_filter(void) {
  static uint8_t filter[UINT8_MAX + 1];
  for (uint32_t number = 0; number < HANDLER_COUNT; number++)
    if (handlers[number]) filter[number & UINT8_MAX] = 1;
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
  const int64_t result =
      te_syscall_is_wanted(syscall.number) ? handlers[syscall.number](&syscall) : TE_NATIVE;
  if (result == TE_NATIVE)
    te_run_natively(thread, call);
  else if (result == TE_RESTART)
    thread->resume = call->here;
  else
    r[TE_RAX] = (uint64_t)result;
}
