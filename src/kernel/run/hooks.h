/* What compiled code calls for the running work-item, and what the files behind those hooks share. */
#ifndef TE_KERNEL_RUN_HOOKS_H
#define TE_KERNEL_RUN_HOOKS_H

#include "kernel/run/worker.h"

typedef enum te_query {
  TE_QUERY_GLOBAL_ID,
  TE_QUERY_LOCAL_ID,
  TE_QUERY_GROUP_ID,
  TE_QUERY_GLOBAL_SIZE,
  TE_QUERY_LOCAL_SIZE,
  TE_QUERY_ENQUEUED_LOCAL_SIZE,
  TE_QUERY_GROUP_COUNT,
  TE_QUERY_GLOBAL_OFFSET,
  TE_QUERY_DIMENSIONS,
  TE_QUERY_GLOBAL_LINEAR_ID,
  TE_QUERY_LOCAL_LINEAR_ID,
  TE_QUERY_SUB_GROUP_ID,
  TE_QUERY_LANE,
  TE_QUERY_SUB_GROUP_SIZE,
  TE_QUERY_MAX_SUB_GROUP_SIZE,
  TE_QUERY_SUB_GROUP_COUNT,
  TE_QUERY_ENQUEUED_SUB_GROUP_COUNT
} te_query;

uint64_t te_item_asks(const te_worker *worker, te_query query, uint32_t dimension);

/* Waits at a collective, whose operands are in `frame`. */
void te_item_waits(te_worker *worker, const te_call_site *call_site, uint8_t *frame);

/* The same for the running work-item, which it returns. A loop that passes that on to the next turn need not
 * wait for its stack to be read before it hands over again. */
te_work_item *te_lane_waits(te_work_item *lane, const te_call_site *call_site, uint8_t *frame);

/* The work-item's first dword among the kept sums of its sub-group. */
uint8_t *te_item_column(te_worker *worker);

/* Comes before each access that may not be private, which then uses the pointer returned. */
void *te_item_accesses(te_worker *worker, const te_call_site *call_site, uint64_t address, uint64_t size);

/* The work-item's share of a copy of `count` elements by its work-group. The steps are in bytes. */
void te_item_copies(te_worker *worker, const te_call_site *store, uint64_t to, uint64_t to_step,
                    const te_call_site *load, uint64_t from, uint64_t from_step, uint64_t count,
                    uint64_t size);

/* OpenCL's printf, vectors included. The format is the first operand. Returns 0, or -1 if the format does not
 * suit the arguments; it is then printed as it stands from there on. */
int32_t te_item_prints(te_worker *worker, const te_call_site *call_site, const uint8_t *frame);

/* These do not return: one is for an access that would leave its private variable, and the other for code
 * that traps or cannot be reached. */
void te_item_overruns(te_worker *worker, const te_call_site *call_site, uint64_t offset, uint64_t size,
                      uint64_t variable_size);
void te_item_traps(te_worker *worker, te_site site);

/* Nor does this. The condition and the file are addresses of strings. */
void te_item_fails_assertion(te_worker *worker, te_site site, uint64_t condition, uint64_t file,
                             uint32_t line);

/* For an access whose offset in its private variable does not suit its type. */
void te_item_misaligns(te_worker *worker, const te_call_site *call_site, uint64_t offset, uint64_t size,
                       uint64_t variable_size);

/* A function declares each private variable that accesses may reach without saying so, in a record on its own
 * stack, and forgets them all as it returns. */
void te_item_declares(te_worker *worker, te_private_variable *record, uint64_t address, uint64_t size);
void te_item_forgets(te_worker *worker, const te_private_variable *first);

/* Comes before a call that could not be inlined. */
void te_item_calls(te_worker *worker, te_site site);

/* Comes when `turns_left` has run out, and lets the watcher look. */
void te_item_ticks(te_worker *worker, te_site site);

static inline void te_item_turns(te_worker *worker, te_site site) {
  if (--worker->turns_left < 0) te_item_ticks(worker, site);
}

/* Whether an access lies in a private variable. One that lies beside one stops the kernel. */
bool te_access_private(te_worker *worker, const te_call_site *call_site, uint64_t address, uint64_t size);

/* Lets the other lanes and sub-groups catch up. */
void te_lane_pause(te_worker *worker, te_site site);

/* Leaves the kernel for good, once the worker has been stopped. */
void te_lane_abort(te_worker *worker);

void te_free_access_notes(te_worker *worker);

/* Comes before an Xe instruction accesses these bytes for the item's sub-group, and turns a local address
 * into an offset in local memory. False if they lie in no buffer or variable: that is a finding, and stops
 * the kernel unless the checker is on. */
bool te_access_for_group(const te_work_item *item, te_site site, te_item_access kind, uint64_t *address,
                         uint64_t size, bool *local);

/* For an access that the checker has let go on: the part that lies in its buffer, among zeros. Returns
 * `into`. */
uint8_t *te_read_inside(const te_worker *worker, uint64_t address, uint64_t size, uint8_t *into);

/* Call when a sub-group has stopped. The nth access that each lane has made at a call site counts as one
 * message. */
void te_count_bank_conflicts(te_worker *worker);

#endif
