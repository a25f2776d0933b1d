/* The caches against lists that are plainly kept in order of use, and the profile's sums. */
#include "observe/profile/caches.h"
#include "lib/harness.h"
#include "num/backend.h"
#include "observe/profile/pipeline.h"
#include <stdlib.h>
#include <string.h>

/* Each set has line numbers plus one, the most recently used first. */
typedef uint64_t plain_cache[2048][16];

static bool plain_touch(plain_cache cache, uint32_t sets, uint32_t ways, uint64_t line, bool promote) {
  uint64_t *set = cache[line % sets];
  uint32_t at = 0;
  while (at < ways - 1 && set[at] != line + 1) at++;
  const bool hit = set[at] == line + 1;
  if (promote) memmove(set + 1, set, at * sizeof *set);
  set[promote ? 0 : at] = line + 1;
  return hit;
}

START_TEST(the_caches_evict_the_least_recently_used) {
  static te_caches caches;
  static plain_cache l1, l2;
  const te_cache_model model = te_cache_model_of(_i ? te_backend_best() : TILEEMU_BACKEND_REFERENCE);
  memset(&caches, 0, sizeof caches);
  memset(l1, 0, sizeof l1);
  memset(l2, 0, sizeof l2);
  static const int64_t strides[] = {64, 0, -64, 72, 24, 4096, 4160, 1 << 17, -(1 << 17)};
  uint64_t seed = 1, hits[TE_MEMORY_LEVELS] = {0};
  for (uint32_t i = 0; i < 200000; i++) {
    const uint64_t base = (1 + (uint64_t)test_below(&seed, 3)) << 32;
    te_footprint rows = {base + 4 * test_below(&seed, 1U << (8 + i % 13)), strides[test_below(&seed, 9)],
                         1 + test_below(&seed, 16), 4 + 4 * test_below(&seed, 16)};
    if (i % 3 == 0) rows.address -= rows.address % 64;
    const te_cache_use use = (te_cache_use)test_below(&seed, TE_CACHE_TO_L2 + 1);
    const bool prefetches = use == TE_CACHE_TO_L2 || (use != TE_CACHE_STORE && i % 4 == 0);
    if (prefetches) rows.rows = rows.row_bytes = 1;
    uint32_t wanted[TE_MEMORY_LEVELS] = {0};
    for (uint32_t row = 0; row < rows.rows; row++) {
      const uint64_t address = te_row_address(&rows, row);
      for (uint64_t line = address / 64; line <= (address + rows.row_bytes - 1) / 64; line++)
        wanted[use != TE_CACHE_TO_L2 && plain_touch(l1, 64, 12, line, use != TE_CACHE_STREAM) ? TE_AT_L1
               : plain_touch(l2, 2048, 16, line, true)                                        ? TE_AT_L2
                                                                                              : TE_AT_L3]++;
    }
    te_cache_tally tally = {0};
    const te_amx_target *target = te_targets[TILEEMU_SPR].amx;
    if (prefetches)
      tally.lines[model.prefetch(&caches, target, rows.address, use, &(bool){false})]++;
    else
      model.access(&caches, target, &rows, use, &tally);
    tally.lines[TE_AT_L3] += tally.lines[TE_AT_MEMORY];
    for (uint32_t level = 0; level < TE_AT_MEMORY; level++) {
      if (tally.lines[level] != wanted[level]) ck_abort_msg("access %u differs in level %u", i, level + 1);
      hits[level] += wanted[level];
    }
  }
  for (uint32_t level = 0; level < TE_AT_MEMORY; level++) ck_assert_uint_gt(hits[level], 100000);
}
END_TEST

START_TEST(every_target_fits_the_caches) {
  for (const te_target *target = te_targets; target < te_targets + TE_TARGET_COUNT; target++) {
    if (target->family != TE_FAMILY_AMX) continue;
    const te_amx_target *amx = target->amx;
    for (uint32_t level = 0; level < TE_AT_L3; level++) {
      ck_assert(__builtin_popcount(amx->sets[level]) == 1 && amx->sets[level] >= 64);
      ck_assert_uint_le(amx->sets[level], TE_MOST_SETS);
      ck_assert(amx->ways[level] >= TE_MOST_WAYS / 2 && amx->ways[level] <= TE_MOST_WAYS);
    }
    ck_assert_uint_le(amx->l3_mib, TE_PAGE_SETS * TE_PAGE_WAYS / 256);
  }
}
END_TEST

/* Sites may be consecutive lines, or one address in many kernels. */
START_TEST(a_profile_holds_its_full_number_of_sites) {
  te_profile *profile = calloc(1, sizeof *profile);
  for (uint32_t shift = 0; shift <= 48; shift += 4) {
    te_profile_clear(profile);
    for (uint64_t i = 1; i < TE_PROFILE_SITES; i++)
      if (te_profile_row(profile, i << shift)->site != i << shift)
        ck_abort_msg("no room, with shift %u", shift);
  }
  free(profile);
}
END_TEST

/* As a program under exec may leave them. */
START_TEST(any_bytes_can_be_added_and_finished) {
  static te_profile scribbled, total;
  te_pipeline pipeline;
  uint64_t seed = 2;
  for (size_t i = 0; i < sizeof scribbled; i++) ((uint8_t *)&scribbled)[i] = (uint8_t)test_random(&seed);
  te_profile_add(&total, &scribbled);
  for (uint32_t round = 0; round < 100; round++) {
    for (size_t i = 0; i < sizeof pipeline; i++) ((uint8_t *)&pipeline)[i] = (uint8_t)test_random(&seed);
    if (round % 2) pipeline.head = pipeline.tail - round;
    te_pipeline_finish(&pipeline, &total);
    te_pipeline_finish(&pipeline, &scribbled);
  }
  ck_assert_uint_eq(total.count, TE_PROFILE_SITES);
  ck_assert(total.rows[TE_PROFILE_SITES - 1].site == TE_OTHER_SITES);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_loop_test(tests, the_caches_evict_the_least_recently_used, 0, 2);
  tcase_add_test(tests, every_target_fits_the_caches);
  tcase_add_test(tests, a_profile_holds_its_full_number_of_sites);
  tcase_add_test(tests, any_bytes_can_be_added_and_finished);
}
