/* Passes on each signal that the child has not got already. The child shares tileemu's process group, so that
 * the terminal, pipelines and a SIGKILL for the group treat it as they would without tileemu. This is a
 * thread because the main one may be held up for long, by a full pipe or by debug information. */
#include "exec/child/relay.h"
#include "exec/child/witness.h"
#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_QUEUED = 32, LAST_SIGNAL = 64 }; /* the kernel's real-time signals */
enum { ANSWER_MILLISECONDS = 50, FULL_QUEUE_NAPS = 1000, IDLE_SECONDS = 1, STACK_BYTES = 256 << 10 };

/* A SIGSTOP for the group stops the witness, and a SIGCONT for tileemu alone leaves it so. */
static void revive_witness(const te_relay *relay) {
  siginfo_t info = {0};
  if (waitid(P_PID, (id_t)relay->witness, &info, WSTOPPED | WNOHANG) == 0 && info.si_pid)
    kill(relay->witness, SIGCONT);
}

/* Linux signals a group's members one by one under a lock, which setpgid takes even for a process that does
 * not exist. After this, a signal that one member has got has reached them all. */
static void settle(void) {
  setpgid(INT32_MAX, 0);
}

/* A witness that has been killed has seen nothing. */
static te_signal_set ask(const te_relay *relay, te_question_kind kind, int32_t subject) {
  const te_question question = {kind, subject};
  struct pollfd answer = {relay->socket, POLLIN, 0};
  te_signal_set set = 0;
  settle();
  if (send(relay->socket, &question, sizeof question, MSG_NOSIGNAL) != sizeof question) return 0;
  while (poll(&answer, 1, ANSWER_MILLISECONDS) == 0) revive_witness(relay);
  if (read(relay->socket, &set, sizeof set) != sizeof set) return 0;
  settle();
  return set;
}

/* The witness may hold as one what tileemu takes as two, unless the signal is queued. So those that come
 * while the witness is asked count as the same one, as they would for a program that was slow to take it. */
static bool went_to_group(const te_relay *relay, int32_t number) {
  siginfo_t repeat;
  if (!ask(relay, TE_QUESTION_TAKE, number)) return false;
  while (number < FIRST_QUEUED && te_take_signal(TE_SIGNAL_BIT(number), 0, &repeat))
    ask(relay, TE_QUESTION_TAKE, number);
  return true;
}

/* What the witness alone has got, as from `pkill -P`, would make a later signal look like the group's. */
static void drop_strays(const te_relay *relay) {
  te_signal_set strays = ask(relay, TE_QUESTION_PENDING, 0);
  strays &= ~te_pending_signals();
  for (int32_t number = 1; number <= LAST_SIGNAL; number++)
    if (strays & TE_SIGNAL_BIT(number)) ask(relay, TE_QUESTION_TAKE, number);
}

/* A stop and a SIGCONT each cancel the other where it is pending. */
static te_signal_set opposites_of(int32_t number) {
  const te_signal_set stops = TE_SIGNAL_BIT(SIGTSTP) | TE_SIGNAL_BIT(SIGTTIN) | TE_SIGNAL_BIT(SIGTTOU);
  if (number == SIGCONT) return stops;
  return TE_SIGNAL_BIT(number) & stops ? TE_SIGNAL_BIT(SIGCONT) : 0;
}

/* Linux gives tileemu's own SIGPIPE and SIGXFSZ its own id. What the child sends is meant for its parent. */
static bool is_about_tileemu(const te_relay *relay, const siginfo_t *info) {
  if (info->si_code > 0) return info->si_signo == SIGCHLD || info->si_signo == SIGXCPU;
  return info->si_pid == getpid() || info->si_pid == relay->child || info->si_pid == relay->witness;
}

/* Linux lets the sender and the value be copied only for sigqueue and its like. */
static void pass_on(const te_relay *relay, const siginfo_t *info) {
  if (info->si_code >= 0 || info->si_code == SI_TKILL) {
    kill(relay->child, info->si_signo);
    return;
  }
  for (uint32_t naps = 0; naps < FULL_QUEUE_NAPS; naps++, te_nap())
    if (TE_SYSTEM(rt_sigqueueinfo, (uint64_t)relay->child, (uint64_t)info->si_signo, te_address(info)) !=
        -EAGAIN)
      return;
}

static void handle(te_relay *relay, const siginfo_t *info) {
  if (info->si_signo == SIGCHLD && info->si_code > 0) return;
  if (info->si_signo == SIGINT) {
    relay->interrupts++;
    te_futex_raise(relay->doorbell);
  }
  const bool has_it =
      info->si_code != SI_QUEUE && went_to_group(relay, info->si_signo) && getpgid(relay->child) == getpgrp();
  const te_signal_set opposites = opposites_of(info->si_signo);
  if (opposites) drop_strays(relay); /* it may have cancelled tileemu's copy of one that the witness keeps */
  if (!has_it && !is_about_tileemu(relay, info) && !(te_pending_signals() & opposites)) pass_on(relay, info);
}

/* For the shell, which watches tileemu. The witness ends the stop if the child alone is continued. */
static void stop_like_child(const te_relay *relay, int32_t number) {
  drop_strays(relay);
  ask(relay, TE_QUESTION_WATCH, relay->child);
  if (!(te_pending_signals() & TE_SIGNAL_BIT(SIGCONT))) {
    signal(number, SIG_DFL);
    raise(number);
    te_set_real_mask(~TE_SIGNAL_BIT(number));
    te_set_real_mask(UINT64_MAX);
  }
  ask(relay, TE_QUESTION_PENDING, 0);
}

/* Only this thread signals the child and reaps it, so no signal goes to an id that is free again. */
static void *run(void *context) {
  te_relay *relay = context;
  te_set_real_mask(UINT64_MAX);
  for (;;) {
    siginfo_t info = {0};
    if (waitpid(relay->child, &relay->wait_status, WNOHANG | WUNTRACED) != 0) {
      if (!WIFSTOPPED(relay->wait_status)) break;
      stop_like_child(relay, WSTOPSIG(relay->wait_status));
    } else if (te_take_signal(UINT64_MAX, IDLE_SECONDS, &info)) {
      handle(relay, &info);
    } else {
      drop_strays(relay);
    }
  }
  relay->ended = true;
  te_futex_raise(relay->doorbell);
  return NULL;
}

static int start_witness(te_relay *relay, const char *path) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return errno;
  relay->witness = fork();
  if (relay->witness == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    execve(path, (char *[]){TE_WITNESS_NAME, NULL}, (char *[]){NULL});
    _exit(1);
  }
  const int cause = relay->witness < 0 ? errno : 0;
  close(ends[1]);
  if (cause) close(ends[0]);
  relay->socket = ends[0];
  return cause;
}

static void end_witness(const te_relay *relay) {
  kill(relay->witness, SIGKILL);
  waitpid(relay->witness, NULL, 0);
  close(relay->socket);
}

int te_relay_start(te_relay *relay, pid_t child, const char *witness_path, _Atomic uint32_t *doorbell) {
  pthread_attr_t attributes;
  *relay = (te_relay){.child = child, .doorbell = doorbell};
  int cause = start_witness(relay, witness_path);
  if (cause) return cause;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  cause = pthread_create(&relay->thread, &attributes, run, relay);
  pthread_attr_destroy(&attributes);
  te_set_real_mask(UINT64_MAX); /* glibc has unblocked its own two */
  if (cause) end_witness(relay);
  return cause;
}

int te_relay_finish(te_relay *relay) {
  pthread_join(relay->thread, NULL);
  end_witness(relay);
  return relay->wait_status;
}
