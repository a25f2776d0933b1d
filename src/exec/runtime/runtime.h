/* The runtime: the part of `exec` that lives inside the user's program. This header has its rules, and what
 * every file of it needs.
 *
 * The dynamic linker loads it as an auditor, with a C library of its own that the program never sees. Its
 * code runs in only three places: the auditor's callbacks, its signal handler, and behind the gate (gate.h).
 * So:
 *
 * - A handler of the program never runs while runtime code is active on that thread.
 * - It uses no malloc, stdio, errno or thread-local storage. Each thread's state is at GS.
 *   tests/project/layers.sh lists all that it may import.
 * - It touches the program's memory only through access.h.
 * - It holds no file descriptor and prints nothing: the parent does that.
 * - One lock guards all that threads share. Tile instructions do not take it. */
#ifndef TE_EXEC_RUNTIME_RUNTIME_H
#define TE_EXEC_RUNTIME_RUNTIME_H

#include "base/page.h"
#include "exec/shared/session.h"
#include "exec/shared/system.h"
#include "x86/cpuid.h"
#include <stddef.h>

/* The widest vector registers that the host has. */
typedef enum te_vector_width { TE_VECTORS_XMM, TE_VECTORS_YMM, TE_VECTORS_ZMM } te_vector_width;

/* Set once, before any of the program's code runs. */
typedef struct te_runtime_state {
  te_session *session;
  te_session_options options;
  const char *path, *session_name; /* passed on across execve */
  te_host_cpu host;
  te_vector_width vectors;
  bool host_has_amx;
} te_runtime_state;

extern te_runtime_state te_runtime;

void te_lock(void);
void te_unlock(void);

/* Zeroed pages. Like te_allocate, it ends the process if there is no memory. */
void *te_map_pages(size_t size);

/* Memory that grows, and keeps its contents but not its address. All zero is empty. */
typedef struct te_room {
  void *bytes;
  size_t size;
} te_room;

void *te_make_room(te_room *room, size_t size);

/* Zeroed memory that is never freed, since another thread may still be running code that refers to it. Needs
 * the lock. */
void *te_allocate(size_t size);
const char *te_keep_text(const char *text);

/* Reads decimal or lower-case hexadecimal digits, and moves `text` past them. strtoull would need errno. */
uint64_t te_read_digits(const char **text, uint32_t base);

/* The reverse. Like stpcpy, it returns the end of the text. */
char *te_put_digits(char *text, uint64_t number, uint32_t base);

static inline uint64_t te_page_of(uint64_t address) {
  return address & ~(uint64_t)(TE_PAGE_BYTES - 1);
}

/* Has the parent print the reason, after the place of `site` unless that is 0, and exits with 125. */
_Noreturn void te_fatal(te_site site, const char *reason);

#endif
