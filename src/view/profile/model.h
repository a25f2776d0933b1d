/* What the profile page shows: when each instruction runs, and the profile's tables. Nothing here draws. */
#ifndef TE_VIEW_PROFILE_MODEL_H
#define TE_VIEW_PROFILE_MODEL_H

#include "debug/timeline/timeline.h"
#include "report/profile/figures.h"

enum { TE_TIME_BINS = 352 };

/* One thread's time in equal parts, with the share of each that is spent on each thing. */
typedef struct te_time_bins {
  te_interval all;
  double shares[TE_TIME_BINS][TE_SPENT_COUNT];
} te_time_bins;

typedef struct te_timed_trace {
  te_timeline *timeline;
  te_schedule *schedules; /* of the instructions, from 1; one that faulted takes no time */
  te_stats stats;
  te_summary summary;
  te_profile *profile;
  te_profile_tables tables;

  /* These follow the current instruction. */
  uint32_t thread;
  te_time_bins whole;
  te_interval near;     /* round that instruction */
  uint64_t first, last; /* the instructions that may lie in `near` */
} te_timed_trace;

/* Runs the whole timeline again, and comes back. NULL when out of memory. */
te_timed_trace *te_time_trace(te_timeline *timeline);
void te_timed_trace_free(te_timed_trace *timed);

/* `number` is 0 before the first instruction. */
void te_timed_trace_go(te_timed_trace *timed, uint64_t number);

/* Whether an instruction is the current thread's, and occupies a unit. */
static inline bool te_takes_unit(const te_timed_trace *timed, uint64_t number) {
  return te_timeline_instruction(timed->timeline, number)->thread == timed->thread &&
         timed->schedules[number].unit != TE_SPENT_LATENCY;
}

#endif
