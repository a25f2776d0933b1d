/* The words of each finding in observe/findings.def. */
#ifndef TE_REPORT_FINDINGS_WORDS_H
#define TE_REPORT_FINDINGS_WORDS_H

#include "report/message.h"

/* Prints what happened, then "; " and what to do about it: one line, with no place and no newline. */
typedef void te_finding_words(FILE *out, const te_scene *scene, const te_finding *finding);

#define TE_FINDING(NAME, name, ...) te_finding_words te_##name##_words;
#include "observe/findings.def"

#endif
