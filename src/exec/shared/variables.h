/* The environment variables that load the heap library into a program. */
#ifndef TE_EXEC_SHARED_VARIABLES_H
#define TE_EXEC_SHARED_VARIABLES_H

#include "exec/shared/environment.h"

#define TE_HEAP_LIBRARY "tileemu-heap.so"

enum { TE_HEAP_EDITS = 2 };

/* Writes the edits that `environment` needs, and returns how many. An empty path needs none. GCC's
 * AddressSanitizer must be told to start behind a preloaded library. */
static inline size_t te_heap_edits(char *const *environment, const char *library, te_variable_edit *edits) {
  if (!*library) return 0;
  const te_variable_edit preload = {"LD_PRELOAD", library, true};
  const te_variable_edit order = {"ASAN_OPTIONS", "verify_asan_link_order=0", true};
  const size_t count = te_edit_if_missing(environment, preload, edits);
  return count + te_edit_if_missing(environment, order, edits + count);
}

#endif
