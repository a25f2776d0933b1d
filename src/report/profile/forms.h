/* The three forms of summary->profile. Each is false or NULL when out of memory. */
#ifndef TE_REPORT_PROFILE_FORMS_H
#define TE_REPORT_PROFILE_FORMS_H

#include "base/output.h"
#include "report/summary.h"

/* The costliest functions and lines, and the best advice. */
bool te_print_profile(FILE *out, const te_summary *summary);

json_t *te_profile_json(const te_summary *summary);

/* Callgrind's format, for KCachegrind and callgrind_annotate. `command` is what was run. */
bool te_print_callgrind(FILE *out, const te_summary *summary, const char *command);

/* Prints the text. If `callgrind` is open, also writes and commits that. */
bool te_report_profile(FILE *out, const te_summary *summary, te_output *callgrind, const char *command,
                       te_error *error);

#endif
