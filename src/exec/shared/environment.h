/* The environment variables that load the runtime into a program. Nothing here allocates. */
#ifndef TE_EXEC_SHARED_ENVIRONMENT_H
#define TE_EXEC_SHARED_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

#define TE_RUNTIME_NAME "tileemu-runtime.so"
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

/* Writes `edit` to `edits` and returns 1, or returns 0 if the variable has its value already. */
size_t te_edit_if_missing(char *const *environment, te_variable_edit edit, te_variable_edit *edits);

/* With an auditor loaded, a library's thread-local storage comes from malloc. LeakSanitizer, by itself or
 * within AddressSanitizer, takes some such blocks for an old glibc's and crashes at exit. It finds them
 * without that guess. */
#define TE_LEAK_SANITIZER_EDIT ((te_variable_edit){"LSAN_OPTIONS", "intercept_tls_get_addr=0", true})

/* Whether LD_AUDIT names a runtime, ours or that of another copy of tileemu. */
bool te_environment_loads_runtime(char *const *environment);

#endif
