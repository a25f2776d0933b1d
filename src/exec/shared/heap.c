/* The tree of heap blocks. It calls nothing in the C library, whose functions a sanitizer intercepts. */
#include "exec/shared/heap.h"
#include "base/hash.h"
#include "exec/shared/system.h"
#include <stddef.h>

enum { NODES_AT_ONCE = 1024, DEEPEST_SEARCH = 256, READ_ATTEMPTS = 2000 };

void te_heap_lock(te_heap *heap) {
  while (atomic_fetch_or(&heap->version, 1) & 1) TE_SYSTEM(sched_yield, 0);
}

void te_heap_unlock(te_heap *heap) {
  atomic_store_explicit(&heap->version, heap->version + 1, memory_order_release);
}

static uint64_t priority(const te_heap_node *node) {
  return te_hash(te_hash(0, node->block.address), 0); /* twice, or evenly spaced blocks would unbalance it */
}

/* The last node that starts at or below `address`. During a change the links may form a loop. */
static te_heap_node *node_below(const te_heap *heap, uint64_t address) {
  te_heap_node *below = NULL, *node = __atomic_load_n(&heap->root, __ATOMIC_RELAXED);
  for (uint32_t depth = 0; node && depth < DEEPEST_SEARCH; depth++) {
    const bool right = node->block.address <= address;
    if (right) below = node;
    node = __atomic_load_n(&node->children[right], __ATOMIC_RELAXED);
  }
  return below;
}

static void recycle(te_heap *heap, te_heap_node *node) {
  node->children[0] = heap->spare;
  heap->spare = node;
}

static te_heap_node *new_node(te_heap *heap) {
  if (!heap->spare) {
    te_heap_node *nodes = te_map_memory(0, NODES_AT_ONCE * sizeof *nodes, TE_MAP_DATA);
    if (!nodes) return NULL;
    for (uint32_t i = 0; i < NODES_AT_ONCE; i++) recycle(heap, &nodes[i]);
  }
  te_heap_node *node = heap->spare;
  heap->spare = node->children[0];
  return node;
}

void te_heap_remove(te_heap *heap, uint64_t address) {
  te_heap_node **link = &heap->root;
  while (*link && (*link)->block.address != address)
    link = &(*link)->children[(*link)->block.address < address];
  te_heap_node *node = *link;
  if (!node) return;
  te_heap_node *sides[2] = {node->children[0], node->children[1]};
  while (sides[0] && sides[1]) {
    const bool side = priority(sides[1]) > priority(sides[0]);
    *link = sides[side];
    link = &sides[side]->children[!side];
    sides[side] = *link;
  }
  *link = sides[0] ? sides[0] : sides[1];
  recycle(heap, node);
}

static void link_node(te_heap *heap, te_heap_node *node) {
  const uint64_t address = node->block.address;
  te_heap_node **link = &heap->root;
  while (*link && priority(*link) > priority(node))
    link = &(*link)->children[(*link)->block.address < address];
  te_heap_node **sides[2] = {&node->children[0], &node->children[1]};
  for (te_heap_node *rest = *link; rest;) {
    const bool side = rest->block.address > address;
    *sides[side] = rest;
    sides[side] = &rest->children[!side];
    rest = *sides[side];
  }
  *sides[0] = *sides[1] = NULL;
  *link = node;
}

void te_heap_add(te_heap *heap, const te_heap_block *block) {
  for (;;) {
    const te_heap_node *stale = node_below(heap, block->address + block->size + block->gap - 1);
    if (!stale || stale->block.address + stale->block.size + stale->block.gap <= block->address) break;
    te_heap_remove(heap, stale->block.address);
  }
  te_heap_node *node = new_node(heap);
  if (!node) return;
  node->block = *block;
  link_node(heap, node);
  heap->used = true;
}

te_heap_block *te_heap_at(te_heap *heap, uint64_t address) {
  te_heap_node *node = node_below(heap, address);
  return node && node->block.address == address ? &node->block : NULL;
}

bool te_heap_find(const te_heap *heap, uint64_t address, te_heap_block *block) {
  for (uint32_t attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    const uint64_t version = atomic_load_explicit(&heap->version, memory_order_acquire);
    if (version & 1) {
      TE_SYSTEM(sched_yield, 0);
      continue;
    }
    const te_heap_node *node = node_below(heap, address);
    if (node) *block = node->block;
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&heap->version, memory_order_relaxed) == version)
      return node && te_heap_block_reaches(block, address);
  }
  return false;
}
