/* Large buffers are cheaper in huge pages, for their first touch above all. */
#ifndef TE_BASE_HUGE_PAGES_H
#define TE_BASE_HUGE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>

/* Only a hint, and only for those that lie wholly inside it, so it never takes more than its size. */
static inline void te_prefer_huge_pages(uint8_t *bytes, uint64_t size) {
#ifdef MADV_HUGEPAGE
  const uint64_t huge = 2 << 20, before = -(uintptr_t)bytes % huge;
  if (size >= before + huge) madvise(bytes + before, (size - before) / huge * huge, MADV_HUGEPAGE);
#else
  (void)bytes, (void)size;
#endif
}

#endif
