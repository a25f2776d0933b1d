/* Arrays that grow at their end. */
#ifndef TE_BASE_GROW_H
#define TE_BASE_GROW_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* `array` is the address of the array's pointer. False when out of memory, and then nothing has changed. */
static inline bool te_grow(void *array, uint64_t *capacity, uint64_t needed, size_t item_size) {
  if (needed <= *capacity) return true;
  const uint64_t wanted = needed > 2 * *capacity ? needed + 7 : 2 * *capacity;
  void *items;
  memcpy(&items, array, sizeof items);
  if (wanted > SIZE_MAX / item_size || !(items = realloc(items, wanted * item_size))) return false;
  memcpy(array, &items, sizeof items);
  *capacity = wanted;
  return true;
}

/* Makes room for `needed` items. */
#define TE_GROW(array, capacity, needed) te_grow(&(array), &(capacity), needed, sizeof(__typeof__(*(array))))

#endif
