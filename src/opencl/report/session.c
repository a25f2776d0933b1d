/* Finds the session beside the driver, and keeps this process's files in it. */
#include "base/output.h"
#include "opencl/report/report.h"
#include "trace/recording.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static te_gpu_session *session;
static te_gpu_options options;
static char folder[PATH_MAX / 2];
static uint32_t process; /* its number in the session, or 0 */
static te_recording *recording;
static char recording_path[PATH_MAX];

static te_gpu_session *map_session(void) {
  Dl_info self;
  char path[PATH_MAX];
  struct stat status;
  const char *slash = dladdr((const void *)&session, &self) ? strrchr(self.dli_fname, '/') : NULL;
  if (!slash) return NULL;
  snprintf(folder, sizeof folder, "%.*s", (int)(slash - self.dli_fname), self.dli_fname);
  snprintf(path, sizeof path, "%s/" TE_GPU_SESSION_NAME, folder);
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return NULL;
  flock(file, LOCK_SH | LOCK_NB);
  void *shared = fstat(file, &status) == 0 && status.st_size == sizeof *session
                     ? mmap(NULL, sizeof *session, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return shared == MAP_FAILED ? NULL : shared;
}

const te_gpu_options *te_cl_join_session(void) {
  session = map_session();
  options = session ? session->options : te_gpu_defaults(TE_DEFAULT_XE_TARGET);
  if (session) session->arrivals++;
  return &options;
}

te_gpu_session *te_cl_enter_session(void) {
  if (session && pthread_mutex_lock(&session->lock) == EOWNERDEAD) pthread_mutex_consistent(&session->lock);
  return session;
}

void te_cl_leave_session(void) {
  if (session) pthread_mutex_unlock(&session->lock);
}

void te_cl_count_process(void) {
  te_error error;
  if (process) return;
  process = ++session->processes;
  if (!options.record) return;
  snprintf(recording_path, sizeof recording_path, TE_GPU_TRACE_FORMAT, folder, process);
  recording = te_recording_create_in_place(recording_path, &options.settings,
                                           te_sites_locator(&te_cl.device.sites), &error);
  session->recording_failed |= !recording;
}

/* The parent's recording has been flushed, and is not this process's to close. */
void te_cl_report_forked(void) {
  process = 0;
  recording = NULL;
}

static void record(void *context, const te_record *item) {
  (void)context;
  if (recording) te_recording_put(recording, 1, item);
}

te_record_sink te_cl_recording(void) {
  return (te_record_sink){NULL, options.record ? record : NULL};
}

void te_cl_flush_recording(void) {
  if (recording && !te_recording_flush(recording)) session->recording_failed = true;
}

void te_cl_report_compile_time(double seconds) {
  if (te_cl_enter_session()) session->compile_nanoseconds += (uint64_t)(1e9 * seconds);
  te_cl_leave_session();
}

/* Without it a message only lacks its line of source. */
void te_cl_report_source(const char *name, const te_blob *text) {
  char path[PATH_MAX];
  te_output file;
  te_error ignored;
  snprintf(path, sizeof path, "%s/%s", folder, name);
  if (!session || access(path, F_OK) == 0 || !te_output_open(&file, path, &ignored)) return;
  fwrite(text->bytes, 1, text->size, file.stream);
  te_output_commit(&file, &ignored);
}

void te_cl_report_buffer(const te_buffer *buffer, const te_parameter *parameter) {
  if (!buffer || !options.record) return;
  te_cl_enter_session();
  uint32_t i = 0;
  while (i < session->buffer_count && i < TE_GPU_BUFFERS &&
         session->buffers[i].address != buffer->declared.address)
    i++;
  if (i == session->buffer_count && i < TE_GPU_BUFFERS) {
    te_gpu_buffer *named = &session->buffers[session->buffer_count++];
    *named = (te_gpu_buffer){buffer->declared.address, buffer->size,
                             .type = parameter->typed ? parameter->type : TILEEMU_U8};
    snprintf(named->name, sizeof named->name, "%s", parameter->name);
  }
  te_cl_leave_session();
}
