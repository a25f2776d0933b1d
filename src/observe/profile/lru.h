/* The lookup in L1 or L2: a set-associative cache that evicts the least recently used line. */
#ifndef TE_OBSERVE_PROFILE_LRU_H
#define TE_OBSERVE_PROFILE_LRU_H

#include "base/page.h"
#include "num/backend.h"
#include "observe/profile/caches.h"
#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* A line goes by a key, which is linear in its address, so the next row's takes one addition. Its low bits
 * are the address's own, and choose the set. Its high half is the tag, which two lines share by a chance of
 * 2^-31. */
#define TE_KEY_FACTOR UINT64_C(0x9E3779B97F4A0001)
#define TE_KEY_INVERSE UINT64_C(0x8B1F07AA80B60001)
#define TE_KEY_OF_ZERO UINT64_C(0x6A09E66700000000) /* so that its tag is not an empty way's */

static inline uint64_t te_line_key(uint64_t address) {
  return (address - address % TE_CACHE_LINE_BYTES) * TE_KEY_FACTOR + TE_KEY_OF_ZERO;
}

static inline uint64_t te_key_address(uint64_t key) {
  return (key - key % TE_CACHE_LINE_BYTES - TE_KEY_OF_ZERO) * TE_KEY_INVERSE;
}

typedef struct te_lru {
  te_lru_set *sets;
  uint32_t set_count, ways; /* at least half of TE_MOST_WAYS */
  bool is_large;            /* its sets fill many of the host's pages */
} te_lru;

static inline uint32_t *te_lru_tags(te_lru cache, uint64_t key) {
  _Static_assert(sizeof *cache.sets == TE_CACHE_LINE_BYTES, "a key's low bits are the offset of its set");
  uint64_t offset = key & (cache.set_count - 1) * sizeof *cache.sets;
  /* Otherwise rows that are a page apart would have their sets in one set of the host's own L1. */
  if (cache.is_large) offset ^= offset / TE_PAGE_BYTES * sizeof *cache.sets;
  return (uint32_t *)((uint8_t *)cache.sets + offset);
}

/* Whether the line was there. It is afterwards: with `promote` as the most recently used, and otherwise where
 * it was, or in the place that was next to go. */
typedef bool te_lru_touch_fn(te_lru cache, const uint64_t *key, bool promote);

static inline bool te_lru_touch(te_lru cache, const uint64_t *key, bool promote) {
  typedef uint32_t four __attribute__((vector_size(16), may_alias, aligned(4)));
  uint32_t *tags = te_lru_tags(cache, *key);
  const uint32_t tag = (uint32_t)(*key >> 32);
  const four places = {1, 2, 3, 4};
  four same = {0};
#pragma GCC unroll 4
  for (uint32_t at = 0; at < TE_MOST_WAYS; at += 4)
    same |= (four)(*(four *)&tags[at] == tag) & (four)(places + at <= cache.ways) & (places + at);
  const uint32_t found = same[0] | same[1] | same[2] | same[3], moved = found ? found : cache.ways;
  if (!promote) {
    tags[moved - 1] = tag;
    return found;
  }
#pragma GCC unroll 4
  for (uint32_t end = TE_MOST_WAYS; end > 0; end -= 4) {
    four *own = (four *)&tags[end - 4];
    const four newer = end > 4 ? *(four *)&tags[end - 5] : (four){tag, tags[0], tags[1], tags[2]};
    *own ^= (*own ^ newer) & (four)(places + (end - 4) <= moved);
  }
  return found;
}

#if defined(__x86_64__)
TE_AVX2 static inline uint32_t te_lru_matches(__m256i tags, __m256i tag) {
  return (uint32_t)_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(tags, tag));
}

/* `ways` is a mask, whose first counts. */
TE_AVX2 static inline __m256i te_lru_to_front(__m256i tags, uint32_t ways) {
  static const alignas(32) int32_t orders[8][8] = {
      {0, 1, 2, 3, 4, 5, 6, 7}, {1, 0, 2, 3, 4, 5, 6, 7}, {2, 0, 1, 3, 4, 5, 6, 7}, {3, 0, 1, 2, 4, 5, 6, 7},
      {4, 0, 1, 2, 3, 5, 6, 7}, {5, 0, 1, 2, 3, 4, 6, 7}, {6, 0, 1, 2, 3, 4, 5, 7}, {7, 0, 1, 2, 3, 4, 5, 6}};
  return _mm256_permutevar8x32_epi32(
      tags, _mm256_load_si256((const __m256i *)orders[(uint32_t)__builtin_ctz(ways)]));
}

/* Moves each tag one way on, behind the last of `before`. */
TE_AVX2 static inline __m256i te_lru_push(__m256i before, __m256i tags) {
  return _mm256_alignr_epi8(tags, _mm256_permute2x128_si256(before, tags, 0x21), 12);
}

/* The same, on the two halves of a set. A tag that is broadcast from memory takes no vector unit. */
TE_AVX2 static inline bool te_lru_touch_avx2(te_lru cache, const uint64_t *key, bool promote) {
  typedef int32_t aliased __attribute__((may_alias));
  enum { HALF = TE_MOST_WAYS / 2 };
  uint32_t *tags = te_lru_tags(cache, *key);
  __m256i *halves = (__m256i *)tags;
  /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes half of a written word for unwritten */
  const __m256i tag = _mm256_set1_epi32(((const aliased *)key)[1]), newer = halves[0];
  const uint32_t in_newer = te_lru_matches(newer, tag);
  if (in_newer) {
    if (promote) halves[0] = te_lru_to_front(newer, in_newer);
    return true;
  }
  const __m256i older = halves[1];
  const uint32_t in_older = te_lru_matches(older, tag) & ((1U << (cache.ways - HALF)) - 1);
  if (promote) {
    halves[0] = te_lru_push(tag, newer);
    halves[1] = in_older ? _mm256_blend_epi32(te_lru_to_front(older, in_older), te_lru_push(newer, older), 1)
                         : te_lru_push(newer, older);
  } else if (!in_older) {
    tags[cache.ways - 1] = (uint32_t)(*key >> 32);
  }
  return in_older;
}
#endif

#endif
