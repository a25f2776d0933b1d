/* The cache of translated code.
 *
 * A block is a straight run of the program's code, with side exits, in which the instructions that the host
 * lacks have been replaced. It has one of two modes. Normally it ends soon after the last such instruction
 * and the program goes on natively. With `follow`, which the companion turns on while registers are in use
 * that native code would spoil, everything is translated, across calls and returns.
 *
 * A block is live while its source cannot change unseen (pages.h). Only then does anything jump straight to
 * it: a patch in the program, a link from another block, or a thread's table of indirect targets. Any other
 * block is entered through the runtime, which first compares its source. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_CACHE_H
#define TE_EXEC_RUNTIME_TRANSLATE_CACHE_H

#include "exec/code/search.h"
#include "exec/runtime/gate.h"

/* An exit from a block to a known address, call.pc. It leads to the runtime until it has been resolved. */
typedef struct te_link {
  te_gate_call call;
  uint8_t *displacement; /* of the block's jump, which first leads to `stub` */
  uint8_t *stub;         /* jumps through `far` */
  volatile uint64_t *far;
  struct te_link *next; /* into the same block */
} te_link;

typedef struct te_block {
  uint64_t pc;
  const uint8_t *entry;
  const uint8_t *probe;   /* with `follow`: enters if thread->scratch.target is `pc`, and misses otherwise */
  volatile uint64_t *key; /* in the probe's code: makes it match `pc` only while the block is live */
  te_link *incoming;
  bool live;
  uint32_t first_length; /* of the instruction at `pc`, which is all that a patch may cover */
  uint32_t source_size;
  const uint8_t *source;
} te_block;

/* These need the lock. */

/* Replaces the instruction with UD2. `detour` is as in te_sensitive. */
void te_cache_plant(uint64_t address, te_sensitive_kind kind, uint64_t detour);

/* Translates from a detour and patches a jump there, so that its system call does not trap. */
void te_cache_detour(uint64_t address);

/* Whether the runtime knows of code in these pages. */
bool te_cache_overlaps(uint64_t start, uint64_t end);

/* Call before the pages are moved or their protection changes, and after they have been unmapped. */
void te_cache_withdraw(uint64_t start, uint64_t end, bool still_mapped);

/* These take the lock. */

/* Whether a write fault was only the runtime's guard, which is then gone. */
bool te_cache_unguard(uint64_t address);

/* The host address at which to go on with the program at `pc`. */
uint64_t te_cache_resume(const te_exec_thread *thread, uint64_t pc, bool follow);

/* Each finds its address in thread->scratch.target: of a SIGILL, or of an indirect transfer in a block. */
extern const te_gate_call te_trap_call, te_indirect_call;

te_gate_fn te_resolve_link;

#endif
