/* The undo log. It is read backward, and undoing a change that has not happened yet does no harm. */
#include "debug/timeline/undo.h"
#include "trace/replay_data.h"

typedef enum entry_kind {
  ENTRY_REPLAY,
  ENTRY_MEMORY,
  ENTRY_PAGE,
  ENTRY_LOCAL,
  ENTRY_THREAD,
  ENTRY_STATE,
  ENTRY_NEW_THREAD
} entry_kind;

enum { MAX_ENTRY_BYTES = 8192, MOST_PIECES = 64, PIECE_UNIT = 64 };

/* It follows its bytes. Pieces that are all zero are left out, as most of a short thread's tiles and pages
 * are. */
typedef struct entry {
  uint64_t address;
  uint64_t pieces; /* a bit for each one that is there */
  uint32_t thread, buffer_count;
  uint32_t size;
  uint16_t kind, open_memory;
} entry;

typedef struct saved_replay {
  te_settings settings;
  te_stats ended;
  uint64_t passed, failed;
  bool several_threads, started;
} saved_replay;

typedef struct saved_thread {
  te_stats stats;
  te_fault_record expected;
  bool expects_fault;
} saved_thread;

typedef union payload {
  uint8_t bytes[MAX_ENTRY_BYTES];
  saved_replay replay;
  saved_thread thread;
} payload;

te_thread *te_live_thread(const te_replay *replay, uint32_t id) {
  if (replay->thread && replay->thread->id == id) return replay->thread;
  for (uint64_t i = replay->thread_count; i-- > 0;)
    if (replay->threads[i]->id == id) return replay->threads[i];
  return NULL;
}

static uint32_t piece_stride(const entry *last) {
  return (last->size + MOST_PIECES * PIECE_UNIT - 1) / (MOST_PIECES * PIECE_UNIT) * PIECE_UNIT;
}

static uint32_t piece_size(const entry *last, uint32_t at) {
  return last->size - at < piece_stride(last) ? last->size - at : piece_stride(last);
}

/* NULL stands for zeros. */
static void put(te_undo *undo, const te_replay *replay, entry_kind kind, uint64_t address, const void *data,
                uint32_t size) {
  const uint8_t *bytes = data;
  entry last = {address, 0,    replay->thread_id,  (uint32_t)replay->guest.buffer_count,
                size,    kind, replay->open_memory};
  for (uint32_t at = 0, piece = 0; bytes && at < size; at += piece_stride(&last), piece++) {
    if (!bytes[at] && memcmp(bytes + at, bytes + at + 1, piece_size(&last, at) - 1) == 0) continue;
    te_spool_append(&undo->log, bytes + at, piece_size(&last, at));
    last.pieces |= UINT64_C(1) << piece;
  }
  te_spool_append(&undo->log, &last, sizeof last);
}

static void put_range(te_undo *undo, const te_replay *replay, entry_kind kind, const uint8_t *base,
                      uint32_t size) {
  for (uint32_t done = 0; done < size; done += MAX_ENTRY_BYTES)
    put(undo, replay, kind, done, base ? base + done : NULL,
        size - done < MAX_ENTRY_BYTES ? size - done : MAX_ENTRY_BYTES);
}

void te_undo_snapshot(te_undo *undo, const te_replay *replay) {
  if (!TE_LIST_ADD(undo->snapshots, undo->log.size)) undo->exhausted = true;
  saved_replay saved;
  memset(&saved, 0, sizeof saved);
  saved.settings = replay->settings;
  saved.ended = replay->results.stats;
  saved.passed = replay->passed;
  saved.failed = replay->failed;
  saved.several_threads = replay->several_threads;
  saved.started = replay->started;
  put(undo, replay, ENTRY_REPLAY, 0, &saved, sizeof saved);
}

static void save_thread(te_undo *undo, const te_replay *replay, const te_thread *thread) {
  saved_thread saved;
  memset(&saved, 0, sizeof saved);
  saved.stats = thread->stats;
  saved.expected = thread->expected;
  saved.expects_fault = thread->expects_fault;
  put(undo, replay, ENTRY_THREAD, 0, &saved, sizeof saved);
  put_range(undo, replay, ENTRY_STATE, (const uint8_t *)&thread->machine.state, sizeof(te_state));
}

static void save_pages(te_undo *undo, const te_replay *replay, const te_pages *pages) {
  for (uint64_t i = 0; i < pages->map.capacity; i++) {
    const te_map_slot *slot = &pages->map.slots[i];
    if (slot->value.pointer)
      put(undo, replay, ENTRY_PAGE, slot->key * TE_PAGE_BYTES, slot->value.pointer, TE_PAGE_BYTES);
  }
}

static bool writes_local(const te_record *record) {
  if (record->kind == TE_RECORD_WRITE) return record->data.space == TE_SPACE_LOCAL;
  if (record->kind != TE_RECORD_OP) return false;
  return record->op.opcode == TILEEMU_OP_STORE_MATRIX ||
         (record->op.opcode == TILEEMU_OP_SCATTER && record->op.lanes.local);
}

void te_undo_before_record(te_undo *undo, const te_replay *replay, const te_record *record) {
  if (record->kind == TE_RECORD_THREAD || record->kind == TE_RECORD_SITE) return;
  const uint64_t current = undo->snapshots.count;
  if (writes_local(record) && undo->local_saved_in != current) {
    put_range(undo, replay, ENTRY_LOCAL, replay->local, te_local_bytes(replay->settings.target));
    undo->local_saved_in = current;
  }
  const te_thread *thread = te_live_thread(replay, replay->thread_id);
  if (!thread) {
    put(undo, replay, ENTRY_NEW_THREAD, 0, NULL, 0);
    return;
  }
  if (record->kind == TE_RECORD_THREAD_END) save_pages(undo, replay, &thread->pages);
  if (record->kind != TE_RECORD_THREAD_END && te_map_get(&undo->saved_in, thread->id).number == current)
    return;
  save_thread(undo, replay, thread);
  if (!te_map_put(&undo->saved_in, thread->id, (te_map_value){.number = current})) undo->exhausted = true;
}

