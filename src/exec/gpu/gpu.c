/* The course of `exec` for an Xe target, from making the session to the exit status. */
#include "exec/gpu/gpu.h"
#include "base/folder.h"
#include "base/thread.h"
#include "command/process.h"
#include "exec/child/child.h"
#include "exec/shared/status.h"
#include "exec/shared/system.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 250 };

static bool cannot_write(const char *path, int cause, te_error *error) {
  return TE_FAIL(error, "%s: cannot write a temporary file: %s", path, strerror(cause));
}

/* The room is taken at once: a full disk would otherwise kill the program with SIGBUS. */
static bool create_session(te_gpu_run *run, te_error *error) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" TE_GPU_SESSION_NAME, run->folder);
  const int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  int cause = file < 0 ? errno : posix_fallocate(file, 0, sizeof *run->session);
  te_gpu_session *session =
      cause ? MAP_FAILED : mmap(NULL, sizeof *session, TE_MAP_DATA, MAP_SHARED, file, 0);
  if (!cause && session == MAP_FAILED) cause = errno;
  if (file >= 0) close(file);
  if (session == MAP_FAILED) return cannot_write(path, cause, error);
  const te_options *options = run->options;
  session->options =
      (te_gpu_options){run->settings,           options->lanes,        options->threads, options->check,
                       options->record != NULL, options->suppressions, options->profile};
  te_init_shared_mutex(&session->lock);
  run->session = session;
  return true;
}

/* Every ICD loader reads this variable, and then shows no other platform. */
static bool register_driver(const te_gpu_run *run, const char *driver, te_error *error) {
  char link[PATH_MAX], path[PATH_MAX];
  snprintf(link, sizeof link, "%s/" TE_DRIVER_NAME, run->folder);
  snprintf(path, sizeof path, "%s/tileemu.icd", run->folder);
  FILE *file = symlink(driver, link) == 0 ? fopen(path, "we") : NULL;
  if (file) fprintf(file, "%s\n", link);
  if (!file || fclose(file) != 0) return cannot_write(path, errno, error);
  /* SYCL would prefer a real GPU behind Level Zero, and pyopencl's cache would hide the sources. */
  return (setenv("OCL_ICD_VENDORS", run->folder, true) == 0 && unsetenv("OCL_ICD_FILENAMES") == 0 &&
          setenv("ONEAPI_DEVICE_SELECTOR", "opencl:gpu", true) == 0 &&
          setenv("PYOPENCL_NO_CACHE", "1", true) == 0) ||
         TE_FAIL(error, "tileemu: out of memory");
}

/* The outputs are tried first, so that a bad path does not cost a run. */
static bool prepare(te_gpu_run *run, te_error *error) {
  const te_options *options = run->options;
  te_output trial = {0};
  char *driver = te_find_part(TE_DRIVER_NAME);
  if (!driver)
    return TE_FAIL(error, "tileemu: this build has no OpenCL driver; install llvm-22-dev and clang-22, or "
                          "those of 19 to 21, and "
                          "opencl-c-headers, then build tileemu again");
  const bool ready =
      (run->folder = te_make_folder(error)) && create_session(run, error) &&
      register_driver(run, driver, error) &&
      (!options->json || te_output_open(&run->json, options->json, error)) &&
      (!options->profile_out || te_output_open(&run->callgrind, options->profile_out, error)) &&
      (!options->record || te_output_open(&trial, options->record, error));
  te_output_discard(&trial);
  free(driver);
  run->sources.trace_path = "";
  return ready && (te_source_add_directory(&run->sources, run->folder, strlen(run->folder)) ||
                   TE_FAIL(error, "tileemu: out of memory"));
}

/* `shown` is the launch that the line is about. */
static void show_progress(te_gpu_run *run, uint64_t *shown) {
  const te_gpu_position *oldest = NULL;
  for (const te_gpu_position *at = run->session->running; at < run->session->running + TE_GPU_RUNNING; at++)
    if (at->process && (!oldest || at->launch < oldest->launch) && kill(at->process, 0) == 0) oldest = at;
  if (!oldest || oldest->launch != *shown) {
    te_progress_clear(&run->progress);
    run->progress = te_progress_start(!run->options->quiet);
    *shown = oldest ? oldest->launch : 0;
  }
  if (oldest)
    te_progress_update(&run->progress, oldest->group, "work-groups",
                       (double)oldest->group / ((double)oldest->groups + 1));
}

static int supervise(te_gpu_run *run, te_relay *relay) {
  te_gpu_session *session = run->session;
  for (uint64_t shown = 0;;) {
    const uint32_t rung = session->doorbell;
    if (relay->ended) break;
    session->interrupts = relay->interrupts;
    te_print_new_notes(run);
    show_progress(run, &shown);
    te_futex_wait(&session->doorbell, rung, IDLE_MILLISECONDS);
  }
  te_progress_clear(&run->progress);
  return te_relay_finish(relay);
}

static bool is_in_use(const te_gpu_run *run) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" TE_GPU_SESSION_NAME, run->folder);
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  const bool is_held = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return is_held;
}

/* Returns 0, or an exit status with the error. */
static int start(te_gpu_run *run, te_child *child, te_error *error) {
  char **operands = run->options->operands;
  char *path = te_search_path(operands[0]);
  te_claim_input(path ? path : operands[0], NULL);
  te_claim_input("-", NULL);
  child->doorbell = &run->session->doorbell;
  child->keeps_output = run->json.stream == stdout || run->callgrind.stream == stdout;
  const int status =
      !te_claims_agree(error)
          ? TE_EXIT_USAGE
          : te_start_failure(operands[0], path ? te_start_child(child, path, operands, environ) : ENOMEM,
                             error);
  free(path);
  return status;
}

int te_exec_gpu(const te_options *options, const bool must_run[TE_OPCODE_LIMIT]) {
  te_gpu_run run = {options, must_run, .settings = options->overrides.settings};
  const te_settings usual = te_gpu_defaults(run.settings.target).settings;
  te_error error;
  run.settings.registers = usual.registers;
  if (!options->overrides.has_rules) run.settings.rules = usual.rules;
  te_hold_closed_streams();
  setvbuf(stderr, NULL, _IOLBF, 0); /* the program writes there too, and must not split a line */
  te_child child = {.witness_path = te_find_witness(&error)};
  int status = child.witness_path && prepare(&run, &error) ? start(&run, &child, &error) : TE_EXIT_EMULATOR,
      wait_status = 0;
  if (status == 0) {
    wait_status = supervise(&run, &child.relay);
    run.is_outlived = is_in_use(&run);
    status = te_report_gpu(&run, wait_status);
    if (options->record && !te_save_gpu_recording(&run, &error)) {
      te_complain(&error);
      status = TE_EXIT_EMULATOR;
    }
  } else {
    te_complain(&error);
  }
  te_output_discard(&run.json);
  te_output_discard(&run.callgrind);
  te_source_text_free(&run.sources);
  te_remove_folder(run.folder);
  free(child.witness_path);
  return te_end_like_child(wait_status, status);
}
