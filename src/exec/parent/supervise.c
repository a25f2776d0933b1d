/* Makes the child process, and stands in for it until it ends. */
#include "exec/parent/parent.h"
#include "exec/parent/witness.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 500 };

/* All that tileemu opens itself is closed on exec. */
static bool is_inherited(int descriptor) {
  return fcntl(descriptor, F_GETFD) == 0;
}

static bool reports_to_standard_output(const te_exec_request *request) {
  const char *const paths[] = {request->options.json, request->options.record, request->mix};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
    if (paths[i] && te_means_standard_output(paths[i])) return true;
  return false;
}

/* The other end of a pipe sees it closed only when every process has let go of it. Standard error stays, for
 * the report. The other two become /dev/null, so that no later file takes their numbers. */
static void release_descriptors(const te_exec_request *request) {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (is_inherited(STDIN_FILENO)) dup2(null, STDIN_FILENO);
  if (is_inherited(STDOUT_FILENO) && !reports_to_standard_output(request)) dup2(null, STDOUT_FILENO);
  if (null >= 0) close(null);
  DIR *list = opendir("/proc/self/fd");
  if (!list) return;
  for (const struct dirent *entry; (entry = readdir(list));) {
    const int descriptor = (int)strtol(entry->d_name, NULL, 10);
    if (descriptor > STDERR_FILENO && is_inherited(descriptor)) close(descriptor);
  }
  closedir(list);
}

/* The child waits for a byte, so that the program signals nobody before the relay is there. It answers with
 * an error number if it cannot become the program. */
int te_start_child(te_parent *parent, const char *path, char **arguments, char **environment) {
  int channel[2], cause = 0;
  char go = 0;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0) return errno;
  const te_signal_set mask = te_set_real_mask(UINT64_MAX);
  /* With SIGCHLD ignored, the kernel would throw the child's status away. */
  const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
  parent->child = fork();
  if (parent->child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(channel[0]);
    if (read(channel[1], &go, sizeof go) != sizeof go) _exit(TE_EXIT_EMULATOR);
    signal(SIGCHLD, on_child);
    te_set_real_mask(mask);
    execvpe(path, arguments, environment);
    cause = errno;
    _exit(write(channel[1], &cause, sizeof cause) == sizeof cause ? TE_EXIT_CANNOT_RUN : TE_EXIT_EMULATOR);
  }
  if (parent->child < 0) cause = errno;
  close(channel[1]);
  if (cause == 0) {
    release_descriptors(parent->request);
    cause = te_relay_start(&parent->relay, parent->child, parent->witness_path, &parent->session->doorbell);
  }
  if (cause == 0 && write(channel[0], &go, sizeof go) > 0 && read(channel[0], &cause, sizeof cause) > 0)
    te_relay_finish(&parent->relay);
  close(channel[0]);
  return cause;
}

int te_supervise(te_parent *parent) {
  te_session *session = parent->session;
  for (;;) {
    const uint32_t rung = session->doorbell;
    if (parent->relay.ended) break;
    if (!te_listen(parent)) te_futex_wait(&session->doorbell, rung, IDLE_MILLISECONDS);
  }
  session->closed = true;
  te_listen(parent);
  return te_relay_finish(&parent->relay);
}
