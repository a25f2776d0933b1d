/* The trail: who last wrote each byte, and who has read it since. Bytes go in cells that are as large as the
 * accesses to their chunk allow, and a chunk has marks for writes, or for reads, only once it needs them.
 * Neighbouring marks mostly differ only in who made them, so a cell has that and the index of the rest. */
#ifndef TE_KERNEL_CHECK_TRAIL_H
#define TE_KERNEL_CHECK_TRAIL_H

#include "kernel/check/order.h"

enum { TE_TRAIL_CHUNK = 256, TE_COARSEST_GRAIN = 64, TE_SITE_BITS = 11, TE_TRAIL_SITES = 1 << TE_SITE_BITS };

enum { TE_ITEM_BITS = 10, TE_ACTOR_BITS = TE_ITEM_BITS + 2, TE_ACTOR_MASK = (1 << TE_ACTOR_BITS) - 1 };

typedef enum te_touch {
  TE_TOUCH_READ = 1,        /* a plain one */
  TE_TOUCH_UPDATE = 2,      /* an atomic write */
  TE_TOUCH_IN_GROUP = 4,    /* an atomic whose scope is no wider than its work-group */
  TE_TOUCH_IN_SUB_GROUP = 8 /* or than its sub-group */
} te_touch;

/* All zero is no access. */
typedef union te_trail_mark {
  uint64_t bits;
  struct {
    uint64_t item : TE_ITEM_BITS;
    uint64_t spread : 2;  /* a te_actor_kind */
    uint64_t touches : 4; /* a set of te_touch, which is empty for a plain write or an atomic read */
    uint64_t site : TE_SITE_BITS;
    /* Where there are several: the site of an earlier reader if it fits, or the first of the writers. */
    uint64_t other : TE_ITEM_BITS;
    uint64_t time : TE_TIME_BITS;
  };
} te_trail_mark;

/* 24 bits: an actor, and above that the index of an occasion. */
typedef struct __attribute__((packed)) te_trail_cell {
  uint16_t low;
  uint8_t high;
} te_trail_cell;

/* The marks of one kind in a chunk. An occasion is a mark without its actor, and the first is no access. */
typedef struct te_trail_layer {
  te_trail_mark *occasions; /* oldest first; they follow the cells in the same block */
  uint16_t count, capacity;
  te_trail_cell cells[];
} te_trail_layer;

typedef struct te_trail_chunk {
  te_trail_layer *writes, *reads; /* atomics count among the reads */
  uint32_t examined;              /* when it was last found not to be settled */
  uint8_t shift;                  /* a cell has 1 << shift bytes */
  bool is_settled;                /* a plain read of any of it needs no check */
} te_trail_chunk;

/* All zero is empty. */
typedef struct te_trail {
  te_trail_chunk **objects; /* for each buffer of the device, and then for local memory */
  uint64_t object_count;
  TE_LIST(te_trail_chunk *) used;
} te_trail;

/* False when out of memory. */
bool te_trail_start(te_trail *trail, uint64_t object_count);
void te_trail_free(te_trail *trail);

te_trail_chunk *te_prepare_chunk(te_trail *trail, uint64_t object, uint64_t object_size, uint64_t offset,
                                 uint64_t size, bool writes);

/* The chunk that holds these bytes, with cells that they fill and with marks of that kind. NULL when out of
 * memory.
 */
static inline te_trail_chunk *te_trail_chunk_for(te_trail *trail, uint64_t object, uint64_t object_size,
                                                 uint64_t offset, uint64_t size, bool writes) {
  te_trail_chunk *chunk = trail->objects[object] ? &trail->objects[object][offset / TE_TRAIL_CHUNK] : NULL;
  if (chunk && (writes ? chunk->writes : chunk->reads) && !((offset | size) & ((1U << chunk->shift) - 1)))
    return chunk;
  return te_prepare_chunk(trail, object, object_size, offset, size, writes);
}

static inline uint32_t te_cell_bits(te_trail_cell cell) {
  return cell.low | (uint32_t)cell.high << 16;
}

static inline te_trail_cell te_cell_of(uint32_t occasion, uint64_t actor) {
  const uint32_t bits = occasion << TE_ACTOR_BITS | (actor & TE_ACTOR_MASK);
  return (te_trail_cell){(uint16_t)bits, (uint8_t)(bits >> 16)};
}

/* The layer may be NULL. */
static inline te_trail_mark te_mark_at(const te_trail_layer *layer, uint64_t cell) {
  if (!layer) return (te_trail_mark){0};
  const uint32_t bits = te_cell_bits(layer->cells[cell]);
  return (te_trail_mark){layer->occasions[bits >> TE_ACTOR_BITS].bits | (bits & TE_ACTOR_MASK)};
}

/* Changes only that part of a cell's mark. */
static inline void te_put_actor(te_trail_layer *layer, uint64_t cell, te_trail_mark actor) {
  layer->cells[cell] = te_cell_of(te_cell_bits(layer->cells[cell]) >> TE_ACTOR_BITS, actor.bits);
}

bool te_put_other_mark(te_trail_layer **layer, uint32_t shift, uint64_t cell, te_trail_mark mark);

/* It may move the layer. False when out of memory. */
static inline bool te_put_mark(te_trail_layer **layer, uint32_t shift, uint64_t cell, te_trail_mark mark) {
  const uint32_t newest = (*layer)->count - 1U;
  if (((*layer)->occasions[newest].bits ^ mark.bits) > TE_ACTOR_MASK)
    return te_put_other_mark(layer, shift, cell, mark);
  (*layer)->cells[cell] = te_cell_of(newest, mark.bits);
  return true;
}

#endif
