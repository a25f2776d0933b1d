/* A bitmap of undefined bytes, read and written up to 64 at a time. */
#include "trace/shadow.h"
#include "observe/check/checker.h"
#include <stdlib.h>
#include <string.h>

static uint64_t initial_mask(const te_shadow *shadow, uint32_t size) {
  return shadow->began_undefined ? te_low_bits(size) : 0;
}

uint64_t te_shadow_get(const te_shadow *shadow, uint64_t offset, uint32_t size) {
  if (!shadow->changed) return initial_mask(shadow, size);
  const uint64_t *words = &shadow->changed[offset / 64];
  const uint64_t changed = (uint64_t)(((te_uint128)words[1] << 64 | words[0]) >> offset % 64);
  return (changed & te_low_bits(size)) ^ initial_mask(shadow, size);
}

bool te_shadow_set(te_shadow *shadow, uint64_t offset, uint32_t size, uint64_t undefined) {
  const uint64_t flips = (te_shadow_get(shadow, offset, size) ^ undefined) & te_low_bits(size);
  if (!flips) return true;
  /* A spare word at the end lets every access take two. */
  if (!shadow->changed) shadow->changed = calloc(shadow->size / 64 + 2, sizeof *shadow->changed);
  if (!shadow->changed) return false;
  const te_uint128 placed = (te_uint128)flips << offset % 64;
  shadow->changed[offset / 64] ^= (uint64_t)placed;
  shadow->changed[offset / 64 + 1] ^= (uint64_t)(placed >> 64);
  return true;
}

void te_shadow_reset(te_shadow *shadow, uint64_t size) {
  if (shadow->changed) memset(shadow->changed, 0, (size / 64 + 1) * sizeof *shadow->changed);
}
