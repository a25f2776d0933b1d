/* The frames of a fiber that is not running: its first one, and a hash of them all. */
#include "kernel/run/fiber.h"
#include "base/hash.h"
#include <string.h>

/* A stack has a sanitizer's red zones between its variables. */
__attribute__((no_sanitize_address)) static uint64_t digest_of(const void *from, const void *end) {
  typedef uint64_t __attribute__((may_alias)) word;
  uint64_t digest = 0;
  for (const word *at = from; at < (const word *)end; at++) digest = te_hash(digest, *at);
  return digest;
}

#ifdef TE_PORTABLE_FIBERS

void te_fiber_init(te_fiber *fiber, uint8_t *stack, size_t size, void (*start)(te_fiber *fiber)) {
  getcontext(&fiber->context);
  fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  fiber->context.uc_link = NULL;
  makecontext(&fiber->context, (void (*)(void))start, 1, fiber);
}

te_fiber *te_fiber_switch(te_fiber *from, te_fiber *to) {
  swapcontext(&from->context, &to->context);
  return from;
}

uint64_t te_fiber_digest(const te_fiber *fiber, const uint8_t *stack, size_t size) {
  return te_hash(digest_of(fiber, fiber + 1), digest_of(stack, stack + size));
}

#else

#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RESUME_WORD = 6 }; /* six registers, where to resume, and a null return address */
#else
enum { FRAME_WORDS = 20, RESUME_WORD = 11 }; /* x19 to x30, then d8 to d15 */
#endif

void te_fiber_init(te_fiber *fiber, uint8_t *stack, size_t size, void (*start)(te_fiber *fiber)) {
  const uintptr_t frame[FRAME_WORDS] = {[RESUME_WORD] = (uintptr_t)start};
  fiber->stack_pointer = memcpy(stack + size - sizeof frame, frame, sizeof frame);
}

uint64_t te_fiber_digest(const te_fiber *fiber, const uint8_t *stack, size_t size) {
  return digest_of(fiber->stack_pointer, stack + size);
}

#endif
