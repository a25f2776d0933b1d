/* The course of `tileemu exec`, from making the session to the exit status. */
#include "exec/parent/parent.h"
#include "command/process.h"
#include "exec/parent/findings.h"
#include "exec/parent/witness.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

static void hold_lifeline(te_session *session) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&session->lifeline.mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
  pthread_mutex_lock(&session->lifeline.mutex);
}

static void close_session(te_session *session) {
  session->closed = true;
  pthread_mutex_unlock(&session->lifeline.mutex);
  shmdt(session);
}

/* System V memory needs no descriptor, which a program may close, and no file. It is marked for removal at
 * once, so it goes with its last user; Linux lets processes attach until then. */
static bool create_session(te_parent *parent, te_error *error) {
  const te_session_options *options = &parent->request->session;
  parent->segment = shmget(IPC_PRIVATE, te_session_size(options), SHM_NORESERVE | 0600);
  if (parent->segment < 0)
    return TE_FAIL(error,
                   "tileemu: exec cannot run on this host: it cannot create System V shared memory: %s",
                   strerror(errno));
  te_session *session = shmat(parent->segment, NULL, 0);
  const int cause = errno;
  shmctl(parent->segment, IPC_RMID, NULL);
  if ((intptr_t)session == -1)
    return TE_FAIL(error, "tileemu: cannot map shared memory: %s", strerror(cause));
  session->magic = TE_SESSION_MAGIC;
  session->options = *options;
  session->parent = getpid();
  hold_lifeline(session);
  parent->session = session;
  return true;
}

/* A file of tileemu's must not take the number of a standard stream that is closed, or the summary would go
 * into it. These cannot be written, and the program does not inherit them. */
static void hold_closed_streams(void) {
  int held;
  do held = open("/dev/null", O_RDONLY | O_CLOEXEC);
  while (held >= 0 && held <= STDERR_FILENO);
  if (held >= 0) close(held);
}

static bool prepare(te_parent *parent, te_error *error) {
  const te_exec_request *request = parent->request;
  if (!create_session(parent, error) || !te_prepare_check(request, &parent->session->options, error))
    return false;
  parent->witness_path = te_find_part(TE_WITNESS_NAME);
  if (!parent->witness_path)
    return TE_FAIL(error, "tileemu: cannot find %s, which is part of its installation", TE_WITNESS_NAME);
  parent->symbolizer = te_symbolizer_create(parent->session);
  if (!parent->symbolizer) return TE_FAIL(error, "tileemu: out of memory");
  te_results_init(&parent->results, &request->options.suppressions);
  parent->results.scene.locator = te_symbolizer_locator(parent->symbolizer);
  if (request->options.json && !te_output_open(&parent->json, request->options.json, error)) return false;
  if (request->mix && !te_output_open(&parent->mix, request->mix, error)) return false;
  if (!request->options.record) return true;
  te_settings settings = request->session.settings;
  settings.target = te_tile_target(settings.target, &request->session.changes);
  parent->recording =
      te_recording_create(request->options.record, &settings, parent->results.scene.locator, error);
  return parent->recording != NULL;
}

static bool finish_recording(te_parent *parent, te_error *error) {
  te_recording *recording = parent->recording;
  parent->recording = NULL;
  if (!recording || !te_recording_finish(recording, error)) return !recording;
  if (!parent->damaged_ring && !(parent->session->flags & TE_SESSION_UNCOUNTED)) return true;
  return TE_FAIL(error, "%s: the recording is incomplete: %s", parent->request->options.record,
                 parent->damaged_ring ? "the program overwrote its buffer"
                                      : "too many threads used the tiles at once");
}

/* Without a core dump, which could replace the program's. */
static int die_like_child(int number) {
  sigset_t set;
  fflush(NULL);
  prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL);
  sigemptyset(&set);
  sigaddset(&set, number);
  sigprocmask(SIG_UNBLOCK, &set, NULL);
  raise(number);
  return 128 + number;
}

/* A program that skips for want of AMX may exit with any status, so --require-amx overrides it. */
static int conclude(te_parent *parent, int wait_status) {
  te_error error;
  struct shmid_ds segment;
  parent->is_outlived = shmctl(parent->segment, IPC_STAT, &segment) == 0 && segment.shm_nattch > 1;
  const bool recorded = finish_recording(parent, &error);
  if (!recorded) te_complain(&error);
  const int verdict = te_report(parent, wait_status);
  if (WIFSIGNALED(wait_status)) return die_like_child(WTERMSIG(wait_status));
  if (verdict == TE_EXIT_EMULATOR || !recorded) return TE_EXIT_EMULATOR;
  return WEXITSTATUS(wait_status) ? WEXITSTATUS(wait_status) : verdict;
}

int te_exec(const te_exec_request *request) {
  te_parent parent = {.request = request};
  te_error error;
  hold_closed_streams();
  int status = prepare(&parent, &error) ? te_spawn(&parent, &error) : TE_EXIT_EMULATOR;
  if (status == 0)
    status = conclude(&parent, te_supervise(&parent));
  else
    te_complain(&error);
  if (parent.recording) te_recording_discard(parent.recording);
  te_output_discard(&parent.json);
  te_output_discard(&parent.mix);
  free(parent.witness_path);
  te_symbolizer_free(parent.symbolizer);
  te_map_free(&parent.said);
  if (parent.session) close_session(parent.session);
  return status;
}
