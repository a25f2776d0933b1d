/* Finds room for trampolines, in pages of their own. */
#include "exec/runtime/translate/trampoline.h"
#include "exec/code/assembler.h"
#include "exec/runtime/runtime.h"
#include <sys/auxv.h>

enum { TRIES = 8, LOWEST_ADDRESS = 2 << 20, TRAMPOLINE_BYTES = 16, STACK_ROOM = 128 << 20 };

typedef struct trampoline_page {
  struct trampoline_page *next;
  uint64_t free, end;
} trampoline_page;

static trampoline_page *pages;

/* The auxiliary vector lies at the top of the first thread's stack, which needs room to grow. */
static bool map_page(uint64_t address) {
  if (getauxval(AT_RANDOM) - address < STACK_ROOM) return false;
  const uint64_t mapped = te_address(te_map_memory(address, TE_PAGE_BYTES, TE_MAP_CODE));
  if (mapped && mapped != address) TE_SYSTEM(munmap, mapped, TE_PAGE_BYTES);
  return mapped == address;
}

/* A new page is tried first in the middle of the stretch, where jumps from nearby code can reach it too. */
static trampoline_page *find_page(uint64_t start, uint64_t size) {
  for (trampoline_page *page = pages; page; page = page->next)
    if (page->free < page->end && page->free - start < size) return page;
  for (uint64_t offset = 0; offset < size; offset += size / TRIES) {
    const uint64_t address = te_page_of(start + TE_PAGE_BYTES + (size / 2 + offset) % size);
    if (address < LOWEST_ADDRESS || !map_page(address)) continue;
    trampoline_page *page = te_allocate(sizeof *page);
    *page = (trampoline_page){pages, address, address + TE_PAGE_BYTES};
    return pages = page;
  }
  return NULL;
}

const uint8_t *te_make_trampoline(uint64_t start, uint64_t size, const uint8_t *destination) {
  trampoline_page *page = find_page(start, size);
  if (!page) return NULL;
  uint8_t *trampoline = te_pointer(page->free);
  page->free += TRAMPOLINE_BYTES;
  te_emitter emitter = {.at = trampoline};
  TE_EMIT(&emitter, 0xFF, 0x25, 0, 0, 0, 0); /* jmp [rip] */
  te_emit_64(&emitter, te_address(destination));
  return trampoline;
}
