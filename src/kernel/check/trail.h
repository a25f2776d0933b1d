/* The trail: who last wrote each byte, and who has read it since. Bytes go in cells that are as large as the
 * accesses to their chunk allow, and a chunk has marks for writes, or for reads, only once it needs them. */
#ifndef TE_KERNEL_CHECK_TRAIL_H
#define TE_KERNEL_CHECK_TRAIL_H

#include "kernel/check/order.h"

enum { TE_TRAIL_CHUNK = 256, TE_COARSEST_GRAIN = 64, TE_SITE_BITS = 11, TE_TRAIL_SITES = 1 << TE_SITE_BITS };

typedef enum te_touch {
  TE_TOUCH_READ = 1,   /* a plain one */
  TE_TOUCH_UPDATE = 2, /* an atomic write */
  TE_TOUCH_NARROW = 4  /* whose scope is no wider than its work-group */
} te_touch;

/* All zero is no access. */
typedef union te_trail_mark {
  uint64_t bits;
  struct {
    uint64_t time : TE_TIME_BITS;
    uint64_t item : 10;
    uint64_t spread : 2;  /* a te_actor_kind */
    uint64_t touches : 3; /* a set of te_touch, which is empty for a plain write or an atomic read */
    uint64_t site : TE_SITE_BITS;
    /* Where there are several: the site of an earlier reader, or the first of the writers. */
    uint64_t other : TE_SITE_BITS;
  };
} te_trail_mark;

typedef struct te_trail_chunk {
  te_trail_mark *writes, *reads; /* atomics count among the reads */
  uint32_t shift;                /* a cell has 1 << shift bytes */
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

#endif
