/* Maps stacks, each above a guard, and hands them out by sub-group. */
#include "kernel/run/stacks.h"
#include <sys/mman.h>

enum {
  STACK_RESERVE = 256 * 1024 + TE_STACK_MARGIN, /* for spilled values and recursion */
  GUARD_BYTES = 64 * 1024                       /* the largest page */
};

static size_t mapping_bytes(const te_stack_pool *pool) {
  return pool->lanes * (GUARD_BYTES + pool->bytes);
}

/* A run that was stopped has not given its stacks back. */
void te_size_stacks(te_stack_pool *pool, uint64_t private_bytes, uint32_t lanes) {
  const size_t bytes = (2 * private_bytes + STACK_RESERVE + GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES;
  if (pool->bytes != bytes || pool->lanes != lanes || pool->spare_count != pool->mapped_count)
    te_free_stacks(pool);
  pool->bytes = bytes;
  pool->lanes = lanes;
}

uint8_t *te_stack_of(const te_stack_pool *pool, uint8_t *mapping, uint32_t lane) {
  return mapping + lane * (GUARD_BYTES + pool->bytes) + GUARD_BYTES;
}

/* Without barriers one sub-group ends before the next starts, and all use the same warm stacks. */
uint8_t *te_take_stacks(te_stack_pool *pool) {
  if (pool->spare_count) return pool->spare[--pool->spare_count];
  uint8_t *stacks =
      mmap(NULL, mapping_bytes(pool), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED) return NULL;
  pool->mapped[pool->mapped_count++] = stacks;
  for (uint32_t i = 0; i < pool->lanes; i++)
    if (mprotect(te_stack_of(pool, stacks, i), pool->bytes, PROT_READ | PROT_WRITE) != 0) return NULL;
  return stacks;
}

void te_return_stacks(te_stack_pool *pool, uint8_t *mapping) {
  pool->spare[pool->spare_count++] = mapping;
}

void te_free_stacks(te_stack_pool *pool) {
  while (pool->mapped_count) munmap(pool->mapped[--pool->mapped_count], mapping_bytes(pool));
  pool->spare_count = 0;
}
