/* The words of each finding code. finding.c has the table of them. */
#ifndef TE_REPORT_FINDING_H
#define TE_REPORT_FINDING_H

#include "report/message.h"

/* Prints what happened, then "; " and what to do about it: one line, with no place and no newline. */
typedef void te_finding_words(FILE *out, const te_scene *scene, const te_finding *finding);

#endif
