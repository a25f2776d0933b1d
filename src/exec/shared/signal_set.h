/* Sets of signals, and the calling thread's real mask. */
#ifndef TE_EXEC_SHARED_SIGNAL_SET_H
#define TE_EXEC_SHARED_SIGNAL_SET_H

#include "exec/shared/system.h"
#include <signal.h>

/* The kernel's own sets, since the C library's leave out the two signals that it keeps for itself. */
typedef uint64_t te_signal_set;

#define TE_SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static inline te_signal_set te_pending_signals(void) {
  te_signal_set set = 0;
  TE_SYSTEM(rt_sigpending, te_address(&set), sizeof set);
  return set;
}

/* Returns the calling thread's earlier mask. */
static inline te_signal_set te_set_real_mask(te_signal_set set) {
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

#endif
