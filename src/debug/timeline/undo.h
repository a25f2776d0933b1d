/* The undo log: what a replay held before each change, so that it can go back to a snapshot. */
#ifndef TE_DEBUG_TIMELINE_UNDO_H
#define TE_DEBUG_TIMELINE_UNDO_H

#include "base/list.h"
#include "debug/timeline/spool.h"
#include "trace/replay.h"

/* A snapshot holds only what changes before the next one: each thread that runs, and the bytes that are
 * overwritten. The log is written once, when records are first applied; replays are deterministic, so it
 * serves every later pass too. All zero is empty. */
typedef struct te_undo {
  te_spool log;
  TE_LIST(uint64_t) snapshots; /* where each starts in the log */
  te_map saved_in;             /* from a thread's id to the snapshot that has it, counted from 1 */
  uint64_t local_saved_in;
  bool exhausted; /* memory ran out */
} te_undo;

void te_undo_snapshot(te_undo *undo, const te_replay *replay);

/* Call these before a record is applied, and before any guest bytes change. */
void te_undo_before_record(te_undo *undo, const te_replay *replay, const te_record *record);
void te_undo_before_write(te_undo *undo, const te_replay *replay, const te_footprint *footprint);

/* Takes a replay that has not gone past the stretch that snapshot `from` starts back to snapshot `to`. */
bool te_undo_restore(te_undo *undo, te_replay *replay, uint64_t from, uint64_t to, te_error *error);

void te_undo_free(te_undo *undo);

/* NULL unless that thread has started and has not ended. */
te_thread *te_live_thread(const te_replay *replay, uint32_t id);

#endif