void te_undo_before_write(te_undo *undo, const te_replay *replay, const te_footprint *footprint) {
  uint8_t bytes[MAX_ENTRY_BYTES];
  for (uint32_t row = 0; row < footprint->rows; row++)
    for (uint64_t done = 0; done < footprint->row_bytes; done += MAX_ENTRY_BYTES) {
      const uint64_t address = te_row_address(footprint, row) + done, left = footprint->row_bytes - done;
      const uint32_t size = left < MAX_ENTRY_BYTES ? (uint32_t)left : MAX_ENTRY_BYTES;
      if (te_guest_read(&replay->guest, address, bytes, size))
        put(undo, replay, ENTRY_MEMORY, address, bytes, size);
    }
}

static bool select_thread(te_replay *replay, uint32_t id, te_error *error) {
  const te_record record = {.kind = TE_RECORD_THREAD, .thread = id};
  if (replay->thread_id != id && te_replay_apply(replay, &record, error) != TE_OUTCOME_OK) return false;
  replay->guest.pages = replay->thread && replay->open_memory ? &replay->thread->pages : NULL;
  return true;
}

static bool revive_thread(te_replay *replay, uint32_t id, te_error *error) {
  return select_thread(replay, id, error) && te_replay_need_thread(replay, error);
}

static bool remove_thread(te_replay *replay, uint32_t id, te_error *error) {
  te_thread *thread = te_live_thread(replay, id);
  if (!thread) return true;
  thread->expects_fault = false;
  const te_record end = {.kind = TE_RECORD_THREAD_END};
  return select_thread(replay, id, error) && te_replay_apply(replay, &end, error) == TE_OUTCOME_OK;
}

static bool restore_replay(te_replay *replay, const entry *last, const saved_replay *saved, te_error *error) {
  if (!select_thread(replay, last->thread, error)) return false;
  if (memcmp(&replay->settings, &saved->settings, sizeof saved->settings) != 0)
    for (uint32_t i = 0; i < replay->thread_count; i++)
      te_machine_configure(&replay->threads[i]->machine, &saved->settings);
  replay->settings = saved->settings;
  replay->results.stats = saved->ended;
  replay->passed = saved->passed;
  replay->failed = saved->failed;
  replay->several_threads = saved->several_threads;
  replay->started = saved->started;
  return true;
}

static bool restore_entry(te_replay *replay, const entry *last, const payload *saved, te_error *error) {
  /* Buffers are never freed: one that is declared later is only hidden. */
  replay->guest.buffer_count = last->kind == ENTRY_PAGE ? 0 : last->buffer_count;
  replay->open_memory = last->kind == ENTRY_PAGE || last->open_memory;
  switch ((entry_kind)last->kind) {
  case ENTRY_REPLAY:
    return restore_replay(replay, last, &saved->replay, error);
  case ENTRY_NEW_THREAD:
    return remove_thread(replay, last->thread, error);
  case ENTRY_LOCAL:
    if (replay->local) memcpy(replay->local + last->address, saved->bytes, last->size);
    return true;
  case ENTRY_MEMORY:
  case ENTRY_PAGE:
    if (!(replay->open_memory ? revive_thread : select_thread)(replay, last->thread, error)) return false;
    return te_guest_write(&replay->guest, last->address, saved->bytes, last->size) ||
           TE_FAIL(error, "out of memory while going back");
  case ENTRY_THREAD:
    if (!revive_thread(replay, last->thread, error)) return false;
    replay->thread->stats = saved->thread.stats;
    replay->thread->expected = saved->thread.expected;
    replay->thread->expects_fault = saved->thread.expects_fault;
    te_machine_state_changed(&replay->thread->machine);
    return true;
  case ENTRY_STATE:
    if (!revive_thread(replay, last->thread, error)) return false;
    memcpy((uint8_t *)&replay->thread->machine.state + last->address, saved->bytes, last->size);
    return true;
  }
  return true;
}

/* They end at offset `end` of the log. Returns where they start. */
static uint64_t read_pieces(te_undo *undo, const entry *last, uint64_t end, uint8_t *bytes) {
  memset(bytes, 0, last->size);
  for (uint64_t left = last->pieces; left;) {
    const uint32_t piece = MOST_PIECES - 1 - (uint32_t)__builtin_clzll(left), at = piece * piece_stride(last);
    left ^= UINT64_C(1) << piece;
    end -= piece_size(last, at);
    te_spool_read(&undo->log, end, bytes + at, piece_size(last, at));
  }
  return end;
}

bool te_undo_restore(te_undo *undo, te_replay *replay, uint64_t from, uint64_t to, te_error *error) {
  payload saved = {{0}};
  uint64_t end = from + 1 < undo->snapshots.count ? undo->snapshots.items[from + 1] : undo->log.size;
  replay->comparison.open = false; /* as it is before any instruction */
  while (end > undo->snapshots.items[to]) {
    entry last;
    end -= sizeof last;
    te_spool_read(&undo->log, end, &last, sizeof last);
    end = read_pieces(undo, &last, end, (uint8_t *)&saved);
    if (!te_spool_check(&undo->log, error) || !restore_entry(replay, &last, &saved, error)) return false;
  }
  return true;
}

void te_undo_free(te_undo *undo) {
  te_spool_free(&undo->log);
  free(undo->snapshots.items);
  te_map_free(&undo->saved_in);
}
