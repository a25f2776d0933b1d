/* Keeps a bit for each byte that a worker reads or writes, by page, and a copy of each page that is written.
 * A buffer that is first read is taken to be an input, whose reads need no marks. */
#include "kernel/run/ledger.h"
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { WORDS = TE_PAGE_BYTES / 64, ARENA_BYTES = 128 << 20, CROWDED_BYTES = 32 << 20 };

typedef struct page_marks {
  struct page_marks *next; /* another worker's */
  uint32_t worker;
  alignas(64) uint64_t read[WORDS], written[WORDS];
} page_marks;

typedef struct page {
  struct page *next;
  _Atomic(struct page *) *slot; /* where its buffer keeps it */
  uint8_t *bytes;
  _Atomic(page_marks *) marks;
  atomic_flag saving;
  _Atomic(uint8_t *) before;
} page;

typedef enum buffer_use { UNTOUCHED, INPUT, MARKED } buffer_use;

typedef struct buffer_entry {
  _Atomic buffer_use use;
  _Atomic(_Atomic(page *) *) pages;
} buffer_entry;

struct te_ledger {
  buffer_entry *buffers;
  uint64_t buffer_count;
  _Atomic(page *) pages;
  _Atomic bool missed;
  uint8_t *arena;
  _Atomic uint64_t used;
};

te_ledger *te_ledger_create(void) {
  te_ledger *ledger = calloc(1, sizeof *ledger);
  if (!ledger) return NULL;
  ledger->arena =
      mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (ledger->arena != MAP_FAILED) return ledger;
  free(ledger);
  return NULL;
}

static void close_buffers(te_ledger *ledger) {
  for (uint64_t i = 0; i < ledger->buffer_count; i++) free((void *)ledger->buffers[i].pages);
  free(ledger->buffers);
}

void te_ledger_destroy(te_ledger *ledger) {
  if (!ledger) return;
  close_buffers(ledger);
  munmap(ledger->arena, ARENA_BYTES);
  free(ledger);
}

bool te_ledger_open(te_ledger *ledger, const te_guest *memory) {
  close_buffers(ledger);
  ledger->buffers = calloc(memory->buffer_count + 1, sizeof *ledger->buffers);
  ledger->buffer_count = ledger->buffers ? memory->buffer_count : 0;
  return ledger->buffers;
}

/* Zeroed, on cache lines of its own; or NULL. */
static void *take(te_ledger *ledger, uint64_t size) {
  size = (size + 63) / 64 * 64;
  const uint64_t offset = atomic_fetch_add(&ledger->used, size);
  return offset + size <= ARENA_BYTES ? memset(ledger->arena + offset, 0, size) : NULL;
}

static page *find_page(te_ledger *ledger, buffer_entry *entry, const te_buffer *buffer, uint64_t index) {
  _Atomic(page *) *pages = entry->pages;
  if (!pages) {
    _Atomic(page *) *fresh = calloc(buffer->size / TE_PAGE_BYTES + 1, sizeof *fresh);
    if (!fresh) return NULL;
    if (atomic_compare_exchange_strong(&entry->pages, &pages, fresh))
      pages = fresh;
    else
      free((void *)fresh);
  }
  page *found = pages[index], *fresh = found ? NULL : take(ledger, sizeof *fresh);
  if (!fresh) return found;
  fresh->slot = &pages[index];
  fresh->bytes = buffer->bytes + index * TE_PAGE_BYTES;
  if (!atomic_compare_exchange_strong(fresh->slot, &found, fresh)) return found;
  while (!atomic_compare_exchange_weak(&ledger->pages, &fresh->next, fresh)) continue;
  return fresh;
}

static page_marks *find_marks(const te_ledger_view *view, page *holder) {
  for (page_marks *marks = holder->marks; marks; marks = marks->next)
    if (marks->worker == view->worker) return marks;
  page_marks *fresh = take(view->book, sizeof *fresh);
  if (!fresh) return NULL;
  fresh->worker = view->worker;
  while (!atomic_compare_exchange_weak(&holder->marks, &fresh->next, fresh)) continue;
  return fresh;
}

static bool save(te_ledger *ledger, page *holder, uint64_t size) {
  if (holder->before) return true;
  while (atomic_flag_test_and_set(&holder->saving)) sched_yield();
  uint8_t *copy = holder->before ? NULL : take(ledger, size);
  if (copy) holder->before = memcpy(copy, holder->bytes, size);
  atomic_flag_clear(&holder->saving);
  return holder->before;
}

