/* Parses the rules that suppress findings. */
#ifndef TE_TEXT_SUPPRESSIONS_H
#define TE_TEXT_SUPPRESSIONS_H

#include "base/error.h"
#include "results/suppressions.h"

/* "CODE,CODE,...". */
bool te_suppress_codes(te_suppressions *suppressions, const char *list, te_error *error);

/* "[CODE:]PLACE[:LINE]". PLACE is a shell pattern for a file, the end of its path, or a function. */
bool te_suppress_place(te_suppressions *suppressions, const char *rule, te_error *error);

/* A file with one such rule on each line. "#" starts a comment. */
bool te_suppress_from_file(te_suppressions *suppressions, const char *path, te_error *error);

#endif
