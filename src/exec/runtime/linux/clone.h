/* New threads and processes, each of which needs a te_exec_thread of its own before it runs. */
#ifndef TE_EXEC_RUNTIME_LINUX_CLONE_H
#define TE_EXEC_RUNTIME_LINUX_CLONE_H

#include "exec/runtime/linux/syscalls.h"

te_syscall_fn te_syscall_clone, te_syscall_exit;

/* The child's first code. `new_stack` is 0 if it stays on its parent's stack. */
void te_child_start(te_exec_thread *thread, uint64_t new_stack);

#endif
