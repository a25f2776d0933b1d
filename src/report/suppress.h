/* The findings that the user does not want to hear of: whole codes, and places. */
#ifndef TE_REPORT_SUPPRESS_H
#define TE_REPORT_SUPPRESS_H

#include "report/message.h"

enum { TE_MAX_SUPPRESSIONS = 256, TE_SUPPRESSION_TEXT = 16384 };

typedef struct te_suppression {
  uint32_t codes;   /* a bit for each te_finding_code */
  uint32_t line;    /* 0 is any */
  uint32_t pattern; /* an offset into `text` */
} te_suppression;

/* It owns no memory. All zero suppresses nothing. */
typedef struct te_suppressions {
  uint32_t disabled; /* a bit for each te_finding_code: what te_check_host takes */
  uint32_t count, text_size;
  te_suppression items[TE_MAX_SUPPRESSIONS];
  char text[TE_SUPPRESSION_TEXT];
} te_suppressions;

/* "CODE,CODE,...". */
bool te_suppress_codes(te_suppressions *suppressions, const char *list, te_error *error);

/* "[CODE:]PLACE[:LINE]". PLACE is a shell pattern for a file, the end of its path, or a function. */
bool te_suppress_place(te_suppressions *suppressions, const char *rule, te_error *error);

/* A file with one such rule on each line. "#" starts a comment. */
bool te_suppress_from_file(te_suppressions *suppressions, const char *path, te_error *error);

bool te_is_suppressed(const te_suppressions *suppressions, const te_scene *scene, const te_finding *finding);

/* Takes out what is suppressed, and returns how many findings that was. Every front end calls it before it
 * prints findings, writes JSON or picks its exit status. */
uint32_t te_remove_suppressed(const te_suppressions *suppressions, const te_scene *scene,
                              te_findings *findings);

/* Says how many went unlisted for want of room, if any did. */
void te_print_dropped_findings(FILE *out, const te_findings *findings);

/* Takes out what is suppressed, and prints the rest. True if any is left, or went unlisted for want of room.
 */
bool te_report_findings(FILE *out, const te_suppressions *suppressions, const te_scene *scene,
                        te_findings *findings);

#endif
