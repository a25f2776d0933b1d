/* The runtime: the part of `exec` that lives inside the user's program. This header has its rules, and what
 * every file of it needs.
 *
 * It is the loader, a program with a C library of its own that the user's program never sees. After the start
 * its code runs in only two places: its signal handler, and behind the gate (gate.h). So:
 *
 * - A handler of the program never runs while runtime code is active on that thread.
 * - It uses no malloc, stdio, errno or thread-local storage. Each thread's state is at GS.
 *   tests/project/layers.sh lists all that it may import.
 * - It touches the program's memory only through access.h.
 * - It holds no file descriptor and prints nothing: the parent does that.
 * - It runs on stacks of its own, whatever the program's flags are.
 * - One lock guards all that threads share. Tile instructions do not take it. */
#ifndef TE_EXEC_RUNTIME_RUNTIME_H
#define TE_EXEC_RUNTIME_RUNTIME_H

#include "base/page.h"
#include "exec/shared/invocation.h"
#include "exec/shared/session.h"
#include "exec/shared/system.h"
#include "exec/shared/text.h"
#include "x86/cpuid.h"
#include <stddef.h>

/* The widest vector registers that the host has. */
typedef enum te_vector_width { TE_VECTORS_XMM, TE_VECTORS_YMM, TE_VECTORS_ZMM } te_vector_width;

/* Set once, before any of the program's code runs. */
typedef struct te_runtime_state {
  te_session *session;
  te_session_options options;
  te_loader loader;
  const char *executable; /* the program's absolute path */
  uint64_t own_fs;        /* the loader's thread pointer */
  te_host_cpu host;
  te_vector_width vectors;
  bool host_has_amx;
  bool hides_host_apx; /* the host would run APX by itself, on registers that are not the runtime's */
  bool dispatches, cpuid_faults; /* the kernel makes system calls trap; and CPUID */
  _Atomic bool library_starts;   /* the C library is choosing its string functions: true until FS is set */
  _Atomic bool is_traced;        /* the process has asked its parent to trace it */
} te_runtime_state;

extern te_runtime_state te_runtime;

/* Whether all code runs translated, and so without traps. */
static inline bool te_follows_everywhere(void) {
  return te_runtime.options.avx2_host || te_runtime.is_traced || te_runtime.hides_host_apx;
}

void te_lock(void);
void te_unlock(void);
bool te_holds_lock(void);

/* Zeroed pages. Like te_allocate, it ends the process if there is no memory. */
void *te_map_pages(size_t size);

/* Memory that grows, and keeps its contents but not its address. All zero is empty. */
typedef struct te_room {
  void *bytes;
  size_t size;
} te_room;

void *te_make_room(te_room *room, size_t size);

/* Zeroed memory, which is given back with the size that was asked for. These need the lock. */
void *te_allocate(size_t size);
void te_release(void *memory, size_t size);
const char *te_keep_text(const char *text);

/* Sizes are rounded up to classes, eight for each power of two. */
enum { TE_SIZE_CLASSES = 8 * 32 };
size_t te_class_size(size_t size);
uint32_t te_size_class(size_t size);

/* The linker defines these round the runtime's code. */
extern const uint8_t te_own_code_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const uint8_t te_own_code_end[] __asm__("__etext") __attribute__((visibility("hidden")));

static inline bool te_is_own_code(uint64_t pc) {
  return pc >= te_address(te_own_code_start) && pc < te_address(te_own_code_end);
}

static inline uint64_t te_page_of(uint64_t address) {
  return address & ~(uint64_t)(TE_PAGE_BYTES - 1);
}

static inline uint64_t te_page_after(uint64_t address) {
  return te_page_of(address + TE_PAGE_BYTES - 1);
}

/* Has the parent print the reason, after the place of `site` unless that is 0, and exits with 125. */
_Noreturn void te_fatal(te_site site, const char *reason);

#endif
