/* Writes the recorder's records to a trace file, leaving out bytes that a thread's stream already holds. */
#ifndef TE_TRACE_RECORDING_H
#define TE_TRACE_RECORDING_H

#include "base/error.h"
#include "results/sites.h"

typedef struct te_recording te_recording;

/* The locator is asked once for each site key, when that key first appears. */
te_recording *te_recording_create(const char *path, const te_settings *settings, te_locator locator,
                                  te_error *error);

/* The same for a process that may be killed: the file is there at once, and holds all up to the last flush.
 */
te_recording *te_recording_create_in_place(const char *path, const te_settings *settings, te_locator locator,
                                           te_error *error);
bool te_recording_flush(te_recording *recording);

/* Adds a record to the stream of `thread`, counted from 1. TE_RECORD_THREAD_END frees that stream's memory.
 * The first failure is kept for te_recording_finish. Not thread-safe. */
void te_recording_put(te_recording *recording, uint32_t thread, const te_record *record);

/* Either one frees the recording. The file appears only if te_recording_finish succeeds. */
bool te_recording_finish(te_recording *recording, te_error *error);
void te_recording_discard(te_recording *recording);

#endif
