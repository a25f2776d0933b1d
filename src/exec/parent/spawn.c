/* Starts the program with the runtime in it, and stands in for it until it ends. */
#include "base/output.h"
#include "command/process.h"
#include "exec/parent/gdb.h"
#include "exec/parent/parent.h"
#include "exec/shared/environment.h"
#include "exec/shared/program.h"
#include "exec/shared/system.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 500 };

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                SIGUSR2, SIGALRM, SIGWINCH, SIGABRT};

static te_parent *supervised;

static bool is_program(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* What execvp would run. Where there is none it is the name itself, for execvp to complain of. */
static char *search_path(const char *name) {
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

static bool check_program(const char *path, te_error *error) {
  static const char header[] = "rebuild it with <tileemu/amxintrin.h>, which needs no exec";
  switch (strchr(path, '/') ? te_inspect_program(path) : TE_PROGRAM_USABLE) {
  case TE_PROGRAM_STATIC:
    return TE_FAIL(error,
                   "tileemu: %s is statically linked, so the runtime cannot be loaded into it; link it "
                   "dynamically, or %s",
                   path, header);
  case TE_PROGRAM_PRIVILEGED:
    return TE_FAIL(error,
                   "tileemu: %s is setuid, setgid or has capabilities, so the runtime cannot be loaded into "
                   "it; run a plain, dynamically linked copy, or %s",
                   path, header);
  case TE_PROGRAM_FOREIGN:
    return TE_FAIL(error, "tileemu: %s is not an x86-64 program; %s", path, header);
  default:
    return true;
  }
}

static char **make_environment(const te_parent *parent, te_error *error) {
  char *runtime = te_find_part(TE_RUNTIME_NAME), session[64], **environment = NULL;
  snprintf(session, sizeof session, "%d:%d:%d", parent->segment, getpid(),
           parent->request->session.settings.target);
  te_variable_edit edits[TE_LOADING_EDITS + 2] = {{TE_SESSION_VARIABLE, session, false}};
  size_t count = 1 + te_loading_edits(environ, runtime, parent->session->options.heap_library, edits + 1);
  if (parent->request->session.avx2_host) /* the C library's string functions are spared the emulation */
    edits[count++] = (te_variable_edit){"GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F,-AVX512VL", true};
  if (!runtime)
    te_error_set(error, "tileemu: cannot find %s, which is part of its installation", TE_RUNTIME_NAME);
  else if (strchr(runtime, ':'))
    te_error_set(error, "tileemu: %s: the dynamic linker cannot load a path with a colon in it", runtime);
  else if (!(environment = malloc(te_environment_size(environ, edits, count))))
    te_error_set(error, "tileemu: out of memory");
  else
    te_environment_edit(environ, edits, count, environment);
  free(runtime);
  return environment;
}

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

/* Returns 0, or the error number with which execve failed. */
static int start(te_parent *parent, const char *path, char **arguments, char **environment) {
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

int te_spawn(te_parent *parent, te_error *error) {
  const char *name = parent->request->options.operands[0];
  char *path = search_path(name), **environment = NULL, **gdb = NULL;
  int status = TE_EXIT_EMULATOR;
  te_claim_input(path ? path : name, NULL);
  te_claim_input("-", NULL);
  if (!path) {
    te_error_set(error, "tileemu: out of memory");
  } else if (!te_claims_agree(error)) {
    status = TE_EXIT_USAGE;
  } else if (!check_program(path, error)) {
    status = TE_EXIT_CANNOT_RUN;
  } else if ((environment = make_environment(parent, error)) &&
             (!parent->request->gdb || (gdb = te_gdb_command(parent->request, path, environment, error)))) {
    const int cause = gdb ? start(parent, "/bin/sh", gdb, environ)
                          : start(parent, path, parent->request->options.operands, environment);
    const bool is_here = cause == ENOENT && !strchr(name, '/') && is_program(name);
    te_error_set(error, "tileemu: %s: %s%s%s", name, strerror(cause),
                 is_here ? "; for the one in this directory, write ./" : "", is_here ? name : "");
    status = cause == 0 ? 0 : cause == ENOENT ? TE_EXIT_NOT_FOUND : TE_EXIT_CANNOT_RUN;
  }
  free(gdb);
  free(environment);
  free(path);
  return status;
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
