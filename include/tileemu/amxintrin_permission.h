/* Part of <tileemu/amxintrin.h>: a program's request for tile data, syscall(SYS_arch_prctl, ...), is granted
 * on any Linux host. Define TILEEMU_REAL_SYSCALL to leave syscall alone. */
#ifndef TILEEMU_AMXINTRIN_PERMISSION_H
#define TILEEMU_AMXINTRIN_PERMISSION_H

#include <stdarg.h>
#include <stdint.h>

#if defined(__linux__) && !defined(TILEEMU_REAL_SYSCALL)

#include <sys/syscall.h>
#include <unistd.h> /* its declaration of syscall must come before the macro */

#ifndef SYS_arch_prctl
#define SYS_arch_prctl (-158) /* a number that no architecture has */
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Strict C hides the C library's own declaration. */
long tileemu_intrin_real_syscall(long number, ...) __asm__("syscall");

static inline long tileemu_intrin_syscall(long number, ...) {
  enum { GET_SUPPORTED = 0x1021, GET_PERMITTED = 0x1022, REQUEST = 0x1023, TILE_CONFIG = 17, TILE_DATA = 18 };
  long argument[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; i++) argument[i] = va_arg(list, long);
  va_end(list);
  const int code = number == SYS_arch_prctl ? (int)argument[0] : 0;
  if (code == REQUEST && (int)argument[1] == TILE_DATA) return 0;
  const long result = tileemu_intrin_real_syscall(number, argument[0], argument[1], argument[2], argument[3],
                                                  argument[4], argument[5]);
  if ((code != GET_SUPPORTED && code != GET_PERMITTED) || !argument[1]) return result;
  uint64_t *features = (uint64_t *)argument[1];
  *features = (result == 0 ? *features : 0) | 1U << TILE_CONFIG | 1U << TILE_DATA;
  return 0;
}

#ifdef __cplusplus
}
#endif

/* The zeros make sure that there are six arguments to pass on. */
#define syscall(...) tileemu_intrin_syscall(__VA_ARGS__, 0L, 0L, 0L, 0L, 0L, 0L)

#endif
#endif
