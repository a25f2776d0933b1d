/* The runtime's side of the session: messages, modules, counters and rings. Other processes use it too, and
 * may die at any point, so it has no lock. */
#ifndef TE_EXEC_RUNTIME_CHANNEL_CHANNEL_H
#define TE_EXEC_RUNTIME_CHANNEL_CHANNEL_H

#include "exec/runtime/thread.h"

/* Sets te_runtime.session and .options. A process that cannot reach the session gets a private one, so that
 * it still runs. */
void te_channel_open(const char *name);

/* Whether a new program in this process could reach it, which one in another IPC namespace or of another user
 * cannot. */
bool te_channel_survives_execve(void);

void te_channel_flag(te_session_flag flag);
bool te_parent_listens(void);

/* Returns when the parent has dealt with it. False if nobody listens. */
bool te_channel_send(te_message *message);
bool te_channel_send_text(te_message_kind kind, te_site site, const char *text);

/* The module's number in sites, or 0 if the table is full. */
uint32_t te_channel_module(const char *path);

/* An index into each slot's counters. */
uint32_t te_channel_counter(te_site site, bool multiplies);

/* Gives the running thread a slot, and a sink that writes to that slot's ring. */
void te_channel_claim(te_thread_tiles *tiles);
void te_channel_release(te_thread_tiles *tiles);

/* For a thread that has just claimed its slot. All zero without --profile. */
te_profiler te_channel_profiler(te_thread_tiles *tiles);

/* For a file that is mapped as code and is no module, which is how a generator shows perf its jitdump file.
 */
void te_channel_note_code_file(const char *path);

te_record_sink te_ring_sink(te_thread_tiles *tiles);

/* Shows the parent what the sink has been given. A step's records appear together or not at all. */
void te_channel_publish(te_thread_tiles *tiles);

/* In the child of a fork. */
void te_channel_forked(void);

/* Takes the next index of a table, or returns `limit` if it is full. */
static inline uint32_t te_take_index(_Atomic uint32_t *count, uint32_t limit) {
  return *count < limit ? te_at_most(atomic_fetch_add(count, 1), limit) : limit;
}

#endif
