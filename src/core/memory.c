/* Memory that is simply the host's. */
#include "core/memory.h"
#include "base/page.h"
#include <string.h>

static uint8_t *map_host(void *context, const te_footprint *footprint, te_access access) {
  (void)context;
  (void)access;
  uint64_t lowest, size;
  if (!te_footprint_extent(footprint, &lowest, &size) || lowest < TE_PAGE_BYTES) return NULL;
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
