/* Profiles a replay: its threads share one profile, and each has its own caches and pipeline. */
#ifndef TE_TRACE_REPLAY_PROFILE_H
#define TE_TRACE_REPLAY_PROFILE_H

#include "trace/replay.h"

/* Call before the first op. False when out of memory. */
bool te_replay_start_profiling(te_replay *replay);
void te_replay_stop_profiling(te_replay *replay);

/* The profile as if every thread ended now. The caller frees it. NULL when out of memory. */
te_profile *te_replay_profile(const te_replay *replay);

/* For replay.c. Both do nothing unless it profiles. The first is false when out of memory. */
bool te_replay_profile_thread(te_replay *replay, te_thread *thread, te_error *error);
void te_replay_profile_thread_ends(te_replay *replay, te_thread *thread);

#endif
