/* The cache of translated code.
 *
 * A block is a straight run of the program's code, with side exits, in which the instructions that the host
 * lacks have been replaced. It has one of two modes. Normally it ends soon after the last such instruction
 * and the program goes on natively. With `follow`, which the companion turns on while registers are in use
 * that native code would spoil, everything is translated, across calls and returns.
 *
 * APX is too dense, and some of it too short, for a patch at each instruction. So a page in which it has been
 * seen *stays*: all of its code is translated, and only a transfer out of such pages goes on natively.
 *
 * A block is live while its source cannot change unseen (pages.h). Only then does anything jump straight to
 * it: a patch in the program, a link from another block, or a thread's table of indirect targets. Any other
 * block is entered through the runtime, which first compares its source. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_CACHE_H
#define TE_EXEC_RUNTIME_TRANSLATE_CACHE_H

#include "exec/runtime/gate.h"

/* An exit from a block to a known address, call.pc. It leads to the runtime until it has been resolved. */
typedef struct te_link {
  te_gate_call call;
  uint8_t *displacement; /* of the block's jump, which first leads to `stub` */
  uint8_t *stub;         /* jumps through `far` */
  volatile uint64_t *far;
  struct te_link *next, **before; /* in the list of those into one block; `before` is NULL outside it */
  struct te_link *sibling;        /* out of the same block */
} te_link;

typedef struct te_block {
  uint64_t pc;
  const uint8_t *entry;
  const uint8_t
      *probe; /* if it follows or stays: enters if thread->scratch.target is `pc`, and misses otherwise */
  volatile uint64_t *key; /* in the probe's code: makes it match `pc` only while the block is live */
  te_link *incoming, *outgoing;
  bool live, starts_with_syscall, starts_sensitive, may_sleep;
  uint32_t first_length; /* of the instruction at `pc`, which is all that a patch may cover */
  uint32_t source_size;
  const uint8_t *source;
  struct te_generated_kernel *kernel; /* that its sites name, or NULL */
  /* For lifetime.c: */
  struct te_code_slot *slot;
  struct te_block_part *parts;
  struct te_block *next_retired;
  uint64_t kept_until;
} te_block;

/* These need the lock. */

/* NULL if the code there is best run natively. */
te_block *te_cache_find(const te_exec_thread *thread, uint64_t pc, bool follow);

/* Call before the pages are moved or their protection changes. */
void te_cache_withdraw(uint64_t start, uint64_t end);

/* Call after they have been unmapped or replaced. What is known of a module's code stays as long as the
 * module does, since the program may be putting a copy there, patches and all. */
void te_cache_forget(uint64_t start, uint64_t end);

/* These take the lock. */

/* Takes the runtime's guards off these addresses, and returns whether there was any. */
bool te_cache_unguard(uint64_t start, uint64_t end);

/* Makes the gate leave to the program's instruction at `pc`, or to its translation if the thread must follow.
 */
void te_resume_at(te_exec_thread *thread, uint64_t pc);

/* For an indirect transfer in a block, to thread->scratch.target: with `follow`, and without. */
extern const te_gate_call te_indirect_call, te_unfollowed_call;

/* traps.c. For the fault in thread->signals.trapped, at thread->resume. */
extern const te_gate_call te_trap_call, te_page_fault_call;

te_gate_fn te_resolve_link;

#endif
