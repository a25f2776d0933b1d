/* The first frame of a fiber, laid out as te_fiber_switch leaves a suspended one. */
#include "launch/fiber.h"
#include <string.h>

#ifdef TE_PORTABLE_FIBERS

void te_fiber_init(te_fiber *fiber, uint8_t *stack, size_t size, void (*start)(void)) {
  getcontext(&fiber->context);
  fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  fiber->context.uc_link = NULL;
  makecontext(&fiber->context, start, 0);
}

void te_fiber_switch(te_fiber *from, te_fiber *to) {
  swapcontext(&from->context, &to->context);
}

#else

#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RESUME_WORD = 6 }; /* six registers, where to resume, and a null return address */
#else
enum { FRAME_WORDS = 20, RESUME_WORD = 11 }; /* x19 to x30, then d8 to d15 */
#endif

void te_fiber_init(te_fiber *fiber, uint8_t *stack, size_t size, void (*start)(void)) {
  const uintptr_t frame[FRAME_WORDS] = {[RESUME_WORD] = (uintptr_t)start};
  fiber->stack_pointer = memcpy(stack + size - sizeof frame, frame, sizeof frame);
}

#endif
