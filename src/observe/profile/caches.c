/* L1 and L2 as set-associative LRU caches of virtual addresses, and L3 as the pages that were used lately. */
#include "observe/profile/caches.h"
#include "base/hash.h"
#include "base/page.h"
#include "num/amx.h"
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum { PAGE_LINES = TE_PAGE_BYTES / TE_CACHE_LINE_BYTES };

/* A set's order has its ways as nibbles, the most recently used lowest. It is kept as its difference from
 * this, so that zero is a valid one. */
#define FIRST_ORDER UINT64_C(0xFEDCBA9876543210)
#define EACH_NIBBLE UINT64_C(0x1111111111111111)

typedef uint32_t four_tags __attribute__((vector_size(16), may_alias));

/* L1 or L2. */
typedef struct cache {
  uint32_t (*tags)[TE_MOST_WAYS];
  uint64_t *orders;
  uint32_t sets, ways;
  bool is_sparse; /* it has so many sets that a line is often still the latest of its own */
} cache;

/* Never 0. Two numbers share one by a chance of 2^-31. */
static inline uint32_t tag_of(uint64_t number) {
  return (uint32_t)(number * UINT64_C(0x9E3779B97F4A7C15) >> 32) | 1;
}

/* The way that has the tag, from 1; or 0. */
static inline uint32_t find_way(const uint32_t tags[TE_MOST_WAYS], uint32_t tag) {
  four_tags same[TE_MOST_WAYS / 4];
#pragma GCC unroll 4
  for (uint32_t i = 0; i < TE_MOST_WAYS / 4; i++) same[i] = (four_tags)(((const four_tags *)tags)[i] == tag);
#if defined(__x86_64__)
  const __m128i bytes = _mm_packs_epi16(_mm_packs_epi32((__m128i)same[0], (__m128i)same[1]),
                                        _mm_packs_epi32((__m128i)same[2], (__m128i)same[3]));
  const uint32_t mask = (uint32_t)_mm_movemask_epi8(bytes);
  return mask ? (uint32_t)__builtin_ctz(mask) + 1 : 0;
#else
  four_tags found = {0};
  for (uint32_t i = 0; i < TE_MOST_WAYS / 4; i++) found |= same[i] & ((four_tags){1, 2, 3, 4} + 4 * i);
  return found[0] | found[1] | found[2] | found[3];
#endif
}

/* A set's order before and after a way was hit. The rows of a tile tend to come and go together, so the next
 * row's set often repeats it. */
typedef struct hit {
  uint64_t before, after, way;
} hit;

/* Whether the line was there. It is afterwards, and with `promote` as the most recently used. `last` may
 * be NULL. */
static inline bool touch(const cache *level, uint64_t line, bool promote, hit *last) {
  const uint64_t set = line & (level->sets - 1), kept = level->orders[set], order = kept ^ FIRST_ORDER;
  const uint32_t tag = tag_of(line / PAGE_LINES);
  if (last && kept == last->before && level->tags[set][last->way] == tag) {
    level->orders[set] = last->after;
    return true;
  }
  if (level->is_sparse && level->tags[set][order & 15] == tag) return true;
  const uint32_t found = find_way(level->tags[set], tag);
  if (!found) {
    const uint64_t oldest = order >> 4 * (level->ways - 1) & 15;
    level->tags[set][oldest] = tag;
    if (promote) level->orders[set] = (order << 4 | oldest) ^ FIRST_ORDER;
    return false;
  }
  /* `newer` covers the way's nibble, which is the lowest zero one of `differences`, and all below it. */
  const uint64_t way = found - 1, differences = order ^ way * EACH_NIBBLE;
  const uint64_t zeros = (differences - EACH_NIBBLE) & ~differences & 8 * EACH_NIBBLE;
  const uint64_t newer = zeros ^ (zeros - 1);
  if (promote) level->orders[set] ^= (order ^ (order << 4 | way)) & newer;
  if (last) *last = (hit){kept, level->orders[set], way};
  return true;
}

/* The lines of one access are numbered, and a mask has a bit for each. They pass one level after another, in
 * loops that are small enough to stay in the host's registers. */
typedef struct line_list {
  uint64_t lines[2 * TE_TILE_ROWS];
  uint32_t reached[TE_MEMORY_LEVELS]; /* those that had to go at least that far */
  uint32_t seconds;                   /* of the rows that have two */
  uint32_t untouched;
} line_list;

