/* Carries the runtime across execve. */
#ifndef TE_EXEC_RUNTIME_LINUX_EXECVE_H
#define TE_EXEC_RUNTIME_LINUX_EXECVE_H

#include "exec/runtime/linux/syscalls.h"

te_syscall_fn te_syscall_execve;

#endif
