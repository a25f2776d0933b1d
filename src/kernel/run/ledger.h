/* The ledger: which bytes of global memory each of several workers has read and written, and what they held
 * before. It shows whether work-groups that ran at once could have seen each other, and can undo them. */
#ifndef TE_KERNEL_RUN_LEDGER_H
#define TE_KERNEL_RUN_LEDGER_H

#include "kernel/run/call_site.h"
#include "trace/guest.h"

typedef struct te_ledger te_ledger;

/* One worker's way into it. */
typedef struct te_ledger_view {
  te_ledger *book;
  uint32_t worker;
  te_guest *memory; /* the worker's copy of the buffers that the ledger was opened on */
} te_ledger_view;

/* NULL when out of memory. */
te_ledger *te_ledger_create(void);
void te_ledger_destroy(te_ledger *ledger);

/* Starts a dispatch, during which the buffers stay as they are. False when out of memory. */
bool te_ledger_open(te_ledger *ledger, const te_guest *memory);

/* Comes before an access that lies in `buffer`, and narrows `known` to what the same kind of access can then
 * use. False if the access must not happen: the ledger is full, or has missed reads that it turns out to
 * need.
 */
bool te_ledger_note(const te_ledger_view *view, const te_buffer *buffer, uint64_t address, uint64_t size,
                    bool writes, te_span *known);

/* The memory of a machine whose accesses are all noted. */
te_memory te_ledger_memory(te_ledger_view *view, uint8_t *local, uint32_t local_size);

/* Whether no more work-groups should start before the ledger is cleared. */
bool te_ledger_is_crowded(const te_ledger *ledger);

/* Whether it has missed reads. It will not miss those again. */
bool te_ledger_has_missed(const te_ledger *ledger);

/* Whether a worker has touched a byte that another wrote. While they run, it may overlook the latest. */
bool te_ledger_has_conflict(const te_ledger *ledger);

/* Forgets the accesses, and first takes back the writes if `undo`. No worker may be running. */
void te_ledger_clear(te_ledger *ledger, bool undo);

/* Only the worker itself sets its marks, but another may be looking for a conflict. */
static inline void te_mark_bytes(uint64_t *marks, uint64_t offset, uint64_t size) {
  for (uint64_t piece; size > 0; offset += piece, size -= piece) {
    piece = size < 64 - offset % 64 ? size : 64 - offset % 64;
    uint64_t *word = &marks[offset / 64];
    __atomic_store_n(word, *word | UINT64_MAX >> (64 - piece) << offset % 64, __ATOMIC_RELAXED);
  }
}

#endif
