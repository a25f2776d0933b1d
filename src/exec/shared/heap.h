/* The program's heap blocks: a search tree that the preloaded wrappers of malloc write and the runtime reads.
 *
 * A tile instruction may run in a signal handler that has interrupted malloc, so the reader takes no lock. It
 * reads `version` before and after, and no node is ever unmapped. */
#ifndef TE_EXEC_SHARED_HEAP_H
#define TE_EXEC_SHARED_HEAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TE_HEAP_STACK_WORDS = 8, TE_HEAP_FRAMES = 12 };

/* The stack at a call. Nothing but the first word is sure to be a return address. */
typedef struct te_heap_call {
  uint64_t stack[TE_HEAP_STACK_WORDS]; /* the top */
  uint64_t returns[TE_HEAP_FRAMES];    /* of the small frames that frame pointers lead to, up to a 0 */
} te_heap_call;

typedef struct te_heap_block {
  uint64_t address, size;
  uint32_t gap; /* the unused bytes that are known to follow */
  bool freed;
  te_heap_call call; /* that allocated it, or freed it; all zero if that is not known */
} te_heap_block;

/* A treap by address. A node's priority is a hash of its address. */
typedef struct te_heap_node {
  struct te_heap_node *children[2];
  te_heap_block block;
} te_heap_node;

/* All zero is empty. */
typedef struct te_heap {
  _Atomic uint64_t version; /* odd while a writer is at work, which also keeps other writers out */
  te_heap_node *root;
  te_heap_node *spare; /* a list through children[0] */
  bool used;           /* a block has been added */
} te_heap;

void te_heap_lock(te_heap *heap);
void te_heap_unlock(te_heap *heap);

/* These three need the lock. */

/* Blocks that it overlaps must have been freed unseen, and are dropped. Without memory, it is not tracked. */
void te_heap_add(te_heap *heap, const te_heap_block *block);
void te_heap_remove(te_heap *heap, uint64_t address);

/* The block that starts at `address`, or NULL. */
te_heap_block *te_heap_at(te_heap *heap, uint64_t address);

/* The block that holds `address`, or whose gap does. False if there is none, or if a writer never lets go. */
bool te_heap_find(const te_heap *heap, uint64_t address, te_heap_block *block);

static inline bool te_heap_block_reaches(const te_heap_block *block, uint64_t address) {
  return address - block->address < block->size + block->gap;
}

#endif
