/* Tile state and the permission across fork and exec. */
#include "cases.h"
#include <fcntl.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/ptrace.h>

#define SELF "/proc/self/exe"

static char *const fresh_arguments[] = {"processes", "fresh", NULL}, *const no_variables[] = {NULL};

static void fresh(void) {
  CHECK(!has_permission());
  CHECK(current_config().palette == 0);
  start_amx();
  CHECK(accumulator() == 0);
  multiply_and_check(7, 9);
}

static void forking(void) {
  start_amx();
  multiply_and_check(2, 3);
  const pid_t child = fork();
  if (child == 0) {
    CHECK(has_permission());
    CHECK(current_config().rows[7] == ROWS);
    CHECK(accumulator() == 0);
    multiply_and_check(4, 5);
    _exit(0);
  }
  wait_for_success(child);
  CHECK(accumulator() == ROW_BYTES * 2 * 3);
}

/* Each way starts one process, with no environment but for the last. */
static void every_exec(void) {
  start_amx();
  multiply_and_check(2, 3);
  pid_t child = fork();
  if (child == 0) _exit(fexecve(open(SELF, O_RDONLY), fresh_arguments, no_variables));
  wait_for_success(child);
  child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
  if (child == 0) {
    execve(SELF, fresh_arguments, no_variables);
    _exit(1);
  }
  wait_for_success(child);
  CHECK(posix_spawn(&child, SELF, NULL, NULL, fresh_arguments, no_variables) == 0);
  wait_for_success(child);
  CHECK(system("/proc/$PPID/exe fresh") == 0);
  CHECK(accumulator() == ROW_BYTES * 2 * 3);
  execv(SELF, fresh_arguments);
  CHECK(false);
}

static void failed_exec(void) {
  pid_t child;
  start_amx();
  multiply_and_check(2, 3);
  CHECK(execve("/no/such/program", fresh_arguments, no_variables) == -1 && errno == ENOENT);
  CHECK(syscall(SYS_execve, SELF, fresh_arguments, 8) == -1 && errno == EFAULT);
  CHECK(syscall(SYS_execve, 8, fresh_arguments, no_variables) == -1 && errno == EFAULT);
  CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, fresh_arguments, no_variables) == ENOENT);
  CHECK(accumulator() == ROW_BYTES * 2 * 3);
}

static void still_blocked_and_ignored(void) {
  sigset_t mask;
  CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGILL));
  CHECK(signal(SIGBUS, SIG_DFL) == SIG_IGN);
  fresh();
}

static void exec_keeps_signals(void) {
  sigset_t all;
  sigfillset(&all);
  CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  signal(SIGBUS, SIG_IGN);
  execl(SELF, "processes", "still_blocked_and_ignored", (char *)NULL);
  CHECK(false);
}

static atomic_bool stop;

static void *keep_busy(void *argument) {
  while (!stop) {
    multiply_and_check(1, 2);
    munmap(map_pages(1, PROT_READ), PAGE);
  }
  return argument;
}

static void fork_beside_threads(void) {
  start_amx();
  const pthread_t thread = start_thread(keep_busy, NULL);
  for (int i = 0; i < 30; i++) {
    const pid_t child = fork();
    if (child == 0) {
      multiply_and_check(3, i);
      _exit(0);
    }
    wait_for_success(child);
  }
  stop = true;
  join(thread);
}

static void closes_every_file(void) {
  for (int file = 3; file < 1024; file++) close(file);
  CHECK(chdir("/") == 0 && clearenv() == 0);
  forking();
  execv(SELF, fresh_arguments);
  CHECK(false);
}

static void runs_its_deleted_self(void) {
  CHECK(unlink("deleted") == 0);
  execv(SELF, fresh_arguments);
  CHECK(false);
}

static void traced_runs_itself(void) {
  int status = 0;
  const pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0) _exit(0);
    execv(SELF, (char *const[]){"processes", "nothing", NULL});
    CHECK(false);
  }
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
    CHECK(WSTOPSIG(status) == SIGTRAP && ptrace(PTRACE_CONT, child, 0, 0) == 0);
  CHECK(status == 0);
}

/* Its parent cannot answer a stop before the execve. */
static void traced_after_vfork(void) {
  int status = 0;
  const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
  if (child == 0) {
    /* NOLINTBEGIN(clang-analyzer-unix.Vfork): as gdb does */
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0) _exit(0);
    setpgid(0, 0);
    /* NOLINTEND(clang-analyzer-unix.Vfork) */
    execl("/no/such/program", "absent", (char *)NULL);
    _exit(execl(SELF, "processes", "nothing", (char *)NULL));
  }
  CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
  CHECK(ptrace(PTRACE_CONT, child, 0, 0) == 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void nothing(void) {}

MAIN(CASE(runs_its_deleted_self), CASE(traced_runs_itself), CASE(traced_after_vfork), CASE(nothing),
     CASE(fresh), CASE(forking), CASE(every_exec), CASE(failed_exec), CASE(still_blocked_and_ignored),
     CASE(exec_keeps_signals), CASE(fork_beside_threads), CASE(closes_every_file))
