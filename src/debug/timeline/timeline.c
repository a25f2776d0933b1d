/* The timeline. Records are read once and copied to a journal; going back undoes to a snapshot and replays
 * from there. Both logs are spools, so memory grows only by an index entry for each instruction. */
#include "base/bisect.h"
#include "debug/timeline/marks.h"
#include <string.h>

/* A step backward replays up to this many instructions: a few milliseconds' worth on the slowest backend. */
enum { SNAPSHOT_INTERVAL = 128 };

/* The first threads to end linger, so that they can still be looked at. So do large ones, up to a total,
 * since reading all their pages back from the undo log would make one step slow. */
enum { LINGERING_THREADS = 64, LARGE_PAGES = 256, LINGERING_BYTES = 256 << 20 };

static bool give_out(te_timeline *timeline) {
  timeline->broken = true;
  return false;
}

static bool check_storage(te_timeline *timeline, bool had_memory) {
  if (!had_memory || timeline->undo.exhausted || timeline->replay.checker->exhausted) {
    te_error_set(&timeline->error, "%s: out of memory", timeline->trace.name);
    return give_out(timeline);
  }
  return (te_spool_check(&timeline->journal, &timeline->error) &&
          te_spool_check(&timeline->undo.log, &timeline->error) &&
          te_spool_check(&timeline->texts, &timeline->error)) ||
         give_out(timeline);
}

static void on_write(void *context, const te_footprint *footprint) {
  te_timeline *timeline = context;
  if (timeline->logging) te_undo_before_write(&timeline->undo, &timeline->replay, footprint);
  if (timeline->before_write && !timeline->rewinding)
    timeline->before_write(timeline->before_write_context, footprint);
}

static bool has_bytes(const te_record *record) {
  return record->kind == TE_RECORD_WRITE || record->kind == TE_RECORD_EXPECT;
}

static void journal_record(te_timeline *timeline, const te_record *record) {
  te_spool_append(&timeline->journal, record, sizeof *record);
  if (has_bytes(record)) te_spool_append(&timeline->journal, record->data.bytes, te_data_size(&record->data));
  timeline->journal_offset = timeline->journal.size;
}

static void read_journal(te_timeline *timeline, te_record *record) {
  te_spool_read(&timeline->journal, timeline->journal_offset, record, sizeof *record);
  timeline->journal_offset += sizeof *record;
  if (!has_bytes(record)) return;
  te_spool_read(&timeline->journal, timeline->journal_offset, timeline->bytes, te_data_size(&record->data));
  timeline->journal_offset += te_data_size(&record->data);
  record->data.bytes = timeline->bytes;
}

static bool end_trace(te_timeline *timeline, bool in_error) {
  timeline->complete = true;
  timeline->cut_short = in_error;
  return false;
}

static bool end_at_record(te_timeline *timeline) {
  timeline->trace.source->locate(timeline->trace.source, &timeline->error);
  return end_trace(timeline, true);
}

/* Applies a record for the first time. Nothing is logged before the first instruction, since there is no
 * going back past it. */
static bool apply_new(te_timeline *timeline, const te_record *record) {
  timeline->logging = timeline->undo.snapshots.count > 0;
  if (timeline->logging) te_undo_before_record(&timeline->undo, &timeline->replay, record);
  timeline->replay.checker->host.paused = false;
  const te_outcome outcome = te_replay_apply(&timeline->replay, record, &timeline->error);
  timeline->replay.checker->host.paused = true;
  if (outcome != TE_OUTCOME_ERROR && timeline->logging && record->kind != TE_RECORD_OP &&
      record->kind != TE_RECORD_SITE)
    journal_record(timeline, record);
  timeline->logging = false;
  timeline->buffer_count = timeline->replay.guest.buffer_count;
  if (record->kind == TE_RECORD_MACHINE) te_machine_configure(&timeline->idle, &timeline->replay.settings);
  if (outcome == TE_OUTCOME_ERROR) return end_at_record(timeline);
  return check_storage(timeline, te_note_applied(timeline, record, outcome));
}

static bool apply_again(te_timeline *timeline, const te_record *record) {
  te_error error;
  if (record->kind == TE_RECORD_BUFFER) {
    timeline->replay.guest.buffer_count++;
  } else if (te_replay_apply(&timeline->replay, record, &error) == TE_OUTCOME_ERROR) {
    te_error_set(&timeline->error, "%s: %s", timeline->trace.name, error.message);
    return give_out(timeline);
  }
  return true;
}

enum { RUNNING = 1, LINGERING = 2 };

