/* A table of blocks of memory that do not overlap, which finds the block round an address in constant time.
 *
 * A tile instruction may run in a signal handler that has interrupted malloc, so nothing here takes a lock: a
 * block is one word, at the place of its start. */
#ifndef TE_EXEC_SHARED_BLOCKS_H
#define TE_EXEC_SHARED_BLOCKS_H

#include "exec/shared/sparse.h"

enum { TE_CALL_BITS = 17, TE_BLOCK_SIZE_BITS = 39 };

typedef struct te_memory_block {
  uint64_t address, size;
  uint32_t call; /* that allocated it, or freed it; 0 if that is not known */
  bool freed;
} te_memory_block;

/* All zero is empty. */
typedef struct te_blocks {
  bool padded;      /* a gap follows each block. Otherwise no two start within 16 bytes */
  te_sparse starts; /* by granule: the block that starts there */
  te_sparse pages;  /* by page: the block that reaches into it from below, and whether any starts in it */
} te_blocks;

/* A gap after each block catches a tile that starts past the end, where the next block would be. With it,
 * the smallest block fills a granule of 64 bytes. */
static inline uint32_t te_gap_after(uint64_t size) {
  return size >= 1024 ? 1024 : size >= 64 ? 64 : size >= 32 ? 32 : 64 - (uint32_t)size;
}

/* Blocks that start within it must have been freed unseen, and are dropped. Without memory, or if its size
 * has too many bits, it is not tracked. */
void te_blocks_add(te_blocks *blocks, const te_memory_block *block);

/* The block that starts at `address`. */
bool te_blocks_at(te_blocks *blocks, uint64_t address, te_memory_block *block);

/* The block that holds `address`, or whose gap does. */
bool te_blocks_find(te_blocks *blocks, uint64_t address, te_memory_block *block);

/* Each takes a block that te_blocks_at has given. The second fails if it has changed since. */
void te_blocks_update(te_blocks *blocks, const te_memory_block *block);
bool te_blocks_remove(te_blocks *blocks, const te_memory_block *block);

#endif
