/* Hands out the slots in which threads count, and the index of each site's counter in them. */
#include "exec/runtime/channel/channel.h"
#include <errno.h>

enum { NO_SLOT = UINT32_MAX };

static _Atomic bool process_counted;

uint32_t te_channel_counter(te_site site, bool multiplies) {
  te_session *session = te_runtime.session;
  for (uint32_t i = 0; i < te_at_most(session->counter_count, TE_SESSION_COUNTERS - 1); i++) {
    const te_counter_key *key = &session->counter_keys[i + 1];
    if (key->ready && key->site == site && key->multiplies == multiplies) return i + 1;
  }
  const uint32_t index = te_take_index(&session->counter_count, TE_SESSION_COUNTERS - 1) + 1;
  if (index == TE_SESSION_COUNTERS) return 0;
  te_counter_key *key = &session->counter_keys[index];
  key->site = site;
  key->multiplies = multiplies;
  key->ready = true;
  return index;
}

static bool is_alive(int32_t process) {
  return TE_SYSTEM(kill, (uint64_t)process, 0) != -ESRCH;
}

/* A process that exits or is killed leaves its slots taken. They are looked for only once none is free. */
static uint32_t find_slot(bool from_the_dead) {
  te_session *session = te_runtime.session;
  const int32_t self = (int32_t)TE_SYSTEM(gettid, 0);
  for (uint32_t i = 0; i < TE_SESSION_SLOTS; i++) {
    int32_t owner = session->slot_owners[i];
    if (owner != 0 && (!from_the_dead || is_alive(owner))) continue;
    if (!atomic_compare_exchange_strong(&session->slot_owners[i], &owner, self)) continue;
    for (uint32_t count = session->slot_count; count <= i;)
      atomic_compare_exchange_weak(&session->slot_count, &count, i + 1);
    return i;
  }
  return from_the_dead ? NO_SLOT : find_slot(true);
}

void te_channel_claim(te_thread_tiles *tiles) {
  te_session *session = te_runtime.session;
  if (tiles->slot) return;
  tiles->slot_index = find_slot(false);
  if (tiles->slot_index == NO_SLOT) {
    te_channel_flag(TE_SESSION_UNCOUNTED);
    tiles->slot = te_map_pages(sizeof(te_thread_slot));
    return;
  }
  if (!atomic_exchange(&process_counted, true)) session->processes++;
  tiles->slot = &session->slots[tiles->slot_index];
  tiles->slot->stats.spills.recent = (te_recent_stores){0}; /* another thread's stores are no spills */
  tiles->stream = atomic_fetch_add(&session->streams, 1) + 1;
  tiles->ring_head = tiles->slot->ring_head;
  if (te_runtime.options.record) tiles->sink = te_ring_sink(tiles);
}

void te_channel_release(te_thread_tiles *tiles) {
  if (!tiles->slot) return;
  if (tiles->sink.put) {
    tiles->sink.put(tiles->sink.context, &(te_record){.kind = TE_RECORD_THREAD_END});
    te_channel_publish(tiles);
  }
  if (tiles->slot_index == NO_SLOT)
    TE_SYSTEM(munmap, te_address(tiles->slot), sizeof(te_thread_slot));
  else
    te_runtime.session->slot_owners[tiles->slot_index] = 0;
  if (tiles->caches) TE_SYSTEM(munmap, te_address(tiles->caches), sizeof(te_caches));
  tiles->caches = NULL;
  tiles->slot = NULL;
}

void te_channel_forked(void) {
  process_counted = false;
}
