/* What every tileemu program does at its edges: complaints, standard output and finding its other parts. */
#ifndef TE_COMMAND_PROCESS_H
#define TE_COMMAND_PROCESS_H

#include "command/options.h"

/* Prints the message on standard error, safe for a terminal. Returns TE_EXIT_USAGE. */
te_exit te_complain(const te_error *error);

/* Makes a closed pipe or a file-size limit a write error rather than a signal. Not for `exec`, whose program
 * would inherit it. */
void te_catch_write_errors(void);

/* Returns `status`, or complains and returns TE_EXIT_USAGE if standard output could not be written. */
int te_finish(int status);

/* The path of a file that is installed in tileemu's private directory, such as "tileemu-view". It is looked
 * for relative to this program, so a build tree and a moved prefix both work. The caller frees it. NULL if it
 * is not there. */
char *te_find_part(const char *name);

#endif
