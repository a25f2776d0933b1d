/* The system calls that wait under a mask of their own. */
#include "exec/runtime/access.h"
#include "exec/runtime/linux/actions.h"
#include <errno.h>

/* pselect6 takes these two through a pointer. The others take them as neighbouring arguments. */
typedef struct mask_argument {
  uint64_t address, size;
} mask_argument;

static uint32_t mask_index(uint64_t number) {
  return number == SYS_rt_sigsuspend ? 0 : number == SYS_ppoll ? 3 : number == SYS_pselect6 ? 5 : 4;
}

int64_t te_syscall_wait(const te_syscall *call) {
  te_thread_signals *signals = &call->thread->signals;
  te_syscall changed = *call;
  uint64_t *argument = &changed.arguments[mask_index(call->number)], mask = 0;
  const bool indirect = call->number == SYS_pselect6;
  mask_argument given = {argument[0], indirect ? 0 : argument[1]};
  if (!given.address || (indirect && !te_access_read(given.address, &given, sizeof given))) return TE_NATIVE;
  if (!given.address || given.size != sizeof mask || !te_access_read(given.address, &mask, sizeof mask))
    return TE_NATIVE;
  const uint64_t real = mask & ~TE_OWNED_MASK;
  given.address = te_address(&real);
  *argument = indirect ? te_address(&given) : given.address;
  const int64_t result = signals->held & ~mask
                             ? -EINTR
                             : te_gate_system_call(changed.number, changed.arguments, &signals->pending);
  if (result != -EINTR) return result;
  const bool releases = signals->held & ~mask;
  if (!releases && !signals->put_off.info.si_signo) return signals->pending ? TE_RESTART : result;
  signals->pending = signals->waited = true;
  signals->wait_mask = mask;
  return result;
}
