/* Allocates the layers of a trail, splits their cells, and drops the occasions that no cell has any more. */
#include "kernel/check/trail.h"
#include <stddef.h>

enum { SPARE_OCCASIONS = 2, MOST_OCCASIONS = 2 * TE_TRAIL_CHUNK };

_Static_assert(sizeof(te_trail_mark) == sizeof(uint64_t) && TE_MAX_WORK_GROUP == 1 << TE_ITEM_BITS,
               "a mark's fields fit");

void te_trail_free(te_trail *trail) {
  for (uint64_t i = 0; i < trail->used.count; i++) {
    free(trail->used.items[i]->writes);
    free(trail->used.items[i]->reads);
  }
  for (uint64_t i = 0; i < trail->object_count; i++) free(trail->objects[i]);
  free((void *)trail->objects);
  free((void *)trail->used.items);
  *trail = (te_trail){0};
}

bool te_trail_start(te_trail *trail, uint64_t object_count) {
  te_trail_free(trail);
  trail->objects = (te_trail_chunk **)calloc(object_count, sizeof(te_trail_chunk *));
  trail->object_count = trail->objects ? object_count : 0;
  return trail->objects;
}

static te_trail_layer *new_layer(uint32_t shift, uint32_t capacity) {
  const size_t cells_end =
      offsetof(te_trail_layer, cells) + (TE_TRAIL_CHUNK >> shift) * sizeof(te_trail_cell);
  const size_t start = (cells_end + sizeof(te_trail_mark) - 1) / sizeof(te_trail_mark);
  void *block = calloc(start + capacity, sizeof(te_trail_mark));
  te_trail_layer *layer = block;
  if (!layer) return NULL;
  layer->occasions = (te_trail_mark *)block + start;
  layer->count = 1;
  layer->capacity = (uint16_t)capacity;
  return layer;
}

/* Gives it cells that are no larger, and room for more occasions. `*layer` may be NULL, and then stays so. */
static bool rebuild(te_trail_layer **layer, uint32_t from, uint32_t to) {
  const te_trail_layer *old = *layer;
  if (!old) return true;
  uint16_t places[MOST_OCCASIONS];
  uint32_t kept = 1;
  memset(places, 0, old->count * sizeof *places);
  for (uint32_t i = 0; i < (uint32_t)TE_TRAIL_CHUNK >> from; i++)
    places[te_cell_bits(old->cells[i]) >> TE_ACTOR_BITS] = 1;
  places[0] = 0;
  for (uint32_t i = 1; i < old->count; i++) kept += places[i];
  /* A layer whose occasions come and go is given enough that this is rare. */
  const uint32_t churn = kept < old->count ? TE_TRAIL_CHUNK / 16 >> to / 2 : 0;
  te_trail_layer *fresh = new_layer(to, kept + kept / 2 + churn + SPARE_OCCASIONS);
  if (!fresh) return false;
  for (uint32_t i = 1; i < old->count; i++)
    if (places[i]) fresh->occasions[places[i] = fresh->count++] = old->occasions[i];
  for (uint32_t i = 0; i < (uint32_t)TE_TRAIL_CHUNK >> to; i++) {
    const uint32_t bits = te_cell_bits(old->cells[i >> (from - to)]);
    fresh->cells[i] = te_cell_of(places[bits >> TE_ACTOR_BITS], bits);
  }
  free(*layer);
  *layer = fresh;
  return true;
}

bool te_put_other_mark(te_trail_layer **layer, uint32_t shift, uint64_t cell, te_trail_mark mark) {
  const te_trail_mark occasion = {mark.bits & ~(uint64_t)TE_ACTOR_MASK};
  const te_trail_mark *known = (*layer)->occasions;
  uint32_t index = (*layer)->count - 1U;
  while (index && known[index].time >= mark.time && known[index].bits != occasion.bits) index--;
  if (known[index].bits != occasion.bits) {
    if ((*layer)->count == (*layer)->capacity && !rebuild(layer, shift, shift)) return false;
    (*layer)->occasions[index = (*layer)->count++] = occasion;
  }
  (*layer)->cells[cell] = te_cell_of(index, mark.bits);
  return true;
}

te_trail_chunk *te_prepare_chunk(te_trail *trail, uint64_t object, uint64_t object_size, uint64_t offset,
                                 uint64_t size, bool writes) {
  te_trail_chunk **chunks = &trail->objects[object];
  if (!*chunks && !(*chunks = calloc(object_size / TE_TRAIL_CHUNK + 1, sizeof **chunks))) return NULL;
  te_trail_chunk *chunk = &(*chunks)[offset / TE_TRAIL_CHUNK];
  const uint32_t shift = (uint32_t)__builtin_ctzll(offset | size | TE_COARSEST_GRAIN);
  if (!chunk->writes && !chunk->reads) {
    if (!TE_LIST_ADD(trail->used, chunk)) return NULL; /* NOLINT(bugprone-sizeof-expression) */
    chunk->shift = (uint8_t)shift;
  } else if (shift < chunk->shift) {
    if (!rebuild(&chunk->writes, chunk->shift, shift) || !rebuild(&chunk->reads, chunk->shift, shift))
      return NULL;
    chunk->shift = (uint8_t)shift;
  }
  te_trail_layer **layer = writes ? &chunk->writes : &chunk->reads;
  if (!*layer) *layer = new_layer(chunk->shift, 1 + SPARE_OCCASIONS);
  return *layer ? chunk : NULL;
}
