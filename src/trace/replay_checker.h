/* The checker on a replay: one for each thread, with the buffers' bounds and their undefined bytes. */
#ifndef TE_TRACE_REPLAY_CHECKER_H
#define TE_TRACE_REPLAY_CHECKER_H

#include "observe/check/checker.h"
#include "trace/replay.h"
#include "trace/shadow.h"

typedef struct te_replay_checker {
  te_findings findings; /* of all threads */
  uint64_t occurrences; /* rises during each record that gives a finding */
  te_finding last;      /* the latest occurrence, with its own values */
  /* While this is set the checker sees nothing and keeps its state. A debugger sets it while it goes over
   * records that have been checked already, and so needs no snapshot of the checker. */
  bool paused;
  bool exhausted; /* memory ran out, so that undefined bytes may have been missed */

  te_replay *replay;
  uint32_t disabled;
  te_thread_hooks inner;             /* the hooks that the replay had before */
  struct te_checked_thread *threads; /* a list */
  te_shadow *shadows;                /* in the order of the guest's buffers */
  uint32_t shadow_count, shadow_capacity;
  te_shadow local;
  bool any_undefined, expects_fault;
  te_config_loads config_loads;
} te_replay_checker;

/* Call after te_replay_init and before the first record. The replay's own hooks go on working, and
 * `attachment` stays theirs. `disabled` has a bit for each te_finding_code that is not wanted. NULL when out
 * of memory. */
te_replay_checker *te_replay_checker_attach(te_replay *replay, uint32_t disabled);

/* Call after te_replay_free. NULL is allowed. */
void te_replay_checker_free(te_replay_checker *checker);

#endif