/* Returns those of `mask` that were missing. */
static inline uint32_t touch_all(cache level, const uint64_t *lines, uint32_t mask, bool promote) {
  uint32_t missing = 0;
  hit last = {0}; /* a hit of way 0 leaves the first order as it is */
  for (; mask; mask &= mask - 1)
    if (!touch(&level, lines[__builtin_ctz(mask)], promote, &last)) missing |= mask & -mask;
  return missing;
}

static inline uint32_t count_of(uint32_t mask) {
  mask -= mask >> 1 & 0x55555555;
  mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333);
  return ((mask + (mask >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

/* Padding cures no other: an even number of lines between rows leaves at least half of the sets unused. */
static inline bool has_crowding_stride(const te_footprint *rows) {
  return rows->rows > 1 && rows->stride != 0 && rows->stride % (2 * TE_CACHE_LINE_BYTES) == 0;
}

static inline te_cached_page *find_page(te_caches *caches, uint64_t page) {
  const uint32_t now = caches->l3_clock, tag = tag_of(page / TE_PAGE_SETS) >> 1 | 1;
  te_cached_page *set = caches->pages[(page + te_hash(0, page / TE_PAGE_SETS)) % TE_PAGE_SETS], *oldest = set;
  for (te_cached_page *way = set; way < set + TE_PAGE_WAYS; way++) {
    if (way->tag == tag) return way;
    if (oldest->tag && (!way->tag || now - way->time > now - oldest->time)) oldest = way;
  }
  *oldest = (te_cached_page){.tag = tag & INT32_MAX, .time = now};
  return oldest;
}

/* For the lines that L2 lacks. A page leaves L3 once as much has come from memory as L3 holds. */
static inline void fetch(te_caches *caches, const te_amx_target *target, line_list *own) {
  const uint32_t capacity = target->l3_mib * ((1U << 20) / TE_CACHE_LINE_BYTES);
  uint32_t *now = &caches->l3_clock;
  te_cached_page *page = NULL;
  uint64_t number = 0;
  for (uint32_t mask = own->reached[TE_AT_L3]; mask; mask &= mask - 1) {
    const uint64_t line = own->lines[__builtin_ctz(mask)], bit = UINT64_C(1) << line % PAGE_LINES;
    if (!page || line / PAGE_LINES != number) page = find_page(caches, number = line / PAGE_LINES);
    if (*now - page->time > capacity) {
      page->lines = 0;
      page->has_left = true;
    }
    if (!(page->lines & bit)) {
      page->lines |= bit;
      own->reached[TE_AT_MEMORY] |= mask & -mask;
      if (!page->has_left) own->untouched |= mask & -mask;
      ++*now;
    }
    page->time = *now;
  }
}

static inline cache cache_of(te_caches *caches, const te_amx_target *target, te_memory_level level) {
  const bool first = level == TE_AT_L1;
  const uint32_t skipped = first ? 0 : target->sets[TE_AT_L1], sets = target->sets[level];
  return (cache){caches->tags + skipped, caches->orders + skipped, sets, target->ways[level], !first};
}

static inline void list_lines(line_list *own, te_footprint rows) {
  uint32_t count = 0, seconds = 0;
  if ((rows.address | (uint64_t)rows.stride) % TE_CACHE_LINE_BYTES == 0) {
#pragma GCC unroll 16
    for (uint32_t row = 0; row < TE_TILE_ROWS; row++)
      own->lines[row] = te_row_address(&rows, row) / TE_CACHE_LINE_BYTES;
    count = rows.rows;
  }
  for (uint32_t row = count; row < rows.rows && row < TE_TILE_ROWS; row++) {
    const uint64_t address = te_row_address(&rows, row);
    own->lines[count++] = address / TE_CACHE_LINE_BYTES;
    if (address % TE_CACHE_LINE_BYTES + rows.row_bytes <= TE_CACHE_LINE_BYTES) continue;
    seconds |= 1U << count;
    own->lines[count++] = address / TE_CACHE_LINE_BYTES + 1;
  }
  memset(own->reached, 0, sizeof own->reached);
  own->reached[TE_AT_L1] = (uint32_t)((UINT64_C(1) << count) - 1);
  own->seconds = seconds;
  own->untouched = 0;
}

/* Adds what some lines cost over their cost at a level. */
static inline void add_excess(te_line_waste *waste, const uint32_t reached[TE_MEMORY_LEVELS], uint32_t mask,
                              const uint16_t *ticks, te_memory_level cured) {
  if (!mask) return;
  waste->count += count_of(mask);
  for (uint32_t level = cured + 1; level < TE_MEMORY_LEVELS && reached[level]; level++)
    waste->ticks += count_of(mask & reached[level]) * (uint32_t)(ticks[level] - ticks[level - 1]);
}

/* An aligned row would still need the dearer of its two lines. */
static void add_split_rows(te_line_waste *waste, const line_list *own, const uint16_t *ticks) {
  uint32_t both[TE_MEMORY_LEVELS];
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS; level++)
    both[level] = own->reached[level] & own->reached[level] << 1;
  waste->ticks += count_of(own->seconds) * ticks[TE_AT_L1];
  add_excess(waste, both, own->seconds, ticks, TE_AT_L1);
}

__attribute__((flatten)) void te_caches_access(te_caches *caches, const te_amx_target *target,
                                               const te_footprint *rows, te_cache_use use,
                                               te_cache_tally *tally) {
  const cache l1 = cache_of(caches, target, TE_AT_L1), l2 = cache_of(caches, target, TE_AT_L2);
  const bool keeps = use == TE_CACHE_LOAD || use == TE_CACHE_STORE;
  const uint16_t *ticks = te_line_ticks(target, use);
  const uint32_t holders = te_recency_use(&caches->recency, target, rows, !keeps);
  const uint32_t crowded = has_crowding_stride(rows) ? holders : 0;
  line_list own;
  uint32_t *reached = own.reached;
  list_lines(&own, *rows);
  reached[TE_AT_L2] = keeps ? touch_all(l1, own.lines, reached[TE_AT_L1], true)
                            : touch_all(l1, own.lines, reached[TE_AT_L1], false);
  if (reached[TE_AT_L2]) {
    const uint32_t in_l1 = keeps && te_set_has(crowded, TE_AT_L1) ? reached[TE_AT_L2] : 0;
    reached[TE_AT_L3] = touch_all(l2, own.lines, reached[TE_AT_L2], true);
    add_excess(&tally->conflicts, reached, in_l1 & ~reached[TE_AT_L3], ticks, TE_AT_L1);
  }
  if (reached[TE_AT_L3]) {
    const uint32_t in_l2 = te_set_has(crowded, TE_AT_L2) ? reached[TE_AT_L3] : 0;
    fetch(caches, target, &own);
    tally->first_touches += count_of(own.untouched);
    add_excess(&tally->conflicts, reached, in_l2 & ~own.untouched, ticks, TE_AT_L2);
    add_excess(&tally->refetches, reached, reached[TE_AT_L3] & ~in_l2 & ~own.untouched, ticks, TE_AT_L2);
  }
  if (own.seconds) add_split_rows(&tally->split_rows, &own, ticks);
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS && reached[level]; level++)
    tally->lines[level] += count_of(reached[level] & ~(level < TE_AT_MEMORY ? reached[level + 1] : 0));
}

/* A kernel may have more prefetches than it loads lines, so this leaves out what one line does not need. */
__attribute__((flatten)) te_memory_level te_caches_prefetch(te_caches *caches, const te_amx_target *target,
                                                            uint64_t address, te_cache_use use,
                                                            bool *is_new) {
  const cache l1 = cache_of(caches, target, TE_AT_L1), l2 = cache_of(caches, target, TE_AT_L2);
  const uint64_t line = address / TE_CACHE_LINE_BYTES;
  *is_new = false;
  if (use != TE_CACHE_TO_L2 && touch(&l1, line, use == TE_CACHE_LOAD, NULL)) return TE_AT_L1;
  if (touch(&l2, line, true, NULL)) return TE_AT_L2;
  line_list own;
  own.lines[0] = line;
  own.reached[TE_AT_L3] = 1;
  own.reached[TE_AT_MEMORY] = own.untouched = 0;
  fetch(caches, target, &own);
  *is_new = own.untouched;
  return own.reached[TE_AT_MEMORY] ? TE_AT_MEMORY : TE_AT_L3;
}