bool te_ledger_note(const te_ledger_view *view, const te_buffer *buffer, uint64_t address, uint64_t size,
                    bool writes, te_span *known) {
  te_ledger *ledger = view->book;
  buffer_entry *entry = &ledger->buffers[buffer - view->memory->buffers];
  buffer_use use = entry->use;
  if (use == UNTOUCHED && atomic_compare_exchange_strong(&entry->use, &use, writes ? MARKED : INPUT))
    use = writes ? MARKED : INPUT;
  if (use == INPUT && !writes) return true;
  if (use == INPUT) {
    ledger->missed = true;
    entry->use = MARKED;
    return false;
  }
  for (uint64_t offset = address - buffer->declared.address, piece; size > 0;
       offset += piece, size -= piece) {
    const uint64_t start = offset / TE_PAGE_BYTES * TE_PAGE_BYTES, left = buffer->size - start;
    const uint64_t page_size = left < TE_PAGE_BYTES ? left : TE_PAGE_BYTES;
    page *holder = find_page(ledger, entry, buffer, offset / TE_PAGE_BYTES);
    page_marks *marks = holder ? find_marks(view, holder) : NULL;
    if (!marks || (writes && !save(ledger, holder, page_size))) return false;
    *known = (te_span){buffer->declared.address + start, page_size, holder->bytes,
                       .marks = writes ? marks->written : marks->read};
    piece = size < start + page_size - offset ? size : start + page_size - offset;
    te_mark_bytes(known->marks, offset - start, piece);
  }
  return true;
}

/* Where the rows do not lie in one buffer, the machine goes row by row. */
static uint8_t *map(void *context, const te_footprint *footprint, te_access access) {
  const te_ledger_view *view = context;
  uint64_t lowest, size;
  const te_buffer *buffer = te_footprint_extent(footprint, &lowest, &size)
                                ? te_guest_buffer_holding(view->memory, lowest, size)
                                : NULL;
  if (!buffer) return NULL;
  for (uint32_t row = 0; row < footprint->rows; row++) {
    te_span known = {0};
    if (!te_ledger_note(view, buffer, te_row_address(footprint, row), footprint->row_bytes,
                        access == TE_ACCESS_WRITE, &known))
      return NULL;
    if (!known.marks) break;
  }
  return buffer->bytes + (footprint->address - buffer->declared.address);
}

static bool read_row(void *view, uint64_t address, void *into, uint32_t size) {
  const uint8_t *row = map(view, &(te_footprint){address, 0, 1, size}, TE_ACCESS_READ);
  if (row) memcpy(into, row, size);
  return row;
}

static bool write_row(void *view, uint64_t address, const void *from, uint32_t size) {
  uint8_t *row = map(view, &(te_footprint){address, 0, 1, size}, TE_ACCESS_WRITE);
  if (row) memcpy(row, from, size);
  return row;
}

te_memory te_ledger_memory(te_ledger_view *view, uint8_t *local, uint32_t local_size) {
  return (te_memory){view, map, read_row, write_row, local, local_size};
}

bool te_ledger_is_crowded(const te_ledger *ledger) {
  return ledger->used > CROWDED_BYTES;
}

bool te_ledger_has_missed(const te_ledger *ledger) {
  return ledger->missed;
}

static bool has_conflict(const page *holder) {
  for (uint32_t i = 0; i < WORDS; i++) {
    uint64_t touched = 0, written = 0;
    for (const page_marks *marks = holder->marks; marks; marks = marks->next) {
      const uint64_t writes = __atomic_load_n(&marks->written[i], __ATOMIC_RELAXED);
      const uint64_t touches = writes | __atomic_load_n(&marks->read[i], __ATOMIC_RELAXED);
      if (writes & touched || touches & written) return true;
      touched |= touches;
      written |= writes;
    }
  }
  return false;
}

bool te_ledger_has_conflict(const te_ledger *ledger) {
  for (const page *holder = ledger->pages; holder; holder = holder->next)
    if (holder->before && holder->marks->next && has_conflict(holder)) return true;
  return false;
}

/* The host's own threads may have changed the other bytes of the page. */
static void take_back(const page *holder) {
  for (const page_marks *marks = holder->marks; marks; marks = marks->next)
    for (uint32_t i = 0; i < WORDS; i++)
      for (uint64_t left = marks->written[i]; left; left &= left - 1) {
        const uint32_t at = 64 * i + (uint32_t)__builtin_ctzll(left);
        holder->bytes[at] = holder->before[at];
      }
}

void te_ledger_clear(te_ledger *ledger, bool undo) {
  for (const page *holder = ledger->pages; holder; holder = holder->next) {
    if (undo) take_back(holder);
    *holder->slot = NULL;
  }
  ledger->pages = NULL;
  ledger->missed = false;
  ledger->used = 0;
}
