/* Allocates and finds global buffers and local variables. */
#include "kernel/run/regions.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Buffers are asked for at fixed addresses, which makes recordings repeatable; any other would do. The wide
 * gap is more than a 32-bit index can cross. */
#define FIRST_ADDRESS UINT64_C(0x200000000000)
#define WIDE_GAP (UINT64_C(1) << 36)
#define NARROW_GAP (UINT64_C(1) << 24)
enum { WIDELY_SPACED_BUFFERS = 256 };

static uint64_t count_at_or_below(const te_regions *regions, uint64_t address) {
  uint64_t low = 0, high = regions->count;
  while (low < high) {
    const uint64_t middle = low + (high - low) / 2;
    if (regions->items[middle].address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

bool te_regions_add(te_regions *regions, te_memory_region region) {
  if (!TE_GROW(regions->items, regions->capacity, regions->count + 1)) return false;
  const uint64_t at = count_at_or_below(regions, region.address);
  memmove(&regions->items[at + 1], &regions->items[at], (regions->count++ - at) * sizeof region);
  regions->items[at] = region;
  return true;
}

static void release(const te_memory_region *region) {
  if (region->owner == TE_REGION_MAPPED) munmap(te_host_pointer(region->address), region->size + 1);
  if (region->owner == TE_REGION_HEAP) free(te_host_pointer(region->address));
}

void *te_regions_map(te_regions *regions, uint64_t size, te_site origin) {
  if (size == UINT64_MAX) return NULL;
  void *wanted = te_host_pointer(FIRST_ADDRESS + regions->next_address);
  /* One byte more gives an empty buffer an address too. */
  void *bytes = mmap(wanted, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bytes == MAP_FAILED) return NULL;
  const uint64_t gap = regions->mapped_count++ < WIDELY_SPACED_BUFFERS ? WIDE_GAP : NARROW_GAP;
  regions->next_address += (size / gap + 2) * gap;
  const te_memory_region region = {
      .address = (uintptr_t)bytes, .size = size, .origin = origin, .owner = TE_REGION_MAPPED};
  if (te_regions_add(regions, region)) return bytes;
  release(&region);
  return NULL;
}

bool te_regions_release(te_regions *regions, uint64_t address) {
  const uint64_t after = count_at_or_below(regions, address);
  if (after == 0 || regions->items[after - 1].address != address) return false;
  te_memory_region *region = &regions->items[after - 1];
  release(region);
  memmove(region, region + 1, (regions->count-- - after) * sizeof *region);
  return true;
}

const te_memory_region *te_regions_nearest(const te_regions *regions, uint64_t address) {
  const uint64_t after = count_at_or_below(regions, address);
  const te_memory_region *nearest = NULL;
  uint64_t least = WIDE_GAP;
  for (uint64_t i = after ? after - 1 : 0; i <= after && i < regions->count; i++) {
    const te_memory_region *region = &regions->items[i];
    if (address - region->address < region->size) return region;
    const uint64_t distance =
        i < after ? address - region->address - region->size : region->address - address;
    /* Whatever is not a device buffer has unknown neighbours. */
    if (distance < least && (region->owner == TE_REGION_MAPPED || distance < TE_PAGE_BYTES)) {
      nearest = region;
      least = distance;
    }
  }
  return nearest;
}

static bool accessible(const te_regions *regions, uint64_t address, uint64_t size) {
  const uint64_t after = count_at_or_below(regions, address);
  return after > 0 && te_region_holds(&regions->items[after - 1], address, size);
}

static uint8_t *map_footprint(void *context, const te_footprint *footprint, te_access access) {
  (void)access;
  uint64_t lowest = 0, size = 0;
  if (!te_footprint_extent(footprint, &lowest, &size) || !accessible(context, lowest, size)) return NULL;
  return te_host_pointer(footprint->address);
}

static bool read_row(void *context, uint64_t address, void *into, uint32_t size) {
  if (!accessible(context, address, size)) return false;
  memcpy(into, te_host_pointer(address), size);
  return true;
}

static bool write_row(void *context, uint64_t address, const void *from, uint32_t size) {
  if (!accessible(context, address, size)) return false;
  memcpy(te_host_pointer(address), from, size);
  return true;
}

te_memory te_regions_memory(te_regions *regions) {
  return (te_memory){.context = regions, .map = map_footprint, .read = read_row, .write = write_row};
}

void te_regions_free(te_regions *regions) {
  for (uint64_t i = 0; i < regions->count; i++) release(&regions->items[i]);
  free(regions->items);
  *regions = (te_regions){0};
}

uint64_t te_local_add(te_local_layout *layout, uint32_t capacity, uint64_t size, te_site origin) {
  const uint32_t offset = (layout->bytes + TE_GRF_BYTES - 1) / TE_GRF_BYTES * TE_GRF_BYTES;
  if (layout->count == TE_MAX_LOCAL_VARIABLES || size > capacity - offset) return 0;
  const uint64_t window = TE_LOCAL_WINDOWS + (uint64_t)layout->count * TE_LOCAL_WINDOW_BYTES;
  te_memory_region *variable = &layout->variables[layout->count++];
  *variable = (te_memory_region){.address = window + TE_LOCAL_WINDOW_BYTES / 2,
                                 .size = size,
                                 .origin = origin,
                                 .owner = TE_REGION_BORROWED,
                                 .local_offset = offset};
  layout->bytes = offset + (uint32_t)size;
  return variable->address;
}
