/* The caches that one thread sees. Only tile loads, tile stores and prefetches go through them. */
#ifndef TE_OBSERVE_PROFILE_CACHES_H
#define TE_OBSERVE_PROFILE_CACHES_H

#include "observe/profile/recency.h"
#include <stdalign.h>

enum { TE_MOST_WAYS = 16, TE_MOST_SETS = 2048, TE_PAGE_SETS = 1 << 16, TE_PAGE_WAYS = 4 };

/* Of L1 or L2. The most recently used is first, and those past the cache's ways mean nothing. */
typedef struct te_lru_set {
  alignas(64) uint32_t tags[TE_MOST_WAYS];
} te_lru_set;

/* Beyond L2 a line is only a bit of its page. */
typedef struct te_cached_page {
  uint64_t lines; /* those in L3 */
  uint32_t tag : 31, has_left : 1;
  uint32_t time; /* of its last use, on L3's clock */
} te_cached_page;

/* About 5 MiB, of which a run touches a part in proportion to its data. All zero is cold. */
typedef struct te_caches {
  te_cached_page pages[TE_PAGE_SETS][TE_PAGE_WAYS];
  te_lru_set sets[TE_AT_L3][TE_MOST_SETS];
  te_recency recency;
  uint32_t l3_clock; /* the lines that it has taken in */
} te_caches;

typedef enum te_cache_use {
  TE_CACHE_LOAD,
  TE_CACHE_STREAM, /* it spares L1, where it takes the place that is next to go */
  TE_CACHE_STORE,
  TE_CACHE_TO_L2 /* for a prefetch only: it leaves L1 as it is */
} te_cache_use;

/* Lines or rows, and what they cost over a cure. */
typedef struct te_line_waste {
  uint32_t count, ticks;
} te_line_waste;

/* What some accesses met. */
typedef struct te_cache_tally {
  uint32_t lines[TE_MEMORY_LEVELS]; /* by where they were found */
  uint32_t first_touches;           /* of those from memory */
  te_line_waste conflicts, split_rows;
  te_line_waste refetches; /* lines that were touched before, and had left L2 for want of room */
} te_cache_tally;

static inline const uint16_t *te_line_ticks(const te_amx_target *target, te_cache_use use) {
  return use == TE_CACHE_STORE ? target->store_tenths : target->load_tenths;
}

/* A backend's code for the caches. All give the same results. */
typedef struct te_cache_model {
  /* Accesses at most a tile's rows, and adds to `tally`. */
  void (*access)(te_caches *caches, const te_amx_target *target, const te_footprint *rows, te_cache_use use,
                 te_cache_tally *tally);
  /* Returns where the line was. `is_new` is whether this was its first touch. */
  te_memory_level (*prefetch)(te_caches *caches, const te_amx_target *target, uint64_t address,
                              te_cache_use use, bool *is_new);
} te_cache_model;

te_cache_model te_cache_model_of(tileemu_backend backend);

#endif
