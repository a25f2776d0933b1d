/* The execve that starts the loader in a program's place, and how the loader reads it.
 *
 * The loader gets the program's own arguments and environment, so that /proc shows them. Variables that would
 * act on the loader's dynamic linker are disguised by their first byte, and the loader's own come last. */
#ifndef TE_EXEC_SHARED_INVOCATION_H
#define TE_EXEC_SHARED_INVOCATION_H

#include "exec/shared/program.h"

#define TE_HEAP_LIBRARY "tileemu-heap.so"

/* What is the same for every program of a tree. */
typedef struct te_loader {
  const char *heap_library; /* to be preloaded where it can be; may be empty */
  const char *path;
  const char *session;      /* see te_channel_open */
  const char *library_path; /* the LD_LIBRARY_PATH that tileemu itself has, or NULL */
} te_loader;

typedef struct te_invocation {
  const char *name;                            /* the path that execve was given */
  char *const *arguments, *const *environment; /* either may be NULL */
} te_invocation;

/* The room that te_invoke_loader needs. */
size_t te_invocation_size(const te_loader *loader, const te_runnable *program, const te_invocation *wanted);

/* The call that runs a loadable program as `wanted` says. It lies in `room`. */
te_invocation te_invoke_loader(const te_loader *loader, const te_runnable *program,
                               const te_invocation *wanted, void *room);

/* Whether it is one that te_invoke_loader made. */
bool te_invokes_loader(char *const *environment);

/* In the loader: takes the disguises off, and ends the environment before the loader's own variables. Returns
 * the first of those, or NULL if there are none. */
char *te_accept_invocation(char **environment, te_loader *loader, int32_t *file, const char **name);

size_t te_count_words(char *const *words);

#endif
