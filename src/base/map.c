/* A hash table from 64-bit keys to non-zero 64-bit values or pointers: open addressing, at most half full. */
#include "base/map.h"
#include "base/hash.h"
#include <stdlib.h>

static te_map_slot *slot_for(const te_map *map, uint64_t key) {
  for (uint64_t hash = te_hash(key >> 32, key);; hash++) {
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
