/* Finds room for trampolines, in pages of their own. */
#include "exec/runtime/translate/trampoline.h"
#include "exec/runtime/runtime.h"
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { STRETCH = 16 << 20, STEP = STRETCH / 8, TRAMPOLINE_BYTES = 16, STACK_ROOM = 128 << 20 };

typedef struct trampoline_page {
  struct trampoline_page *next;
  uint64_t free, end;
} trampoline_page;

static trampoline_page *pages;

/* The auxiliary vector lies at the top of the first thread's stack, which needs room to grow. */
static bool map_page(uint64_t address) {
  if (getauxval(AT_RANDOM) - address < STACK_ROOM) return false;
  const int64_t result = TE_SYSTEM(mmap, address, TE_PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX);
  if (te_system_failed(result)) return false;
  if ((uint64_t)result != address) TE_SYSTEM(munmap, (uint64_t)result, TE_PAGE_BYTES); /* before Linux 4.17 */
  return (uint64_t)result == address;
}

/* The middle comes first, since it serves the origin's neighbours too. */
static trampoline_page *find_page(uint64_t start) {
  for (trampoline_page *page = pages; page; page = page->next)
    if (page->free < page->end && page->free - start < STRETCH) return page;
  for (uint64_t offset = 0; offset < STRETCH; offset += STEP) {
    const uint64_t address = te_page_of(start + TE_PAGE_BYTES + (STRETCH / 2 + offset) % STRETCH);
    if (address < STEP || !map_page(address)) continue;
    trampoline_page *page = te_allocate(sizeof *page);
    *page = (trampoline_page){pages, address, address + TE_PAGE_BYTES};
    return pages = page;
  }
  return NULL;
}

const uint8_t *te_make_trampoline(uint64_t origin, uint8_t top, const uint8_t *destination) {
  static const uint8_t jump[] = {0xFF, 0x25, 0, 0, 0, 0}; /* jmp [rip] */
  trampoline_page *page = find_page(origin + (uint64_t)((int64_t)(int8_t)top * STRETCH));
  if (!page) return NULL;
  uint8_t *trampoline = te_pointer(page->free);
  page->free += TRAMPOLINE_BYTES;
  memcpy(trampoline, jump, sizeof jump);
  memcpy(trampoline + sizeof jump, &destination, sizeof destination);
  return trampoline;
}
