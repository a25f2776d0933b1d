/* Makes the child process, and ends as it did. */
#include "exec/child/child.h"
#include "command/process.h"
#include "exec/child/witness.h"
#include "exec/shared/status.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* These cannot be written, and the program does not inherit them. */
void te_hold_closed_streams(void) {
  int held;
  do held = open("/dev/null", O_RDONLY | O_CLOEXEC);
  while (held >= 0 && held <= STDERR_FILENO);
  if (held >= 0) close(held);
}

char *te_find_witness(te_error *error) {
  char *path = te_find_part(TE_WITNESS_NAME);
  if (!path)
    te_error_set(error, "tileemu: cannot find %s, which is part of its installation", TE_WITNESS_NAME);
  return path;
}

static bool is_program(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *te_search_path(const char *name) {
  const char *list = getenv("PATH");
  for (const char *at = list ? list : "/bin:/usr/bin"; !strchr(name, '/'); at++) {
    const int length = (int)strcspn(at, ":");
    char *path;
    if (asprintf(&path, "%.*s/%s", length ? length : 1, length ? at : ".", name) < 0) return NULL;
    if (is_program(path)) return path;
    free(path);
    at += length;
    if (!*at) break;
  }
  return strdup(name);
}

/* All that tileemu opens itself is closed on exec. */
static bool is_inherited(int descriptor) {
  return fcntl(descriptor, F_GETFD) == 0;
}

/* The other end of a pipe sees it closed only when every process has let go of it. Standard error stays, for
 * the report. The other two become /dev/null, so that no later file takes their numbers. */
static void release_descriptors(bool keeps_output) {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (is_inherited(STDIN_FILENO)) dup2(null, STDIN_FILENO);
  if (is_inherited(STDOUT_FILENO) && !keeps_output) dup2(null, STDOUT_FILENO);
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
int te_start_child(te_child *child, const char *path, char **arguments, char **environment) {
  int channel[2], cause = 0;
  char go = 0;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0) return errno;
  const te_signal_set mask = te_set_real_mask(UINT64_MAX);
  /* With SIGCHLD ignored, the kernel would throw the child's status away. */
  const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
  const pid_t id = fork();
  if (id == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(channel[0]);
    if (read(channel[1], &go, sizeof go) != sizeof go) _exit(TE_EXIT_EMULATOR);
    signal(SIGCHLD, on_child);
    te_set_real_mask(mask);
    execvpe(path, arguments, environment);
    cause = errno;
    _exit(write(channel[1], &cause, sizeof cause) == sizeof cause ? TE_EXIT_CANNOT_RUN : TE_EXIT_EMULATOR);
  }
  if (id < 0) cause = errno;
  close(channel[1]);
  if (cause == 0) {
    release_descriptors(child->keeps_output);
    cause = te_relay_start(&child->relay, id, child->witness_path, child->doorbell);
  }
  if (cause == 0 && write(channel[0], &go, sizeof go) > 0 && read(channel[0], &cause, sizeof cause) > 0)
    te_relay_finish(&child->relay);
  close(channel[0]);
  return cause;
}

int te_start_failure(const char *name, int cause, te_error *error) {
  const bool is_here = cause == ENOENT && !strchr(name, '/') && is_program(name);
  te_error_set(error, "tileemu: %s: %s%s%s", name, strerror(cause),
               is_here ? "; for the one in this directory, write ./" : "", is_here ? name : "");
  return cause == 0 ? 0 : cause == ENOENT ? TE_EXIT_NOT_FOUND : TE_EXIT_CANNOT_RUN;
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

/* A program that skips for want of the hardware may exit with any status, so --must-run overrides it. */
int te_end_like_child(int wait_status, int verdict) {
  if (WIFSIGNALED(wait_status)) return die_like_child(WTERMSIG(wait_status));
  return WEXITSTATUS(wait_status) && verdict != TE_EXIT_EMULATOR ? WEXITSTATUS(wait_status) : verdict;
}
