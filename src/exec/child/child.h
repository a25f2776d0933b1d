/* The child: the process that becomes the user's program, and for which tileemu stands in. */
#ifndef TE_EXEC_CHILD_CHILD_H
#define TE_EXEC_CHILD_CHILD_H

#include "base/error.h"
#include "exec/child/relay.h"

/* The caller sets what comes before `relay`. */
typedef struct te_child {
  char *witness_path;         /* from te_find_witness */
  _Atomic uint32_t *doorbell; /* is raised when it ends, and at Ctrl-C */
  bool keeps_output;          /* tileemu has a report for standard output */
  te_relay relay;
} te_child;

/* A file of tileemu's must not take the number of a standard stream that is closed, or the summary would go
 * into it. Call this before any is opened. */
void te_hold_closed_streams(void);

/* The caller frees the path. */
char *te_find_witness(te_error *error);

/* What execvp would run, which the caller frees. Where there is none it is the name itself, for execvp to
 * complain of. */
char *te_search_path(const char *name);

/* Forks and calls execvpe. Returns 0, or the error number with which either failed. From then on every signal
 * is blocked, and tileemu has let go of each descriptor that is not closed on exec. */
int te_start_child(te_child *child, const char *path, char **arguments, char **environment);

/* Turns that error number into an exit status, with the error. */
int te_start_failure(const char *name, int cause, te_error *error);

/* The exit status, unless tileemu dies of the signal that the program died of. `verdict` is the report's. */
int te_end_like_child(int wait_status, int verdict);

#endif
