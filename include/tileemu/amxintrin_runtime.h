/* What is behind <tileemu/amxintrin.h>: a machine for each thread, and the report at exit. Unlike the rest of
 * the library, these functions print, exit and read the environment. Nothing here is for direct use. */
#ifndef TILEEMU_AMXINTRIN_RUNTIME_H
#define TILEEMU_AMXINTRIN_RUNTIME_H

/* Release 0.1 included these, so a program may rely on them. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tileemu/tileemu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Asks for the report at exit. */
TILEEMU_API void tileemu_intrin_start(void);

/* This thread's machine, told where the next instruction is. */
TILEEMU_API tileemu_machine *tileemu_intrin_at(const char *file, uint32_t line);

/* Explains a fault of this thread's machine, and raises the signal that Linux would send. */
__attribute__((noreturn)) TILEEMU_API void tileemu_intrin_fault(tileemu_status status);

/* Linux's syscall, except that tile data is supported and permitted. It takes six arguments after `number`.
 */
TILEEMU_API long tileemu_intrin_syscall(long number, ...);

static inline void tileemu_intrin_finish(tileemu_status status) {
  if (status != TILEEMU_OK) tileemu_intrin_fault(status);
}

#ifdef __cplusplus
}
#endif

#endif
