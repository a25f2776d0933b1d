/* The one hash function: for tables and digests, never for anything that is stored. It is freestanding. */
#ifndef TE_BASE_HASH_H
#define TE_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* Mixes a word into a hash. Start with any value, such as 0. */
static inline uint64_t te_hash(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
  return hash ^ hash >> 32;
}

static inline uint64_t te_hash_bytes(uint64_t hash, const void *bytes, uint64_t size) {
  const uint8_t *at = bytes;
  uint64_t word;
  for (hash = te_hash(hash, size); size >= sizeof word; at += sizeof word, size -= sizeof word) {
    memcpy(&word, at, sizeof word);
    hash = te_hash(hash, word);
  }
  for (word = 0; size > 0; size--) word = word << 8 | *at++;
  return te_hash(hash, word);
}

#endif
