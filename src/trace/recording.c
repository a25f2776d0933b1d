/* Writes the recorder's records to a trace file, leaving out bytes that a thread's stream already holds.
 *
 * It keeps the memory that a replay will have. Bytes are left out only where that copy holds the same, so a
 * store that is not recorded cannot mislead it. */
#include "trace/recording.h"
#include "base/output.h"
#include "trace/binary.h"
#include "trace/guest.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct te_recording {
  te_output output;
  te_writer *writer;
  te_locator locator;
  te_map sites;   /* from the front end's key to the trace's number */
  te_map threads; /* to te_pages */
  uint32_t thread;
  te_guest guest;
  bool failed;
  te_error error;
};

static void emit(te_recording *recording, const te_record *record) {
  if (!recording->failed) recording->failed = !te_writer_put(recording->writer, record, &recording->error);
}

static void need_memory(te_recording *recording, bool had_it) {
  if (!had_it && !recording->failed)
    te_error_set(&recording->error, "%s: out of memory while recording", recording->output.path);
  recording->failed |= !had_it;
}

static bool open_in_place(te_output *output, const char *path, te_error *error) {
  *output = (te_output){fopen(path, "wbe"), .path = path};
  return output->stream || TE_FAIL(error, "%s: %s", path, strerror(errno));
}

static te_recording *create(bool (*open)(te_output *, const char *, te_error *), const char *path,
                            const te_settings *settings, te_locator locator, te_error *error) {
  te_recording *recording = calloc(1, sizeof *recording);
  if (!recording) {
    te_error_set(error, "%s: out of memory", path);
    return NULL;
  }
  recording->locator = locator;
  recording->thread = 1;
  recording->guest.limit = UINT64_MAX;
  if (!open(&recording->output, path, error) ||
      !(recording->writer = te_writer_create(recording->output.stream, path, error))) {
    te_recording_discard(recording);
    return NULL;
  }
  emit(recording, &(te_record){.kind = TE_RECORD_MACHINE, .machine = {*settings, true}});
  return recording;
}

te_recording *te_recording_create(const char *path, const te_settings *settings, te_locator locator,
                                  te_error *error) {
  return create(te_output_open, path, settings, locator, error);
}

te_recording *te_recording_create_in_place(const char *path, const te_settings *settings, te_locator locator,
                                           te_error *error) {
  return create(open_in_place, path, settings, locator, error);
}

static te_site number_site(te_recording *recording, te_site key) {
  if (key == 0 || !recording->locator.find) return 0;
  const te_site known = te_map_get(&recording->sites, key).number;
  if (known) return known;
  emit(recording, &(te_record){.kind = TE_RECORD_SITE,
                               .site = recording->locator.find(recording->locator.context, key)});
  need_memory(recording, te_map_put(&recording->sites, key, (te_map_value){recording->sites.count + 1}));
  return recording->sites.count;
}

static void select_thread(te_recording *recording, uint32_t thread) {
  if (thread == recording->thread && recording->guest.pages) return;
  if (thread != recording->thread) emit(recording, &(te_record){.kind = TE_RECORD_THREAD, .thread = thread});
  recording->thread = thread;
  te_pages *pages = te_map_get(&recording->threads, thread).pointer;
  if (!pages && (pages = calloc(1, sizeof *pages)) &&
      !te_map_put(&recording->threads, thread, (te_map_value){.pointer = pages})) {
    free(pages);
    pages = NULL;
  }
  need_memory(recording, pages != NULL);
  recording->guest.pages = pages;
}

/* Takes the bytes into the copy of memory, and says whether any were new. */
static bool absorb(te_recording *recording, const te_data_record *data) {
  uint8_t held[TE_MAX_RECORD_BYTES];
  const uint32_t size = data->where.row_bytes;
  bool changed = false;
  for (uint32_t r = 0; r < data->where.rows; r++) {
    const uint64_t address = te_row_address(&data->where, r);
    const uint8_t *row = data->bytes + r * size;
    if (te_guest_read(&recording->guest, address, held, size) && memcmp(held, row, size) == 0) continue;
    need_memory(recording, te_guest_write(&recording->guest, address, row, size));
    changed = true;
  }
  return changed;
}

/* False if the record can be left out. */
static bool prepare(te_recording *recording, te_record *record) {
  switch (record->kind) {
  case TE_RECORD_OP:
    record->op.site = number_site(recording, record->op.site);
    return true;
  case TE_RECORD_PREFETCH:
    record->prefetch.site = number_site(recording, record->prefetch.site);
    return true;
  case TE_RECORD_FAULT:
    record->fault.site = number_site(recording, record->fault.site);
    return true;
  case TE_RECORD_EXPECT:
    record->data.site = number_site(recording, record->data.site);
    if (record->data.space == TE_SPACE_MEMORY) absorb(recording, &record->data);
    return true;
  case TE_RECORD_WRITE:
    return record->data.space != TE_SPACE_MEMORY || absorb(recording, &record->data);
  case TE_RECORD_BUFFER:
    recording->failed = !te_guest_add_buffer(&recording->guest, &record->buffer, true, &recording->error);
    return true;
  case TE_RECORD_THREAD_END:
    te_guest_free_pages(&recording->guest, recording->guest.pages);
    return true;
  default:
    return true;
  }
}

void te_recording_put(te_recording *recording, uint32_t thread, const te_record *record) {
  select_thread(recording, thread);
  te_record own = *record;
  if (!recording->failed && prepare(recording, &own)) emit(recording, &own);
}

bool te_recording_flush(te_recording *recording) {
  return !recording->failed && te_writer_flush(recording->writer, &recording->error) &&
         fflush(recording->output.stream) == 0;
}

bool te_recording_finish(te_recording *recording, te_error *error) {
  if (recording->failed) *error = recording->error;
  const bool saved = !recording->failed && te_writer_finish(recording->writer, error) &&
                     te_output_commit(&recording->output, error);
  te_recording_discard(recording);
  return saved;
}

void te_recording_discard(te_recording *recording) {
  if (!recording) return;
  for (uint64_t i = 0; i < recording->threads.capacity; i++) {
    te_pages *pages = recording->threads.slots[i].value.pointer;
    if (pages) te_guest_free_pages(&recording->guest, pages);
    free(pages);
  }
  te_map_free(&recording->threads);
  te_map_free(&recording->sites);
  te_guest_free(&recording->guest);
  te_writer_destroy(recording->writer);
  te_output_discard(&recording->output);
  free(recording);
}
