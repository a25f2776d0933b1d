/* The parent's side of --check: what it tells the runtimes, and its report of what they found. */
#ifndef TE_EXEC_PARENT_FINDINGS_H
#define TE_EXEC_PARENT_FINDINGS_H

#include "exec/parent/parent.h"

/* Completes the session's options. */
bool te_prepare_check(const te_exec_request *request, te_session_options *options, te_error *error);

/* Prints those that have not been printed yet, and under --check what could not be checked. */
void te_print_gathered(const te_parent *parent);

/* Configurations that changed nothing, and tiles that went through memory. */
void te_print_wasted_work(const te_parent *parent);

#endif
