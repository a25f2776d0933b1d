/* The records that set or compare bytes, for replay.c. */
#ifndef TE_TRACE_REPLAY_DATA_H
#define TE_TRACE_REPLAY_DATA_H

#include "trace/replay.h"

bool te_replay_write(te_replay *replay, const te_data_record *data, te_error *error);
bool te_replay_fill(te_replay *replay, const te_fill_record *fill, te_error *error);
te_outcome te_replay_expect(te_replay *replay, const te_data_record *data, te_error *error);

/* Starts the current thread, unless it has started. */
bool te_replay_need_thread(te_replay *replay, te_error *error);

/* False if a write has failed for want of memory. */
bool te_replay_check_memory(const te_replay *replay, te_error *error);

#endif
