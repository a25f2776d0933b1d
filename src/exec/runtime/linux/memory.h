/* The system calls that change the memory map. */
#ifndef TE_EXEC_RUNTIME_LINUX_MEMORY_H
#define TE_EXEC_RUNTIME_LINUX_MEMORY_H

#include "exec/runtime/linux/syscalls.h"

te_syscall_fn te_syscall_mmap, te_syscall_munmap, te_syscall_mprotect, te_syscall_mremap, te_syscall_shmat;
te_syscall_fn te_syscall_madvise;

/* mmap, for a caller with the lock. `name` is a path that the file may have been opened by. */
int64_t te_map_for_program(const uint64_t arguments[6], const char *name);

#endif