static bool let_linger(te_timeline *timeline) {
  const te_thread *thread = te_live_thread(&timeline->replay, timeline->replay.thread_id);
  if (!thread || thread->expects_fault || timeline->lingering_bytes > LINGERING_BYTES ||
      (timeline->lingering.count >= LINGERING_THREADS && thread->pages.map.count < LARGE_PAGES) ||
      !te_map_put(&timeline->lingering, thread->id, (te_map_value){.number = LINGERING}))
    return false;
  timeline->lingering_bytes += sizeof *thread + thread->pages.map.count * TE_PAGE_BYTES;
  return true;
}

/* A trace may use the id of an ended thread again, and then that thread has to go after all. */
static bool end_lingering(te_timeline *timeline, const te_record *record) {
  const uint32_t id = timeline->replay.thread_id;
  if (record->kind == TE_RECORD_THREAD || record->kind == TE_RECORD_SITE ||
      te_map_get(&timeline->lingering, id).number != LINGERING)
    return true;
  return check_storage(timeline, te_map_put(&timeline->lingering, id, (te_map_value){.number = RUNNING})) &&
         apply_new(timeline, &(te_record){.kind = TE_RECORD_THREAD_END});
}

static bool take_op(te_timeline *timeline, const te_record *record) {
  if (!te_guest_charge(&timeline->replay.guest, sizeof(te_instruction), &timeline->error))
    return end_at_record(timeline);
  timeline->op = *record;
  const bool noted = te_note_instruction(timeline, &record->op, timeline->journal.size);
  journal_record(timeline, record);
  return check_storage(timeline, noted);
}

/* Applies records from the trace, up to the next op or the end. */
static void read_to_op(te_timeline *timeline) {
  te_source *source = timeline->trace.source;
  while (!timeline->complete && !timeline->broken) {
    te_record record;
    const te_next next = source->next(source, &record, &timeline->error);
    if (next == TE_NEXT_END && !te_replay_check_end(&timeline->replay, &timeline->error)) {
      end_at_record(timeline);
    } else if (next != TE_NEXT_RECORD) {
      end_trace(timeline, next == TE_NEXT_ERROR);
    } else if (end_lingering(timeline, &record)) {
      if (record.kind == TE_RECORD_OP) {
        take_op(timeline, &record);
        return;
      }
      if (record.kind != TE_RECORD_THREAD_END || !let_linger(timeline)) apply_new(timeline, &record);
    }
  }
}

static void replay_to_op(te_timeline *timeline) {
  while (timeline->journal_offset < timeline->journal.size) {
    te_record record;
    read_journal(timeline, &record);
    if (!check_storage(timeline, true)) return;
    if (record.kind == TE_RECORD_OP) {
      timeline->op = record;
      return;
    }
    if (!apply_again(timeline, &record)) return;
  }
}

static bool run_new_op(te_timeline *timeline) {
  if (te_timeline_done(timeline) % SNAPSHOT_INTERVAL == 0)
    te_undo_snapshot(&timeline->undo, &timeline->replay);
  te_note_before_op(timeline);
  timeline->moment++;
  if (apply_new(timeline, &timeline->op) || timeline->broken) return !timeline->broken;
  /* The op makes no sense, so the trace ends before it. */
  timeline->moment--;
  timeline->instructions.count--;
  return false;
}

bool te_timeline_advance(te_timeline *timeline) {
  if (timeline->broken) return false;
  const bool is_new = timeline->moment == timeline->frontier;
  if (te_is_after(timeline->moment)) {
    timeline->moment++;
    (is_new ? read_to_op : replay_to_op)(timeline);
  } else if (te_timeline_done(timeline) == timeline->instructions.count) {
    return false;
  } else if (is_new) {
    if (!run_new_op(timeline)) return false;
  } else {
    timeline->moment++;
    apply_again(timeline, &timeline->op);
  }
  if (is_new) timeline->frontier = timeline->moment;
  return !timeline->broken;
}

static uint64_t snapshot_of(te_moment moment) {
  return moment < te_after(1) ? 0 : (moment / 2 - 1) / SNAPSHOT_INTERVAL;
}

te_moment te_timeline_snapshot_before(te_moment moment) {
  return te_before(snapshot_of(moment) * SNAPSHOT_INTERVAL + 1);
}

static void rewind_to(te_timeline *timeline, te_moment moment) {
  te_error error;
  timeline->rewinding = true;
  const bool restored = te_undo_restore(&timeline->undo, &timeline->replay, snapshot_of(timeline->moment),
                                        snapshot_of(moment), &error);
  timeline->rewinding = false;
  if (!restored) {
    timeline->error = error;
    give_out(timeline);
    return;
  }
  timeline->moment = te_timeline_snapshot_before(moment);
  timeline->journal_offset =
      te_timeline_instruction(timeline, te_timeline_done(timeline) + 1)->journal_offset;
  read_journal(timeline, &timeline->op);
  check_storage(timeline, true);
}

