/* Holds freed blocks back, so that nothing else comes to have their addresses for a while. */
#include "base/hash.h"
#include "exec/heap/library.h"
#include <pthread.h>
#include <stdalign.h>

enum { BLOCKS = 4096, RINGS = 8 };

/* Threads may share a ring, but seldom do. A slot holds the address of a block, or 0. */
typedef struct ring {
  alignas(64) te_cell next, bytes;
  te_cell slots[BLOCKS];
  te_cell sizes[BLOCKS];
} ring;

static ring rings[RINGS];

/* Puts a block, or none, in a slot. The one that was there is let go, unless it has left the table. */
static void replace(ring *own, uint64_t turn, uint64_t address, uint64_t size, void (*release)(void *)) {
  te_blocks *blocks = &te_program_heap->blocks;
  const uint64_t oldest = atomic_exchange(&own->slots[turn % BLOCKS], address);
  const uint64_t change = size - atomic_exchange(&own->sizes[turn % BLOCKS], size);
  if (change) own->bytes += change;
  te_memory_block block;
  if (oldest && te_blocks_at(blocks, oldest, &block) && block.freed && te_blocks_remove(blocks, &block) &&
      release)
    release(te_pointer(oldest));
}

static void hold(const te_memory_block *block, void (*release)(void *)) {
  ring *own = &rings[te_hash(0, (uint64_t)pthread_self()) % RINGS];
  const uint64_t turn = own->next++;
  replace(own, turn, block->address, block->size, release);
  for (uint32_t i = 1; i < BLOCKS && (int64_t)te_cell_get(&own->bytes) > TE_QUARANTINE_BYTES; i++)
    if (te_cell_get(&own->slots[(turn + i) % BLOCKS])) replace(own, turn + i, 0, 0, release);
}

void te_retire_block(uint64_t address, uint64_t largest, uint32_t call, void (*release)(void *memory)) {
  te_blocks *blocks = &te_program_heap->blocks;
  te_memory_block block;
  __builtin_prefetch(te_pointer(address - sizeof(size_t))); /* glibc's header, which `release` will read */
  const bool known = te_blocks_at(blocks, address, &block);
  if (known && !block.freed && block.size <= largest) {
    block.freed = true;
    block.call = call;
    te_blocks_update(blocks, &block);
    hold(&block, release);
    return;
  }
  if (known) te_blocks_remove(blocks, &block);
  /* A second free must look like one to the allocator. */
  for (uint32_t frees = known && block.freed ? 2 : 1; release && frees; frees--) release(te_pointer(address));
}
