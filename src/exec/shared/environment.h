/* The environment variables that load the runtime into a program. Nothing here allocates. */
#ifndef TE_EXEC_SHARED_ENVIRONMENT_H
#define TE_EXEC_SHARED_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

#define TE_RUNTIME_NAME "tileemu-runtime.so"
#define TE_HEAP_LIBRARY "tileemu-heap.so"
#define TE_SESSION_VARIABLE "TILEEMU_SESSION"

/* Sets a variable, or adds an item to the end of the colon-separated list that it holds. */
typedef struct te_variable_edit {
  const char *name, *value;
  bool append;
} te_variable_edit;

/* NULL if it is not set. `environment` may be NULL, as it may for execve. */
const char *te_environment_get(char *const *environment, const char *name);

/* The room that te_environment_edit needs. */
size_t te_environment_size(char *const *environment, const te_variable_edit *edits, size_t count);

/* Builds the edited environment in `room`. It points to the strings that did not change. */
char **te_environment_edit(char *const *environment, const te_variable_edit *edits, size_t count, void *room);

enum { TE_LOADING_EDITS = 4 };

/* Writes the edits that `environment` needs to load the runtime and, unless its path is empty, the heap
 * library. Returns how many. */
size_t te_loading_edits(char *const *environment, const char *runtime, const char *heap_library,
                        te_variable_edit *edits);

#endif
