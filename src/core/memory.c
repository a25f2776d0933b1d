/* Footprints, and memory that is simply the host's. */
#include "core/memory.h"
#include <string.h>

enum { NULL_PAGE_BYTES = 4096 };

bool te_footprint_extent(const te_footprint *footprint, uint64_t *lowest, uint64_t *size) {
  if (footprint->rows == 0 || footprint->row_bytes == 0) return false;
  const bool descending = footprint->stride < 0;
  const uint64_t step = descending ? -(uint64_t)footprint->stride : (uint64_t)footprint->stride;
  uint64_t reach, end;
  if (__builtin_mul_overflow(step, footprint->rows - 1, &reach)) return false;
  return !__builtin_sub_overflow(footprint->address, descending ? reach : 0, lowest) &&
         !__builtin_add_overflow(reach, footprint->row_bytes, size) &&
         !__builtin_add_overflow(*lowest, *size, &end);
}

static uint8_t *map_host(void *context, const te_footprint *footprint, te_access access) {
  (void)context;
  (void)access;
  uint64_t lowest, size;
  if (!te_footprint_extent(footprint, &lowest, &size) || lowest < NULL_PAGE_BYTES) return NULL;
  return (uint8_t *)(uintptr_t)footprint->address;
}

static bool read_host(void *context, uint64_t address, void *into, uint32_t size) {
  const uint8_t *row = map_host(context, &(te_footprint){address, 0, 1, size}, TE_ACCESS_READ);
  if (row) memcpy(into, row, size);
  return row != NULL;
}

static bool write_host(void *context, uint64_t address, const void *from, uint32_t size) {
  uint8_t *row = map_host(context, &(te_footprint){address, 0, 1, size}, TE_ACCESS_WRITE);
  if (row) memcpy(row, from, size);
  return row != NULL;
}

const te_memory te_host_memory = {.map = map_host, .read = read_host, .write = write_host};
