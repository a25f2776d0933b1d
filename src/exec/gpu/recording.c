/* Joins the recordings of the processes into one, with a thread for each. The sources that had no file are
 * saved beside it. */
#include "trace/recording.h"
#include "exec/gpu/gpu.h"
#include "trace/binary.h"
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

/* A replay holds every declared buffer whole. Other memory it holds only where it is used. */
#define MOST_DECLARED_BYTES (UINT64_C(1) << 30)

typedef struct joining {
  const te_gpu_run *run;
  te_recording *recording;
  te_sites sites;
} joining;

static int by_address(const void *first, const void *second) {
  const uint64_t x = ((const te_gpu_buffer *)first)->address, y = ((const te_gpu_buffer *)second)->address;
  return (x > y) - (x < y);
}

static void declare_buffers(const joining *work) {
  const te_gpu_session *session = work->run->session;
  te_gpu_buffer buffers[TE_GPU_BUFFERS];
  const uint32_t given = session->buffer_count, count = given < TE_GPU_BUFFERS ? given : TE_GPU_BUFFERS;
  te_guest declared = {.limit = UINT64_MAX};
  uint64_t room = MOST_DECLARED_BYTES;
  te_error ignored;
  qsort(memcpy(buffers, session->buffers, sizeof buffers), count, sizeof *buffers, by_address);
  for (te_gpu_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
    char name[sizeof buffer->name + 16];
    TE_TERMINATE(buffer->name);
    for (char *at = buffer->name; *at; at++)
      if (!isalnum((unsigned char)*at)) *at = '_';
    snprintf(name, sizeof name, "%s", buffer->name);
    for (uint32_t i = 2; te_guest_buffer_named(&declared, name); i++)
      snprintf(name, sizeof name, "%s_%u", buffer->name, i);
    const uint32_t bytes = buffer->type < TE_TYPE_COUNT ? te_types[buffer->type].bits / 8 : 0;
    const bool is_typed = bytes && buffer->size % bytes == 0;
    const te_record record = {.kind = TE_RECORD_BUFFER,
                              .buffer = {name, is_typed ? (tileemu_type)buffer->type : TILEEMU_U8,
                                         buffer->address, .columns = buffer->size / (is_typed ? bytes : 1)}};
    if (buffer->size > room || !te_guest_add_buffer(&declared, &record.buffer, false, &ignored)) continue;
    room -= buffer->size;
    te_recording_put(work->recording, 1, &record);
  }
  te_guest_free(&declared);
}

/* Leaves the new path in `path`. */
static bool save_source(const te_gpu_run *run, const char *name, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%s", run->folder, name);
  FILE *in = strncmp(name, TE_GPU_SOURCE_PREFIX, strlen(TE_GPU_SOURCE_PREFIX)) == 0 && !strchr(name, '/')
                 ? fopen(path, "rbe")
                 : NULL;
  if (!in) return false;
  const int length = snprintf(path, PATH_MAX, "%s.sources", run->options->record);
  mkdir(path, 0777);
  if (length < PATH_MAX) snprintf(path + length, PATH_MAX - (size_t)length, "/%s", name);
  FILE *out = fopen(path, "wbxe");
  const bool is_there = !out && errno == EEXIST;
  for (int byte; out && (byte = getc(in)) != EOF;) putc(byte, out);
  fclose(in);
  return is_there || (out && fclose(out) == 0);
}

static te_site *site_in(te_record *record) {
  return record->kind == TE_RECORD_OP       ? &record->op.site
         : record->kind == TE_RECORD_FAULT  ? &record->fault.site
         : record->kind == TE_RECORD_EXPECT ? &record->data.site
                                            : NULL;
}

/* No process finishes its file, so it is read up to the place where it is cut short. */
static bool add_process(joining *work, uint32_t process, te_error *error) {
  char path[PATH_MAX], saved[PATH_MAX];
  snprintf(path, sizeof path, TE_GPU_TRACE_FORMAT, work->run->folder, process);
  FILE *stream = fopen(path, "rbe");
  if (!stream)
    return TE_FAIL(error, "%s: the recording of process %u is lost: %s", work->run->options->record, process,
                   strerror(errno));
  te_source *source = te_binary_open(stream, path, error);
  const uint64_t first_site = work->sites.count;
  bool added = true;
  for (te_record record; added && source && source->next(source, &record, error) == TE_NEXT_RECORD;) {
    te_site *site = site_in(&record);
    if (site && *site) *site += first_site;
    if (record.kind == TE_RECORD_SITE) {
      if (save_source(work->run, record.site.file, saved)) record.site.file = saved;
      added = te_sites_add(&work->sites, record.site) || TE_FAIL(error, "tileemu: out of memory");
    } else if (site || record.kind == TE_RECORD_WRITE) {
      te_recording_put(work->recording, process, &record);
    }
  }
  if (source) source->close(source);
  fclose(stream);
  te_recording_put(work->recording, process, &(te_record){.kind = TE_RECORD_THREAD_END});
  return added;
}

/* Processes use the same addresses for different buffers, so those have names only if there is one. */
bool te_save_gpu_recording(const te_gpu_run *run, te_error *error) {
  const char *path = run->options->record;
  const uint32_t processes = run->session->processes;
  joining work = {.run = run};
  bool saved =
      (work.recording = te_recording_create(path, &run->settings, te_sites_locator(&work.sites), error));
  if (saved && processes == 1) declare_buffers(&work);
  for (uint32_t i = 0; saved && i < processes; i++) saved = add_process(&work, i + 1, error);
  if (!saved) te_recording_discard(work.recording);
  saved = saved && te_recording_finish(work.recording, error);
  te_sites_free(&work.sites);
  return saved && (!run->session->recording_failed ||
                   TE_FAIL(error, "%s: the recording is incomplete, since a process could not write to %s",
                           path, run->folder));
}
