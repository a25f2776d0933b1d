/* Fibers: stacks that take turns on one thread. */
#ifndef TE_KERNEL_RUN_FIBER_H
#define TE_KERNEL_RUN_FIBER_H

#include <stddef.h>
#include <stdint.h>

/* swapcontext makes a system call for each switch, so it serves only the hosts that fiber_switch.S lacks. */
#if defined(__x86_64__) || defined(__aarch64__)
typedef struct te_fiber {
  void *stack_pointer;
} te_fiber;
#else
#include <ucontext.h>
#define TE_PORTABLE_FIBERS 1
typedef struct te_fiber {
  ucontext_t context;
} te_fiber;
#endif

/* The first switch to the fiber calls `start` with it, which must not return. The stack ends on a multiple
 * of 16. */
void te_fiber_init(te_fiber *fiber, uint8_t *stack, size_t size, void (*start)(te_fiber *fiber));

/* Suspends the caller in `from`, and resumes `to`. Returns `from`, once that is resumed in turn. */
te_fiber *te_fiber_switch(te_fiber *from, te_fiber *to);

/* A hash of all that a suspended fiber will go on from. `stack` and `size` cover its stack. */
uint64_t te_fiber_digest(const te_fiber *fiber, const uint8_t *stack, size_t size);

#endif
