/* Compares elements with their expected values, and keeps the first that differ. */
#ifndef TE_TRACE_COMPARE_H
#define TE_TRACE_COMPARE_H

#include "observe/record.h"

enum { TE_DIFFERENCES_KEPT = 5 };

typedef struct te_difference {
  uint64_t index, actual, expected;
} te_difference;

typedef struct te_comparison {
  te_data_record first; /* the expectation's first record, without its bytes */
  uint64_t elements, differing;
  uint64_t worst_ulp; /* UINT64_MAX if a NaN is involved */
  te_difference kept[TE_DIFFERENCES_KEPT];
  bool open; /* more records of this expectation are to come */
} te_comparison;

/* Starts a comparison, or goes on with an open one. Under a tolerance any NaN equals any other. */
void te_compare(te_comparison *comparison, const te_data_record *expected, const uint8_t *actual);

#endif