bool te_timeline_seek(te_timeline *timeline, te_moment moment) {
  const te_moment wanted = moment < te_before(1) ? te_before(1) : moment;
  if (wanted < timeline->moment && !timeline->broken) rewind_to(timeline, wanted);
  while (timeline->moment < wanted && te_timeline_advance(timeline)) continue;
  return timeline->moment == moment && !timeline->broken;
}

bool te_timeline_reach(te_timeline *timeline, uint64_t number) {
  if (number > timeline->instructions.count && !timeline->complete) {
    const te_moment moment = timeline->moment;
    /* Going twice as far keeps a run of these from covering the same ground again and again. */
    const uint64_t farther = 2 * number - te_timeline_done(timeline);
    te_timeline_seek(timeline, number > UINT64_MAX / 4 ? UINT64_MAX : te_before(farther));
    te_timeline_seek(timeline, moment);
  }
  return number <= timeline->instructions.count;
}

te_op te_timeline_op(te_timeline *timeline, uint64_t number) {
  te_record record;
  te_spool_read(&timeline->journal, te_timeline_instruction(timeline, number)->journal_offset, &record,
                sizeof record);
  return record.op;
}

uint64_t te_timeline_next_on(te_timeline *timeline, uint32_t thread, uint64_t number) {
  const te_moment moment = timeline->moment;
  uint64_t found = 0;
  while (!found) {
    if (number < timeline->instructions.count) {
      if (te_timeline_instruction(timeline, ++number)->thread == thread) found = number;
    } else if (timeline->complete || te_map_get(&timeline->lingering, thread).number == LINGERING ||
               !te_timeline_advance(timeline)) {
      break;
    }
  }
  te_timeline_seek(timeline, moment);
  return found;
}

uint64_t te_timeline_previous_on(const te_timeline *timeline, uint32_t thread, uint64_t number) {
  while (number > 1)
    if (te_timeline_instruction(timeline, --number)->thread == thread) return number;
  return 0;
}

te_contents te_timeline_contents(const te_timeline *timeline, uint32_t thread) {
  static te_pages no_pages;
  te_thread *live = te_live_thread(&timeline->replay, thread);
  te_contents contents = {live ? &live->machine : &timeline->idle, timeline->replay.guest,
                          timeline->replay.local};
  if (timeline->replay.open_memory) contents.guest.pages = live ? &live->pages : &no_pages;
  return contents;
}

uint64_t te_timeline_first_remark(const te_timeline *timeline, te_moment moment) {
  TE_BISECT(first, timeline->remarks.count, timeline->remarks.items[first].moment < moment);
  return first;
}

void te_timeline_print_remark(te_timeline *timeline, FILE *out, const te_remark *remark) {
  char piece[256];
  for (uint32_t done = 0; done < remark->text_size; done += sizeof piece) {
    const size_t size = remark->text_size - done < sizeof piece ? remark->text_size - done : sizeof piece;
    te_spool_read(&timeline->texts, remark->text_offset + done, piece, size);
    fwrite(piece, 1, size, out);
  }
}

te_timeline *te_timeline_create(te_trace *trace, const te_overrides *overrides, const te_limits *limits,
                                const te_suppressions *suppressions, te_error *error) {
  te_timeline *timeline = aligned_alloc(alignof(te_timeline), sizeof *timeline);
  if (!timeline) {
    te_error_set(error, "%s: out of memory", trace->name);
    te_trace_close(trace);
    return NULL;
  }
  memset(timeline, 0, sizeof *timeline);
  timeline->trace = *trace;
  te_replay_init(&timeline->replay, overrides, limits, suppressions);
  te_machine_init(&timeline->idle, &timeline->replay.settings, &te_host_memory);
  timeline->replay.guest.before_write = on_write;
  timeline->replay.guest.before_write_context = timeline;
  if (check_storage(timeline, te_replay_start_checking(&timeline->replay))) te_timeline_advance(timeline);
  if (!timeline->broken && !timeline->cut_short) return timeline;
  *error = timeline->error;
  te_timeline_destroy(timeline);
  return NULL;
}

te_timeline *te_timeline_open(const char *path, const te_overrides *overrides, const te_limits *limits,
                              const te_suppressions *suppressions, te_error *error) {
  te_trace trace;
  if (!te_trace_open(&trace, path, limits, error)) return NULL;
  return te_timeline_create(&trace, overrides, limits, suppressions, error);
}

void te_timeline_destroy(te_timeline *timeline) {
  if (!timeline) return;
  timeline->replay.guest.buffer_count = timeline->buffer_count;
  te_replay_free(&timeline->replay);
  te_trace_close(&timeline->trace);
  te_spool_free(&timeline->journal);
  te_spool_free(&timeline->texts);
  te_undo_free(&timeline->undo);
  te_map_free(&timeline->thread_indices);
  te_map_free(&timeline->lingering);
  free(timeline->instructions.items);
  free(timeline->settings.items);
  free(timeline->remarks.items);
  free(timeline->threads.items);
  free(timeline);
}
