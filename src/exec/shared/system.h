/* System calls without the C library: no errno, no cancellation and no thread-local storage. */
#ifndef TE_EXEC_SHARED_SYSTEM_H
#define TE_EXEC_SHARED_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Returns minus the error number on failure. */
static inline int64_t te_system_call(uint64_t number, const uint64_t arguments[6]) {
#ifndef __x86_64__ /* only the parent runs there */
  const long result = syscall((long)number, arguments[0], arguments[1], arguments[2], arguments[3],
                              arguments[4], arguments[5]);
  return result == -1 ? -errno : result;
#else
  register uint64_t r10 __asm__("r10") = arguments[3];
  register uint64_t r8 __asm__("r8") = arguments[4];
  register uint64_t r9 __asm__("r9") = arguments[5];
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return (int64_t)number;
#endif
}

#define TE_SYSTEM(name, ...) te_system_call(SYS_##name, (const uint64_t[6]){__VA_ARGS__})

static inline uint64_t te_address(const volatile void *pointer) {
  return (uint64_t)(uintptr_t)pointer;
}

static inline void *te_pointer(uint64_t address) {
  return (void *)(uintptr_t)address;
}

static inline bool te_system_failed(int64_t result) {
  return result < 0 && result > -4096;
}

/* Whether `path` leads to the file that has this status. */
static inline bool te_is_file_at(const struct stat *file, const char *path) {
  struct stat named = {0};
  return TE_SYSTEM(newfstatat, (uint64_t)AT_FDCWD, te_address(path), te_address(&named)) == 0 &&
         named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

enum { TE_MAP_DATA = PROT_READ | PROT_WRITE, TE_MAP_CODE = TE_MAP_DATA | PROT_EXEC };

/* Zeroed pages, or NULL. Before Linux 4.17 an `address` other than 0 is only a hint. */
static inline void *te_map_memory(uint64_t address, size_t size, uint32_t protection) {
  const uint64_t flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
  const int64_t result = TE_SYSTEM(mmap, address, size, protection, flags, UINT64_MAX);
  return te_system_failed(result) ? NULL : te_pointer((uint64_t)result);
}

/* Sleeps while `word` holds `value`, for at most that many milliseconds. It may also wake for no reason. */
static inline void te_futex_wait(_Atomic uint32_t *word, uint32_t value, uint32_t milliseconds) {
  const struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
  TE_SYSTEM(futex, te_address(word), FUTEX_WAIT, value, te_address(&limit));
}

static inline void te_nap(void) {
  _Atomic uint32_t never = 0;
  te_futex_wait(&never, 0, 1);
}

/* Adds one to `word`, and wakes all that wait on it. */
static inline void te_futex_raise(_Atomic uint32_t *word) {
  atomic_fetch_add(word, 1);
  TE_SYSTEM(futex, te_address(word), FUTEX_WAKE, INT32_MAX);
}

#endif
