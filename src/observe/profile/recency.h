/* The order in which tiles were last used. It tells whether L1 or L2 would still hold a tile if any line
 * could go in any set, which makes a miss a conflict and not a want of room. Tiles that overlap count apart.
 */
#ifndef TE_OBSERVE_PROFILE_RECENCY_H
#define TE_OBSERVE_PROFILE_RECENCY_H

#include "base/hash.h"
#include "core/memory.h"
#include "core/target.h"

enum { TE_CACHE_LINE_BYTES = 64, TE_RECENT_TILES = 1 << 15, TE_RECENT_USES = 1 << 17 };

/* Uses are numbered. A cache would hold those from `oldest` on. All zero is empty. */
typedef struct te_recency {
  uint32_t next;
  uint32_t oldest[TE_AT_L3], held[TE_AT_L3];
  struct {
    uint32_t tag, use;
  } latest[TE_RECENT_TILES];               /* by the hash of a tile */
  uint8_t lines[TE_RECENT_USES][TE_AT_L3]; /* that a use holds; none once its tile is used again */
} te_recency;

/* Returns the tile's hash. Its entry is seldom in the host's L1, so other work should come before its use. */
static inline uint64_t te_recency_expect(const te_recency *own, const te_footprint *rows) {
  const uint64_t hash = te_hash(te_hash(0, (uint64_t)rows->stride), rows->address / TE_CACHE_LINE_BYTES);
  __builtin_prefetch(&own->latest[hash >> 32 & (TE_RECENT_TILES - 1)]);
  return hash;
}

/* Notes a use. Returns the set of te_memory_level that would have held the tile. */
static inline uint32_t te_recency_use(te_recency *restrict own, const te_amx_target *target, uint64_t hash,
                                      uint32_t rows, bool spares_l1) {
  const uint32_t tag = (uint32_t)hash | 1, slot = hash >> 32 & (TE_RECENT_TILES - 1), now = own->next++;
  const uint32_t before = own->latest[slot].use, age = own->latest[slot].tag == tag ? now - before : 0;
  uint32_t holders = 0;
  own->latest[slot].tag = tag;
  own->latest[slot].use = now;
#pragma GCC unroll 2
  for (uint32_t level = 0; level < TE_AT_L3; level++) {
    const uint32_t room = target->sets[level] * target->ways[level];
    const uint8_t lines = level == TE_AT_L1 && spares_l1 ? 0 : (uint8_t)rows;
    uint32_t oldest = own->oldest[level], held = own->held[level] + lines;
    if (age && age <= now - oldest) {
      uint8_t *earlier = &own->lines[before % TE_RECENT_USES][level];
      holders |= (uint32_t)(*earlier != 0) << level;
      held -= *earlier;
      *earlier = 0;
    }
    own->lines[now % TE_RECENT_USES][level] = lines;
    while (held > room || now - oldest == TE_RECENT_USES - 1)
      held -= own->lines[oldest++ % TE_RECENT_USES][level];
    own->oldest[level] = oldest;
    own->held[level] = held;
  }
  return holders;
}

#endif
