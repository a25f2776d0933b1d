/* What the checker needs of a replay: the buffers' bounds and their undefined bytes. */
#ifndef TE_TRACE_REPLAY_CHECKER_H
#define TE_TRACE_REPLAY_CHECKER_H

#include "trace/replay.h"
#include "trace/shadow.h"

typedef struct te_replay_checker {
  te_check_host host;
  bool exhausted; /* memory ran out, so that findings may have been missed */

  te_replay *replay;
  te_map parked;      /* by id, the te_check_state of each thread that ended while the checker was paused */
  te_shadow *shadows; /* in the order of the guest's buffers */
  uint64_t shadow_count, shadow_capacity;
  te_shadow local;
  te_config_loads config_loads;
} te_replay_checker;

/* Switches the checker on, before the first record. False when out of memory. */
bool te_replay_start_checking(te_replay *replay);

/* The rest is for replay.c. */
void te_replay_checker_note(te_replay_checker *checker, const te_record *record);
void te_replay_checker_thread_starts(te_replay_checker *checker, te_thread *thread);
void te_replay_checker_thread_ends(te_replay_checker *checker, const te_thread *thread);
void te_replay_checker_free(te_replay_checker *checker);

#endif
