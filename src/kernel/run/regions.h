/* The memory that a kernel may access: global buffers, and the variables in shared local memory. */
#ifndef TE_KERNEL_RUN_REGIONS_H
#define TE_KERNEL_RUN_REGIONS_H

#include "base/grow.h"
#include "core/op.h"
#include "trace/replay.h"
#include <stddef.h>

typedef enum te_region_owner {
  TE_REGION_MAPPED, /* a device buffer */
  TE_REGION_HEAP,   /* from malloc, in the host half of an MLIR program */
  TE_REGION_BORROWED
} te_region_owner;

typedef struct te_memory_region {
  uint64_t address, size;
  te_site origin; /* see te_device_origin */
  te_region_owner owner;
  uint32_t local_offset; /* local variables only */
} te_memory_region;

/* Global memory. Addresses are the host's own, since the host half of a program shares them. All zero is
 * empty. */
typedef struct te_regions {
  te_memory_region *items; /* by rising address */
  uint64_t count, capacity;
  uint64_t mapped_count, next_address;
} te_regions;

static inline void *te_host_pointer(uint64_t address) {
  return (void *)(uintptr_t)address;
}

static inline bool te_region_holds(const te_memory_region *region, uint64_t address, uint64_t size) {
  const uint64_t offset = address - region->address;
  return offset <= region->size && size <= region->size - offset;
}

/* False when out of memory. */
bool te_regions_add(te_regions *regions, te_memory_region region);

/* A zeroed buffer, far from all others so that a stray index does not land in one. NULL when out of memory.
 */
void *te_regions_map(te_regions *regions, uint64_t size, te_site origin);

/* Frees the region that starts at `address`. False if there is none. */
bool te_regions_release(te_regions *regions, uint64_t address);

/* The region that holds `address`, else the one that it is probably meant for, else NULL. */
const te_memory_region *te_regions_nearest(const te_regions *regions, uint64_t address);

/* The regions as the core sees them, without local memory. */
te_memory te_regions_memory(te_regions *regions);
void te_regions_free(te_regions *regions);

/* Each local variable has a window of addresses to itself, so that an index past its end is seen. The windows
 * lie below 2 GiB because MLIR truncates local addresses to 32 bits. */
enum { TE_LOCAL_WINDOWS = 0x40000000, TE_LOCAL_WINDOW_BYTES = 1 << 22, TE_MAX_LOCAL_VARIABLES = 255 };

typedef struct te_local_layout {
  te_memory_region variables[TE_MAX_LOCAL_VARIABLES];
  uint32_t count, bytes;
} te_local_layout;

/* The new variable's address, or 0 if local memory is full. */
uint64_t te_local_add(te_local_layout *layout, uint32_t capacity, uint64_t size, te_site origin);

/* The variable whose window holds `address`, or NULL. */
static inline const te_memory_region *te_local_find(const te_local_layout *layout, uint64_t address) {
  const uint64_t window = (address - TE_LOCAL_WINDOWS) / TE_LOCAL_WINDOW_BYTES;
  return window < layout->count ? &layout->variables[window] : NULL;
}

#endif
