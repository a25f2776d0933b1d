/* The course of `tileemu exec`, from making the session to the exit status. */
#include "exec/parent/parent.h"
#include "base/thread.h"
#include "command/process.h"
#include "exec/parent/findings.h"
#include "exec/shared/system.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 500 };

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
  te_init_shared_mutex(&session->lifeline.mutex);
  pthread_mutex_lock(&session->lifeline.mutex);
  parent->session = session;
  return true;
}

static bool reports_to_standard_output(const te_exec_request *request) {
  const char *const paths[] = {request->options.json, request->options.record, request->mix,
                               request->options.profile_out};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
    if (paths[i] && te_means_standard_output(paths[i])) return true;
  return false;
}

static bool prepare(te_parent *parent, te_error *error) {
  const te_exec_request *request = parent->request;
  if (!create_session(parent, error) || !te_prepare_check(request, &parent->session->options, error))
    return false;
  parent->child = (te_child){te_find_witness(error), &parent->session->doorbell,
                             .keeps_output = reports_to_standard_output(request)};
  if (!parent->child.witness_path) return false;
  parent->symbolizer = te_symbolizer_create(parent->session);
  if (!parent->symbolizer) return TE_FAIL(error, "tileemu: out of memory");
  te_results_init(&parent->results, &request->options.suppressions);
  parent->results.scene.locator = te_symbolizer_locator(parent->symbolizer);
  if (request->options.json && !te_output_open(&parent->json, request->options.json, error)) return false;
  if (request->mix && !te_output_open(&parent->mix, request->mix, error)) return false;
  const char *callgrind = request->options.profile_out;
  if (callgrind && !te_output_open(&parent->callgrind, callgrind, error)) return false;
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

/* Listens until the child has ended. Returns its wait status. */
static int supervise(te_parent *parent) {
  te_session *session = parent->session;
  for (;;) {
    const uint32_t rung = session->doorbell;
    if (parent->child.relay.ended) break;
    if (!te_listen(parent)) te_futex_wait(&session->doorbell, rung, IDLE_MILLISECONDS);
  }
  session->closed = true;
  te_listen(parent);
  return te_relay_finish(&parent->child.relay);
}

static int conclude(te_parent *parent, int wait_status) {
  te_error error;
  struct shmid_ds segment;
  parent->is_outlived = shmctl(parent->segment, IPC_STAT, &segment) == 0 && segment.shm_nattch > 1;
  const bool recorded = finish_recording(parent, &error);
  if (!recorded) te_complain(&error);
  const int verdict = te_report(parent, wait_status);
  return te_end_like_child(wait_status, recorded ? verdict : TE_EXIT_EMULATOR);
}

int te_exec(const te_exec_request *request) {
  te_parent parent = {.request = request};
  te_error error;
  te_hold_closed_streams();
  int status = prepare(&parent, &error) ? te_spawn(&parent, &error) : TE_EXIT_EMULATOR;
  if (status == 0)
    status = conclude(&parent, supervise(&parent));
  else
    te_complain(&error);
  if (parent.recording) te_recording_discard(parent.recording);
  te_output_discard(&parent.json);
  te_output_discard(&parent.mix);
  te_output_discard(&parent.callgrind);
  free(parent.child.witness_path);
  te_symbolizer_free(parent.symbolizer);
  te_map_free(&parent.said);
  if (parent.session) close_session(parent.session);
  return status;
}
