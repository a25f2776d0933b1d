/* Linux's permission to use tile data, and its rule on the size of alternate signal stacks. */
#ifndef TE_EXEC_RUNTIME_LINUX_PERMISSION_H
#define TE_EXEC_RUNTIME_LINUX_PERMISSION_H

#include "exec/runtime/linux/syscalls.h"

te_syscall_fn te_syscall_arch_prctl, te_syscall_sigaltstack;

/* Call before each op while the machine has tile data disabled. It enables it if the op may use it. */
void te_permission_before(te_exec_thread *thread, const te_op *op);

#endif
