/* The shadow memory of AddressSanitizer and MemorySanitizer. Their compilers build these layouts into
 * programs, so they do not change. */
#include "exec/runtime/access.h"
#include "exec/runtime/check/memory.h"
#include "exec/runtime/check/sanitizers.h"

#define MEMORY_SHADOW_FLIP UINT64_C(0x500000000000)

/* A shadow byte stands for 8: it is 0 if all can be accessed, n if only the first n, and else negative. */
enum { GRANULE = 8, FIRST_POISON = 0x80 };

void te_check_poison(te_exec_thread *thread, te_site site, const te_footprint *rows, te_access access) {
  for (uint32_t row = 0; row < rows->rows; row++) {
    const uint64_t start = te_row_address(rows, row), end = start + rows->row_bytes, first = start / GRANULE;
    const uint64_t count = (end - 1) / GRANULE - first + 1;
    uint8_t shadow[TE_ROW_BYTES / GRANULE + 2];
    if (end < start || !te_access_peek(te_watched_heap.address_shadow + first, shadow, count + 1)) continue;
    for (uint32_t i = 0; i < count; i++) {
      const bool is_partial = shadow[i] < FIRST_POISON;
      const uint64_t poisoned = (first + i) * GRANULE + (is_partial ? shadow[i] : 0);
      if (!shadow[i] || poisoned >= end) continue;
      const uint64_t address = poisoned > start ? poisoned : start;
      te_watch_report(thread,
                      &(te_finding){TE_FINDING_POISONED_ROW, site,
                                    .poisoned_row = {address, access, row, (uint32_t)(address - start),
                                                     shadow[i + is_partial]}});
      return;
    }
  }
}

uint64_t te_get_unwritten(void *context, bool local, uint64_t address, uint32_t size) {
  uint8_t shadow[TE_ROW_BYTES];
  uint64_t mask = 0;
  (void)context, (void)local;
  if (!te_access_peek(address ^ MEMORY_SHADOW_FLIP, shadow, size)) return 0;
  for (uint32_t i = 0; i < size; i++) mask |= (uint64_t)(shadow[i] != 0) << i;
  return mask;
}

void te_set_unwritten(void *context, bool local, uint64_t address, uint32_t size, uint64_t mask) {
  uint8_t shadow[TE_ROW_BYTES];
  (void)context, (void)local;
  for (uint32_t i = 0; i < size; i++) shadow[i] = mask >> i & 1 ? UINT8_MAX : 0;
  te_access_write(address ^ MEMORY_SHADOW_FLIP, shadow, size);
}
