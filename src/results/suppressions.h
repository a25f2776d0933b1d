/* The findings that the user does not want to hear of: whole codes, and places. */
#ifndef TE_RESULTS_SUPPRESSIONS_H
#define TE_RESULTS_SUPPRESSIONS_H

#include "observe/findings.h"
#include "observe/record.h"

enum { TE_MAX_SUPPRESSIONS = 256, TE_SUPPRESSION_TEXT = 16384 };

typedef struct te_suppression {
  te_code_set codes;
  uint32_t line;    /* 0 is any */
  uint32_t pattern; /* an offset into `text` */
} te_suppression;

/* It owns no memory. All zero suppresses nothing. */
typedef struct te_suppressions {
  te_code_set disabled;
  uint32_t count, text_size;
  te_suppression items[TE_MAX_SUPPRESSIONS];
  char text[TE_SUPPRESSION_TEXT];
} te_suppressions;

bool te_is_suppressed(const te_suppressions *suppressions, te_finding_code code, te_location location);

#endif
