/* The system calls that wait under a signal mask of their own, such as sigsuspend and ppoll. */
#ifndef TE_EXEC_RUNTIME_LINUX_WAITS_H
#define TE_EXEC_RUNTIME_LINUX_WAITS_H

#include <stdint.h>
#include <ucontext.h>

/* That mask, if the signal ended such a wait; otherwise NULL. A handler starts from it, but the context holds
 * the one from before the call. */
const uint64_t *te_interrupted_wait_mask(const ucontext_t *context);

#endif
