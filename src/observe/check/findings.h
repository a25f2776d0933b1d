/* Findings: what is legal but suspicious, kept once for each code and site. */
#ifndef TE_OBSERVE_CHECK_FINDINGS_H
#define TE_OBSERVE_CHECK_FINDINGS_H

#include "core/op.h"

typedef enum te_finding_code {
  TE_FINDING_OUT_OF_BOUNDS,
  TE_FINDING_UNINITIALIZED,
  TE_FINDING_ZERO_STRIDE,
  TE_FINDING_OVERLAPPING_STORE,
  TE_FINDING_NAN_TIMES_ZERO,
  TE_FINDING_INT_OVERFLOW,
  TE_FINDING_LOST_RESULT,
  TE_FINDING_FOREIGN_CONFIG,
  TE_FINDING_NO_PERMISSION,
  TE_FINDING_SURFACE_RULE,
  TE_FINDING_DIVERGENT_COLLECTIVE,
  TE_FINDING_CONFIG_RACE,
  TE_FINDING_SMALL_ALTSTACK,
  TE_FINDING_UNDEFINED_RESULT,
  TE_FINDING_CODE_COUNT
} te_finding_code;

extern const char *const te_finding_names[TE_FINDING_CODE_COUNT];

typedef struct te_finding {
  te_finding_code code;
  uint32_t variant; /* which of the code's cases this is; the code's producer defines them */
  te_site site;
  te_site related;    /* a second place that the message names, or 0 */
  uint64_t values[6]; /* of the first occurrence */
  uint64_t count;
} te_finding;

enum { TE_MAX_FINDINGS = 256 };

/* It holds no pointer and takes no lock: keep one for each thread, and merge. All zero is empty. */
typedef struct te_findings {
  uint32_t count;
  uint64_t dropped; /* occurrences at sites that no longer fitted */
  te_finding items[TE_MAX_FINDINGS];
} te_findings;

/* Adds finding->count occurrences, or one if that is 0. True if the code is new at this site. */
bool te_findings_add(te_findings *findings, const te_finding *finding);

#endif
