/* A hash table from 64-bit keys to non-zero 64-bit values or pointers. */
#ifndef TE_BASE_MAP_H
#define TE_BASE_MAP_H

#include <stdbool.h>
#include <stdint.h>

typedef union te_map_value {
  uint64_t number;
  void *pointer;
} te_map_value;

typedef struct te_map_slot {
  uint64_t key;
  te_map_value value; /* zero in a free slot */
} te_map_slot;

/* All zero is empty. To visit every entry, walk `slots` up to `capacity`. */
typedef struct te_map {
  te_map_slot *slots;
  uint64_t count, capacity;
} te_map;

/* Zero if the key is absent. */
te_map_value te_map_get(const te_map *map, uint64_t key);

/* False when out of memory. */
bool te_map_put(te_map *map, uint64_t key, te_map_value value);
void te_map_free(te_map *map);

#endif
