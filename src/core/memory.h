/* How the core reaches memory that it does not own. */
#ifndef TE_CORE_MEMORY_H
#define TE_CORE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Row r is the `row_bytes` bytes at address + r * stride, modulo 2^64. */
typedef struct te_footprint {
  uint64_t address;
  int64_t stride;
  uint32_t rows, row_bytes;
} te_footprint;

typedef enum te_access { TE_ACCESS_NONE, TE_ACCESS_READ, TE_ACCESS_WRITE, TE_ACCESS_PREFETCH } te_access;

typedef struct te_memory {
  void *context;
  /* The host address of row 0 if every row can be accessed at the same stride from it. NULL sends the core
   * row by row through `read` or `write`. */
  uint8_t *(*map)(void *context, const te_footprint *footprint, te_access access);
  /* False is a page fault, and then nothing was written. */
  bool (*read)(void *context, uint64_t address, void *into, uint32_t size);
  bool (*write)(void *context, uint64_t address, const void *from, uint32_t size);
  /* Xe shared local memory. */
  uint8_t *local;
  uint32_t local_size;
} te_memory;

/* Addresses are the host's own pointers. Only the first page faults. */
extern const te_memory te_host_memory;

static inline uint64_t te_row_address(const te_footprint *footprint, uint32_t row) {
  return footprint->address + (uint64_t)footprint->stride * row;
}

/* The lowest address and the span of a footprint. False if it is empty or wraps round 2^64. */
static inline bool te_footprint_extent(const te_footprint *footprint, uint64_t *lowest, uint64_t *size) {
  if (footprint->rows == 0 || footprint->row_bytes == 0) return false;
  const bool descending = footprint->stride < 0;
  const uint64_t step = descending ? -(uint64_t)footprint->stride : (uint64_t)footprint->stride;
  uint64_t reach, end;
  if (__builtin_mul_overflow(step, footprint->rows - 1, &reach)) return false;
  return !__builtin_sub_overflow(footprint->address, descending ? reach : 0, lowest) &&
         !__builtin_add_overflow(reach, footprint->row_bytes, size) &&
         !__builtin_add_overflow(*lowest, *size, &end);
}

#endif
