/* The words of each finding in observe/findings.def. */
#ifndef TE_REPORT_FINDINGS_WORDS_H
#define TE_REPORT_FINDINGS_WORDS_H

#include "report/message.h"

/* Prints what happened, then "; " and what to do about it: one line, with no place and no newline. */
typedef void te_finding_words(FILE *out, const te_scene *scene, const te_finding *finding);

/* `before` and then the site; nothing if that is 0. */
void te_print_at(FILE *out, const te_scene *scene, const char *before, te_site site);

/* "the 64-byte heap block at 0x1000, allocated at FILE:LINE", and the like. */
void te_print_allocation(FILE *out, const te_scene *scene, const te_noted_allocation *allocation,
                         te_site site);

#define TE_FINDING(NAME, name, ...) te_finding_words te_##name##_words;
#include "observe/findings.def"

#endif
