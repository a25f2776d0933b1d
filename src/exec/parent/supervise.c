/* Makes the child process, and stands in for it until it ends. */
#include "command/process.h"
#include "exec/parent/parent.h"
#include "exec/shared/system.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 500 };

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                SIGUSR2, SIGALRM, SIGWINCH, SIGABRT};

static te_parent *supervised;

/* What the terminal sends goes to the whole process group, and so has reached the program already. */
static void on_signal(int number, siginfo_t *info, void *context) {
  (void)context;
  const int saved = errno;
  if (number != SIGCHLD && info->si_code <= 0 && info->si_pid != supervised->child)
    kill(supervised->child, number);
  te_futex_raise(&supervised->session->doorbell);
  errno = saved;
}

static void catch_signals(te_parent *parent) {
  const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  supervised = parent;
  sigaction(SIGCHLD, &action, NULL);
  for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++) sigaction(passed_on[i], &action, NULL);
  te_catch_write_errors();
}

int te_start_child(te_parent *parent, const char *path, char **arguments, char **environment) {
  int channel[2], cause = 0;
  sigset_t all, mask;
  if (pipe2(channel, O_CLOEXEC) != 0) return errno;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &mask);
  /* With SIGCHLD ignored, the kernel would throw the child's status away. */
  const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
  parent->child = fork();
  if (parent->child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    execvpe(path, arguments, environment);
    cause = errno;
    _exit(write(channel[1], &cause, sizeof cause) == sizeof cause ? TE_EXIT_CANNOT_RUN : TE_EXIT_EMULATOR);
  }
  if (parent->child < 0) cause = errno;
  close(channel[1]);
  if (parent->child > 0 && read(channel[0], &cause, sizeof cause) > 0) waitpid(parent->child, NULL, 0);
  close(channel[0]);
  if (cause == 0) catch_signals(parent);
  sigprocmask(SIG_UNBLOCK, &all, NULL);
  return cause;
}

/* Once the child has been reaped its number is free, and nothing may be passed on to it. */
static void stop_passing_on(void) {
  signal(SIGCHLD, SIG_DFL);
  for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++) signal(passed_on[i], SIG_IGN);
}

int te_supervise(te_parent *parent) {
  te_session *session = parent->session;
  int status = 0;
  for (;;) {
    const uint32_t rung = session->doorbell;
    if (waitpid(parent->child, &status, WNOHANG) != 0) break;
    if (!te_listen(parent)) te_futex_wait(&session->doorbell, rung, IDLE_MILLISECONDS);
  }
  stop_passing_on();
  session->closed = true;
  te_listen(parent);
  return status;
}
