/* L1 and L2 as set-associative LRU caches of virtual addresses, and L3 as the pages that were used lately. */
#include "observe/profile/caches.h"
#include "base/hash.h"
#include "base/page.h"
#include "num/amx.h"
#include "observe/profile/lru.h"

/* For what takes a te_lru_touch_fn, so that each backend has a copy in which that is a constant. */
#define INLINE static inline __attribute__((always_inline))

#define NEXT_LINE (TE_CACHE_LINE_BYTES * TE_KEY_FACTOR)

enum { PAGE_LINES = TE_PAGE_BYTES / TE_CACHE_LINE_BYTES };

/* The lines of one access pass one level after another, and each level leaves those that it lacked. Where
 * rows may be split, a key's lowest bits have its place among all the lines. */
typedef struct line_list {
  uint64_t keys[2 * TE_TILE_ROWS + 1]; /* so that a pointer may pass the last */
  uint32_t count;
  uint32_t seconds; /* a mask of the places of lines that are the second of their row */
} line_list;

static inline uint32_t count_of(uint32_t mask) {
  mask -= mask >> 1 & 0x55555555;
  mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333);
  return ((mask + (mask >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

/* Padding cures no other: an even number of lines between rows leaves at least half of the sets unused. */
static inline bool is_crowding(int64_t stride) {
  return stride != 0 && stride % (2 * TE_CACHE_LINE_BYTES) == 0;
}

/* Never 0. Two numbers share one by a chance of 2^-31. */
static inline uint32_t tag_of(uint64_t number) {
  return (uint32_t)(number * UINT64_C(0x9E3779B97F4A7C15) >> 32) | 1;
}

static inline te_cached_page *find_page(te_caches *caches, uint64_t page, uint32_t now) {
  const uint32_t tag = tag_of(page / TE_PAGE_SETS) >> 1 | 1;
  te_cached_page *set = caches->pages[(page + te_hash(0, page / TE_PAGE_SETS)) % TE_PAGE_SETS], *oldest = set;
  for (te_cached_page *way = set; way < set + TE_PAGE_WAYS; way++) {
    if (way->tag == tag) return way;
    if (oldest->tag && (!way->tag || now - way->time > now - oldest->time)) oldest = way;
  }
  *oldest = (te_cached_page){.tag = tag & INT32_MAX, .time = now};
  return oldest;
}

/* Takes the lines that L2 lacks, and leaves those from memory. Returns how many are first touches. A page
 * leaves L3 once as much has come from memory as L3 holds. */
static inline uint32_t fetch(te_caches *caches, const te_amx_target *target, line_list *own) {
  const uint32_t capacity = target->l3_mib * ((1U << 20) / TE_CACHE_LINE_BYTES), count = own->count;
  uint32_t now = caches->l3_clock, untouched = 0, missing = 0;
  te_cached_page *page = NULL;
  uint64_t number = 0;
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t line = te_key_address(own->keys[i]) / TE_CACHE_LINE_BYTES, bit = UINT64_C(1)
                                                                                    << line % PAGE_LINES;
    if (!page || line / PAGE_LINES != number) page = find_page(caches, number = line / PAGE_LINES, now);
    if (now - page->time > capacity) {
      page->lines = 0;
      page->has_left = true;
    }
    if (!(page->lines & bit)) {
      page->lines |= bit;
      own->keys[missing++] = own->keys[i];
      untouched += !page->has_left;
      now++;
    }
    page->time = now;
  }
  caches->l3_clock = now;
  own->count = missing;
  return untouched;
}

static inline te_lru level_of(te_caches *caches, const te_amx_target *target, te_memory_level level) {
  return (te_lru){caches->sets[level], target->sets[level], target->ways[level], level == TE_AT_L2};
}

/* Returns how many lines are left. Up to the first hit they stay where they are. */
INLINE uint32_t pass(te_lru_touch_fn *touch, te_lru cache, bool promote, line_list *own) {
  uint64_t *left = own->keys;
  const uint64_t *const end = own->keys + own->count;
#pragma GCC unroll 4
  for (; left < end; left++)
    if (touch(cache, left, promote)) break;
#pragma GCC unroll 4
  for (const uint64_t *at = left + 1; at < end; at++)
    if (!touch(cache, at, promote)) *left++ = *at;
  return own->count = (uint32_t)(left - own->keys);
}

/* For rows that all start equally far into a cache line. */
static inline uint32_t list_even_lines(line_list *own, te_footprint rows) {
  const uint64_t step = (uint64_t)rows.stride * TE_KEY_FACTOR;
  uint64_t key = te_line_key(rows.address);
  if (rows.address % TE_CACHE_LINE_BYTES + rows.row_bytes <= TE_CACHE_LINE_BYTES) {
#pragma GCC unroll 16
    for (uint32_t row = 0; row < TE_TILE_ROWS; row++, key += step) own->keys[row] = key;
    own->seconds = 0;
    return own->count = rows.rows;
  }
  const uint32_t each = rows.stride == TE_CACHE_LINE_BYTES ? 1 : 2;
  uint64_t *second = own->keys + 1;
#pragma GCC unroll 16
  for (uint32_t row = 0; row < TE_TILE_ROWS; row++, key += step + 2, second += each) {
    if (row == 0 || each == 2) second[-1] = key;
    *second = key + NEXT_LINE + 1;
  }
  own->seconds = (uint32_t)((UINT64_C(1) << 2 * rows.rows) - 1) & 0xAAAAAAAA;
  own->count = each == 1 && rows.rows ? rows.rows + 1 : 2 * rows.rows;
  return 2 * rows.rows;
}

/* Returns how many lines the rows have. One that repeats the last may be left out, since it changes nothing.
 */
static inline uint32_t list_lines(line_list *own, te_footprint rows) {
  if (rows.stride % TE_CACHE_LINE_BYTES == 0) return list_even_lines(own, rows);
  uint32_t place = 0, count = 0, seconds = 0;
  uint64_t last = 1;
  for (uint32_t row = 0; row < rows.rows && row < TE_TILE_ROWS; row++, place++) {
    const uint64_t address = te_row_address(&rows, row), key = te_line_key(address);
    if (key != last) own->keys[count++] = (last = key) + place;
    if (address % TE_CACHE_LINE_BYTES + rows.row_bytes <= TE_CACHE_LINE_BYTES) continue;
    seconds |= 1U << ++place;
    own->keys[count++] = (last += NEXT_LINE) + place;
  }
  own->count = count;
  own->seconds = seconds;
  return place;
}

/* The rows that have both their lines left. An aligned row would still need the dearer of its two. */
static inline uint32_t count_pairs(const line_list *own) {
  if (!own->seconds) return 0;
  uint32_t left = 0;
  for (uint32_t i = 0; i < own->count; i++) left |= 1U << own->keys[i] % (2 * TE_TILE_ROWS);
  return count_of(own->seconds & left & left << 1);
}

static inline void add_waste(te_line_waste *waste, uint32_t count, uint32_t ticks) {
  waste->count += count;
  waste->ticks += ticks;
}

INLINE void access_rows(te_lru_touch_fn *touch, te_caches *caches, const te_amx_target *target,
                        const te_footprint *rows, te_cache_use use, te_cache_tally *restrict tally) {
  const te_lru l1 = level_of(caches, target, TE_AT_L1), l2 = level_of(caches, target, TE_AT_L2);
  const bool keeps = use == TE_CACHE_LOAD || use == TE_CACHE_STORE;
  const uint16_t *ticks = te_line_ticks(target, use);
  /* The order matters only to tiles with a crowding stride, and what was used before the first of them cannot
   * push one out. */
  const bool is_ranked = caches->recency.next || is_crowding(rows->stride);
  const uint64_t tile = is_ranked ? te_recency_expect(&caches->recency, rows) : 0;
  line_list own;
  const uint32_t all = list_lines(&own, *rows), split = own.seconds ? count_of(own.seconds) : 0;
  const uint32_t past_l1 = keeps ? pass(touch, l1, true, &own) : pass(touch, l1, false, &own);
  const uint32_t to_l2 = ticks[TE_AT_L2] - ticks[TE_AT_L1];
  if (split) add_waste(&tally->split_rows, split, split * ticks[TE_AT_L1] + count_pairs(&own) * to_l2);
  const uint32_t past_l2 = pass(touch, l2, true, &own), in_l2 = past_l1 - past_l2;
  const uint32_t holders = is_ranked ? te_recency_use(&caches->recency, target, tile, rows->rows, !keeps) : 0;
  const uint32_t crowded = rows->rows > 1 && is_crowding(rows->stride) ? holders : 0;
  tally->lines[TE_AT_L1] += all - past_l1;
  tally->lines[TE_AT_L2] += in_l2;
  if (keeps && te_set_has(crowded, TE_AT_L1)) add_waste(&tally->conflicts, in_l2, in_l2 * to_l2);
  if (!past_l2) return;
  const uint32_t to_l3 = ticks[TE_AT_L3] - ticks[TE_AT_L2], to_memory = ticks[TE_AT_MEMORY] - ticks[TE_AT_L3];
  tally->split_rows.ticks += count_pairs(&own) * to_l3;
  const uint32_t untouched = fetch(caches, target, &own), past_l3 = own.count, old = past_l2 - untouched;
  tally->split_rows.ticks += count_pairs(&own) * to_memory;
  tally->lines[TE_AT_L3] += past_l2 - past_l3;
  tally->lines[TE_AT_MEMORY] += past_l3;
  tally->first_touches += untouched;
  add_waste(te_set_has(crowded, TE_AT_L2) ? &tally->conflicts : &tally->refetches, old,
            old * to_l3 + (past_l3 - untouched) * to_memory);
}

/* A kernel may have more prefetches than it loads lines, so this leaves out what one line does not need. */
INLINE te_memory_level prefetch(te_lru_touch_fn *touch, te_caches *caches, const te_amx_target *target,
                                uint64_t address, te_cache_use use, bool *is_new) {
  const uint64_t key = te_line_key(address);
  *is_new = false;
  if (use != TE_CACHE_TO_L2 && touch(level_of(caches, target, TE_AT_L1), &key, use == TE_CACHE_LOAD))
    return TE_AT_L1;
  if (touch(level_of(caches, target, TE_AT_L2), &key, true)) return TE_AT_L2;
  line_list own;
  own.keys[0] = key;
  own.count = 1;
  *is_new = fetch(caches, target, &own);
  return own.count ? TE_AT_MEMORY : TE_AT_L3;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): attributes take none */
#define CACHE_MODEL(name, touch, attributes)                                                                 \
  static attributes __attribute__((flatten)) void name##_access(                                             \
      te_caches *caches, const te_amx_target *target, const te_footprint *rows, te_cache_use use,            \
      te_cache_tally *tally) {                                                                               \
    access_rows(touch, caches, target, rows, use, tally);                                                    \
  }                                                                                                          \
  static attributes __attribute__((flatten)) te_memory_level name##_prefetch(                                \
      te_caches *caches, const te_amx_target *target, uint64_t address, te_cache_use use, bool *is_new) {    \
    return prefetch(touch, caches, target, address, use, is_new);                                            \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

CACHE_MODEL(plain, te_lru_touch, )
#if defined(__x86_64__)
CACHE_MODEL(avx2, te_lru_touch_avx2, TE_AVX2)
#endif

te_cache_model te_cache_model_of(tileemu_backend backend) {
#if defined(__x86_64__)
  if (te_backend_has_avx2(backend)) return (te_cache_model){avx2_access, avx2_prefetch};
#endif
  (void)backend;
  return (te_cache_model){plain_access, plain_prefetch};
}
