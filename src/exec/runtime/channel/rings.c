/* Writes a thread's records into its ring, which the parent drains. */
#include "exec/runtime/channel/channel.h"
#include <string.h>

static void put_bytes(te_thread_tiles *tiles, const void *bytes, size_t size) {
  uint8_t *ring = te_session_ring(te_runtime.session, tiles->slot_index);
  const size_t at = tiles->ring_head % TE_RING_BYTES;
  const size_t first = size < TE_RING_BYTES - at ? size : TE_RING_BYTES - at;
  memcpy(ring + at, bytes, first);
  memcpy(ring, (const uint8_t *)bytes + first, size - first);
  tiles->ring_head += size;
}

static void put_record(void *context, const te_record *record) {
  te_thread_tiles *tiles = context;
  const bool has_data = record->kind == TE_RECORD_WRITE || record->kind == TE_RECORD_EXPECT;
  const te_ring_entry entry = {tiles->stream, has_data ? (uint32_t)te_data_size(&record->data) : 0, *record};
  while (tiles->ring_head + sizeof entry + entry.data_size - tiles->slot->ring_tail > TE_RING_BYTES) {
    if (!te_parent_listens()) return;
    te_futex_raise(&te_runtime.session->doorbell);
    te_nap();
  }
  put_bytes(tiles, &entry, sizeof entry);
  if (has_data) put_bytes(tiles, record->data.bytes, entry.data_size);
}

void te_channel_publish(te_thread_tiles *tiles) {
  enum { QUARTER = TE_RING_BYTES / 4 };
  const uint64_t before = atomic_load_explicit(&tiles->slot->ring_head, memory_order_relaxed);
  atomic_store_explicit(&tiles->slot->ring_head, tiles->ring_head, memory_order_release);
  if (before / QUARTER != tiles->ring_head / QUARTER) te_futex_raise(&te_runtime.session->doorbell);
}

te_record_sink te_ring_sink(te_thread_tiles *tiles) {
  return (te_record_sink){tiles, put_record};
}
