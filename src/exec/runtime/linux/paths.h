/* The system calls that take a path, for /proc/self/exe names the loader and must seem to name the program.
 */
#ifndef TE_EXEC_RUNTIME_LINUX_PATHS_H
#define TE_EXEC_RUNTIME_LINUX_PATHS_H

#include "exec/runtime/linux/syscalls.h"

te_syscall_fn te_syscall_open, te_syscall_stat, te_syscall_fstat, te_syscall_readlink;

/* If the path is the `exe` in /proc of a process that has the loader, puts that of its program in its place.
 */
bool te_follow_exe_link(int32_t directory, char path[TE_PATH_BYTES]);

/* Absolute paths of an open file that may have been opened as `name`. The first follows links, and the second
 * keeps that name if it is right. Each needs the lock, and lasts until the next call. */
const char *te_path_of_file(int32_t file, const char *name);
const char *te_name_of_file(int32_t file, const char *name);

#endif
