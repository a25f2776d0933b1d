/* The system calls that the runtime takes an interest in. */
#ifndef TE_EXEC_RUNTIME_LINUX_SYSCALLS_H
#define TE_EXEC_RUNTIME_LINUX_SYSCALLS_H

#include "exec/runtime/gate.h"

typedef struct te_syscall {
  te_exec_thread *thread;
  uint64_t pc, number;
  uint64_t arguments[6];
} te_syscall;

/* Results that no system call has. */
enum {
  TE_RESTART = TE_INTERRUPTED, /* a signal is due first, and the call is made again after it */
  TE_NATIVE = -513,            /* the program makes the call itself */
  TE_DONE = -514               /* the function has set the registers */
};

typedef int64_t te_syscall_fn(const te_syscall *call);

/* Has the kernel trap this thread's system calls, unless its selector allows them or the runtime makes them.
 * False before Linux 5.11. */
bool te_dispatch_syscalls(te_exec_thread *thread);

/* By the low 16 bits of a number: zero if no such call is wanted. Each call brings the one table up to date
 * with te_pages_were_guarded. Needs the lock. */
const uint8_t *te_syscall_filter(void);

te_gate_fn te_handle_syscall;

/* For thread->rescue: leaves the call to the kernel, which will find the bad address too. */
te_rescue_fn te_rescue_syscall;

/* clone.c. A new thread or process needs a te_exec_thread of its own before it runs. */
te_syscall_fn te_syscall_clone, te_syscall_exit;

/* clone.c. The child's first code. `new_stack` is 0 if it stays on its parent's stack. */
void te_child_start(te_exec_thread *thread, uint64_t new_stack);

/* execve.c and permission.c. */
te_syscall_fn te_syscall_execve, te_syscall_arch_prctl;

/* permission.c. Call before each op while the machine has tile data disabled. It enables it if the op may use
 * it. */
void te_permission_before(te_exec_thread *thread, const te_op *op);

/* permission.c. Enables tile data for the thread, and returns false if it may not use it. */
bool te_use_tile_data(te_exec_thread *thread, te_site site);

/* permission.c. Whether the call of sigaltstack at `pc` may set a stack of that size. */
bool te_permits_stack(te_exec_thread *thread, uint64_t size, uint64_t pc);

#endif
