/* Allocates the marks of a trail, and splits their cells. */
#include "kernel/check/trail.h"

_Static_assert(sizeof(te_trail_mark) == sizeof(uint64_t) && TE_MAX_WORK_GROUP == 1 << 10,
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

/* `*marks` may be NULL, and then stays so. */
static bool split(te_trail_mark **marks, uint32_t from, uint32_t to) {
  if (!*marks) return true;
  te_trail_mark *finer = malloc((TE_TRAIL_CHUNK >> to) * sizeof *finer);
  if (!finer) return false;
  for (uint32_t i = 0; i < (uint32_t)TE_TRAIL_CHUNK >> to; i++) finer[i] = (*marks)[i >> (from - to)];
  free(*marks);
  *marks = finer;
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
    chunk->shift = shift;
  } else if (shift < chunk->shift) {
    if (!split(&chunk->writes, chunk->shift, shift) || !split(&chunk->reads, chunk->shift, shift))
      return NULL;
    chunk->shift = shift;
  }
  te_trail_mark **marks = writes ? &chunk->writes : &chunk->reads;
  if (!*marks) *marks = calloc(TE_TRAIL_CHUNK >> chunk->shift, sizeof **marks);
  return *marks ? chunk : NULL;
}
