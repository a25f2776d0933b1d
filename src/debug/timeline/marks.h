/* What the timeline notes about each record, the first time that it is applied. */
#ifndef TE_DEBUG_TIMELINE_MARKS_H
#define TE_DEBUG_TIMELINE_MARKS_H

#include "debug/timeline/timeline.h"

/* All are false when out of memory. */

/* Adds the op that has just been read to the index. */
bool te_note_instruction(te_timeline *timeline, const te_op *op, uint64_t journal_offset);

void te_note_before_op(te_timeline *timeline);

/* `timeline->moment` is already the one that the record leads to. */
bool te_note_applied(te_timeline *timeline, const te_record *record, te_outcome outcome);

#endif
