/* Part of <tileemu/amxintrin.h>: a program's request for tile data, syscall(SYS_arch_prctl, ...), is granted
 * on any Linux host. Define TILEEMU_REAL_SYSCALL to leave syscall alone. */
#ifndef TILEEMU_AMXINTRIN_PERMISSION_H
#define TILEEMU_AMXINTRIN_PERMISSION_H

#include <tileemu/amxintrin_runtime.h>

#if defined(__linux__) && !defined(TILEEMU_REAL_SYSCALL)

#include <sys/syscall.h>
#include <unistd.h> /* its declaration of syscall must come before the macro */

#ifndef SYS_arch_prctl
#define SYS_arch_prctl (-158) /* a number that no architecture has */
#endif

/* The zeros make sure that there are six arguments to pass on. */
#define syscall(...) tileemu_intrin_syscall(__VA_ARGS__, 0L, 0L, 0L, 0L, 0L, 0L)

#endif
#endif
