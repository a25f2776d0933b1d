/* What tileemu and the witness say to each other, over the socket that is the witness's standard input. */
#ifndef TE_EXEC_PARENT_WITNESS_H
#define TE_EXEC_PARENT_WITNESS_H

#include "exec/shared/system.h"
#include <signal.h>

/* Without "tileemu" in it, so that pkill and pidof pass it over. */
#define TE_WITNESS_NAME "signal-witness"

/* The kernel's own sets, since the C library's leave out the two signals that it keeps for itself. */
typedef uint64_t te_signal_set;

static inline te_signal_set te_only_signal(int32_t number) {
  return UINT64_C(1) << (number - 1);
}

static inline te_signal_set te_pending_signals(void) {
  te_signal_set set = 0;
  TE_SYSTEM(rt_sigpending, te_address(&set), sizeof set);
  return set;
}

/* Returns the calling thread's earlier mask. */
static inline te_signal_set te_mask_signals(te_signal_set set) {
  te_signal_set earlier = 0;
  TE_SYSTEM(rt_sigprocmask, SIG_SETMASK, te_address(&set), te_address(&earlier), sizeof set);
  return earlier;
}

/* Takes a blocked signal, waiting up to that many seconds for one. */
static inline bool te_take_signal(te_signal_set set, time_t seconds, siginfo_t *info) {
  const struct timespec limit = {seconds, 0};
  info->si_signo =
      (int32_t)TE_SYSTEM(rt_sigtimedwait, te_address(&set), te_address(info), te_address(&limit), sizeof set);
  return info->si_signo > 0;
}

typedef enum te_question_kind {
  TE_QUESTION_PENDING, /* the answer is the set of signals that it holds */
  TE_QUESTION_TAKE,    /* it drops one of signal `subject`; the answer is that signal's set, or empty */
  TE_QUESTION_WATCH    /* until the next question, it continues tileemu whenever process `subject` runs */
} te_question_kind;

typedef struct te_question {
  te_question_kind kind;
  int32_t subject;
} te_question;

#endif
