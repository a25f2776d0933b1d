/* A hash table from 64-bit keys to non-zero 64-bit values or pointers: open addressing, at most half full. */
#include "base/map.h"
#include <stdlib.h>

static te_map_slot *slot_for(const te_map *map, uint64_t key) {
  uint64_t hash = (key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15);
  for (hash ^= hash >> 32;; hash++) {
    te_map_slot *slot = &map->slots[hash & (map->capacity - 1)];
    if (!slot->value.number || slot->key == key) return slot;
  }
}

te_map_value te_map_get(const te_map *map, uint64_t key) {
  return map->capacity ? slot_for(map, key)->value : (te_map_value){0};
}

static bool grow(te_map *map) {
  te_map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
  grown.slots = calloc(grown.capacity, sizeof *grown.slots);
  if (!grown.slots) return false;
  for (uint64_t i = 0; i < map->capacity; i++)
    if (map->slots[i].value.number) *slot_for(&grown, map->slots[i].key) = map->slots[i];
  free(map->slots);
  *map = grown;
  return true;
}

bool te_map_put(te_map *map, uint64_t key, te_map_value value) {
  if (map->count * 2 >= map->capacity && !grow(map)) return false;
  te_map_slot *slot = slot_for(map, key);
  map->count += !slot->value.number;
  *slot = (te_map_slot){key, value};
  return true;
}

void te_map_free(te_map *map) {
  free(map->slots);
  *map = (te_map){0};
}

/* FNV-1a. */
uint64_t te_map_hash_name(const char *name, uint64_t length) {
  uint64_t hash = UINT64_C(0xCBF29CE484222325);
  for (uint64_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)name[i]) * UINT64_C(0x100000001B3);
  return hash;
}
