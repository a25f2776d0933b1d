/* Finds the first instruction and element at which two traces part. */
#ifndef TE_DEBUG_TIMELINE_DIFF_H
#define TE_DEBUG_TIMELINE_DIFF_H

#include "debug/timeline/timeline.h"

typedef struct te_diff_options {
  uint64_t ulp;  /* how far apart floats may lie; 0 compares bits */
  bool has_type; /* of data that no multiply uses or makes */
  tileemu_type type;
  uint32_t threads[2]; /* compare only these; 0 pairs all threads up */
} te_diff_options;

typedef enum te_diff_result { TE_DIFF_SAME, TE_DIFF_DIFFERENT, TE_DIFF_ERROR } te_diff_result;

/* Both timelines stand at their start. The verdict goes to `out`, unless that is NULL. */
te_diff_result te_diff(te_timeline *const timelines[2], const te_diff_options *options, FILE *out,
                       te_error *error);

#endif
